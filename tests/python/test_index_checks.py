"""An index out of range fails the run and names its node. Valid ones cost as little as they can."""

import json

import numpy as np
import onnx
import pytest
from cases import check, normal, parse, refused
from nodes import Node, Weight
from support import refusal, tilewright


def int64(*items):
    return np.array(items, "i8")


def int32(*items):
    return np.array(items, "i4")


def microsoft(name, *operands, **attributes):
    return Node(f"com.microsoft.{name}", *operands, **attributes)


ROWS, HEADS, IMAGES = normal(5, 8), normal(1, 1, 4, 16), normal(2, 1, 4, 4)
TOKEN = normal(1, 1, 16)


def grouped(last, *extra, **attributes):
    operands = TOKEN, TOKEN, TOKEN, HEADS, HEADS, int32(last), np.int32(5), *extra
    attributes |= {"num_heads": 1, "kv_num_heads": 1, "outputs": ["f4"] * 3}
    return microsoft("GroupQueryAttention", *operands, **attributes)


# For each: a node with a given index, and the least and the greatest that are valid.
# fmt: off
OPERATORS = {
    "Gather": (lambda i: Node("Gather", ROWS, int64(0, i)), -5, 4),
    "Gather_one_row": (lambda i: Node("Gather", ROWS[:1], int64(i)), -1, 0),
    "Gather_constant": (lambda i: Node("Gather", ROWS, Weight(int64(0, i))), -5, 4),
    "GatherElements": (lambda i: Node("GatherElements", ROWS, int32([0, i]), axis=1), -8, 7),
    "GatherND": (lambda i: Node("GatherND", ROWS, int64([i, 7], [0, 7])), -5, 4),
    "ScatterElements": (lambda i: Node("ScatterElements", ROWS, int64([i]), normal(1, 1)), -5, 4),
    "ScatterND": (lambda i: Node("ScatterND", ROWS, int64([0, i]), normal(1)), -8, 7),
    "ScatterND_one_row": (lambda i: Node("ScatterND", ROWS, int64(i), normal(8)), -5, 4),
    "TensorScatter": (
        lambda i: Node("TensorScatter", HEADS, HEADS[:, :, :2], int64(i), version=24), 0, 2,
    ),
    "ReverseSequence": (lambda i: Node("ReverseSequence", normal(3, 2), int64(1, i)), 0, 3),
    "RNN": (
        lambda i: Node("RNN", normal(3, 1, 2), *[normal(1, 2, 2)] * 2, None, int32(i),
                       hidden_size=2), 0, 3,
    ),
    "MaxUnpool": (
        lambda i: Node("MaxUnpool", normal(1, 1, 2), int64([[1, i]]), kernel_shape=[2],
                       strides=[2]), 0, 3,
    ),
    "RoiAlign": (lambda i: Node("RoiAlign", IMAGES, np.float32([[0, 0, 2, 2]]), int64(i)), 0, 1),
    "MaxRoiPool": (
        lambda i: Node("MaxRoiPool", IMAGES, np.float32([[i, 0, 0, 2, 2]]), pooled_shape=[1, 1]),
        0, 1,
    ),
    "NegativeLogLikelihoodLoss": (
        lambda i: Node("NegativeLogLikelihoodLoss", ROWS[:2], int64(-100, i), ignore_index=-100),
        -8, 7,
    ),
    "Attention": (
        lambda i: Node("Attention", HEADS, HEADS, HEADS, None, None, None, int64(i), version=24),
        0, 4,
    ),
    "RotaryEmbedding": (
        lambda i: Node("RotaryEmbedding", TOKEN[None], ROWS, ROWS, int64([i]), version=23), 0, 4,
    ),
    "RotaryEmbedding_offset": (
        lambda i: microsoft("RotaryEmbedding", HEADS, int64(i), ROWS, ROWS), 0, 1,
    ),
    "EmbedLayerNormalization": (
        lambda i: microsoft("EmbedLayerNormalization", int32([0, i]), None, ROWS, ROWS, None,
                            ROWS[0], ROWS[1], outputs=["f4", "i4"]), 0, 4,
    ),
    "GroupQueryAttention": (grouped, 0, 4),
    "GroupQueryAttention_positions": (
        lambda i: grouped(4, ROWS, ROWS, int64([i]), do_rotary=1), 0, 4,
    ),
    "MatMulNBits": (
        lambda i: microsoft("MatMulNBits", normal(1, 32), Weight(np.ones((1, 2, 8), "u1")),
                            Weight(normal(2)), None, np.full(32, i, "i4"), K=32, N=1, bits=4,
                            block_size=16), 0, 1,
    ),
}
# fmt: on


@pytest.mark.costly
@pytest.mark.parametrize("name", OPERATORS)
def test_an_operator_takes_the_indices_that_onnx_runtime_does(name, backend):
    node_with, low, high = OPERATORS[name]
    node_with(high).check("--backend", backend)
    for index in (low - 1, high + 1):
        np.savez("inputs.npz", **node_with(index).save())
        message = refusal("run", "model.onnx", "-i", "inputs.npz", "--backend", backend)
        assert f'{name.split("_")[0]} "y0": input' in message
        assert f"value {index}, which is out of range [{low}, {high}]" in message


def test_gather_block_quantized_defines_its_result():
    table, scales = Weight(np.ones((2, 8), "u1")), Weight(normal(2, 1))
    indices = int64(1, 2, -2, -3, 2**32)
    microsoft("GatherBlockQuantized", table, indices, scales, block_size=16).check()


@pytest.mark.costly
@pytest.mark.parametrize("far", [2**32 + 1, -(2**40), 2**63 - 1, -(2**63)])
@pytest.mark.parametrize("source", ["Identity(i)", "Min(i, i2)"])
def test_an_index_does_not_wrap_into_range(far, source, backend):
    model = parse(f"""(float[5] x, int64[3] i, int64[3] i2) => (float[3] y) {{
        j = {source} y = Gather(x, j)
    }}""")
    indices = int64(0, far, 1)
    assert "out of range" in refused(model, [normal(5), indices, indices], "--backend", backend)


def test_only_the_elements_that_are_used_count():
    model = parse("""(float[5] x, int64[B,N] i) => (float[B,1] y)
        <int64[1] last = {-1}, int64[1] end = {99}, int64[1] axis = {1}> {
        column = Slice(i, last, end, axis)
        narrow = Cast<to = 6>(column)
        y = Gather(x, narrow)
    }""")
    check(model, [[normal(5), int64([99, 99, 4], [-99, 99, 2**32 + 1])]])
    assert "value 5" in refused(model, [normal(5), int64([0, 0, 0], [0, 0, 5])])


def dispatches(nodes):
    model = parse(f"""(float[8,4] x, int64[B,N] ids) => (float[?,?,?] y)
        <int64 zero = {{0}}, int64 one = {{1}}, int64 seven = {{7}}, int64[1] first = {{0}},
         int64[1] second = {{1}}, int64[1] rest = {{-1}}, int64[1,8] table = {{0,1,2,3,4,5,6,7}}> {{
        n = Shape<start = 1>(ids)
        {nodes}
        y = Gather(x, i)
    }}""")
    onnx.save(model, "model.onnx")
    report = tilewright("bench", "model.onnx", "--dim", "B=2", "--dim", "N=3", "--json").stdout
    return json.loads(report)["dispatches"]


@pytest.mark.parametrize(
    "nodes",
    [
        "s = Concat<axis = 0>(rest, n) r = Reshape(ids, s) i = Cast<to = 6>(r)",
        "i = Slice(table, first, n, second)",
        "m = Squeeze(n) end = Add(m, m) r = Range(m, end, one) i = Unsqueeze(r, first)",
        "i = Clip(ids, zero, seven)",
    ],
)
def test_indices_that_the_host_can_vouch_for_cost_no_dispatch(nodes):
    assert dispatches(nodes) == 1


def test_generated_inputs_fit_a_table_of_one_row():
    model = parse("""(int64[1,3] token_type_ids) => (float[1,3] y) <float[1] table = {2}> {
        y = Gather(table, token_type_ids)
    }""")
    onnx.save(model, "model.onnx")
    assert json.loads(tilewright("bench", "model.onnx", "--json").stdout)["dispatches"] == 1


def following_links(condition):
    """Each trip goes from an element of `links` to the one that it names."""
    return parse(f"""(int64[4] links, int64 trips) => (int64 last)
        <int64 start = {{0}}, int64 stop = {{99}}, bool yes = {{1}}> {{
        last = Loop<body = step (int64 trip, bool going, int64 at) => (bool more, int64 next) {{
            next = Gather(links, at)
            more = {condition}
        }}>(trips, yes, start)
    }}""")


@pytest.mark.parametrize("condition", ["Identity(going)", "Less(next, stop)"])
def test_a_bad_index_in_any_trip_fails_the_run(condition, backend):
    model, links = following_links(condition), int64(1, 7, 0, 0)
    check(model, [[links, np.int64(trips)] for trips in (0, 2)], "--backend", backend)
    message = refused(model, [links, np.int64(6)], "--backend", backend)
    assert 'Loop "last": Gather "next": input "at" has the value 7' in message


def test_trips_after_the_last_raise_nothing():
    check(following_links("Less(next, stop)"), [[int64(1, 99, 0, 0), np.int64(50)]])


def test_a_loop_may_index_by_its_trip_until_the_tensor_ends():
    model = parse("""(float[N] x, int64 trips) => (float[T] y) <bool yes = {1}> {
        y = Loop<body = step (int64 trip, bool going) => (bool more, float item) {
            item = Gather(x, trip)
            more = Identity(going)
        }>(trips, yes)
    }""")
    check(model, [[normal(5), np.int64(trips)] for trips in (3, 5)])
    assert "value 5" in refused(model, [normal(5), np.int64(6)])


def test_a_bad_index_fails_before_its_result_is_read_back():
    model = parse("""(float[6] x, int64[3] sizes, int64[2] i) => (float[A,B] y) {
        j = Neg(i) shape = Gather(sizes, j) y = Reshape(x, shape)
    }""")
    assert 'Gather "shape"' in refused(model, [normal(6), int64(2, 3, 5), int64(0, -3)])
