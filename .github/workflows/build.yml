name: build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    # The conda-forge environment supplies the compiler; Debian supplies GLES and Chromium.
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        command:
          - .ci/run --thorough
          - ./dev web
          - TILEWRIGHT_PRESET=tsan ./dev build tilewright_tests && ./dev exec build/tsan/bin/tilewright_tests --test-suite=threads
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates chromium curl gcc git libc6-dev
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: ${{ matrix.command }}

  wheel:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y libvulkan1
      - run: ./dev wheel
      - uses: actions/upload-artifact@v4
        with: { name: wheel, path: 'build/*.whl' }

  library:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-latest, triplet: arm64-osx }
          - { os: windows-latest, triplet: x64-windows }
          - os: ubuntu-latest
            triplet: arm64-android
            options: >-
              -DVCPKG_CHAINLOAD_TOOLCHAIN_FILE=$ANDROID_NDK_HOME/build/cmake/android.toolchain.cmake
              -DANDROID_ABI=arm64-v8a -DANDROID_PLATFORM=28
    runs-on: ${{ matrix.os }}
    defaults:
      run: { shell: 'bash -el {0}' }
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - name: Fetch the headers that are the same on every platform
        run: |
          grep -E '^(webgpu-headers|wgpu-native)=' env/libraries.txt >headers.txt
          micromamba create --yes --prefix ./headers --platform linux-64 --no-deps \
            --channel conda-forge --file headers.txt
      - name: Install the libraries
        run: |
          git clone --depth 1 https://github.com/microsoft/vcpkg
          vcpkg/bootstrap-vcpkg.sh -disableMetrics
          vcpkg/vcpkg install --triplet ${{ matrix.triplet }} \
            egl-registry fmt glslang opengl-registry vulkan-headers vulkan-memory-allocator xxhash
      - name: Build and install
        run: |
          cmake -B build -DCMAKE_BUILD_TYPE=Release ${{ matrix.options }} \
            --toolchain "$PWD/vcpkg/scripts/buildsystems/vcpkg.cmake" \
            -DVCPKG_TARGET_TRIPLET=${{ matrix.triplet }} -DWEBGPU_INCLUDE_DIR="$PWD/headers/include" \
            -DTILEWRIGHT_BUILD_CLI=OFF -DTILEWRIGHT_BUILD_TESTS=OFF
          cmake --build build --config Release --parallel 4
          cmake --install build --config Release --prefix installed
      - uses: actions/upload-artifact@v4
        with: { name: "${{ matrix.triplet }}", path: installed }
