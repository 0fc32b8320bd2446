"""What differs between the back ends, as the command line shows it."""

from pathlib import Path

import numpy as np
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


def test_a_table_past_the_least_binding_size(backend, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_MASK", "minimum-limits")
    rows = (1 << 27) // 64 + 1000
    table = np.arange(rows * 16, dtype="i4").reshape(rows, 16)
    picks = np.array([0, rows // 2, rows - 1001, rows - 1000, -1])
    np.savez("inputs.npz", table=table, picks=picks)
    graph = "(int32[n, 16] table, int64[5] picks) => (int32[5, 16] y) { y = Gather(table, picks) }"
    y = run(save_model(graph), "-i", "inputs.npz", "--backend", backend)["y"]
    np.testing.assert_array_equal(y, table[picks])


def test_an_unknown_mask_is_refused(backend, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_MASK", "no-such-thing")
    assert "no-such-thing" in refusal("bench", save_model(PRODUCT), "--backend", backend)
