#!/usr/bin/env bash
# Makes a folder with conda-forge's llama-bench and the libraries that it needs, for pack.sh. That
# channel's builds for the CPU have the Vulkan back end too.
#
# usage: ./dev exec bench/pack_llama_cpp.sh FOLDER
set -euo pipefail

folder=$1
conda=$(command -v micromamba || command -v mamba || command -v conda || echo ~/.cache/tilewright/micromamba)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
prefix=$stage/env
"$conda" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge --no-deps \
  'llama.cpp=*=cpu_*' libgcc libgomp libstdcxx openssl

# Its BLAS is hundreds of megabytes, which a model that is all on the GPU never calls.
blas=$(patchelf --print-needed "$prefix/lib/libggml-blas.so" | grep mkl)
"$CXX" -shared -nostdlib++ -x c -o "$prefix/lib/$blas" - <<'END'
void MKL_Set_Num_Threads(void) {}
void cblas_sgemm(void) { __builtin_trap(); }
END

mkdir -p "$folder"/{bin,lib}
strip -o "$folder/bin/llama-bench" "$prefix/bin/llama-bench"
ldd "$prefix/bin/llama-bench" | sed -n "s,.* => \($prefix/.*\) (0x.*,\1,p" |
  while read -r library; do strip --strip-unneeded -o "$folder/lib/${library##*/}" "$library"; done
