#!/usr/bin/env bash
# Packs the built programs and Python packages, their libraries, the benchmark and MiniLM's graph for an
# x86-64 Linux machine that has a GPU driver and PyTorch, but no network. There, unpack the archive
# and source tilewright/activate.
#
# usage: ./dev exec bench/pack.sh [--webgpu] [--ort-webgpu] [--llama-cpp] [--conformance] BUILD_FOLDER OUT.tar.xz
set -euo pipefail

bench=$(dirname "$0")
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
pack=$stage/tilewright
mkdir -p "$pack"/{bench,bin,lib,libexec,loaders}

# copy_libraries FOLDER FILE...: copies what the files need of the environment's libraries.
copy_libraries() {
  local folder=$1 library
  shift
  ldd "$@" | sed -n 's/.* => \(.*\) (0x.*/\1/p' | { grep -F "$CONDA_PREFIX/" || true; } | sort -u |
    while read -r library; do copy_library "$folder" "$library"; done
}

copy_library() { strip --strip-unneeded -o "$1/$(basename "$2")" "$2"; }

while [[ ${1:-} == --* ]]; do
  case $1 in
    --webgpu) copy_library "$pack/lib" "$CONDA_PREFIX/lib/libwgpu_native.so" ;;
    --ort-webgpu)
      python -m pip install --quiet --root-user-action ignore --no-deps --target "$pack/bench" \
        "$(grep '^onnxruntime-ep-webgpu' "$bench/../env/export.pip.txt")"
      ;;
    --llama-cpp) "$bench/pack_llama_cpp.sh" "$pack/llama.cpp" ;;
    --conformance)
      cp -r "$bench/../tests/conformance" "$pack"
      onnx=$(python -c 'import onnx; print(*onnx.__path__)')
      cp -r "$onnx/backend/test/data" "$pack/conformance"
      ;;
    *) break ;;
  esac
  shift
done
if (($# != 2)); then
  sed -n 's/^# usage/usage/p' "$0" >&2
  exit 2
fi
programs=("$1"/bin/tilewright*) archive=$2

# Only these programs see the environment's C++ library: PyTorch keeps the machine's own.
for program in "${programs[@]}"; do
  name=$(basename "$program")
  strip -o "$pack/libexec/$name" "$program"
  cat >"$pack/bin/$name" <<'END'
#!/bin/sh
LD_LIBRARY_PATH="${0%/*}/../lib:$LD_LIBRARY_PATH" exec "${0%/*}/../libexec/${0##*/}" "$@"
END
  chmod +x "$pack/bin/$name"
done
copy_libraries "$pack/lib" "${programs[@]}"
cp -r "$1/tests/layers" "$pack"

# Python's packages get the machine's own C++ library. The provider is there only if it was built.
for module in "$1"/python/*/*.so; do
  package=$pack/bench/$(basename "${module%/*}")
  cp -rL "${module%/*}" "$package"
  copy_library "$package" "$module"
  copy_libraries "$pack/lib" "$module"
  patchelf --set-rpath "\$ORIGIN/../../lib" "$package"/*.so
done

# These are opened at run time, by the peers too. NVIDIA's Vulkan driver needs EGL.
loaders=("$CONDA_PREFIX"/lib/{libvulkan.so.1,libEGL.so.1,libGLESv2.so.2})
for loader in "${loaders[@]}"; do copy_library "$pack/loaders" "$loader"; done
copy_libraries "$pack/loaders" "${loaders[@]}"

cat >"$pack/activate" <<'END'
pack=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export PATH=$pack/bin:$pack/llama.cpp/bin:$PATH PYTHONUNBUFFERED=1 ORT_DISABLE_TELEMETRY=1
export LD_LIBRARY_PATH=$pack/loaders${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export TILEWRIGHT_ONNX_DATA=$pack/conformance/data TILEWRIGHT_LAYERS=$pack/layers
export __EGL_VENDOR_LIBRARY_DIRS=/etc/glvnd/egl_vendor.d:/usr/share/glvnd/egl_vendor.d
# Containers mount NVIDIA's driver here, where the loaders do not look.
if nvidia=/usr/local/nvidia/share && [[ -e $nvidia/vulkan/icd.d/nvidia_icd.json ]]; then
  export VK_DRIVER_FILES=$nvidia/vulkan/icd.d/nvidia_icd.json
  export __EGL_VENDOR_LIBRARY_DIRS=$nvidia/glvnd/egl_vendor.d
fi
END

cp -r "$bench"/*.py "$bench/layers" "$pack/bench"
python "$bench/minilm.py" strip "$pack/minilm.onnx"
(source "$pack/activate" && tilewright --version)
tar -C "$stage" --exclude __pycache__ -c tilewright | xz --x86 --lzma2=preset=1,dict=64MiB,mf=hc4 >"$archive"
du -h "$archive"
