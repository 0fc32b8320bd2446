"""What pip calls to build the wheel: scikit-build-core, with the toolchain of env/build.txt.

On x86-64 Linux that toolchain is fetched from conda-forge into the user's cache folder. Elsewhere,
or with TILEWRIGHT_OWN_TOOLCHAIN=1, the compiler and the libraries must be there already.
"""

import asyncio
import hashlib
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import build_sdist, get_requires_for_build_sdist

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
]

PACKAGES = Path("env/build.txt")


def fetches_toolchain() -> bool:
    return sysconfig.get_platform() == "linux-x86_64" and not os.getenv("TILEWRIGHT_OWN_TOOLCHAIN")


async def install_toolchain() -> Path:
    import rattler

    listing = PACKAGES.read_text()
    cache = Path(os.getenv("XDG_CACHE_HOME") or Path.home() / ".cache", "tilewright")
    prefix = cache / f"toolchain-{hashlib.sha256(listing.encode()).hexdigest()[:16]}"
    if not (stamp := prefix / ".installed").exists():
        print(f"Installing {PACKAGES} into {prefix}", flush=True)
        specs = [line for line in listing.splitlines() if line and not line.startswith("#")]
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], specs, virtual_packages=machine)
        await rattler.install(records, prefix, show_progress=False)
        stamp.touch()
    return prefix


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    if fetches_toolchain():
        return ["py-rattler==0.28.0"]
    return build.get_requires_for_build_wheel(config_settings)


def build_wheel(
    wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None
) -> str:
    if fetches_toolchain():
        prefix = asyncio.run(install_toolchain())
        os.environ.update(
            PATH=f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
            CMAKE_PREFIX_PATH=str(prefix),
            CMAKE_EXECUTABLE=str(prefix / "bin/cmake"),
            CXX=str(prefix / "bin/clang++"),
            LDFLAGS="-fuse-ld=lld",
        )
    if sys.platform != "linux":
        return build.build_wheel(wheel_directory, config_settings)

    # auditwheel puts the libraries that the module needs into the wheel, under names of their own.
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, build.build_wheel(folder, config_settings))
        repair = [
            "repair",
            "--strip",
            "--zip-compression-level",
            "9",
            "--wheel-dir",
            "out",
            plain.name,
        ]
        subprocess.run([sys.executable, "-m", "auditwheel", *repair], cwd=folder, check=True)
        (wheel,) = Path(folder, "out").iterdir()
        Path(wheel_directory, wheel.name).write_bytes(wheel.read_bytes())
        return wheel.name
