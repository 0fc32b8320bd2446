"""The options that `install` gives to every session."""

import functools
import json
import os
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from .. import _value
from .._device import Device
from .._options import SessionOptions
from ..errors import require_among

#: The others name parts of one model, or have no effect.
OPTIONS = (
    "device",
    "precision",
    "tuning",
    "narrow_f64",
    "limits",
    "enable_profiling",
    "profile_file_prefix",
)

#: Takes them to a worker process. That inherits `sys.path`, and so imports the same `onnxruntime`.
VARIABLE = "TILEWRIGHT_INSTALL_OPTIONS"

_chosen: dict[str, Any] | None = None


def choose(options: dict[str, Any]) -> None:
    global _chosen
    for name in options:
        require_among(OPTIONS, name, "option")
    checked = SessionOptions(**options)
    checked._check()
    exported = dict(options)
    if "device" in options:
        exported["device"] = asdict(checked.device)
    if "tuning" in options:
        exported["tuning"] = file_holding(checked.tuning).name
    os.environ[VARIABLE] = json.dumps(exported, default=int)  # NumPy's integers.
    _chosen, _value.default_device = options, checked.device


def chosen() -> dict[str, Any]:
    """In a process that has not called `install`, those of its parent."""
    if _chosen is not None:
        return _chosen
    options = json.loads(os.environ.get(VARIABLE, "{}"))
    if "device" in options:
        options["device"] = Device(**options["device"])
    if "tuning" in options:
        options["tuning"] = Path(options["tuning"]).read_text()
    choose(options)
    return chosen()


@functools.cache
def file_holding(text: str) -> IO[str]:
    """It lasts as long as the process. A tuning may be too long for a variable or an option."""
    file = tempfile.NamedTemporaryFile("w", prefix="tilewright-")  # noqa: SIM115
    file.write(text)
    file.flush()
    return file
