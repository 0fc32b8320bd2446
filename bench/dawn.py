"""Times the npm package on Dawn, through dawn.mjs and the `node` on PATH.

$TILEWRIGHT_NODE_MODULES names a folder that has the packages `tilewright` and `webgpu`.
"""

import json
import os
import tempfile
from pathlib import Path

from workers import Figures, call

# The first has every feature of Dawn's, and the second only those that browsers ship.
BACKENDS = ("dawn", "unflagged")


def measure(backend: str, model: Path, timeout: float, **job: object) -> Figures:
    if not (modules := os.environ.get("TILEWRIGHT_NODE_MODULES")):
        raise RuntimeError("TILEWRIGHT_NODE_MODULES is not set: see bench/pack_dawn.sh")
    job |= {"modules": Path(modules).resolve(), "model": model, "unflagged": backend == "unflagged"}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job.json")
        path.write_text(json.dumps(job, default=str))
        return call(["node", Path(__file__).with_suffix(".mjs"), path], timeout)
