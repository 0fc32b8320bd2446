"""Sizes and control flow that depend on data, against ONNX Runtime."""

import numpy as np
import pytest
from cases import check, normal, parse

pytestmark = pytest.mark.costly

COUNTED_LOOP = """(int64 n, float[B,4] x, float[4,4] w) => (float[B,4] y, float[T,B,4] all) {
    y, all = Loop(n, "", x) <body = step (int64 i, bool go, float[B,4] h)
                                       => (bool on, float[B,4] next, float[B,4] row) {
        on = Identity(go)
        product = MatMul(h, w)
        number = Cast<to = 1>(i)
        next = Tanh(product)
        row = Add(next, number)
    }>
}"""

WHILE_LOOP = """(int64 n, bool start, float x) => (float y, int64[T] all) {
    y, all = Loop(n, start, x) <body = step (int64 i, bool go, float h)
                                          => (bool on, float next, int64 row) {
        one = Constant<value_float = 1.0>()
        zero = Constant<value_float = 0.0>()
        next = Sub(h, one)
        on = Greater(next, zero)
        row = Mul(i, i)
    }>
}"""


def test_a_reshape_to_a_shape_that_the_device_computes(backend):
    model = parse("""(float[24] x, float[N] scores) => (float[A,B] y) {
        best = ArgMax(scores)
        rest = Constant<value_ints = [-1]>()
        shape = Concat<axis = 0>(best, rest)
        folded = Reshape(x, shape)
        y = Softmax(folded)
    }""")
    runs = [[normal(24), np.eye(3000, dtype=np.float32)[rows]] for rows in [2, 4, 1, 24, 3, 2]]
    check(model, runs, "--backend", backend)


def test_a_size_from_data_becomes_a_symbol(backend):
    model = parse("""(float[3000] x) => (float[1,N] y) {
        where = NonZero(x)
        picked = Gather(x, where)
        y = Neg(picked)
    }""")
    runs = [[normal(3000) * (np.arange(3000) < count)] for count in range(2, 12)]
    once = check(model, runs[:1], "--backend", backend)
    assert check(model, runs, "--backend", backend)["programs"] == once["programs"]


def test_if_lowers_only_the_branch_taken(backend):
    model = parse("""(float[N] x) => (float[M] y) {
        total = ReduceSum<keepdims = 0>(x)
        zero = Constant<value_float = 0.0>()
        positive = Greater(total, zero)
        z = If(positive) <
            then_branch = a () => (float[M] t) { t = Concat<axis = 0>(x, x) },
            else_branch = b () => (float[M] e) {
                shape = Constant<value_ints = [3000]>()
                fixed = Reshape(x, shape)
                e = Mul(fixed, total)
            }>
        y = Abs(z)
    }""")
    sizes = [(2000, 1), (3000, -1), (2500, 2), (3000, -2)]
    check(model, [[np.full(n, value, np.float32)] for n, value in sizes], "--backend", backend)


def test_a_counted_loop_is_planned_once_for_any_count(backend):
    model = parse(COUNTED_LOOP)
    runs = [[trips, normal(3, 4), normal(4, 4) / 3] for trips in [2, 7, 300]]
    once = check(model, runs[:1], "--backend", backend)
    every = check(model, runs, "--backend", backend)
    assert (every["programs"], every["pipelines"]) == (once["programs"], once["pipelines"])
    assert once["pipelines"] < 15


def test_a_long_loop_stacks_its_rows_in_blocks(backend):
    def runs(*counts):
        return [[trips, normal(30, 4), normal(4, 4) / 3] for trips in counts]

    in_blocks = check(parse(COUNTED_LOOP), runs(576, 577, 578), "--backend", backend)
    assert in_blocks["programs"] == 2
    check(parse(COUNTED_LOOP), runs(4200), "--backend", backend)  # Blocks of blocks.


def test_a_determinant_does_not_unroll_its_loop():
    model = parse(COUNTED_LOOP.replace("Cast<to = 1>(i)", "Det(product)"))
    assert check(model, [[20, normal(4, 4), normal(4, 4) / 3]])["pipelines"] < 20


def test_a_loop_may_make_one_trip_or_none(backend):
    def expected(n, x, w):
        return [np.tanh(x @ w), np.tanh(x @ w)[None]] if n > 0 else [x, x[None][:0]]

    runs = [[trips, normal(3, 4), normal(4, 4)] for trips in [0, 1, -3]]
    check(parse(COUNTED_LOOP), runs, "--backend", backend, expected=expected)


def test_a_loop_stops_on_its_own_condition(backend):
    limits = [(2**63 - 1, True, 1), (100, True, 4), (100, True, 5), (6, True, 50), (9, False, 5)]
    runs = [[n, start, np.float32(x)] for n, start, x in [*limits, (2**63 - 1, True, 500)]]
    assert check(parse(WHILE_LOOP), runs, "--backend", backend)["programs"] < 60


def test_a_loop_may_change_shapes_and_carry_sequences(backend):
    model = parse("""(int64 n, float[A] x) => (float[B] y, float[C] joined) {
        none = SequenceEmpty()
        y, list = Loop(n, "", x, none) <body = step (int64 i, bool go, float[D] h, seq(float) l)
                                                 => (bool on, float[E] next, seq(float) longer) {
            on = Identity(go)
            total = ReduceSum(h)
            next = Concat<axis = 0>(h, total)
            longer = SequenceInsert(l, next)
        }>
        joined = ConcatFromSequence<axis = 0>(list)
    }""")
    check(model, [[4, normal(3)], [2, normal(5)]], "--backend", backend)


def test_loops_nest_and_hold_branches(backend):
    model = parse(
        """(int64 n, float[3] x) => (float[3] y) {
        y = Loop(n, "", x) <body = outer (int64 i, bool go, float[3] h) => (bool on, float[3] o) {
            on = Identity(go)
            g = Loop(n, "", h) <body = inner (int64 j, bool c, float[3] u) => (bool d, float[3] v) {
                d = Identity(c)
                w = Sin(u)
                v = Add(w, h)
            }>
            one = Constant<value_int = 1>()
            late = Greater(CHOOSER, one)
            o = If(late) <then_branch = a () => (float[3] t) { t = Cos(g) },
                          else_branch = b () => (float[3] e) { e = Tanh(g) }>
        }>
    }""".replace("CHOOSER", "n")
    )
    check(model, [[3, normal(3)], [1, normal(3)]], "--backend", backend)
    model.graph.node[0].attribute[0].g.node[3].input[0] = "i"
    check(model, [[4, normal(3)]], "--backend", backend)


def test_scan_follows_its_axes_and_directions(backend):
    model = parse("""(float[2] s, float[T,2] a, float[2,T] b) => (float[2] y, float[2,T] all) {
        y, all = Scan(s, a, b) <
            num_scan_inputs = 2, scan_input_axes = [0, -1], scan_input_directions = [1, 0],
            scan_output_axes = [1], scan_output_directions = [1],
            body = step (float[2] h, float[2] p, float[2] q) => (float[2] next, float[2] row) {
                row = Mul(h, p)
                next = Add(row, q)
            }>
    }""")
    runs = [[normal(2), normal(t, 2), normal(2, t)] for t in [5, 1, 9]]
    check(model, runs, "--backend", backend)


def test_functions_take_attributes_and_call_each_other(backend):
    functions = """
        <domain: "local", opset_import: ["": 21]>
        Leak <slope: float = 0.25> (a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }
        <domain: "local", opset_import: ["": 21, "local": 1]>
        Twice <first> (a) => (b) { t = local.Leak<slope: float = @first>(a) b = local.Leak(t) }
    """
    graph = "(float[9] x) => (float[9] y) { y = local.Twice<first = 0.5>(x) }"

    def expected(x):
        return [np.where(x < 0, x / 8, x)]

    check(parse(graph, functions=functions), [[normal(9)]], "--backend", backend, expected=expected)


def test_branches_that_multiply_the_paths_keep_their_own_histories():
    """More stages than a session keeps, so stale ones are dropped and planned again."""
    model = parse("""(float[100] signs) => (float y) {
        zero = Constant<value_float = 0.0>()
        y = Scan<num_scan_inputs = 1, body = step (float h, float sign) => (float next) {
            is_up = Greater(sign, zero)
            twice = Add(h, h)
            next = If(is_up) <then_branch = up () => (float more) { more = Add(twice, sign) },
                              else_branch = down () => (float same) { same = Identity(twice) }>
        }>(zero, signs)
    }""")
    draws = np.random.default_rng(0).integers(0, 2, (6, 100)).astype(np.float32)
    runs = [[signs] for signs in [*draws, *draws]]
    assert check(model, runs)["programs"] > draws.size + 100
