"""Compiling small models for named targets, as on a machine with no driver."""

import os
import subprocess
from pathlib import Path

import numpy as np
import onnx.parser
from onnx import helper, numpy_helper

NO_DRIVER = {"VK_DRIVER_FILES": "none", "__EGL_VENDOR_LIBRARY_FILENAMES": "none"}


def save_with_weights(graph: str, path: Path | str, opset: int = 21) -> Path:
    """Saves a graph in ONNX's text format. Inputs whose names start with w_ become weights."""
    opsets = f'["": {opset}, "com.microsoft": 1]'
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: {opsets}> main {graph}")
    random = np.random.default_rng(0)
    for weight in [given for given in model.graph.input if given.name.startswith("w_")]:
        tensor = weight.type.tensor_type
        values = random.integers(1, 100, [size.dim_value for size in tensor.shape.dim])
        typed = values.astype(helper.tensor_dtype_to_np_dtype(tensor.elem_type))
        model.graph.initializer.append(numpy_helper.from_array(typed, weight.name))
        model.graph.input.remove(weight)
    onnx.save(model, path)
    return Path(path)


def without_a_driver(*arguments: object) -> subprocess.CompletedProcess[str]:
    """Runs the command, which must succeed."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("VK_", "TILEWRIGHT_MASK"))}
    command = ["tilewright", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=kept | NO_DRIVER)
    assert done.returncode == 0, done.stderr
    return done


def kernels_for(target: str) -> list[str]:
    """What each dispatch of model.onnx on inputs.npz is, with its schedule."""
    plan = without_a_driver("inspect", "model.onnx", "-i", "inputs.npz", "--target", target).stdout
    return [line.split("  ")[2] for line in plan.splitlines() if line.startswith("kernel")]


def read_shaders(folder: Path | str) -> dict[str, str]:
    return {path.name: path.read_text() for path in sorted(Path(folder).iterdir())}


def shaders_for(model: Path, target: str, folder: Path | str, *options: str) -> dict[str, str]:
    """The text of each shader, by the name of its file."""
    without_a_driver("inspect", model, "--target", target, "--shaders", folder, *options)
    return read_shaders(folder)
