#!/usr/bin/env bash
# Packs Node, Dawn and the built npm package, to go beside the archive of pack.sh. There, unpack both
# and source dawn/activate after tilewright/activate. NODE is a build that needs only the system's C
# and C++ libraries, as those from nodejs.org do. WEBGPU is the folder of npm's package `webgpu`.
#
# usage: bench/pack_dawn.sh NODE WEBGPU OUT.tar.xz
set -euo pipefail

if (($# != 3)); then
  sed -n 's/^# usage/usage/p' "$0" >&2
  exit 2
fi
bench=$(dirname "$0")
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
modules=$stage/dawn/node_modules
mkdir -p "$stage"/{dawn/bin,tilewright/bench} "$modules"/{tilewright,webgpu/dist/linux-x64}

strip -o "$stage/dawn/bin/node" "$1"
cp "$2"/{index.js,package.json} "$modules/webgpu"
strip -o "$modules/webgpu/dist/linux-x64/dawn.node" "$2/dist/linux-x64/dawn.node"
cp -r "$bench"/../web/{dist,package.json} "$modules/tilewright"
cp "$bench/dawn.mjs" "$stage/tilewright/bench"

cat >"$stage/dawn/activate" <<'END'
dawn=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export PATH=$dawn/bin:$PATH TILEWRIGHT_NODE_MODULES=$dawn/node_modules
END
tar -C "$stage" -c dawn tilewright | xz --x86 --lzma2=preset=1 >"$3"
du -h "$3"
