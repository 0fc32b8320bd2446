"""Times FXC, Direct3D's older compiler, on the WGSL that the target webgpu-fxc gets.

It fails if a shader takes more than 2 s of CPU. It needs Wine and naga 31 on the PATH.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import workloads
from zig import CACHE, build_with_zig

LIMIT_SECONDS = 2


def build_timer(dll: Path, folder: Path) -> Path:
    """Windows looks for a library beside the program first."""
    shutil.copy(dll, folder)
    program, source = folder / "time_fxc.exe", Path(__file__).with_name("time_fxc.c")
    build_with_zig("x86_64-windows-gnu", "-municode", source, "-o", program, "-ld3dcompiler_47")
    return program


def seconds_for(timer: Path, sources: list[str]) -> list[float]:
    folder, log = timer.parent, timer.with_name("seconds.txt")
    names = [f"{number}.hlsl" for number in range(len(sources))]
    for wgsl, name in zip(sources, names, strict=True):
        (folder / "shader.wgsl").write_text(wgsl)
        translate = ["naga", "--shader-model", "51", "shader.wgsl", name]
        subprocess.run(translate, cwd=folder, check=True)
    environment = os.environ | {
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "d3dcompiler_47=n;mscoree,mshtml=",
        "WINEPREFIX": str(CACHE / "wine"),
    }
    with log.open("w") as output:  # Wine's own processes would hold a pipe open.
        command = ["wine", str(timer), "cs_5_1", *names]
        subprocess.run(command, cwd=folder, env=environment, stdout=output, check=True)
    return [float(line) for line in log.read_text().split()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    workloads.add_options(parser)
    parser.add_argument("--dll", type=Path, required=True, help="Microsoft's d3dcompiler_47.dll")
    options = parser.parse_args()

    seconds: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as scratch:
        timer = build_timer(options.dll, Path(scratch))
        for model in workloads.chosen(options, Path(scratch)):
            shaders = model.shaders_for("webgpu-fxc", Path(scratch))
            if new := list(set(shaders.values()) - seconds.keys()):
                seconds.update(zip(new, seconds_for(timer, new), strict=True))
            slowest = max(shaders, key=lambda name: seconds[shaders[name]])
            print(f"{model!s:26}{seconds[shaders[slowest]]:6.2f} s  {slowest}", flush=True)
    return 0 if max(seconds.values()) <= LIMIT_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
