"""Times the npm package on Dawn, through dawn.mjs and the `node` on PATH.

$TILEWRIGHT_NODE_MODULES names a folder that has the packages `tilewright` and `webgpu`.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from workers import Figures

# The first has every feature of Dawn's, and the second only those that browsers ship.
BACKENDS = ("dawn", "unflagged")


class Node:
    """A process that loads a model and compiles its shaders at once, and times it when asked."""

    def __init__(self, backend: str, model: Path, **job: object) -> None:
        if not (modules := os.environ.get("TILEWRIGHT_NODE_MODULES")):
            raise RuntimeError("TILEWRIGHT_NODE_MODULES is not set: see bench/pack_dawn.sh")
        self.folder = tempfile.TemporaryDirectory()
        self.output = Path(self.folder.name, "output.bin")
        job |= {"modules": Path(modules).resolve(), "model": model, "output": self.output}
        path = self.output.with_name("job.json")
        path.write_text(json.dumps(job | {"unflagged": backend == "unflagged"}, default=str))
        self.process = subprocess.Popen(
            ["node", Path(__file__).with_suffix(".mjs"), path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def figures(self, timeout: float) -> Figures:
        try:
            printed, errors = self.process.communicate(timeout=timeout)
        finally:
            self.process.kill()
        if status := self.process.returncode:
            raise RuntimeError(f"exit status {status}: {errors.decode(errors='replace')[-900:]}")
        figures: Figures = json.loads(printed.splitlines()[-1])
        return figures
