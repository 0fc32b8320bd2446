"""Scans, sorts and what is built on them, at sizes on both sides of each kernel's limits."""

import re

import numpy as np
import onnx
import pytest
from cases import check, parse
from nodes import Node, Samples, Weight, known
from numpy.testing import assert_allclose
from support import reference, run
from targets import without_a_driver

pytestmark = pytest.mark.costly

draw = Samples()
normal, uniform, integers, boxes = draw.normal, draw.uniform, draw.integers, draw.boxes


def cumulative_sum(x, axis, **attributes):
    return Node("CumSum", x, Weight(np.array(axis)), outputs=[x.dtype], **attributes)


def top(x, k, **attributes):
    return Node("TopK", x, known(k), outputs=[x.dtype, "i8"], **attributes)


def with_extremes(x):
    """Padding has the greatest key, and must sort after real ones that equal it."""
    x[..., ::7], x[..., 3::7] = np.iinfo(x.dtype).max, np.iinfo(x.dtype).min
    return x


def with_hub(targets):
    """Half the updates go to one place, whose segment spans many blocks."""
    targets[::2] = 7
    return targets


def chain_of_boxes(count):
    """Each overlaps only its neighbours, and scores less than the one before."""
    lefts = np.arange(count, dtype="f4")[:, None]
    return (lefts * np.float32([0, 1, 0, 1]) + np.float32([0, 0, 1, 2]))[None], -lefts.T[None]


def suppression(corners, scores, most, *thresholds):
    limits = (known(threshold, dtype="f4") for threshold in thresholds)
    return Node("NonMaxSuppression", corners, scores, known(most), *limits, outputs=["i8"])


# fmt: off
CASES = {
    "cumsum": cumulative_sum(integers(-99, 99, 2, 20_011, dtype="i4"), 1),
    "cumsum_backwards": cumulative_sum(normal(301, 3), 0, exclusive=1, reverse=1),
    "cumsum_of_vectors": cumulative_sum(normal(2, 65, 8), 1),
    "cumsum_past_32_bits": cumulative_sum(integers(0, 2**40, 1000), 0),
    "cumsum_of_long_columns": cumulative_sum(integers(-99, 99, 2, 1301, 3).astype("f4"), 1),
    "cumsum_of_many_short_rows": cumulative_sum(normal(11, 100), 1),
    "top_k": top(normal(2, 5003), 50),
    "top_1": top(normal(3, 65), 1),
    "top_k_ties": top(integers(0, 20, 300, 2), 300, axis=0, largest=0),
    "top_k_of_many_runs": top(integers(0, 9999, 140_000, dtype="i4"), 5),
    "sort_extremes": top(with_extremes(integers(-9, 9, 2, 2100, dtype="i4")), 2100, largest=0),
    "sort_in_two_merges": top(integers(0, 999, 35_001, dtype="i4"), 35_001),
    "sort_64_bits": top(with_extremes(integers(-(2**40), 2**40, 1100)), 700),
    "non_zero": Node("NonZero", normal(7, 9, 61) > 1, outputs=["i8"]),
    "non_zero_none": Node("NonZero", np.zeros((3, 4), "f4"), outputs=["i8"]),
    "unique": Node("Unique", integers(-50, 50, 700), outputs=["i8"] * 4, sorted=0),
    "scatter_sums": Node(
        "ScatterElements", normal(3, 20), integers(-20, 20, 3, 150), normal(3, 150), axis=1,
        reduction="add",
    ),
    "scatter_onto_a_hub": Node(
        "ScatterND", integers(0, 9, 40, 3), with_hub(integers(0, 39, 3000, 1)),
        integers(-(2**40), 2**40, 3000, 3), outputs=["i8"], reduction="add",
    ),
    "scatter_minima_of_bytes": Node(
        "ScatterElements", integers(-128, 128, 70, dtype="i1"), with_hub(integers(0, 70, 400)),
        integers(-128, 128, 400, dtype="i1"), outputs=["i1"], reduction="min",
    ),
    "scatter_rows": Node(
        "ScatterND", normal(200, 3), draw.generator.permutation(200)[:90, None], normal(90, 3),
    ),
    "suppression": suppression(boxes(700, 60)[None], uniform(0, 1, 1, 2, 700), 400, 0.3, 0.1),
    "suppression_uncapped": suppression(boxes(2300, 40)[None], normal(1, 1, 2300), 2**62, 0.4),
    "suppression_chain": suppression(*chain_of_boxes(1100), 1100, 0.2),
    "suppression_of_many_classes": suppression(
        boxes(600, 40).reshape(2, 300, 4), uniform(0, 1, 2, 3, 300), 300, 0.3, 0.05
    ),
}
# fmt: on


@pytest.mark.parametrize("name", CASES)
def test_operator(name, backend):
    CASES[name].check("--backend", backend)


def test_lengths_and_k_that_change(backend):
    model = parse(
        """(float[B,N] x, int64[1] k) => (float[B,K] best, int64[B,K] places, float[B,N] sums) {
          best, places = TopK(x, k)  axis = Constant<value_int = 1>()  sums = CumSum(x, axis) }"""
    )
    sizes = [(70, 2), (256, 256), (257, 3), (2048, 300), (2049, 2049), (8200, 9)]
    runs = [[integers(-99, 99, 2, n).astype("f4"), np.int64([k])] for n, k in sizes]
    check(model, runs, "--backend", backend)


def test_a_merge_leaves_a_binding_for_its_runs(monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_MASK", "minimum-limits")
    terms = [f"a{i}" for i in range(6)]
    inputs = ", ".join(f"float[9] {term}" for term in terms)
    model = parse(
        f"""(float[2100] x, {inputs}) => (float[9] y) <int64[1] k = {{9}}> {{
          best, places = TopK(x, k)  y = Sum(best, {", ".join(terms)}) }}"""
    )
    check(model, [[normal(2100), *normal(6, 9)]], "--backend", "webgpu")


def scatter_of_rows(reduction, data, indices, updates):
    """As graph libraries export it, with each index broadcast along a row."""
    return parse(
        f"""(float{data} x, int64{indices} i, float{updates} updates) => (float{data} y) {{
          shape = Shape(updates)  wide = Expand(i, shape)
          y = ScatterElements<axis = 1, reduction = "{reduction}">(x, wide, updates) }}"""
    )


@pytest.mark.parametrize(
    ("reduction", "data", "indices", "updates"),
    [
        ("add", [1, 30, 8], [1, 1500, 1], [1, 1500, 8]),
        ("max", [3, 9, 2, 5], [1, 100, 2, 1], [3, 100, 2, 5]),
        ("add", [3, 9, 4], [1, 70, 1], [2, 70, 4]),
    ],
)
def test_scatter_with_broadcast_indices(backend, reduction, data, indices, updates):
    inputs = [normal(*data), integers(-data[1], data[1], *indices), normal(*updates)]
    check(scatter_of_rows(reduction, data, indices, updates), [inputs], "--backend", backend)


def test_broadcast_indices_are_sorted_once():
    model = parse(
        """(float[30,64] a, float[30,8] b, int64[999,1] i, float[999,64] u, float[999,8] v)
            => (float[30,64] y, float[30,8] z) {
          s = Shape(u)  wide = Expand(i, s)  y = ScatterElements<reduction = "add">(a, wide, u)
          t = Shape(v)  thin = Expand(i, t)  z = ScatterElements<reduction = "max">(b, thin, v) }"""
    )
    onnx.save(model, "model.onnx")
    plan = without_a_driver("inspect", "model.onnx", "--target", "nvidia").stdout
    assert re.findall(r"(?:(\d+)x +)?sort 1.999:", plan) == [""]


def test_the_host_scans_and_scatters_the_f64_that_a_device_cannot(monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_MASK", "no-f64")
    tenths = Weight(np.full((2, 300, 2), 0.1))
    operands = normal(5, dtype="f8"), integers(0, 4, 20), normal(20, dtype="f8")
    for node in (
        Node("CumSum", tenths, Weight(np.array(1)), outputs=["f8"]),
        Node("ScatterElements", *map(Weight, operands), outputs=["f8"], reduction="add"),
    ):
        node.save()
        assert_allclose(run("model.onnx")["y0"], reference("model.onnx", {})["y0"], rtol=1e-13)
