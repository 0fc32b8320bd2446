"""`python -m tilewright exec`."""

import argparse
import runpy
import sys
from pathlib import Path
from typing import Any, get_args

from .._device import Backend, Device
from . import install


def execute(words: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tilewright exec",
        description="Runs a Python program, with its ONNX Runtime sessions on Tilewright.",
    )
    parser.add_argument("--backend", choices=get_args(Backend))
    parser.add_argument("--device", type=int, help="its number in `tilewright devices`")
    parser.add_argument("--precision", choices=["f32", "f16"])
    parser.add_argument("--narrow-f64", action="store_true", help="compute f64 in f32 if need be")
    parser.add_argument("--tuning", type=Path, help="a file that `tilewright tune` wrote")
    parser.add_argument("-m", dest="is_module", action="store_true", help="SCRIPT names a module")
    parser.add_argument("program", nargs=argparse.REMAINDER, metavar="SCRIPT [ARGUMENT]...")
    given = parser.parse_args(words)
    if not given.program:
        parser.error("there is no SCRIPT to run")
    script = given.program[0]
    for path in (given.tuning, None if given.is_module else Path(script)):
        if path and not path.exists():
            parser.error(f'there is no file "{path}"')

    # These are as Python itself would set them.
    sys.argv = given.program
    if not sys.flags.safe_path:
        sys.path[0] = str(Path.cwd() if given.is_module else Path(script).resolve().parent)

    # What is not given here is left to the script.
    options: dict[str, Any] = {}
    if given.backend or given.device is not None:
        options["device"] = Device(given.backend, given.device)
    if given.precision:
        options["precision"] = given.precision
    if given.narrow_f64:
        options["narrow_f64"] = True
    if given.tuning:
        options["tuning"] = given.tuning.read_text()
    install(**options)
    if given.is_module:
        runpy.run_module(script, run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(script, run_name="__main__")
