"""What differs between the back ends, as the command line shows it."""

from pathlib import Path

import numpy as np
import pytest
from cases import check, parse
from onnx import numpy_helper
from support import refusal, run, save_model, tilewright

PRODUCT = "(float[20, 8] a, float[8, 12] b) => (float[20, 12] y) { y = MatMul(a, b) }"
LANGUAGES = {
    "vulkan": (".comp", "#version 450"),
    "webgpu": (".wgsl", "@compute"),
    "gles": (".frag", "#version 300 es"),
}


def test_inspect_writes_shaders_in_the_language_of_the_back_end(backend):
    tilewright("inspect", save_model(PRODUCT), "--shaders", "shaders", "--backend", backend)
    [shader] = Path("shaders").iterdir()
    suffix, mark = LANGUAGES[backend]
    assert shader.suffix == suffix
    assert mark in shader.read_text()


@pytest.mark.parametrize("last", ["Add(left, right)", "Add(right, left)"])
def test_a_value_stored_for_one_reader_is_a_binding_of_the_other(last, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_MASK", "minimum-limits")
    model = parse(f"""(float[8] a, float[8] b, float[8] c, float[8] h) => (float[8] y) {{
        shared = Sum(a, b, c)  most = Max(a, b, c)
        left = Mul(shared, most)  right = Mul(shared, h)  y = {last}
    }}""")
    check(model, [list(np.arange(32, dtype="f4").reshape(4, 8))], "--backend", "vulkan")


def test_a_table_past_the_least_binding_size(backend, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_MASK", "minimum-limits")
    rows = (1 << 27) // 64 + 1000
    table = np.arange(rows * 16, dtype="i4").reshape(rows, 16)
    picks = np.array([0, rows // 2, rows - 1001, rows - 1000, -1])
    np.savez("inputs.npz", table=table, picks=picks)
    graph = "(int32[n, 16] table, int64[5] picks) => (int32[5, 16] y) { y = Gather(table, picks) }"
    y = run(save_model(graph), "-i", "inputs.npz", "--backend", backend)["y"]
    np.testing.assert_array_equal(y, table[picks])


@pytest.mark.parametrize("precision", ["f32", "f16"])
def test_a_weight_that_is_uploaded_in_slices_lies_across_pieces(backend, precision, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_MASK", f"binding-bytes={6 << 20}")
    table = np.random.default_rng(0).integers(-2000, 2000, (300_001, 15)).astype("f4")
    picks = np.arange(0, len(table), 100)
    model = parse("(int64[n] picks) => (float[n, 15] y) { y = Gather(table, picks) }")
    model.graph.initializer.append(numpy_helper.from_array(table, "table"))
    check(model, [[picks]], "--backend", backend, "--precision", precision, tolerance=0)


def test_an_unknown_mask_is_refused(backend, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_MASK", "no-such-thing")
    assert "no-such-thing" in refusal("bench", save_model(PRODUCT), "--backend", backend)
