"""Checks MiniLM's published graph on a machine that cannot download it.

`strip` fetches the file and drops its large weights. `check` seeds them again, and compares
Tilewright with ONNX Runtime over several batches and lengths through one session. It also
reports what planning every length from 1 to 512 costs.
"""

import argparse
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from accuracy import F16_COSINE, F32_ERROR, Array
from huggingface_hub import hf_hub_download
from onnx import numpy_helper

SHAPES = [(1, 1), (1, 7), (3, 19), (1, 128), (32, 128), (5, 300), (2, 512), (3, 20)]
LARGE = 4096  # Elements.


def published() -> Path:
    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))


def strip(target: Path) -> None:
    model = onnx.load(published())
    for tensor in model.graph.initializer:
        if np.prod(tensor.dims) > LARGE:
            tensor.doc_string = str(numpy_helper.to_array(tensor).std())
            tensor.ClearField("raw_data")
    onnx.save(model, target)


def seed_weights(model: onnx.ModelProto) -> None:
    random = np.random.default_rng(0)
    for tensor in model.graph.initializer:
        if np.prod(tensor.dims) > LARGE and not tensor.raw_data:
            weights = random.standard_normal(tensor.dims, np.float32) * float(tensor.doc_string)
            tensor.raw_data = weights.tobytes()


def padded_tokens(batch: int, length: int) -> dict[str, Array]:
    """Every row but the first ends in padding."""
    random = np.random.default_rng([batch, length])
    lengths = np.append(length, random.integers(1, max(length, 2), batch - 1))
    mask = (np.arange(length) < lengths[:, None]).astype(np.int64)
    ids = random.integers(1000, 30000, (batch, length)) * mask
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


def write_case(folder: Path, shapes: list[tuple[int, int]]) -> None:
    """Adds data sets and their tolerance to a folder that holds model.onnx."""
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    peaks = []
    for index, shape in enumerate(shapes):
        inputs = padded_tokens(*shape)
        (output,) = session.run(None, inputs)
        peaks.append(float(np.abs(output).max()))
        files = {f"input_{i}.pb": inputs[x.name] for i, x in enumerate(session.get_inputs())}
        (data_set := folder / f"test_data_set_{index}").mkdir()
        for name, array in (files | {"output_0.pb": output}).items():
            onnx.save_tensor(numpy_helper.from_array(array), data_set / name)
    (folder / "data.json").write_text(json.dumps({"rtol": 0, "atol": F32_ERROR * min(peaks)}))


def prepare_every_length(session: Any) -> float:
    """The median milliseconds that one shape takes."""
    names, times = [each.name for each in session.get_inputs()], []
    for shape in itertools.product([1, 3, 32], range(1, 513)):
        start = time.perf_counter()
        session.prepare(dict.fromkeys(names, shape))
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def check(graph: Path, backends: list[Any]) -> bool:
    import tilewright  # The browser's tests use this module too, and have no such package.

    statuses = []
    with tempfile.TemporaryDirectory() as work:
        model = onnx.load(graph)
        seed_weights(model)
        onnx.save(model, seeded := Path(work) / "model.onnx")
        write_case(seeded.parent, SHAPES)
        for backend in backends:
            compare = ["tilewright", "check", work, "--json", "--backend", backend]
            for command in [
                compare,
                [*compare, "--precision", "f16", "--cosine", str(F16_COSINE)],
            ]:
                print(*command, flush=True)
                statuses.append(subprocess.call(command))
            session = tilewright.InferenceSession(
                seeded, device=tilewright.Device(backend), precision="f16"
            )
            print(f"a new shape takes {prepare_every_length(session):.3f} ms", session.statistics())
    return not any(statuses)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("verb", choices=["strip", "check"])
    parser.add_argument("graph", type=Path)
    parser.add_argument("--backends", default="vulkan", help="separated by commas")
    options = parser.parse_args()
    if options.verb == "strip":
        strip(options.graph)
        return 0
    return 0 if check(options.graph, options.backends.split(",")) else 1


if __name__ == "__main__":
    sys.exit(main())
