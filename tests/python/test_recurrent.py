"""RNN, GRU and LSTM against ONNX Runtime, with what ONNX's own tests leave out."""

import numpy as np
import pytest
from cases import check, normal, parse

pytestmark = pytest.mark.costly

HIDDEN, WIDTH = 5, 3
GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


@pytest.mark.parametrize(
    ("op", "direction", "attributes"),
    [
        ("RNN", "reverse", 'activations = ["LeakyRelu"], activation_alpha = [0.3]'),
        ("RNN", "bidirectional", 'activations = ["Relu", "Tanh"]'),
        ("GRU", "forward", "clip = 0.7"),
        ("GRU", "bidirectional", "linear_before_reset = 1"),
        ("LSTM", "bidirectional", "clip = 0.9"),
        ("LSTM", "reverse", "input_forget = 1"),
    ],
)
def test_ragged_batches(backend, op, direction, attributes):
    d, rows = 1 + (direction == "bidirectional"), GATES[op] * HIDDEN
    state = f"float[{d},B,{HIDDEN}]"
    inputs = f"float[T,B,{WIDTH}] x, float[{d},{rows},{WIDTH}] w, float[{d},{rows},{HIDDEN}] r"
    inputs += f", float[{d},{2 * rows}] b, int32[B] lengths, {state} h"
    outputs = f"float[T,{d},B,{HIDDEN}] y, {state} last"
    if op == "LSTM":
        inputs += f", {state} c, float[{d},{3 * HIDDEN}] p"
        outputs += f", {state} cell"

    def names(declarations):
        return ", ".join(item.split()[-1] for item in declarations.split(", "))

    call = f'{op}<hidden_size = {HIDDEN}, direction = "{direction}", {attributes}>({names(inputs)})'
    model = parse(f"({inputs}) => ({outputs}) {{ {names(outputs)} = {call} }}")

    def run(steps, lengths):
        h = normal(d, len(lengths), HIDDEN)
        weights = [normal(d, rows, WIDTH), normal(d, rows, HIDDEN) / 3, normal(d, 2 * rows)]
        extra = [h[..., ::-1], normal(d, 3 * HIDDEN)] if op == "LSTM" else []
        return [normal(steps, len(lengths), WIDTH), *weights, np.int32(lengths), h, *extra]

    runs = [run(4, [4, 2, 1]), run(9, [3, 9])]
    assert check(model, runs, "--backend", backend)["programs"] == 1
