"""Functions that exporters spell out in several operators keep their meaning."""

import numpy as np
import pytest
from cases import check, normal, parse
from support import assert_same_answers, run_both, save_model


def test_atan2_on_the_axes(backend):
    model = save_model("""(float[n] y, float[n] x) => (float[n] angle, float[n] other)
        <float zero = {0}, float pi = {3.14159265}> {
        slope = Div(y, x)
        plain = Atan(slope)
        above = Greater(y, zero)
        left = Less(x, zero)
        more = Add(plain, pi)
        less = Sub(plain, pi)
        turned = Where(above, more, less)
        angle = Where(left, turned, plain)
        swapped = Where(above, less, more)
        other = Where(left, swapped, plain)
    }""")
    y, x = np.float32([[0, 0, 0, 1, -1, 2, -2, 3], [0, 1, -1, 0, 0, -1, -1, 4]])
    outputs, expected = run_both(model, {"y": y, "x": x}, "--backend", backend)
    np.testing.assert_allclose(outputs["angle"], np.arctan2(y, x), rtol=1e-6)
    np.testing.assert_allclose(outputs["other"], expected["other"], rtol=1e-6)


def test_attention_keeps_a_mask_that_selects_between_constants(backend):
    model = save_model("""(float[2,n,16] q, float[2,16,n] k, float[2,n,16] v, bool[n,n] visible)
        => (float[2,n,16] y) <float zero = {0}, float least = {-3.4e38}> {
        mask = Where(visible, zero, least)
        scores = MatMul(q, k)
        masked = Add(scores, mask)
        weights = Softmax(masked)
        y = MatMul(weights, v)
    }""")
    q, k, v = np.random.default_rng(0).standard_normal((3, 2, 12, 16), np.float32)
    inputs = {"q": q, "k": k.swapaxes(1, 2).copy(), "v": v, "visible": np.tri(12, dtype=bool)}
    assert_same_answers(*run_both(model, inputs, "--backend", backend))


def test_a_capped_attention_keeps_a_finite_mask():
    graph = """(float[1,1,2,4] q, float[1,1,3,4] k, float[2,3] mask) => (float[1,1,2,4] y) {
        y = Attention<softcap = 2.0>(q, k, k, mask)
    }"""
    mask = np.float32([[0, -1e4, -3.4e38], [0, 0, -1e4]])
    check(parse(graph, opset=23), [[normal(1, 1, 2, 4), normal(1, 1, 3, 4), mask]])


def test_attention_whose_softmax_runs_along_the_queries(backend):
    model = save_model("""(float[2,12,16] q, float[2,16,12] k, float[2,12,16] v)
        => (float[2,12,16] y) {
        scores = MatMul(q, k)
        turned = Transpose<perm = [0, 2, 1]>(scores)
        normal = Softmax(turned)
        weights = Transpose<perm = [0, 2, 1]>(normal)
        y = MatMul(weights, v)
    }""")
    q, k, v = np.random.default_rng(0).standard_normal((3, 2, 12, 16), np.float32)
    inputs = {"q": q, "k": k.swapaxes(1, 2).copy(), "v": v}
    assert_same_answers(*run_both(model, inputs, "--backend", backend))


def test_attention_whose_heads_are_reordered_at_run_time(backend):
    model = save_model("""(float[2,12,16] q, float[2,16,12] k, float[2,12,16] v, int64[2] order)
        => (float[2,12,16] y) {
        scores = MatMul(q, k)
        reordered = Gather(scores, order)
        weights = Softmax(reordered)
        y = MatMul(weights, v)
    }""")
    q, k, v = np.random.default_rng(0).standard_normal((3, 2, 12, 16), np.float32)
    inputs = {"q": q, "k": k.swapaxes(1, 2).copy(), "v": v, "order": np.int64([1, 0])}
    assert_same_answers(*run_both(model, inputs, "--backend", backend))


@pytest.mark.parametrize("made", ["Softmax(w)", "MatMul(w, w)", "Tanh(w)"])
def test_weights_that_the_graph_computes_are_multiplied_in_f16(backend, made):
    w = ", ".join(map(str, np.random.default_rng(0).normal(size=32 * 32).round(2)))
    model = save_model(f"""(float[20,32] x) => (float[20,32] y) <float[32,32] w = {{{w}}}> {{
        b = {made}
        y = MatMul(x, b)
    }}""")
    x = np.random.default_rng(1).standard_normal((20, 32), "f4")
    assert_same_answers(
        *run_both(model, {"x": x}, "--backend", backend, "--precision", "f16"), "f16"
    )


BEYOND_F16 = {
    "rotary angles": "w = Constant<value = float[1,4] {1, 0.75, 0.1, 0.01}>()"
    " positions = ReduceSum(x, last) angles = MatMul(positions, w) y = Cos(angles)",
    "squares": "a = MatMul(x, eye) p = Mul(a, a) y = ReduceMean(p, last)",
    "cubes": "three = Constant<value_float = 3.0>() a = MatMul(x, eye) p = Pow(a, three)"
    " y = ReduceMean(p, last)",
    "exponentials": "scale = Constant<value_float = 0.05>() a = MatMul(x, eye) b = Mul(a, scale)"
    " p = Exp(b) total = ReduceSum(p, last) y = Div(p, total)",
}


@pytest.mark.parametrize("numbers", BEYOND_F16)
def test_numbers_that_f16_cannot_hold_stay_in_f32(numbers):
    constants = "int64[1] last = {-1}, float[2,2] eye = {1, 0, 0, 1}"
    model = parse(f"(float[2,2] x) => (float[2,n] y) <{constants}> {{ {BEYOND_F16[numbers]} }}")
    check(model, [[np.float32([[1000, 1001], [1500, 1501]])]], "--precision", "f16", tolerance=1e-3)
