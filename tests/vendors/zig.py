"""Builds small C programs for other systems, with the compiler of `./dev cross`."""

import os
import subprocess
import sys
from pathlib import Path

#: Where ./dev keeps its tools.
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "tilewright")


def build_with_zig(target: str, *arguments: object) -> None:
    command = [sys.executable, "-m", "ziglang", "cc", "-target", target, *map(str, arguments)]
    environment = os.environ | {"ZIG_GLOBAL_CACHE_DIR": str(CACHE / "zig")}
    subprocess.run(command, env=environment, check=True)
