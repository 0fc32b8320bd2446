"""What pip calls to build the wheel: scikit-build-core, with the libraries of env/libraries.txt.

On x86-64 Linux those come from conda-forge, and the wheel holds what it needs of them. Elsewhere,
or with TILEWRIGHT_LIBRARIES=system, they must be on the machine already, and the wheel is for that
machine alone. Any other value of TILEWRIGHT_LIBRARIES names a conda environment that has them.
"""

import os
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from bundling import bundle
from conda_environment import CondaEnvironment
from scikit_build_core import build
from scikit_build_core.build import build_sdist, get_requires_for_build_sdist

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
]

LIBRARIES = os.getenv("TILEWRIGHT_LIBRARIES")
USES_SYSTEM = LIBRARIES == "system" or sysconfig.get_platform() != "linux-x86_64"


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    if USES_SYSTEM:
        return build.get_requires_for_build_wheel(config_settings)
    return ["auditwheel==6.8.2", "patchelf==0.19.3.0", "py-rattler==0.28.0"]


def build_wheel(
    wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None
) -> str:
    if USES_SYSTEM:
        return build.build_wheel(wheel_directory, config_settings)
    environment = CondaEnvironment(Path(LIBRARIES)) if LIBRARIES else CondaEnvironment.fetch()
    tools = environment.prefix / "bin"
    os.environ.update(
        PATH=f"{os.environ['PATH']}{os.pathsep}{tools}",
        CMAKE_PREFIX_PATH=str(environment.prefix),
        CMAKE_EXECUTABLE=str(tools / "cmake"),
    )
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, build.build_wheel(folder, config_settings))
        return bundle(plain, environment, Path(wheel_directory)).name
