"""Products by block-quantised weights, and what a product of few rows takes into its kernel."""

import numpy as np
import onnx
import pytest
from nodes import Node, Samples, declare
from onnx import TensorProto, helper, numpy_helper
from support import lavapipe, run_both, tilewright
from targets import kernels_for, without_a_driver


class Layer:
    """Builds a graph on one input, with seeded weights."""

    def __init__(self, rows, width, dtype="f4"):
        self.draw, self.dtype, self.width = Samples(), dtype, width
        self.x = self.draw.normal(1, rows, width, dtype=dtype)
        self.nodes, self.weights = [], []

    def __call__(self, operator, *operands, **attributes):
        domain, _, kind = operator.rpartition(".")
        names = [x if isinstance(x, str) else self.constant(x) for x in operands]
        output = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def constant(self, array):
        self.weights.append(numpy_helper.from_array(array, f"c{len(self.weights)}"))
        return self.weights[-1].name

    def gains(self):
        return self.draw.uniform(0.5, 1.5, self.width, dtype=self.dtype)

    def dense(self, x, columns):
        return self("MatMul", x, self.draw.normal(self.width, columns, dtype=self.dtype) / 8)

    def n_bits(self, x, columns, bits=4, block=32, zero_points=False):
        blocks = -(-self.width // block)
        operands = [
            self.draw.integers(0, 256, columns, blocks, block * bits // 8, dtype="u1"),
            self.draw.uniform(-1, 1, columns * blocks, dtype=self.dtype) / 2**bits,
        ]
        if zero_points:
            operands.append(
                self.draw.integers(0, 256, columns * -(-blocks * bits // 8), dtype="u1")
            )
        sizes = {"K": self.width, "N": columns, "bits": bits, "block_size": block}
        return self("com.microsoft.MatMulNBits", x, *operands, **sizes)

    def dequantized(self, x, columns, element):
        """A product by blocks of 16 weights that have a zero point each, as a QDQ file has it."""

        def integers(*shape):
            raw = self.draw.integers(0, 256, np.prod(shape), dtype="u1").tobytes()
            raw = raw[: len(raw) // 2] if element in (TensorProto.INT4, TensorProto.UINT4) else raw
            self.weights.append(
                helper.make_tensor(f"c{len(self.weights)}", element, shape, raw, True)
            )
            return self.weights[-1].name

        blocks = columns, self.width // 16
        scales = self.draw.uniform(-0.1, 0.1, *blocks, dtype=self.dtype)
        operands = integers(columns, self.width), scales, integers(*blocks)
        return self(
            "MatMul", x, self("Transpose", self("DequantizeLinear", *operands, block_size=16))
        )

    def save(self, *outputs):
        inputs = [declare("x", self.dtype, self.x.shape)]
        results = [declare(name, self.dtype) for name in outputs]
        graph = helper.make_graph(self.nodes, "main", inputs, results, self.weights)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), "model.onnx")
        np.savez("inputs.npz", x=self.x)

    def check(self, *options):
        Node.compare(*run_both("model.onnx", {"x": self.x}, *options))


def kinds_on_nvidia():
    return [kernel.split()[0] for kernel in kernels_for("nvidia")]


def rms_norm(g):
    return g("SimplifiedLayerNormalization", "x", g.gains())


def layer_norm(g):
    return g("LayerNormalization", "x", g.gains(), g.gains())


def gated(g, x, product):
    gate = product(x, 72)
    return g("Mul", g("Mul", gate, g("Sigmoid", gate)), product(x, 72))


WEIGHTS = {
    "4 bits": lambda g: g.n_bits("x", 72),
    "zero points": lambda g: g.n_bits("x", 70, block=16, zero_points=True),
    "a short last block": lambda g: g.n_bits("x", 71, block=128),
    "8 bits": lambda g: g.n_bits("x", 72, bits=8, zero_points=True),
    "2 bits": lambda g: g.n_bits("x", 72, bits=2),
    "int4": lambda g: g.dequantized("x", 72, TensorProto.INT4),
    "uint4": lambda g: g.dequantized("x", 72, TensorProto.UINT4),
    "int8": lambda g: g.dequantized("x", 72, TensorProto.INT8),
}


@pytest.mark.costly
@pytest.mark.parametrize(("rows", "dtype"), [(1, "f2"), (3, "f4")])
@pytest.mark.parametrize("weights", WEIGHTS)
def test_quantised_weights_are_decoded(weights, rows, dtype, backend):
    g = Layer(rows, 288, dtype)
    g.save(WEIGHTS[weights](g))
    g.check("--backend", backend)


@pytest.mark.parametrize(
    "schedule",
    [
        "vector tile=1x16x64 work=1x2 slices=8 stages=2",
        "vector tile=1x8x512 work=1x4 slices=16 split=2",
        "vector tile=1x8x96 work=1x1 slices=16 split=2 stages=2",
        "vector tile=1x8x64 work=1x1 slices=8 split=2 stages=2",
    ],
)
def test_every_vector_schedule_decodes(schedule, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_MASK", "hostile-arithmetic")
    g = Layer(2, 288)
    g.save(WEIGHTS["zero points"](g))
    g.check("--schedule", schedule, *lavapipe())


@pytest.mark.parametrize("weights", ["zero points", "a short last block"])
def test_many_rows_share_one_decoding_on_nvidia(weights, monkeypatch):
    g = Layer(130, 144, "f2")
    g.save(WEIGHTS[weights](g))
    assert kinds_on_nvidia()[0] == "decode_weights"
    monkeypatch.setenv("TILEWRIGHT_MASK", "play=nvidia")
    g.check(*lavapipe())


def test_weights_are_decoded_just_before_their_product():
    g = Layer(128, 256, "f2")
    g.save(g.n_bits(g.n_bits(g.n_bits(g.n_bits("x", 256), 256), 256), 256))
    assert kinds_on_nvidia() == ["decode_weights", "contraction"] * 4


FUSED = {
    "RMS norm and gate": lambda g: gated(g, rms_norm(g), g.n_bits),
    "layer norm and gate": lambda g: gated(g, layer_norm(g), g.dense),
    "softmax": lambda g: g.dense(g("Softmax", "x"), 40),
}


@pytest.mark.costly
@pytest.mark.parametrize(("rows", "dtype"), [(1, "f4"), (3, "f4"), (2, "f2")])
@pytest.mark.parametrize("layer", FUSED)
def test_a_norm_and_a_sibling_join_the_product(layer, rows, dtype, backend):
    g = Layer(rows, 288, dtype)
    g.save(FUSED[layer](g))
    assert len(kernels_for("webgpu")) == 1
    g.check("--backend", backend)


def test_products_of_one_norm_each_repeat_it():
    g = Layer(1, 288)
    x = rms_norm(g)
    g.save(*(g.n_bits(x, columns) for columns in (72, 72, 144)))
    assert kinds_on_nvidia() == ["contraction"] * 3
    g.check(*lavapipe())


def test_a_norm_that_has_other_readers_is_stored():
    g = Layer(1, 64)
    x = layer_norm(g)
    g.save(g("Add", g.dense(x, 64), x))
    assert kinds_on_nvidia() == ["rows", "contraction"]
    g.check(*lavapipe())


@pytest.mark.parametrize("mask", ["minimum-limits", "no-subgroups", "binding-bytes=4096"])
def test_a_lesser_device_fuses_what_it_can(mask, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_MASK", mask)
    g = Layer(2, 288)
    g.save(gated(g, layer_norm(g), lambda x, columns: g.n_bits(x, columns, zero_points=True)))
    g.check(*lavapipe())


def test_a_given_schedule_still_runs_every_product():
    g = Layer(1, 288)
    g.save(FUSED["RMS norm and gate"](g))
    schedule = "registers tile=16x32x64 work=1x4"
    plan = without_a_driver("inspect", "model.onnx", "--target", "nvidia", "--schedule", schedule)
    assert plan.stdout.count(schedule) == 2


def test_tuning_gives_no_product_a_schedule_that_it_cannot_run():
    """The first product is best split along k. The others have its key, but are siblings."""
    g = Layer(1, 16384)
    x = g("Relu", "x")
    g.save(g.dense("x", 4), g("Mul", g.dense(x, 4), g.dense(x, 4)))
    tuning = "model.onnx", "-i", "inputs.npz", "-o", "model.tuning", "--budget", "0.01"
    tilewright("tune", *tuning, *lavapipe())
    g.check("--tuning", "model.tuning", *lavapipe())
