"""Sizes and modes that ONNX's own cases do not reach, compared with ONNX Runtime."""

import numpy as np
import pytest
from nodes import Node, Samples, Weight
from support import run, save_model

pytestmark = pytest.mark.costly

draw = Samples()
normal, uniform, integers = draw.normal, draw.uniform, draw.integers


def known(*items, dtype="i8"):
    return Weight(np.array(items, dtype))


def scalar(item):
    return Weight(np.array(item))


def boxes(count, side):
    corners = uniform(0, side, count, 2)
    return np.hstack([corners, corners + uniform(1, 8, count, 2)])


def resize(x, *scales, **attributes):
    return Node("Resize", x, None, known(*scales, dtype="f4"), outputs=[x.dtype], **attributes)


def chain_of_boxes(count):
    """Each overlaps only its neighbours, and scores less than the one before."""
    lefts = np.arange(count, dtype="f4")[:, None]
    return (lefts * np.float32([0, 1, 0, 1]) + np.float32([0, 0, 1, 2]))[None], -lefts.T[None]


# fmt: off
CASES = {
    "cumsum": Node("CumSum", integers(-99, 99, 2, 20_011, dtype="i4"), scalar(1), outputs=["i4"]),
    "cumsum_backwards": Node("CumSum", normal(301, 3), scalar(0), exclusive=1, reverse=1),
    "top_k": Node("TopK", normal(2, 5003), known(50), outputs=["f4", "i8"]),
    "top_k_ties": Node(
        "TopK", integers(0, 20, 300, 2), known(300), outputs=["i8", "i8"], axis=0, largest=0,
    ),
    "non_zero": Node("NonZero", normal(7, 9, 61) > 1, outputs=["i8"]),
    "non_zero_none": Node("NonZero", np.zeros((3, 4), "f4"), outputs=["i8"]),
    "unique": Node("Unique", integers(-50, 50, 700), outputs=["i8"] * 4, sorted=0),
    "scatter_sums": Node(
        "ScatterElements", normal(3, 20), integers(-20, 20, 3, 150), normal(3, 150), axis=1,
        reduction="add",
    ),
    "scatter_rows": Node(
        "ScatterND", normal(200, 3), draw.generator.permutation(200)[:90, None], normal(90, 3),
    ),
    "suppression": Node(
        "NonMaxSuppression", boxes(700, 60)[None], uniform(0, 1, 1, 2, 700), known(400),
        known(0.3, dtype="f4"), known(0.1, dtype="f4"), outputs=["i8"],
    ),
    "suppression_chain": Node(
        "NonMaxSuppression", *chain_of_boxes(40), known(40), known(0.2, dtype="f4"), outputs=["i8"],
    ),
    "roi_align": Node(
        "RoiAlign", normal(2, 3, 17, 19), boxes(9, 14), integers(0, 2, 9), output_height=3,
        output_width=2,
    ),
    "max_roi_pool": Node(
        "MaxRoiPool", normal(1, 3, 17, 19), np.hstack([np.zeros((9, 1), "f4"), boxes(9, 14)]),
        pooled_shape=[2, 4],
    ),
    "resize_long": resize(normal(1, 2, 53), 1, 1, 300, mode="linear"),
    "resize_bytes": resize(integers(0, 256, 1, 3, 9, 7, dtype="u1"), 1, 1, 2, 3, mode="nearest"),
    "resize_antialias": resize(normal(1, 2, 40, 33), 1, 1, 0.25, 0.5, mode="cubic", antialias=1),
    "conv_transpose_vocoder": Node(
        "ConvTranspose", normal(1, 8, 21), normal(8, 4, 16), normal(4), strides=[8], pads=[4, 4],
    ),
    "conv_transpose_depthwise": Node(
        "ConvTranspose", normal(2, 6, 9), normal(6, 1, 3), group=6, strides=[2], pads=[1, 1],
        output_padding=[1],
    ),
    "conv_transpose_dilated": Node(
        "ConvTranspose", normal(1, 4, 5, 6), normal(4, 3, 3, 2), group=2, strides=[2, 3],
        dilations=[2, 2],
    ),
    "dft_split": Node("DFT", normal(2, 2048, 2), version=17),
    "stft": Node("STFT", normal(2, 1000, 1), scalar(64), uniform(0, 1, 256), scalar(256)),
    "det": Node("Det", normal(3, 7, 7)),
    "einsum_three": Node(
        "Einsum", normal(2, 5, 7), normal(7, 3, 4), normal(2, 4), equation="bij, jkl, bl->kib",
    ),
}
# fmt: on


@pytest.mark.parametrize("name", CASES)
def test_operator(name, backend):
    CASES[name].check("--backend", backend)


def test_a_concatenation_of_many_changing_sizes(backend):
    inputs = {f"x{i}": np.full(2 + i % 3, i, "f4") for i in range(28)}
    declared = ", ".join(f"float[n{name}] {name}" for name in inputs)
    model = save_model(
        f"({declared}) => (float[all] y) {{ y = Concat <axis = 0> ({', '.join(inputs)}) }}"
    )
    np.savez("inputs.npz", **inputs)
    y = run(model, "-i", "inputs.npz", "--backend", backend)["y"]
    np.testing.assert_array_equal(y, np.concatenate(list(inputs.values())))
