"""Products of quantised tensors run on their integers, and give what the graph spells.

The operands' scales are powers of 2, so the reference's sums of floats are exact too.
"""

import functools

import numpy as np
import onnx
import onnxruntime
import pytest
from nodes import Node, Samples, Weight, declare
from onnx import helper, numpy_helper
from support import lavapipe, run
from targets import kernels_for

draw = Samples()


def any_bytes(dtype, *shape):
    return draw.integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, *shape, dtype=dtype)


class Qdq:
    """Builds a graph with QuantizeLinear and DequantizeLinear around its operators."""

    def __init__(self):
        self.nodes, self.weights, self.inputs, self.feeds = [], [], [], {}

    def __call__(self, operator, *operands, **attributes):
        names = [x if isinstance(x, str) else self.constant(x) for x in operands]
        self.nodes.append(helper.make_node(operator, names, [f"t{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, array):
        self.weights.append(numpy_helper.from_array(np.asarray(array), f"c{len(self.weights)}"))
        return self.weights[-1].name

    def given(self, array, symbolic=False):
        name = f"x{len(self.feeds)}"
        self.feeds[name] = np.asarray(array)
        shape = ["batch", *array.shape[1:]] if symbolic else array.shape
        self.inputs.append(declare(name, array.dtype, shape))
        return name

    def rounded(self, x, scale, zero_point):
        grid = np.float32(scale), zero_point
        return self("DequantizeLinear", self("QuantizeLinear", x, *grid), *grid)

    def activations(self, zero_point, *shape, symbolic=False):
        return self.rounded(self.given(3 * draw.normal(*shape), symbolic), 1 / 32, zero_point)

    def weight(self, *shape, dtype="i1", axis=0, symmetric=True):
        scales = np.exp2(draw.integers(-9, -6, shape[axis])).astype("f4")
        zero_points = any_bytes(dtype, shape[axis]) * (not symmetric)
        return self("DequantizeLinear", any_bytes(dtype, *shape), scales, zero_points, axis=axis)

    def save(self, y):
        graph = helper.make_graph(self.nodes, "main", self.inputs, [declare(y, "f4")], self.weights)
        opsets = [helper.make_opsetid("", 21)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), "model.onnx")
        np.savez("inputs.npz", **self.feeds)

    def expected(self):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        return onnxruntime.InferenceSession("model.onnx", options).run(None, self.feeds)[0]


def bottleneck(g):
    x = g.activations(np.int8(-7), 2, 16, 9, 7, symbolic=True)
    bias = g("DequantizeLinear", draw.integers(-999, 999, 32, dtype="i4"), np.float32(1 / 1024))
    inner = g.rounded(g("Conv", x, g.weight(32, 16, 3, 3), bias, pads=[1] * 4), 1 / 4, np.int8(-99))
    outer = g.rounded(g("Conv", inner, g.weight(16, 32, 1, 1)), 1 / 2, np.int8(3))
    return g.rounded(g("Add", outer, x), 0.371, np.int8(-128))


def stem(g):
    x = g.activations(np.uint8(121), 1, 3, 13, 12)
    y = g("Conv", x, g.weight(8, 3, 5, 5), pads=[2, 1, 2, 0], strides=[2, 2])
    pooled = g("MaxPool", g.rounded(y, 0.173, np.uint8(9)), kernel_shape=[2, 2])
    return g.rounded(pooled, 0.173, np.uint8(9))


def asymmetric_groups(g):
    weights = g.weight(10, 3, 3, 2, dtype="u1", symmetric=False)
    x = g.activations(np.uint8(130), 2, 6, 5, 6)
    return g("Conv", x, weights, group=2, pads=[1, 0, 2, 1], dilations=[1, 2])


def depthwise(g):
    x = g.activations(np.int8(-20), 1, 12, 6, 7)
    y = g("Conv", x, g.weight(12, 1, 3, 3), group=12, pads=[1] * 4)
    return g.rounded(y, 0.05, np.int8(1))


def upsampling(g):
    x = g.activations(np.uint8(99), 1, 8, 4, 5)
    return g("ConvTranspose", x, g.weight(8, 6, 3, 3, axis=1), strides=[2, 2], pads=[1] * 4)


def one_row(g):
    return g("Gemm", g.activations(np.int8(5), 1, 200), g.weight(37, 200), transB=1)


def two_activations(g):
    heads = g("Reshape", g.activations(np.uint8(140), 2, 21, 40), np.array([2, 21, 2, 20]))
    queries = g("Transpose", g.rounded(heads, 1 / 32, np.uint8(140)), perm=[0, 2, 1, 3])
    return g("MatMul", queries, g.activations(np.int8(-3), 2, 2, 20, 19))


def grid_of_the_run(g):
    grid = g.given(np.float32(1 / 16)), g.given(np.uint8(77))
    x = g("DequantizeLinear", g.given(any_bytes("u1", 1, 8, 5, 5)), *grid)
    return g("Conv", x, g.weight(12, 8, 3, 3), pads=[1] * 4)


def scales_along_the_sum(g):
    return g("MatMul", g.activations(np.int8(0), 9, 24), g.weight(24, 12, axis=0))


def sum_beyond_32_bits(g):
    def ones(*shape):
        return g("DequantizeLinear", g.given(np.full(shape, 127, "i1")), np.float32(1), np.int8(-1))

    return g("MatMul", ones(1, 1 << 17), ones(1 << 17, 2))


# Each has the number of its products that are of bytes.
GRAPHS = {
    bottleneck: 2,
    stem: 1,
    asymmetric_groups: 1,
    depthwise: 0,
    upsampling: 4,  # One for each phase of the stride.
    one_row: 1,
    two_activations: 1,
    grid_of_the_run: 1,
    scales_along_the_sum: 0,
    sum_beyond_32_bits: 0,
}


def saved(build):
    graph = Qdq()
    graph.save(build(graph))
    return graph


@pytest.mark.parametrize("build", GRAPHS)
def test_the_result_is_exact(build, backend):
    expected = saved(build).expected()
    (actual,) = run("model.onnx", "-i", "inputs.npz", "--backend", backend).values()
    np.testing.assert_array_equal(actual, expected, strict=True)


def random_layer(random, g):
    def pick(*choices):
        return choices[random.integers(len(choices))]

    zero_point = pick(np.int8, np.uint8)(pick(0, 5, 127))
    weights = {"dtype": pick("i1", "u1"), "symmetric": pick(True, True, False)}
    inputs, outputs = pick(1, 3, 8, 20, 32, 48), pick(1, 7, 16, 36, 64)
    if pick(True, False):
        rows = pick(1, 3, 16, 50)
        x = g.activations(zero_point, pick(1, 2), rows, 3 * inputs, symbolic=pick(True, False))
        y = g("MatMul", x, g.weight(3 * inputs, outputs, axis=1, **weights))
    else:
        groups, kernel = pick(1, 1, 2), [pick(1, 2, 3), pick(1, 3)]
        image = pick(1, 2), groups * inputs, pick(3, 8), pick(5, 9)
        y = g(
            "Conv",
            g.activations(zero_point, *image, symbolic=pick(True, False)),
            g.weight(groups * outputs, inputs, *kernel, **weights),
            group=groups,
            pads=[pick(0, 1, 2) for _ in range(4)],
            strides=[pick(1, 2), pick(1, 2)],
        )
    return g.rounded(y, 0.37, zero_point) if pick(True, False) else y


PLAYED = [
    "nvidia",
    "amd-rdna",
    "amd-gcn",
    "intel",
    "intel-xe2",
    "apple",
    "adreno",
    "mali",
    "vulkan",
]


@pytest.mark.parametrize("seed", range(24))
def test_random_layers_are_exact_on_every_family(seed, monkeypatch):
    expected = saved(functools.partial(random_layer, np.random.default_rng(seed))).expected()
    monkeypatch.setenv("TILEWRIGHT_MASK", f"play={PLAYED[seed % len(PLAYED)]}")
    (actual,) = run("model.onnx", "-i", "inputs.npz", *lavapipe()).values()
    np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("build", GRAPHS)
def test_products_multiply_bytes_where_they_can(build):
    saved(build)
    products = [kernel for kernel in kernels_for("nvidia") if kernel.startswith("contraction")]
    assert sum(" i8 " in kernel for kernel in products) == GRAPHS[build], products


@pytest.mark.parametrize("target", ["nvidia", "vulkan"])
def test_activations_stay_8_bit_between_layers(target):
    saved(bottleneck)
    *inner, _ = kernels_for(target)
    assert all(">1:" in kernel or " i8[" in kernel for kernel in inner), inner


@pytest.mark.parametrize(("rows", "quantising"), [(20, "rows"), (40, "map")])
def test_dynamic_quantising_takes_three_dispatches(rows, quantising, backend):
    weights = Weight(any_bytes("i1", 64, 32)), Weight(np.float32(0.1))
    node = Node("com.microsoft.DynamicQuantizeMatMul", draw.normal(2, rows, 64), *weights)
    node.check("--backend", backend)
    kinds = [kernel.split()[0] for kernel in kernels_for("nvidia")]
    assert kinds == ["rows", "rows", quantising, "contraction"]


SCHEDULES = [
    "pull",
    "registers tile=32x32x16 work=4x4 stages=0",
    "registers tile=16x32x64 work=1x4 split=2",
    "registers tile=32x32x64 work=8x4 stages=2",
    "registers tile=16x16x8 work=4x4",
    "vector tile=1x8x128 work=1x1 slices=16",
    "vector tile=1x16x16 work=1x4 slices=8",
]


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_every_form_sums_exactly(schedule):
    rows = 3 if schedule.startswith("vector") else 37
    for k in (128, 77):
        operands = any_bytes("u1", rows, k), any_bytes("u1", k, 42)
        node = Node("MatMulInteger", *operands, any_bytes("u1"), any_bytes("u1"), outputs=["i4"])
        node.check("--backend", "vulkan", "--schedule", schedule)


def near_ties(scales):
    halves = (np.arange(-130, 130, dtype="f4") + 0.5) * scales[:, None]
    below, above = np.nextafter(halves, -np.inf), np.nextafter(halves, np.inf)
    extremes = np.tile(np.float32([0, np.inf, -np.inf, 3e38, -3e38]), (len(scales), 1))
    return np.hstack([np.nextafter(below, -np.inf), below, halves, above, extremes])


@pytest.mark.parametrize("mask", ["", "hostile-arithmetic"])
def test_quantising_rounds_as_a_correct_division_does(mask, backend, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_MASK", mask)
    awkward = [1, 3, 1 - 2**-24, 1 + 2**-23, 1.5 + 2**-23, 1 / 255, -0.3, 1e-36, 1e36]
    scales = np.float32([*awkward, *np.exp(10 * draw.normal(200))])
    x, zero_points = near_ties(scales), any_bytes("i1", len(scales))
    np.savez(
        "inputs.npz",
        **Node("QuantizeLinear", x, scales, zero_points, outputs=["i1"], axis=0).save(),
    )
    actual = run("model.onnx", "-i", "inputs.npz", "--backend", backend)["y0"]
    with np.errstate(over="ignore"):
        expected = np.clip(np.rint(x / scales[:, None]) + zero_points[:, None], -128, 127)
    np.testing.assert_array_equal(actual, expected)
