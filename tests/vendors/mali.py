"""Compiles the shaders of the target `mali` with Mesa's compiler for a Mali-G610.

It fails if a shader spills registers. Debian builds that compiler for arm64 only, so QEMU runs it.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import workloads
from zig import CACHE, build_with_zig

ARM_ROOT = CACHE / "mali"
LIBRARIES = ARM_ROOT / "usr/lib/aarch64-linux-gnu"

Statistics = dict[str, float]


def run(*command: object, environment: dict[str, str] | None = None) -> str:
    return subprocess.check_output(list(map(str, command)), env=environment, text=True)


def build_printer(folder: Path) -> Path:
    """Also unpacks the emulator and the driver that it needs."""
    here, program = Path(__file__).parent, folder / "print_statistics"
    debian = here.parents[1] / "env/debian"
    run(debian, CACHE / "qemu", "sid", "amd64", "qemu-user")
    run(debian, ARM_ROOT, "sid", "arm64", "mesa-vulkan-drivers", "mesa-drm-shim")
    flags = ["-idirafter", f"{sys.prefix}/include", "-Wl,--allow-shlib-undefined"]
    inputs = [here / "print_statistics.c", LIBRARIES / "libvulkan.so.1"]
    build_with_zig("aarch64-linux-gnu.2.28", *flags, *inputs, "-o", program)
    return program


def statistics_of(printer: Path, sources: list[str]) -> list[Statistics]:
    files = [printer.with_name(f"{number}.spv") for number in range(len(sources))]
    for source, file in zip(sources, files, strict=True):
        glsl = file.with_suffix(".comp")
        glsl.write_text(source)
        run("glslang", "--quiet", "--target-env", "vulkan1.1", glsl, "-o", file)
    environment = {
        "VK_DRIVER_FILES": str(ARM_ROOT / "usr/share/vulkan/icd.d/panfrost_icd.json"),
        "MESA_SHADER_CACHE_DISABLE": "true",
        "PAN_GPU_ID": "a867",
    }
    qemu = [CACHE / "qemu/usr/bin/qemu-aarch64", "-cpu", "cortex-a76", "-L", ARM_ROOT]
    shim = ["-E", f"LD_PRELOAD={LIBRARIES}/libpanfrost_noop_drm_shim.so"]
    lines = run(*qemu, *shim, printer, *files, environment=environment).splitlines()
    return [{k: float(v) for k, v in re.findall(r"(\w[^:]*): ([^;]+);", line)} for line in lines]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    workloads.add_options(parser)
    options = parser.parse_args()

    known: dict[str, Statistics] = {}
    with tempfile.TemporaryDirectory() as scratch:
        printer = build_printer(Path(scratch))
        print(f"{'':26} shaders registers spills")
        for model in workloads.chosen(options, Path(scratch)):
            shaders = model.shaders_for("mali", Path(scratch))
            if new := list(set(shaders.values()) - known.keys()):
                known.update(zip(new, statistics_of(printer, new), strict=True))
            registers = max(known[source]["Registers used"] for source in shaders.values())
            spills = {name: known[source]["Spills"] for name, source in shaders.items()}
            print(f"{model!s:26}{len(shaders):8}{registers:10g}{sum(spills.values()):7g}")
            for name in filter(spills.get, spills):
                print(f"  FAILED, {spills[name]:g} spills: {name}")
    return int(any(each["Spills"] for each in known.values()))


if __name__ == "__main__":
    sys.exit(main())
