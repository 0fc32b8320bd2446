#!/usr/bin/env bash
# Packs the built programs, their libraries and MiniLM's graph for an x86-64 Linux machine that has
# a GPU driver and no network. There, unpack the archive and put tilewright/bin on PATH.
#
# usage: ./dev exec bench/pack.sh [--webgpu] BUILD_FOLDER OUT.tar.xz
set -euo pipefail

# These are opened at run time, so no program names them. NVIDIA's Vulkan driver needs EGL too.
opened=(libvulkan.so.1 libEGL.so.1 libGLESv2.so.2)
if [[ ${1:-} == --webgpu ]]; then
  opened+=(libwgpu_native.so)
  shift
fi
if (($# != 2)); then
  sed -n 's/^# usage/usage/p' "$0" >&2
  exit 2
fi
build=$1 archive=$2

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
pack=$stage/tilewright
mkdir -p "$pack"/{bin,lib,libexec}

originals=("$build"/bin/tilewright*)
for program in "${originals[@]}"; do
  name=$(basename "$program")
  strip -o "$pack/libexec/$name" "$program"
  cat >"$pack/bin/$name" <<'END'
#!/bin/sh
pack=$(dirname "$(readlink -f "$0")")/..
export LD_LIBRARY_PATH="$pack/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export __EGL_VENDOR_LIBRARY_DIRS="${__EGL_VENDOR_LIBRARY_DIRS:-/etc/glvnd/egl_vendor.d:/usr/share/glvnd/egl_vendor.d}"
exec "$pack/libexec/$(basename "$0")" "$@"
END
  chmod +x "$pack/bin/$name"
done

libraries=("${opened[@]/#/$CONDA_PREFIX/lib/}")
{
  printf '%s\n' "${libraries[@]}"
  ldd "${originals[@]}" "${libraries[@]}" | sed -n 's/.* => \(.*\) (0x.*/\1/p'
} | grep -F "$CONDA_PREFIX/" | sort -u | while read -r library; do
  strip --strip-unneeded -o "$pack/lib/$(basename "$library")" "$library"
done

python "$(dirname "$0")/minilm.py" strip "$pack/minilm.onnx"
"$pack/bin/tilewright" --version
tar -C "$stage" -c tilewright | xz -2 -T0 >"$archive"
du -h "$archive"
