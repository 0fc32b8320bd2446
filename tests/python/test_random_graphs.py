"""A quick slice of the random graphs, with other seeds for each set of capabilities."""

import pytest
from random_graphs import failures

MASKS = ["", "minimum-limits", "no-subgroups", "no-matrices"]
GRAPHS = 20


@pytest.mark.costly
@pytest.mark.parametrize("mask", MASKS)
def test_random_graphs_match_onnx_runtime(backend, mask, monkeypatch, tmp_path):
    monkeypatch.setenv("TILEWRIGHT_MASK", mask)
    first = MASKS.index(mask) * GRAPHS
    assert not failures(range(first, first + GRAPHS), backend, tmp_path)


@pytest.mark.costly
def test_graphs_of_small_numbers_are_exact_in_f16(backend, tmp_path):
    assert not failures(range(GRAPHS), backend, tmp_path, "f16")
