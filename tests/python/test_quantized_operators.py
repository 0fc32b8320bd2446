"""The quantised operators give ONNX Runtime's integers exactly."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from nodes import Node, Samples, Weight
from support import tilewright

pytestmark = pytest.mark.costly

draw = Samples()
normal, uniform = draw.normal, draw.uniform


def unsigned(*shape):
    return draw.integers(0, 256, *shape, dtype="u1")


def signed(*shape):
    """Of 7 bits: on some processors, ONNX Runtime saturates sums of two u8 by i8 products."""
    return draw.integers(-64, 64, *shape, dtype="i1")


def nibbles(*shape):
    return Weight(draw.integers(-8, 8, *shape).astype(ml_dtypes.int4))


def scales(*shape, dtype="f4"):
    return uniform(0.01, 0.03, *shape, dtype=dtype)


def grid(scale, zero_point):
    return np.float32(scale), np.uint8(zero_point)


def near_ties(scale):
    halves = (np.arange(-128, 128, dtype="f4") + 0.5) * np.float32(scale)
    return np.stack([np.nextafter(halves, -np.inf), halves, np.nextafter(halves, np.inf)])


def n_bits(rows, k, n, bits, block, zero_points=None, bias=None, dtype="f4"):
    blocks = -(-k // block)
    if zero_points == "packed":
        zero_points = Weight(unsigned(n, -(-blocks * bits // 8)))
    elif zero_points == "float":
        zero_points = Weight(uniform(6, 9, n, blocks, dtype=dtype))
    return Node(
        "com.microsoft.MatMulNBits",
        normal(*rows, k, dtype=dtype),
        Weight(unsigned(n, blocks, block * bits // 8)),
        Weight(scales(n, blocks, dtype=dtype)),
        *(zero_points, None, bias),
        **{"outputs": [dtype], "K": k, "N": n, "bits": bits, "block_size": block},
    )


def qlinear(name, *operands, **attributes):
    return Node(f"com.microsoft.QLinear{name}", *operands, outputs=["u1"], **attributes)


IN, OTHER, OUT = grid(0.0213, 121), grid(0.0171, 133), grid(0.0397, 126)
INDICES = np.array([[4, 0], [-1, 2]])

# fmt: off
CASES = {
    "quantize_near_ties": Node(
        "QuantizeLinear", near_ties(0.0371), *grid(0.0371, 128), outputs=["u1"],
    ),
    "quantize_per_axis": Node(
        "QuantizeLinear", normal(3, 5, 7), scales(5), signed(5), outputs=["i1"],
    ),
    "quantize_blocks": Node(
        "QuantizeLinear", normal(3, 21), scales(3, 3), unsigned(3, 3), outputs=["u1"], block_size=8,
    ),
    "dequantize_int4_blocks": Node(
        "DequantizeLinear", nibbles(5, 21), scales(5, 3), nibbles(5, 3), block_size=8,
    ),
    "dequantize_per_axis": Node("DequantizeLinear", signed(3, 5, 7), scales(7), signed(7), axis=-1),
    "dynamic_quantize": Node("DynamicQuantizeLinear", normal(7, 1001), outputs=["u1", "f4", "u1"]),
    "dynamic_quantize_zeros": Node(
        "DynamicQuantizeLinear", np.zeros(5, "f4"), outputs=["u1", "f4", "u1"],
    ),
    "matmul_integer": Node(
        "MatMulInteger", unsigned(2, 9, 70), Weight(signed(70, 33)), unsigned(), signed(33),
        outputs=["i4"],
    ),
    "matmul_integer_past_24_bits": Node(
        "MatMulInteger", unsigned(3, 4099), unsigned(4099, 5), outputs=["i4"],
    ),
    "conv_integer": Node(
        "ConvInteger", unsigned(2, 6, 9, 8), Weight(unsigned(4, 3, 3, 3)), unsigned(), unsigned(),
        outputs=["i4"], group=2, pads=[1, 0, 2, 1],
    ),
    "qlinear_matmul": Node(
        "QLinearMatMul", unsigned(9, 40), *IN, Weight(signed(40, 7)), scales(7), np.zeros(7, "i1"),
        *grid(0.31, 120), outputs=["u1"],
    ),
    "qlinear_conv": Node(
        "QLinearConv", unsigned(1, 5, 9, 8), *IN, Weight(signed(6, 5, 3, 3)), scales(6),
        np.zeros(6, "i1"), *grid(0.31, 120), draw.integers(-999, 999, 6, dtype="i4"),
        outputs=["u1"], pads=[1] * 4, strides=[2, 1],
    ),
    "qlinear_depthwise": Node(
        "QLinearConv", unsigned(1, 5, 9, 8), *IN, Weight(unsigned(5, 1, 3, 3)), *OTHER,
        *grid(0.31, 120), outputs=["u1"], pads=[1] * 4, group=5,
    ),
    "qgemm": Node(
        "com.microsoft.QGemm", unsigned(3, 20), *IN, unsigned(7, 20), *OTHER,
        draw.integers(-999, 999, 7, dtype="i4"), *grid(0.31, 120), outputs=["u1"], transB=1,
    ),
    "matmul_integer_to_float": Node(
        "com.microsoft.MatMulIntegerToFloat", unsigned(2, 3, 20), signed(20, 7), IN[0], scales(7),
        IN[1], signed(7), normal(7),
    ),
    "dynamic_quantize_matmul": Node(
        "com.microsoft.DynamicQuantizeMatMul", normal(2, 3, 20), signed(20, 7), scales(7),
        signed(7), normal(7),
    ),
    "four_bits": n_bits([2, 35], 128, 72, bits=4, block=32),
    "four_bits_one_row": n_bits([1], 256, 130, bits=4, block=64, zero_points="packed"),
    "four_bits_ragged": n_bits([3], 70, 9, bits=4, block=16, zero_points="packed", bias=normal(9)),
    "four_bits_float_zero_points": n_bits([3], 64, 9, bits=4, block=32, zero_points="float"),
    "four_bits_f16": n_bits([3], 64, 16, bits=4, block=32, dtype="f2"),
    "eight_bits": n_bits([3], 96, 9, bits=8, block=32, zero_points="packed"),
    "two_bits": n_bits([3], 96, 9, bits=2, block=32),
    "gather_int4": Node(
        "com.microsoft.GatherBlockQuantized", nibbles(6, 48), INDICES, scales(6, 3), nibbles(6, 3),
        block_size=16,
    ),
    "gather_bytes": Node(
        "com.microsoft.GatherBlockQuantized", Weight(unsigned(6, 24)), INDICES, scales(6, 3),
        block_size=16,
    ),
    "gather_bytes_zero_points": Node(
        "com.microsoft.GatherBlockQuantized", Weight(unsigned(6, 24)), INDICES, scales(6, 3),
        unsigned(6, 2), block_size=16,
    ),
    "add": qlinear("Add", unsigned(5, 9), *IN, unsigned(9), *OTHER, *OUT),
    "mul": qlinear("Mul", unsigned(5, 9), *IN, unsigned(5, 1), *OTHER, *OUT),
    "sigmoid": qlinear("Sigmoid", unsigned(5, 9), *IN, *grid(1 / 256, 0)),
    "leaky_relu": qlinear("LeakyRelu", unsigned(5, 9), *IN, *OUT, alpha=0.2),
    "softmax": qlinear("Softmax", unsigned(5, 9), *IN, *grid(1 / 256, 0), axis=1, opset=13),
    "average_pool": qlinear("AveragePool", unsigned(1, 3, 7, 7), *IN, *OUT, kernel_shape=[3, 3]),
    "global_average_pool": qlinear(
        "GlobalAveragePool", unsigned(2, 3, 3, 5), *IN, *OTHER, channels_last=1,
    ),
    "concat": qlinear("Concat", *OUT, unsigned(2, 3), *IN, unsigned(2, 4), *OTHER, axis=1),
    "where": qlinear("Where", unsigned(5, 9) > 127, unsigned(5, 9), *IN, unsigned(9), *OTHER, *OUT),
}
# fmt: on


@pytest.mark.parametrize("name", CASES)
def test_operator(name, backend):
    CASES[name].check("--backend", backend)


def test_four_bit_weights_stay_packed(backend):
    def memory_and_file_size(columns):
        n_bits([1], 2048, columns, bits=4, block=128).save()
        report = tilewright("bench", "model.onnx", "--backend", backend, "--runs", 1, "--json")
        memory = json.loads(report.stdout)["peak_memory_bytes"]
        return np.array([memory, Path("model.onnx").stat().st_size])

    more_memory, more_weights = memory_and_file_size(4096) - memory_and_file_size(1024)
    assert more_weights <= more_memory < 1.5 * more_weights
