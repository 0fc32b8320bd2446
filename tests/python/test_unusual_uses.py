"""Attributes, masks and sizes that ONNX's own tests leave out, against ONNX Runtime."""

import numpy as np
import pytest
from cases import check, normal, parse, refused
from nodes import Node, Weight
from support import refusal

pytestmark = pytest.mark.costly

NONE = Weight(np.float32([]))
LEFT_PADDED = np.arange(12) > 2 + np.zeros((12, 1))
GRAMS = {"min_gram_length": 1, "max_gram_length": 1, "max_skip_count": 0, "ngram_counts": [0]}
GRAMS |= {"ngram_indexes": [1, 0], "pool_int64s": [5, 6], "weights": [2.0, 3.0]}


def attention(queries, keys, *others, **attributes):
    q, k = normal(2, 1, queries, 8), normal(2, 1, keys, 8)
    return Node("Attention", q, k, k[..., ::-1], *others, version=24, **attributes)


def multi_head(queries, keys, *others, **attributes):
    q, k = normal(1, queries, 8), normal(1, keys, 8)
    operator = "com.microsoft.MultiHeadAttention"
    return Node(operator, q, k, k[..., ::-1], *others, num_heads=2, **attributes)


NODES = {
    "queries that see no key": attention(12, 12, LEFT_PADDED, is_causal=1),
    "one query of a static cache": attention(1, 6, None, None, None, [3, 5], is_causal=1),
    "queries of a static cache": attention(3, 6, None, None, None, [4, 6], is_causal=1),
    "an empty static cache": attention(2, 6, None, None, None, [0, 6]),
    "causal, with one query": multi_head(1, 4, unidirectional=1),
    "a negative flag in a mask": multi_head(2, 3, None, np.int32([[2, -1, 1]])),
    "a scale that falls short": Node(
        "Resize",
        normal(23, 11, 10),
        NONE,
        Weight(np.float32([7 / 23, 13 / 11, 0.7])),
        mode="linear",
    ),
    "a region near the edge": Node(
        "Resize",
        np.arange(2001, dtype="f4")[None] % 2,
        Weight(np.float32([0, 2.5e-5, 1, 1e-3])),
        None,
        np.int64([1, 3]),
        mode="linear",
        coordinate_transformation_mode="tf_crop_and_resize",
    ),
    "weights of reordered grams": Node("TfIdfVectorizer", [5, 5, 6], mode="TFIDF", **GRAMS),
    "a wide dilation": Node(
        "ConvTranspose", normal(1, 2, 9, 8), normal(2, 3, 3, 2), dilations=[24, 4], strides=[1, 2]
    ),
    "a maximum over a small image": Node(
        "MaxPool", normal(1, 2, 2, 2), kernel_shape=[3, 3], strides=[2, 2]
    ),
    "an average over a small image": Node(
        "AveragePool", normal(1, 2, 5), kernel_shape=[7], strides=[7]
    ),
    "an old image scaler": Node(
        "ImageScaler", normal(1, 2, 3, 3), version=8, scale=0.5, bias=[1.0, 2.0]
    ),
    "a mean of large integers": Node("ReduceMean", np.int32([2**30] * 3), outputs=["i4"]),
    "an axis named twice": Node("ReduceSum", normal(2, 3, 4), Weight(np.int64([2, 0, -1]))),
    "a batch with no channel axis": Node("BatchNormalization", normal(5), *1 + normal(4, 1) ** 2),
    "a large odd power": Node(
        "Pow", np.float32([-1, -1, -2, 1]), np.int64([2**24 + 1, 2**40, -3, 2**24 + 1])
    ),
    "a fused Selu": Node(
        "com.microsoft.FusedGemm",
        normal(3, 4),
        normal(4, 5),
        activation="Selu",
        activation_alpha=1.5,
        activation_gamma=2.0,
    ),
}


@pytest.mark.parametrize("use", NODES)
def test_matches_onnx_runtime(backend, use):
    NODES[use].check("--backend", backend)


def test_causal_attention_between_unequal_lengths_is_refused():
    np.savez("inputs.npz", **multi_head(2, 4, unidirectional=1).save())
    assert "4 for 2" in refusal("run", "model.onnx", "-i", "inputs.npz")


def test_an_empty_placeholder_of_any_shape_is_concatenated():
    model = parse(
        "(float[a,b] past, float[2,3] x) => (float[c,d] y) { y = Concat<axis = 1>(past, x) }"
    )
    check(model, [[normal(*shape), normal(2, 3)] for shape in [(0, 0), (1, 0), (2, 1)]])


def test_a_16_bit_constant_is_dequantised_to_f16():
    model = parse("""(float16 scale) => (float16[1] y) <uint16[1] w = {65535}> {
        y = DequantizeLinear(w, scale)
    }""")
    check(model, [[np.float16(0.001)]], tolerance=1e-3)


def test_a_16_bit_constant_is_dequantised_by_a_constant_f16_scale():
    model = parse("""(float16[1] x) => (float16[1] y) <uint16[1] w = {65535}, float s = {0.001}> {
        scale = Cast<to = 10>(s)
        weight = DequantizeLinear(w, scale)
        y = Add(x, weight)
    }""")
    check(model, [[np.ones(1, np.float16)]], tolerance=1e-3)


def gathering_loop(rank, row):
    return parse(f"""(float[n,3] x) => (float[n,{row}] y) {{
        length = Shape<end = 1>(x)
        trips = Squeeze(length)
        y = Loop(trips, "") <body = trip (int64{rank} i, bool{rank} go)
            => (bool{rank} on, float[{row}] row) {{ on = Identity(go) row = Gather(x, i) }}>
    }}""")


def test_a_loop_over_no_items():
    check(gathering_loop("", "3"), [[normal(0, 3)], [normal(2, 3)]])


def test_a_loop_whose_counter_is_a_vector():
    check(gathering_loop("[1]", "1,3"), [[normal(2, 3)]])


def test_a_range_too_wide_for_64_bits_is_refused():
    model = parse("(int64 a, int64 b, int64 step) => (int64[n] y) { y = Range(a, b, step) }")
    assert "overflow" in refused(model, [2**62, -(2**62), -(2**61)])


@pytest.mark.parametrize(("padding", "ends"), [("zeros", [0, 0]), ("border", [1, 2])])
def test_sampling_at_infinity(backend, padding, ends):
    sample = f'y = GridSample<padding_mode = "{padding}">(x, grid)'
    model = parse(f"(float[1,1,1,2] x, float[1,1,2,2] grid) => (float[1,1,1,2] y) {{ {sample} }}")
    inputs = [np.float32([[[[1, 2]]]]), np.float32([[[[-np.inf, 0], [np.inf, 0]]]])]
    check(model, [inputs], "--backend", backend, expected=lambda *_: [np.float32([[[ends]]])])


LAYERS = {
    "halving": 'next = MaxPool<kernel_shape = [3], strides = [2], auto_pad = "SAME_UPPER">(now)',
    "swapping": "a, b = Split<axis = 2, num_outputs = 2>(now) next = Concat<axis = 2>(b, a)",
    "padding": """length = Shape<start = 2>(now)
        seven = Constant<value_ints = [7]>()
        over = Mod(length, seven)
        short = Sub(seven, over)
        added = Mod(short, seven)
        none = Constant<value_ints = [0, 0, 0, 0, 0]>()
        pads = Concat<axis = 0>(none, added)
        next = Pad(now, pads)""",
}


@pytest.mark.parametrize("layer", LAYERS)
def test_sizes_that_follow_from_many_layers(layer):
    """Each size uses the last several times, so as a tree it has billions of terms."""
    header = '<domain: "local", opset_import: ["": 21]>'
    calls = " ".join(f"x{i + 1} = local.Layer(x{i})" for i in range(32))
    graph = f"(float[1,1,n] x0) => (float[1,1,m] x32) {{ {calls} }}"
    model = parse(graph, functions=f"{header} Layer (now) => (next) {{ {LAYERS[layer]} }}")
    check(model, [[normal(1, 1, 300)], [normal(1, 1, 301)]])
