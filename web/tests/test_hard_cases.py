"""Small models aimed at the faults that GPU back ends tend to have, against ONNX Runtime."""

from dataclasses import dataclass

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import helper, numpy_helper
from support import reference


def normal(*shape, scale=1.0, dtype=np.float32):
    return (np.random.default_rng(shape).standard_normal(shape) * scale).astype(dtype)


def integers(*values):
    return np.array(values, np.int64)


@dataclass
class Case:
    """`nodes` is in ONNX's text format. Every result is an output, but for those named `_x`."""

    nodes: str
    runs: list[dict]
    weights: dict | None = None
    rtol: float = 1e-4
    atol: float = 2e-5

    def model(self):
        graph = onnx.parser.parse_graph(f"main () => () {{ {self.nodes} }}")
        for name, first in self.runs[0].items():
            sizes = zip(*(inputs[name].shape for inputs in self.runs), strict=True)
            shape = [s[0] if len(set(s)) == 1 else f"{name}{i}" for i, s in enumerate(sizes)]
            dtype = helper.np_dtype_to_tensor_dtype(first.dtype)
            graph.input.append(helper.make_tensor_value_info(name, dtype, shape))
        for name, array in (self.weights or {}).items():
            graph.initializer.append(numpy_helper.from_array(array, name))
        results = [name for node in graph.node for name in node.output if name[0] != "_"]
        graph.output.extend(map(helper.make_empty_tensor_value_info, results))
        model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])
        return onnx.shape_inference.infer_shapes(model, strict_mode=True)


def each(operator, inputs, arity=1):
    """One node for each `arity` of the inputs."""
    names = list(inputs)
    groups = [names[i : i + arity] for i in range(0, len(names), arity)]
    return "\n".join(f"{group[0]}_out = {operator}({', '.join(group)})" for group in groups)


def products(*shapes):
    inputs = {f"m{i}": normal(*shape) for i, shape in enumerate(shapes)}
    return Case(each("MatMul", inputs, arity=2), [inputs])


F32 = np.finfo(np.float32)
MANY = {f"x{i}": normal(2, 1 + i, 3) for i in range(40)}
TRANSPOSED = {
    "rank8": normal(2, 3, 2, 3, 2, 3, 2, 3),
    "tiles": normal(2, 33, 65),
    "halves": normal(3, 5, 3, 7, 3, dtype=np.float16),
    "bytes": np.arange(1155).astype(np.uint8).reshape(3, 35, 11),
    "flags": normal(5, 3, 7) > 0,
    "shorts": normal(7, 9, scale=9000, dtype=np.int16),
    "longs": normal(3, 5, 2, scale=1e15, dtype=np.int64),
}

CASES = {
    "activations_of_large_inputs": Case(
        """tanh = Tanh(huge) sigmoid = Sigmoid(huge) erf = Erf(huge) elu = Elu(huge)
        softplus = Softplus(large) mish = Mish(large) gelu = Gelu<approximate = "tanh">(large)""",
        [
            {
                "huge": np.float32([-1e30, -1e4, -89, -1, 0, 1e-6, 45, 89, 1e4, 1e30]),
                "large": np.linspace(-200, 200, 25, dtype=np.float32),
            }
        ],
    ),
    "constants_at_the_ends_of_the_range": Case(
        "masked = Mul(x, lowest) high = Mul(x, highest) tiny = Mul(x, smallest)",
        [{"x": np.float32([0, 1, -1])}],
        {"lowest": F32.min, "highest": F32.max, "smallest": F32.smallest_normal},
        rtol=0,
        atol=0,
    ),
    "aliased_outputs_with_odd_names": Case(
        """ "权重 é" = Mul("in/put:0", "*/ }") "a.b" = Identity("权重 é") "a/b" = Identity("权重 é")
        var = Identity("in/put:0") constructor = Identity("*/ }")""",
        [{"in/put:0": normal(3, 5), "never used": normal(2)}],
        {"*/ }": normal(5)},
    ),
    "more_tensors_than_bindings": Case(
        f"""joined = Concat<axis = 1>({", ".join(MANY)})
        {", ".join(f"piece{i}" for i in range(10))} = Split<axis = 1, num_outputs = 10>(joined)""",
        [MANY],
        rtol=0,
        atol=0,
    ),
    "depthwise_convolutions": Case(
        """strided = Conv<group = 6, strides = [2, 3], pads = [0, 1, 2, 0]>(x, w, b)
        dilated = Conv<group = 6, dilations = [2, 1], pads = [2, 0, 1, 3]>(x, w)
        doubled = Conv<group = 6, auto_pad = "SAME_LOWER", strides = [2, 2]>(x, twice)""",
        [{"x": normal(2, 6, 13, 15)}],
        {"w": normal(6, 1, 3, 3), "b": normal(6), "twice": normal(12, 1, 4, 2)},
    ),
    "convolutions_of_symbolic_sizes": Case(
        """_a = Conv<strides = [2, 2], pads = [3, 3, 3, 3]>(x, first) _b = Relu(_a)
        y = Conv<strides = [2, 1], pads = [1, 0, 0, 1]>(_b, second)""",
        [{"x": normal(*shape)} for shape in [(1, 3, 17, 23), (3, 3, 30, 9), (2, 3, 31, 12)]],
        {"first": normal(10, 3, 7, 7, scale=0.1), "second": normal(7, 10, 3, 3, scale=0.1)},
    ),
    "more_blocks_than_one_draw_has": Case(
        """_a = Conv<pads = [1, 1, 1, 1]>(x, first) _b = Relu(_a)
        y = Conv<strides = [16, 16]>(_b, second)""",
        [{"x": normal(1, 4, 96, 96)}],
        {"first": normal(256, 4, 3, 3, scale=0.1), "second": normal(4, 256, 2, 2, scale=0.1)},
    ),
    "transposed_convolutions": Case(
        """doubled = ConvTranspose<strides = [2, 2], pads = [1, 1, 1, 1]>(x, w)
        uneven = ConvTranspose<strides = [3, 2], output_padding = [2, 1]>(x, w)
        longer = ConvTranspose<strides = [4]>(line, v)""",
        [{"x": normal(2, 5, 6, 7), "line": normal(1, 7, 19)}],
        {"w": normal(5, 3, 4, 4), "v": normal(7, 3, 8)},
    ),
    "more_workgroups_than_one_axis_allows": Case(
        """_sum = Add(column, row) _size = Abs(_sum) sums = ReduceSum(_size, one)
        _turned = Transpose(_size) corner = Slice(_turned, start, end)
        _rows = Add(p, q) _soft = Softmax(_rows) means = ReduceMean(_soft, one)""",
        [
            {
                "column": normal(4099, 1),
                "row": normal(1, 4111),
                "p": normal(271, 1, 5),
                "q": normal(1, 263, 5),
            }
        ],
        {"one": integers(1), "start": integers(4100, 4090), "end": integers(4111, 4099)},
    ),
    "f16_statistics_of_large_values": Case(
        """normed = LayerNormalization(x, gain) length = ReduceL2(x, last)
        mean = GlobalAveragePool(image) softmax = Softmax(logits)""",
        [
            {
                "x": normal(2, 3, 770, scale=300, dtype=np.float16),
                "image": normal(1, 3, 61, 67, dtype=np.float16) + 200,
                "logits": normal(4, 33, scale=5000, dtype=np.float16),
            }
        ],
        {"gain": normal(770, dtype=np.float16), "last": integers(-1)},
        rtol=4e-3,
        atol=2e-3,
    ),
    "integers_past_32_bits": Case(
        """sum = Add(a, b) difference = Sub(a, b) product = Mul(a, small) less = Less(a, b)
        equal = Equal(a, b) least = Where(less, a, b) picked = Gather(a, indices)""",
        [
            {
                "a": integers(2**32, -(2**32) - 1, 2**53 + 1, 2**31, -1, 5),
                "b": integers(0, 2**32 - 1, 2**53, 2**31, 2**32 - 1, 5 + 2**40),
                "small": integers(3, -7, 2, 2**31 - 1, -(2**40), 0),
                "indices": integers(-1, 2, 1),
            }
        ],
    ),
    "broadcast_products_of_odd_shapes": products(
        (2, 1, 17, 33), (3, 33, 19), (5, 7), (2, 3, 7, 9), (65, 35), (35, 129), (9, 1), (1, 11)
    ),
    "products_of_vectors": products(
        (1031,), (1031,), (260,), (260, 37), (37, 260), (260,), (2, 3, 21), (21,)
    ),
    "pools_that_round_up": Case(
        """max = MaxPool<kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1>(x)
        dilated = MaxPool<kernel_shape = [2, 3], strides = [2, 3], dilations = [2, 1],
                          ceil_mode = 1>(x)
        mean = AveragePool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1],
                           ceil_mode = 1>(x)""",
        [{"x": normal(2, 3, 12, 15) - 5}],
    ),
    "transposes_of_high_rank_and_narrow_types": Case(
        each("Transpose", TRANSPOSED), [TRANSPOSED], rtol=0, atol=0
    ),
    "loops_with_many_choices_in_them": Case(
        """aligned = RoiAlign<output_height = 5, output_width = 3, sampling_ratio = 2>(x, rois, of)
        adaptive = RoiAlign<output_height = 3, output_width = 3>(x, rois, of)""",
        [
            {
                "x": normal(2, 3, 10, 11),
                "rois": np.float32([[0, 0, 9, 9], [1.5, 4, 4.25, 9], [5, 5, 12, 7]]),
                "of": integers(1, 0, 1),
            }
        ],
    ),
    "empty_tensors": Case(
        """present = Concat<axis = 1>(past, new) keys = Transpose<perm = [0, 2, 1]>(past)
        scores = MatMul(new, keys) mixed = MatMul(scores, past)""",
        [{"past": normal(2, p, 6), "new": normal(2, n, 6)} for p, n in [(0, 3), (4, 1), (2, 0)]],
    ),
    "sizes_that_depend_on_data": Case(
        "_positive = Relu(x) places = NonZero(_positive) best, at = TopK(x, k)",
        [{"x": normal(3, 9), "k": integers(2)}, {"x": -normal(3, 9), "k": integers(5)}],
    ),
}


def assert_matches(actual, expected, case):
    assert list(actual) == list(expected)
    for name, wanted in expected.items():
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(
                actual[name], wanted, case.rtol, case.atol, False, err_msg=name, strict=True
            )
        else:
            np.testing.assert_array_equal(actual[name], wanted, err_msg=name, strict=True)


@pytest.mark.parametrize("name", CASES)
def test_matches_the_reference(tab, name):
    case = CASES[name]
    onnx.save(case.model(), "model.onnx")
    for inputs, actual in zip(case.runs, tab.run(case.runs), strict=True):
        assert_matches(actual, reference("model.onnx", inputs), case)


def test_external_data_at_odd_offsets(tab):
    weights = {"a_flag": np.array([True]), "w": normal(19, 23), "b": normal(23)}
    case = Case("_p = MatMul(x, w) y = Where(a_flag, _p, b)", [{"x": normal(4, 19)}], weights)
    onnx.save(case.model(), "whole.onnx")
    external = {"save_as_external_data": True, "location": "the weights.bin", "size_threshold": 0}
    onnx.save(case.model(), "model.onnx", **external)
    [actual] = tab.run(case.runs, externalData=["./the weights.bin"])
    assert_matches(actual, reference("whole.onnx", case.runs[0]), case)

    refusal = tab.evaluate('return failure(() => InferenceSession.create("model.onnx"))')
    assert refusal.startswith("invalid_model")
    assert "the weights.bin" in refusal
