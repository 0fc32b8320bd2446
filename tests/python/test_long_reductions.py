"""Reductions and products over more elements than one invocation can loop over."""

import re

import numpy as np
import onnx
import pytest
from cases import check, parse
from support import parse_model, run, save_model, tilewright
from targets import save_with_weights, without_a_driver
from tilewright import Device, InferenceSession

LENGTH = 700_001

CASES = {
    "sum": ("y = ReduceSum <keepdims = 0> (x, last)", "float", lambda x: x.sum(1)),
    "arg_max": ("y = ArgMax <axis = 1, keepdims = 0> (x)", "int64", lambda x: x.argmax(1)),
    "variance": (
        """mean = ReduceMean(x, last)  centred = Sub(x, mean)  squares = Mul(centred, centred)
           y = ReduceMean <keepdims = 0> (squares, last)""",
        "float",
        lambda x: x.var(1),
    ),
    "product": (
        "across = Transpose(x)  all = MatMul(x, across)  y = ReduceMax <keepdims = 0> (all, last)",
        "float",
        lambda x: (x @ x.T).max(1),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_long_reduction_reaches_every_element(backend, case):
    nodes, result, expected = CASES[case]
    x = np.random.default_rng(0).integers(0, 4, (3, LENGTH)).astype("f4")
    x[:, -1] = 300
    np.save("x.npy", x)
    model = save_model(f"(float[3, n] x) => ({result}[3] y) <int64[1] last = {{1}}> {{ {nodes} }}")
    y = run(model, "-i", "x.npy", "--backend", backend)["y"]
    np.testing.assert_allclose(y, expected(x.astype("f8")), rtol=1e-4)


def on_gles(graph, **inputs):
    session = InferenceSession(parse_model(graph).SerializeToString(), device=Device("gles"))
    return session.run(None, inputs)[0], session


def test_a_sum_of_more_terms_than_f32_can_count():
    graph = """(int8[n] x) => (int32 y) {
        wide = Cast <to = 6> (x)  y = ReduceSum <keepdims = 0> (wide)
    }"""
    assert on_gles(graph, x=np.ones(2**24 + 1, "i1"))[0] == 2**24 + 1


def test_fused_reductions_share_a_limit_on_trips():
    graph = """(float[b,n] x) => (float[b,1] y) <int64[1] last = {1}> {
        a = ReduceSum(x, last)  b = ReduceMax(x, last)  c = ReduceMin(x, last)
        d = ReduceL1(x, last)  e = ReduceSumSquare(x, last)  y = Sum(a, b, c, d, e)
    }"""
    np.testing.assert_array_equal(on_gles(graph, x=np.ones((2, 16383), "f4"))[0], 3 * 16383 + 2)


def test_a_deep_product_is_still_multiplied_in_blocks():
    a, b = np.random.default_rng(0).integers(-2, 3, (2, 32, 20_000)).astype("f4")
    graph = "(float[32,20000] a, float[20000,32] b) => (float[32,32] y) { y = MatMul(a, b) }"
    y, session = on_gles(graph, a=a, b=b.T)
    np.testing.assert_array_equal(y, a @ b.T)
    assert any("blocks" in name for name in session.shaders())


def test_a_long_row_of_changing_length_gets_more_invocations():
    model = save_model("(float[3, n] x) => (float[3, n] y) { y = Softmax(x) }")

    def invocations(length):
        profile = tilewright("profile", model, "--backend", "vulkan", "--dim", f"n={length}")
        return int(re.search(r"invocations=(\d+)", profile.stdout)[1])

    assert invocations(20_000) > invocations(200)


def test_an_attention_counts_weights_that_are_each_below_the_last_place(backend):
    model = parse("""(float[1,32,4] q, float[1,4,4096] k, float[1,4096,4] v) => (float[1,32,4] y) {
        scores = MatMul(q, k)
        weights = Softmax(scores)
        y = MatMul(weights, v)
    }""")
    q, k, v = (np.zeros(shape, "f4") for shape in [(1, 32, 4), (1, 4, 4096), (1, 4096, 4)])
    q[..., 0], k[:, 0, 1:], v[:, 0] = 1, np.log(2.0**-25), 1
    y = np.full(q.shape, 1 / (1 + 4095 * 2.0**-25), "f4")
    check(model, [[q, k, v]], "--backend", backend, expected=lambda *_: [y], tolerance=1e-6)


def small_integers(*shape, dtype="f4"):
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(dtype)


# Each is a graph, and the shapes of the inputs of its runs.
SHARED = {
    "columns": (
        "(float[n, 12] x) => (float[] y) { y = ReduceSum(x, first) }",
        [(70, 12), (9001, 12)],
    ),
    "odd columns": ("(float[2500, 3] x) => (float[] y) { y = ReduceMin(x, first) }", [(2500, 3)]),
    "everything": ("(float[a, b] x) => (float[] y) { y = ReduceSum(x) }", [(3, 5), (301, 500)]),
    "64-bit sums": (
        "(int64[3, n] x) => (int64[] y) { y = ReduceSum(x, last) }",
        [(3, 99), (3, 40000)],
    ),
    "f16 results": ("(float16[5, 900] x) => (float16[] y) { y = ReduceSum(x, last) }", [(5, 900)]),
    "long rows of bytes": (
        "(int8[3, 50000] x) => (int8[] y) { y = ReduceMax(x, last) }",
        [(3, 50000)],
    ),
    "the last of equal minima": (
        "(float[n, 6] x) => (int64[] y) { y = ArgMin<select_last_index = 1>(x) }",
        [(300, 6), (5000, 6)],
    ),
    "any": (
        """(float[3, 40001] x) => (bool[] y) {
            top = ReduceMax(x, first)  some = Less(x, top)  y = ReduceMax(some, last)
        }""",
        [(3, 40001)],
    ),
    "softmax": ("(float[2, n] x) => (float[] y) { y = Softmax(x) }", [(2, 30000), (2, 50001)]),
    "large windows": (
        """(float[1, 3, 40, 50] x) => (float[] y) {
            y = AveragePool<kernel_shape = [20, 25], strides = [10, 25], pads = [3, 0, 3, 0]>(x)
        }""",
        [(1, 3, 40, 50)],
    ),
    "groups of channels-last pixels": (
        """(float[2, h, w, 16] x) => (float[] y) {
            planes = Transpose<perm = [0, 3, 1, 2]>(x)
            grouping = Constant<value_ints = [2, 2, -1]>()
            groups = Reshape(planes, grouping)
            scale = Constant<value_floats = [1.0, 2.0]>()
            y = InstanceNormalization(groups, scale, scale)
        }""",
        [(2, 5, 7, 16), (2, 30, 41, 16)],
    ),
}


@pytest.mark.costly
@pytest.mark.parametrize("case", SHARED)
def test_shared_windows_of_any_layout_and_type(case, backend):
    graph, shapes = SHARED[case]
    model = parse(graph.replace("y) {", "y) <int64[1] first = {0}, int64[1] last = {1}> {", 1))
    model.graph.output[0].type.tensor_type.ClearField("shape")
    dtype = onnx.helper.tensor_dtype_to_np_dtype(model.graph.input[0].type.tensor_type.elem_type)
    check(model, [[small_integers(*shape, dtype=dtype)] for shape in shapes], "--backend", backend)


def test_a_group_norm_between_convolutions_keeps_their_layout():
    model = save_with_weights(
        """(float[1, h, w, 32] x, float[32, 32, 1, 1] w_a, float[8] w_s) => (float[] y)
            <int64[3] grouping = {1, 8, -1}> {
            planes = Transpose<perm = [0, 3, 1, 2]>(x)
            before = Conv(planes, w_a)
            groups = Reshape(before, grouping)
            normal = InstanceNormalization(groups, w_s, w_s)
            shape = Shape(before)
            restored = Reshape(normal, shape)
            active = Sigmoid(restored)
            after = Conv(active, w_a)
            y = Transpose<perm = [0, 2, 3, 1]>(after)
        }""",
        "model.onnx",
    )
    sizes = "--dim", "h=256", "--dim", "w=256"
    plan = without_a_driver("inspect", model, "--target", "nvidia", *sizes).stdout
    kinds = re.findall(r"^kernel +\S+ +(\w+)", plan, re.MULTILINE)
    assert kinds == ["contraction", *["windows"] * 4, "map", "contraction"]


@pytest.mark.parametrize(("rows", "columns"), [(3, 3), (1, 64), (40, 24)])
def test_a_product_with_few_results_and_a_huge_k(backend, rows, columns):
    model = parse(
        f"(float[{rows},K] a, float[K,{columns}] b) => (float[M,N] y) {{ y = MatMul(a, b) }}"
    )
    signs = np.random.default_rng(0).integers(-2, 3, (rows + columns, 40_001)).astype("f4")
    runs = [[signs[:rows, :k], signs[rows:, :k].T] for k in (100, 16_384, 40_001)]
    check(model, runs, "--backend", backend, tolerance=0)
