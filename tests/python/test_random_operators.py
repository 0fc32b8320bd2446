"""The random operators have the right distributions, and repeat exactly when they are seeded."""

import math

import numpy as np
import pytest
from nodes import Node
from support import run, save_model

pytestmark = pytest.mark.costly

COUNT = 40_000
LIMIT = 2 / math.sqrt(COUNT)  # Kolmogorov's statistic passes this for one seed in a thousand.


def draws(node, backend):
    np.savez("inputs.npz", **node.save())
    return run("model.onnx", "-i", "inputs.npz", "--backend", backend, "--seed", 1)["y0"]


def assert_follows(sample, cumulative):
    ranks = np.arange(sample.size) / sample.size
    assert np.abs(cumulative(np.sort(sample, None)) - ranks).max() < LIMIT
    for lag in (1, 2, 200):
        assert abs(np.corrcoef(sample.flat[lag:], sample.flat[:-lag])[0, 1]) < 2 * LIMIT


def test_uniform(backend):
    sample = draws(
        Node("RandomUniformLike", np.zeros((200, 200), "f4"), low=-2.0, high=3.0), backend
    )
    assert sample.min() >= -2 and sample.max() < 3
    assert_follows(sample, lambda x: (x + 2) / 5)


def test_normal(backend):
    sample = draws(Node("RandomNormalLike", np.zeros(COUNT, "f4"), mean=1.0, scale=3.0), backend)
    assert_follows(sample, np.vectorize(lambda x: (1 + math.erf((x - 1) / 3 / math.sqrt(2))) / 2))
    assert np.abs(sample - 1).max() > 3.5 * 3


def test_bernoulli(backend):
    chances = np.float32([0, 0.1, 0.5, 1])
    rates = draws(Node("Bernoulli", np.tile(chances, (COUNT, 1))), backend).mean(0)
    assert np.abs(rates - chances).max() < LIMIT
    assert rates[[0, -1]].tolist() == [0, 1]


def test_multinomial(backend):
    chances = np.float32([[0.1, 0, 0.6, 0.3, 0], [0, 0.5, 0.25, 0.125, 0.125]])
    logits = np.log(chances, out=np.full_like(chances, -np.inf), where=chances > 0) + 100
    sample = draws(Node("Multinomial", logits, outputs=["i4"], sample_size=COUNT), backend)
    rates = np.stack([np.bincount(row, minlength=5) for row in sample]) / COUNT
    assert np.abs(rates - chances).max() < LIMIT
    assert not rates[chances == 0].any()


def test_seeds(backend):
    model = save_model("""() => (float[64] a, float[64] b, float[64] seeded) {
        a = RandomUniform<shape = [64]>()
        b = RandomUniform<shape = [64]>()
        seeded = RandomUniform<shape = [64], seed = 3.0>()
    }""")
    options = [["--seed", 1], ["--seed", 1], ["--seed", 2], [], []]
    runs = [run(model, "--backend", backend, *option) for option in options]
    unseeded = [outputs["a"].tobytes() for outputs in runs]
    assert unseeded[0] == unseeded[1]
    assert len(set(unseeded)) == 4
    assert len({outputs["seeded"].tobytes() for outputs in runs}) == 1
    assert not np.array_equal(runs[0]["a"], runs[0]["b"])


def test_a_seeded_node_draws_anew_on_each_trip():
    model = save_model("""() => (float[3,8] y) <int64 trips = {3}> {
        y = Loop(trips, "") <body = trip (int64 i, bool go) => (bool on, float[8] draws) {
            on = Identity(go)
            draws = RandomUniform<shape = [8], seed = 1.0>()
        }>
    }""")
    first, again = run(model)["y"], run(model)["y"]
    assert np.unique(first).size == 24
    assert np.array_equal(first, again)
