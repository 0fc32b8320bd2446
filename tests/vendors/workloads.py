"""The models that other makers' compilers are given: single layers, a decoder, and the suite."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import llama
import numpy as np
import onnx
from accuracy import Array
from onnx import TensorProto, numpy_helper
from quantize import quantize
from targets import save_with_weights, shaders_for


@dataclass(frozen=True)
class Workload:
    name: str
    model: Path
    precision: str
    dims: dict[str, int] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.name} {self.precision}"

    def shaders_for(self, target: str, scratch: Path) -> dict[str, str]:
        """The text of each shader that a named target gets, by the name of its file."""
        flags = [f"--dim={name}={size}" for name, size in self.dims.items()]
        folder = scratch / str(self)
        return shaders_for(self.model, target, folder, "--precision", self.precision, *flags)


#: One large layer of each kind.
LAYERS = {
    "product": """(float[4096,1024] x, float[1024,1024] w_b) => (float[?,?] y) {
        y = MatMul(x, w_b)
    }""",
    "short-product": """(float[128,384] x, float[384,1536] w_b) => (float[?,?] y) {
        y = MatMul(x, w_b)
    }""",
    "matvec": "(float[1,2048] x, float[2048,2048] w_b) => (float[?,?] y) { y = MatMul(x, w_b) }",
    "convolution": """(float[32,128,28,28] x, float[128,128,3,3] w_b) => (float[?,?,?,?] y) {
        y = Conv<pads = [1, 1, 1, 1]>(x, w_b)
    }""",
    "depthwise": """(float[32,144,56,56] x, float[144,1,3,3] w_b) => (float[?,?,?,?] y) {
        y = Conv<group = 144, pads = [1, 1, 1, 1]>(x, w_b)
    }""",
    "attention": """(float[8,12,197,64] q, float[8,12,197,64] k, float[8,12,197,64] v)
            => (float[] y) {
        y = Attention(q, k, v)
    }""",
    "wide-attention": """(float[1,16,512,128] q, float[1,4,512,128] k, float[1,4,512,128] v)
            => (float[] y) {
        y = Attention<is_causal = 1>(q, k, v)
    }""",
    "norm": "(float[4096,768] x, float[768] w_b) => (float[] y) { y = LayerNormalization(x, w_b) }",
}

QUICK = ("product", "convolution", "attention")

SUITE = ("resnet50", "mobilenetv2", "minilm", "vit", "whisper")
BATCHES = (1, 32)

# How the layers and models above are quantised, as their users would.
QDQ = {"convolution", "depthwise", "resnet50", "mobilenetv2"}
DYNAMIC = {"product", "short-product", "matvec", "minilm", "vit", "whisper"}


def any_inputs(model: Path) -> dict[str, Array]:
    """Nothing is run with the ranges that these give, so any will do."""
    random = np.random.default_rng(0)
    return {
        given.name: random.standard_normal(
            [size.dim_value for size in given.type.tensor_type.shape.dim], np.float32
        )
        for given in onnx.load(model, load_external_data=False).graph.input
    }


def quantised(path: Path, statically: bool) -> Path:
    """What ONNX Runtime's quantiser makes of a model, which is kept beside it."""
    result = path.with_suffix(".int8.onnx")
    if not result.exists():
        partial = path.with_suffix(".partial.onnx")
        quantize(path, partial, any_inputs(path) if statically else None)
        partial.replace(result)
    return result


def in_each_type(name: str, model: Path, kind: str = "") -> Iterator[Workload]:
    files = {name: model}
    if kind in QDQ | DYNAMIC:
        files[f"{name} int8"] = quantised(model, statically=kind in QDQ)
    for label, file in files.items():
        for precision in ("f32", "f16"):
            yield Workload(label, file, precision)


def layers(folder: Path, names: Iterable[str]) -> Iterator[Workload]:
    for name in names:
        model = save_with_weights(LAYERS[name], folder / f"{name}.onnx", 23)
        yield from in_each_type(name, model, name)


def widened(path: Path) -> Path:
    """A model with f32 in place of all its f16, which is kept beside it."""
    model, result = onnx.load(path), path.with_suffix(".f32.onnx")
    for weight in model.graph.initializer:
        if weight.data_type == TensorProto.FLOAT16:
            values = numpy_helper.to_array(weight).astype(np.float32)
            weight.CopyFrom(numpy_helper.from_array(values, weight.name))
    for value in (*model.graph.input, *model.graph.output):
        if value.type.tensor_type.elem_type == TensorProto.FLOAT16:
            value.type.tensor_type.elem_type = TensorProto.FLOAT
    onnx.save(model, result)
    return result


def decoder(folder: Path) -> Iterator[Workload]:
    """One layer of Llama 3.2 1B with 4-bit weights."""
    narrow = llama.written(llama.Llama(layers=1, vocabulary=llama.EMBEDDED), folder)
    for precision, model in (("f32", widened(narrow)), ("f16", narrow)):
        for step, new, past in (("prompt", 512, 0), ("token", 1, 512)):
            dims = {"batch": 1, "new": new, "past": past, "total": new + past}
            yield Workload(f"decoder {step}", model, precision, dims)


def suite(exporter: Path) -> Iterator[Workload]:
    """The benchmark's models, in the folder where it keeps them."""
    work = Path(tempfile.gettempdir(), "tilewright-bench")
    run = [exporter, Path(__file__).parents[2] / "bench/run.py", "--prepare-only", "--work", work]
    choice = ["--entries", ",".join(SUITE), "--batches", ",".join(map(str, BATCHES))]
    subprocess.run([*map(str, run), *choice, "--timeout", "1200"], check=True, stdout=sys.stderr)
    for name in SUITE:
        for batch in BATCHES:
            yield from in_each_type(f"{name}-{batch}", work / f"{name}-{batch}/model.onnx", name)


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", nargs="*", type=Path, help="of fixed shapes; by default, layers and a decoder")
    add("--quick", action="store_true", help=f"only the layers {', '.join(QUICK)}")
    add("--precision", choices=("f32", "f16"), help="by default, both")
    add("--suite", action="store_true", help="the benchmark's models too")
    add("--exporter", type=Path, help="the Python that exports them")


def chosen(options: argparse.Namespace, scratch: Path) -> list[Workload]:
    found = [
        each
        for model in options.models
        for each in in_each_type(model.parent.name if model.stem == "model" else model.stem, model)
    ]
    if options.quick:
        found += layers(scratch, QUICK)
    found = found or [*layers(scratch, LAYERS), *decoder(scratch)]
    if options.suite:
        found += suite(options.exporter)
    return [each for each in found if options.precision in (None, each.precision)]
