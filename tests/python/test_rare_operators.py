"""Operators that ONNX's own tests reach only through inputs that are not tensors, or not at all."""

import numpy as np
import pytest
from support import assert_same_answers, run_both, save_model

GRAPHS = {
    "GlobalLpPool": "y = GlobalLpPool<p = 3>(x)",
    "MaxUnpool to an odd size": """size = Shape(x)
        most, places = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)
        y = MaxUnpool<kernel_shape = [2, 2], strides = [2, 2]>(most, places, size)""",
    "Optional": "maybe = Optional(x) y = OptionalGetElement(maybe)",
    "SequenceMap": """items = SplitToSequence<axis = 1>(x)
        mapped = SequenceMap<body = twice (float[2,1,5,4] a) => (float[2,1,5,4] b) {
            b = Add(a, a)
        }>(items)
        y = ConcatFromSequence<axis = 1>(mapped)""",
}


@pytest.mark.parametrize("operator", GRAPHS)
def test_matches_onnx_runtime(operator):
    model = save_model(f"(float[2,3,5,4] x) => (float[2,3,h,w] y) {{ {GRAPHS[operator]} }}")
    x = np.random.default_rng(0).standard_normal((2, 3, 5, 4), np.float32)
    assert_same_answers(*run_both(model, {"x": x}))
