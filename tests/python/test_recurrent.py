"""RNN, GRU and LSTM against ONNX Runtime, with what ONNX's own tests leave out."""

import json

import numpy as np
import onnx
import pytest
from cases import check, normal, parse
from onnx.numpy_helper import from_array
from support import lavapipe, tilewright
from targets import without_a_driver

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


def stored_layer(op, hidden, attributes):
    """A bidirectional layer with its weights in the model."""
    call = f'{op}<hidden_size = {hidden}, direction = "bidirectional"{attributes}>(x, w, r, b)'
    outputs = f"float[T,2,B,{hidden}] y, float[2,B,{hidden}] last"
    model = parse(f"(float[T,B,{WIDTH}] x) => ({outputs}) {{ y, last = {call} }}")
    rows = GATES[op] * hidden
    weights = {"w": (2, rows, WIDTH), "r": (2, rows, hidden), "b": (2, 2 * rows)}
    for name, shape in weights.items():
        model.graph.initializer.append(from_array(normal(*shape) / hidden**0.5 / 2, name))
    return model


@pytest.mark.parametrize(
    ("op", "hidden", "attributes"),
    [
        ("GRU", 128, ", linear_before_reset = 1"),
        ("GRU", 44, ""),
        ("LSTM", 70, ""),
        ("RNN", 1, ""),
    ],
)
def test_any_number_of_steps(backend, op, hidden, attributes):
    runs = [[normal(steps, 2, WIDTH)] for steps in (1, 2, 256, 257, 520)]
    check(stored_layer(op, hidden, attributes), runs, "--backend", backend)


@pytest.mark.parametrize(
    ("op", "hidden", "attributes"),
    [("LSTM", 200, ""), ("GRU", 213, ", linear_before_reset = 1"), ("GRU", 212, "")],
)
def test_weights_too_large_for_a_workgroup(backend, op, hidden, attributes):
    runs = [[normal(steps, batch, WIDTH)] for steps, batch in [(5, 2), (4, 5)]]
    check(stored_layer(op, hidden, attributes), runs, "--backend", backend)


@pytest.mark.parametrize(("hidden", "kernels"), [(128, 1), (512, 0)])
def test_a_small_layer_takes_all_its_steps_in_one_dispatch(hidden, kernels):
    onnx.save(stored_layer("LSTM", hidden, ""), "model.onnx")
    sizes = "--dim", "T=200", "--dim", "B=4"
    plan = without_a_driver("inspect", "model.onnx", "--target", "nvidia", *sizes).stdout
    assert plan.count(" recurrence 200 steps") == kernels


def test_a_large_layer_takes_one_dispatch_a_step():
    def dispatches(steps):
        np.savez("inputs.npz", x=normal(steps, 2, WIDTH))
        options = "-i", "inputs.npz", "--runs", 1, "--warmups", 0, "--json", *lavapipe()
        return json.loads(tilewright("bench", "model.onnx", *options).stdout)["dispatches"]

    onnx.save(stored_layer("LSTM", 200, ""), "model.onnx")
    assert dispatches(9) - dispatches(4) == 5


def test_a_layer_whose_steps_take_many_bindings(monkeypatch):
    """A step kernel would read and write three chunks of results, beside three of inputs."""
    monkeypatch.setenv("TILEWRIGHT_MASK", "minimum-limits,binding-bytes=1048576")
    model = parse("(float[T,B,1] x) => (float[T,1,B,32] y) { y = RNN<hidden_size = 32>(x, w, r) }")
    for name, columns in [("w", 1), ("r", 32)]:
        model.graph.initializer.append(from_array(normal(1, 32, columns) / 8, name))
    check(model, [[normal(8, 2100, 1)]], "--backend", "webgpu")
