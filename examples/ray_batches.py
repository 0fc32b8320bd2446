"""Runs a model that takes rows of floats, [batch,N], over a data set, on Ray's workers.

usage: ray_batches.py MODEL ROWS.npy OUT.npy
"""

import os
import site
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

# A Ray that starts here stays on the loopback interface, and reports nothing to its maker.
os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")

import numpy as np
import ray
import tilewright


class Predict:
    def __init__(self, session: tilewright.InferenceSession) -> None:
        self.session = session  # It came as a pickle, and has opened this worker's device.

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        outputs = self.session.run(None, {self.session.get_inputs()[0].name: batch["data"]})
        return {"output": outputs[0]}


# It would still ask the metadata services of clouds where it is, unless its home has this file.
home = TemporaryDirectory()
Path(home.name, "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
os.environ.update(HOME=home.name, PYTHONUSERBASE=site.getuserbase())

model, rows, out = sys.argv[1:]
ray.data.DataContext.get_current().execution_options.preserve_order = True
results = ray.data.from_numpy(np.load(rows)).map_batches(
    Predict,
    fn_constructor_args=[tilewright.InferenceSession(model)],
    batch_size=64,
    compute=ray.data.ActorPoolStrategy(size=1),  # On a cluster: one a GPU, with num_gpus=1.
)
np.save(out, np.concatenate([batch["output"] for batch in results.iter_batches()]))
