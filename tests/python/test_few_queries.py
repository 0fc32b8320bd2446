"""An attention with few queries shares out its keys, and appends to its caches itself."""

import re

import numpy as np
import onnx
import onnxruntime
import pytest
import tilewright
from nodes import Node, Samples, Weight, device_of
from support import reference

normal = Samples().normal
ANGLES = np.outer(np.arange(1100), 0.5 ** np.arange(8))


def grouped(queries, past, lengths, *others, dtype="f4", **attributes):
    """Six heads of 16, which share two heads of keys, with rotation."""
    batch = len(lengths)
    packed = normal(batch, queries, 160, dtype=dtype)
    cache = normal(2, batch, 2, past, 16, dtype=dtype)
    sizes = np.int32(lengths) - 1, np.int32(max(lengths))
    tables = [Weight(f(ANGLES).astype(dtype)) for f in (np.cos, np.sin)]
    attributes |= {"num_heads": 6, "kv_num_heads": 2, "do_rotary": 1, "outputs": [dtype] * 3}
    operands = packed, None, None, *cache, *sizes, *tables, *others
    return Node("com.microsoft.GroupQueryAttention", *operands, **attributes)


def standard(queries, keys, depth, width, *others, dtype="f4", **attributes):
    sizes = (2, queries, depth), (1, keys, depth), (1, keys, width)
    operands = [normal(2, *size, dtype=dtype) for size in sizes]
    return Node("Attention", *operands, *others, version=24, outputs=[dtype], **attributes)


CASES = {
    "ragged heads": standard(3, 37, 10, 22),
    "the widest heads": standard(1, 21, 256, 256, dtype="f2"),
    "a mask that hides some rows": standard(
        8, 50, 16, 8, (normal(8, 50) > 0) & (normal(8, 1) > 0), softcap=3.0
    ),
    "many keys": standard(1, 3001, 40, 40, normal(2, 1, 1, 3001)),
    "a window in a batch of two lengths": grouped(1, 90, [91, 30], local_window_size=37),
    "sinks": grouped(2, 40, [42], None, None, normal(6)),
}


@pytest.mark.costly
@pytest.mark.parametrize("name", CASES)
def test_like_onnx_runtime(name, backend):
    feed = CASES[name].save()
    session = tilewright.InferenceSession("model.onnx", device=device_of(backend))
    Node.compare({"y0": session.run(["y0"], feed)[0]}, {"y0": reference("model.onnx", feed)["y0"]})
    kinds = [each.kernel.split()[0] for each in session.profile(feed)]
    assert kinds.count("attention") == (backend != "gles")


def test_keys_and_values_that_together_need_too_many_bindings(monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_MASK", "minimum-limits,binding-bytes=16384")
    standard(1, 500, 16, 16).check("--backend", "webgpu")


def decoder_of(node):
    """Only the batch and the length of the past are left open."""
    feed = node.save()
    model = onnx.load("model.onnx")
    for value in model.graph.input:
        open_axes = {"x0": [0], "x3": [0, 2], "x4": [0, 2], "x5": [0]}.get(value.name, [])
        for axis in open_axes:
            value.type.tensor_type.shape.dim[axis].dim_param = ["batch", "", "past"][axis]
    return model.SerializeToString(), feed


def test_a_first_prompt_stores_its_caches_once(backend):
    node = grouped(20, 0, [20])
    feed = node.save()
    session = tilewright.InferenceSession("model.onnx", device=device_of(backend))
    outputs = dict(zip(("y0", "y1", "y2"), session.run(None, feed), strict=True))
    Node.compare(outputs, reference("model.onnx", feed))
    kernels = [each.kernel for each in session.profile(feed)]
    assert sum("f32[1,2,20,16]" in kernel for kernel in kernels) == 2, kernels


STEPS = {
    "into the range of many keys": grouped(1, 1021, [1022] * 2, dtype="f2"),
    "in a window": grouped(1, 5, [6] * 2, local_window_size=4, rotary_interleaved=1),
    "with a sink": grouped(1, 5, [6], smooth_softmax=1),
    "of several tokens": grouped(7, 5, [12]),
}


@pytest.mark.costly
@pytest.mark.parametrize("name", STEPS)
def test_an_attention_stores_the_new_rows_of_its_caches(name, backend):
    model, feed = decoder_of(STEPS[name])
    session = tilewright.InferenceSession(model, device=device_of(backend))
    expected, ours = onnxruntime.InferenceSession(model), feed
    for _ in range(5):
        outputs = session.run_with_ort_values(None, ours, device_outputs={"y1", "y2"})
        wanted = expected.run(None, feed)
        Node.compare(dict(enumerate(y.numpy() for y in outputs)), dict(enumerate(wanted)))
        packed = feed["x0"]
        feed = feed | {"x0": normal(*packed.shape, dtype=packed.dtype)}
        feed |= {length: np.asarray(feed[length] + packed.shape[1]) for length in ("x5", "x6")}
        ours = feed | {"x3": outputs[1], "x4": outputs[2]}
        feed |= {"x3": wanted[1], "x4": wanted[2]}
    kernels = [each.kernel for each in session.profile(ours)]
    maps_of_heads = [kernel for kernel in kernels if re.match(r"map f\d+\[\d,[26],", kernel)]
    assert bool(maps_of_heads) == (backend == "gles"), kernels
