"""ONNX Runtime with Tilewright as its plug-in provider, beside ONNX Runtime alone."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import onnxruntime_ep_tilewright as plugin
import pytest
from cases import parse
from numpy.testing import assert_allclose, assert_array_equal
from onnx.numpy_helper import from_array
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as Unsupported
from support import LABELLER, ROOT, parse_model

X = np.random.default_rng(0).standard_normal((3, 2), np.float32)
MEMORY = {"device_type": "gpu", "device_id": 0, "vendor_id": plugin.VENDOR_ID}


def entries():
    return [entry for entry in ort.get_ep_devices() if entry.ep_name in plugin.get_ep_names()]


@pytest.fixture(scope="module", autouse=True)
def registered():
    ort.register_execution_provider_library("tilewright", plugin.get_library_path())
    yield
    ort.unregister_execution_provider_library("tilewright")
    assert entries() == []


def serialized(model):
    model = parse_model(model) if isinstance(model, str) else model
    return model if isinstance(model, Path) else model.SerializeToString()


def session_of(model, make_options=ort.SessionOptions, **provider_options):
    options = make_options()
    options.add_provider_for_devices(entries(), provider_options)
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    return ort.InferenceSession(serialized(model), options, enable_fallback=0)


def division(session):
    """The number of Tilewright's groups of nodes, and the operators that the CPU has."""
    parts = session.get_provider_graph_assignment_info()
    others = [part for part in parts if part.ep_name != plugin.get_ep_name()]
    return len(parts) - len(others), sorted(n.op_type for part in others for n in part.get_nodes())


def check(model, feeds, groups=1, on_cpu=(), make_options=ort.SessionOptions, **provider_options):
    session = session_of(model, make_options, **provider_options)
    alone = ort.InferenceSession(serialized(model), make_options())
    assert division(session) == (groups, sorted(on_cpu))
    for feed in feeds:
        for actual, wanted in zip(session.run(None, feed), alone.run(None, feed), strict=True):
            if np.asarray(wanted).dtype.kind == "f":
                assert_allclose(actual, wanted, 1e-5, 1e-6, strict=True)
            else:
                assert_array_equal(actual, wanted)


def test_strings_and_classical_operators_stay_on_the_cpu(backend):
    feeds = [{"words": np.array(words, object)} for words in (["b"], ["c", "a", "b"], [])]
    check(LABELLER, feeds, on_cpu=["LabelEncoder"] * 2, backend=backend)


def test_groups_are_as_large_as_can_be():
    graph = """(float[n,2] x) => (float[n,2] y, float[n,2] z) {
        a = Neg(x)  b = Abs(a)
        scaled = ai.onnx.ml.Scaler<offset=[1.0], scale=[2.0]>(b)
        early = ai.onnx.ml.Binarizer(x)
        z = Add(early, a)
        c = Mul(scaled, z)  y = Sub(c, a)
    }"""
    sizes = [X, X, X[:1], np.tile(X, (20_000, 1)), X]
    check(graph, [{"x": x} for x in sizes], groups=2, on_cpu=["Scaler", "Binarizer"])


def test_a_shape_may_depend_on_data():
    graph = "(float[n,2] x) => (int64[2,?] y) { positive = Relu(x)  y = NonZero(positive) }"
    check(graph, [{"x": x} for x in (X, abs(X), 0 * X)])


BRANCHES = """(float[n,2] x, bool c, int64 trips) => (float[n,2] y) <float[2] w = {2, 3}> {
    outer = Abs(x)
    y = Loop(trips, "", x) <body = f (int64 i, bool go, float[?,2] a) => (bool on, float[?,2] b) {
        on = Identity(go)
        b = If(c) <
            then_branch = yes () => (float[?,2] t) { s = Mul(a, w)  t = Add(s, outer) },
            else_branch = no () => (float[?,2] e) { m = Sub(a, w)  e = OPERATOR(m) }
        >
    }>
}"""
BRANCH_FEEDS = [
    {"x": X, "c": np.array(c), "trips": np.array(n)} for c, n in [(True, 3), (False, 2)]
]


def test_control_flow_is_taken_whole():
    check(BRANCHES.replace("OPERATOR", "Neg"), BRANCH_FEEDS)


def test_control_flow_around_a_refused_node_is_the_hosts():
    graph = BRANCHES.replace("OPERATOR", "ai.onnx.ml.Binarizer")
    check(graph, BRANCH_FEEDS, groups=4, on_cpu=["Loop", "If", "Binarizer"])


@pytest.mark.parametrize("declared", ["float[1,2]", "float[?]"])
def test_a_shape_that_is_declared_wrongly_is_ignored(declared):
    graph = f"""(float[n,2] x, int64[?] shape) => (float[?,?] y) <{declared} s> {{
        r = Reshape(x, shape)  s = ai.onnx.ml.Binarizer(r)  a = Neg(s)  y = Flatten(a)
    }}"""
    shapes = [(X[:1], [1, 2]), (X, [2, 3]), (X, [6]), (X[:1], [1, 2])]
    feeds = [{"x": x, "shape": np.array(shape)} for x, shape in shapes]
    check(graph, feeds, groups=2, on_cpu=["Binarizer"])


def test_a_sequence_stays_on_one_side():
    graph = """(float[n,2] x) => (float[?,2] y, seq(float[n,2]) given) {
        a = Neg(x)  within = SequenceConstruct(a, x)  y = ConcatFromSequence<axis=0>(within)
        given = SequenceConstruct(a, a)
    }"""
    check(graph, [{"x": X}], on_cpu=["SequenceConstruct"])


def test_a_node_that_only_lowering_or_the_device_refuses_is_left():
    graph = """(double[1,n,2] x) => (int64[1,n,1] y, double[1,n,2] z) {
        twice = Add(x, x)  most, y = MaxPool<kernel_shape = [2]>(twice)  z = Sin(twice)
    }"""
    check(graph, [{"x": np.float64(X[None])}], on_cpu=["MaxPool", "Sin"], backend="vulkan")


def test_f64_that_the_device_cannot_compute_is_left():
    graph = "(int64[n] x) => (double[n] y) <double base = {0.5}> { t = Neg(x)  y = Pow(base, t) }"
    check(graph, [{"x": np.arange(3)}], on_cpu=["Pow"])


def test_f64_that_cannot_be_tried_without_data_is_left():
    graph = """(double[n,2] x, int64[1] axes) => (double[?,?] y, float[n,2] z) {
        y = ReduceLogSumExp(x, axes)  z = Cast<to=1>(x)
    }"""
    feed = {"x": np.float64(X), "axes": np.array([1])}
    check(graph, [feed], on_cpu=["ReduceLogSumExp"], backend="vulkan")


def test_a_refusal_in_a_run_names_the_remedy():
    graph = parse("""(float[1,n,2] x, float[1,m,2] k) => (float[1,n,2] y) {
        q = Neg(x)  y = com.microsoft.MultiHeadAttention<num_heads = 1, unidirectional = 1>(q, k, k)
    }""")
    feed = {"x": X[None, :2], "k": X[None]}
    with pytest.raises(Unsupported, match=r'MultiHeadAttention "y".*cpu_nodes'):
        session_of(graph).run(None, feed)
    check(graph, [feed], on_cpu=["MultiHeadAttention"], cpu_nodes="y")


def test_a_bad_index_fails_only_its_run():
    session = session_of("(float[3,2] x, int64 i) => (float[2] y) { y = Gather(x, i) }")
    with pytest.raises(InvalidArgument, match="Gather"):
        session.run(None, {"x": X, "i": np.array(3)})
    assert_array_equal(session.run(None, {"x": X, "i": np.array(1)})[0], X[1])


def test_an_initializer_may_be_overridden():
    graph = "(float[3,2] x, float[2] w) => (float[3,2] y) <float[2] w = {2, 3}> { y = Mul(x, w) }"
    check(graph, [{"x": X}, {"x": X, "w": X[0]}, {"x": X}])


OTHER_WEIGHT = ort.OrtValue.ortvalue_from_numpy(np.float32([5, 7]))


def with_added_weight():
    options = ort.SessionOptions()
    options.add_initializer("w", OTHER_WEIGHT)
    return options


@pytest.mark.parametrize("inputs", ["", ", float[2] w"], ids=["constant", "overridable"])
def test_an_added_initializer_takes_effect(inputs, capfd):
    graph = f"""(float[3,2] x{inputs}) => (float[3,2] y) <float[2] w = {{2, 3}}, float b = {{1}}> {{
        a = Sub(x, b)  m = Mul(a, w)  y = Sub(m, w)
    }}"""
    check(graph, [{"x": X}], on_cpu=["Mul", "Sub"], make_options=with_added_weight)
    assert "AddInitializer" in capfd.readouterr().err


@pytest.mark.parametrize("where", ["outside", "inside"])
def test_an_added_initializer_takes_effect_in_a_branch(where):
    weight = {"outside": "", "inside": ""} | {where: "<float[2] w = {2, 3}>"}
    graph = f"""(float[3,2] x, bool c) => (float[3,2] y) {weight["outside"]} {{
        y = If(c) <
            then_branch = yes () => (float[3,2] t) {weight["inside"]} {{ t = Mul(x, w) }},
            else_branch = no () => (float[3,2] e) {{ e = Neg(x) }}
        >
    }}"""
    feeds = [{"x": X, "c": np.array(c)} for c in (True, False)]
    check(graph, feeds, on_cpu=["If", "Mul"], make_options=with_added_weight)


@pytest.mark.parametrize("way", ["value", "file in memory", "folder"])
def test_external_weights_may_come_from_the_options(way):
    model = parse_model("(float[3,2] x) => (float[3,2] y) { y = Mul(x, w) }")
    model.graph.initializer.append(from_array(np.float32([2, 3]), "w"))
    onnx.save(model, "model.onnx", save_as_external_data=True, location="w.bin", size_threshold=0)
    other = OTHER_WEIGHT.numpy().tobytes()
    Path("other").mkdir()
    Path("other/w.bin").write_bytes(other)

    def make_options():
        options = ort.SessionOptions()
        if way == "value":
            options.add_external_initializers(["w"], [OTHER_WEIGHT])
        elif way == "folder":
            entry = "session.model_external_initializers_file_folder_path"
            options.add_session_config_entry(entry, "other")
        else:
            options.add_external_initializers_from_files_in_memory(["w.bin"], [other], [len(other)])
        return options

    check(model if way == "folder" else Path("model.onnx"), [{"x": X}], make_options=make_options)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, 2049),
        ({"precision": "f16"}, 2048),
        ({"precision": "f16", "f32_nodes": "y,other"}, 2049),
    ],
)
def test_precision(options, expected):
    model = parse_model("(float[16,16] x) => (float[16,16] y) { y = MatMul(x, w) }")
    model.graph.initializer.append(from_array(2049 * np.eye(16, dtype=np.float32), "w"))
    (y,) = session_of(model, **options).run(None, {"x": np.ones((16, 16), np.float32)})
    assert_array_equal(y, expected)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"precison": "f16"}, "precison.*precision"),
        ({"precision": "f8"}, "f8.*f16, f32"),
        ({"device_id": "-1"}, "whole number"),
        ({"device_id": "99"}, "99"),
        ({"tuning": "absent.tuning"}, "absent.*cannot be read"),
        ({"tuning": __file__}, "tuning"),
    ],
)
def test_a_wrong_option_is_explained(options, words):
    with pytest.raises(Exception, match=words):
        session_of("(float x) => (float y) { y = Neg(x) }", **options)


@pytest.mark.parametrize("option", ["f32_nodes", "cpu_nodes"])
def test_a_misspelt_node_is_reported(option, capfd):
    session_of("(float x) => (float y) { y = Neg(x) }", **{option: "why"})
    assert f'{option} has "why"' in capfd.readouterr().err


ADD = "(float[n,2] x, float[n,2] state) => (float[n,2] next) { next = Add(x, state) }"


@pytest.mark.parametrize("rows", [3, 50_000, 400_001])
def test_a_bound_tensor_is_updated_in_place(rows):
    session, x = session_of(ADD), np.resize(X, (rows, 2))
    state = ort.OrtValue.ortvalue_from_shape_and_type(x.shape, np.float32, **MEMORY)
    state.update_inplace(x)
    binding = session.io_binding()
    binding.bind_cpu_input("x", x)
    binding.bind_ortvalue_input("state", state)
    binding.bind_ortvalue_output("next", state)
    for steps, expected in [(2, x + x + x), (1, x + x + x + x), (1, x + x + x + x + x)]:
        for _ in range(steps):
            session.run_with_iobinding(binding)
        assert_array_equal(state.numpy(), expected)


def test_bound_outputs_are_on_the_device():
    """They use up its memory, which those on the host do not."""
    session, x = session_of(ADD, memory_limit=str(8 << 20)), np.ones((1 << 17, 2), np.float32)
    on_host = [session.run(None, {"x": x, "state": x}) for _ in range(9)]
    assert_array_equal(on_host, 2)
    binding, kept = session.io_binding(), []
    binding.bind_cpu_input("x", x)
    binding.bind_cpu_input("state", x)
    with pytest.raises((Fail, RuntimeError), match="memory"):
        for _ in range(9):
            kept.append(ort.OrtValue.ortvalue_from_shape_and_type(x.shape, np.float32, **MEMORY))
            binding.bind_ortvalue_output("next", kept[-1])
            session.run_with_iobinding(binding)
            binding.clear_binding_outputs()


def test_only_so_many_values_wait_on_the_host():
    session, x = session_of(ADD, memory_limit=str(9 << 20)), np.ones((1 << 20, 2), np.float32)
    kept = [ort.OrtValue.ortvalue_from_numpy(x, **MEMORY) for _ in range(9)]
    with pytest.raises((Fail, RuntimeError), match="memory"):
        ort.OrtValue.ortvalue_from_numpy(x, **MEMORY)
    assert_array_equal(kept[0].numpy(), kept[-1].numpy())
    del session


def test_part_of_a_bound_tensor_is_read_and_written():
    session, whole = session_of(ADD), np.arange(12, dtype=np.float32)
    value = ort.OrtValue.ortvalue_from_shape_and_type([12], np.float32, **MEMORY)
    value.update_inplace(whole)
    binding = session.io_binding()
    # Only the inner binding takes a device that has a vendor.
    device, inner = ort.OrtDevice.make(*MEMORY.values())._get_c_device(), binding._iobinding
    inner.bind_input("x", device, np.float32, [2, 2], value.data_ptr())
    inner.bind_input("state", device, np.float32, [2, 2], value.data_ptr() + 4 * 8)
    inner.bind_output("next", device, np.float32, [2, 2], value.data_ptr() + 4 * 2)
    for _ in range(2):
        session.run_with_iobinding(binding)
        whole[2:6] = whole[:4] + whole[8:]
    assert_array_equal(value.numpy(), whole)


def test_threads_share_a_session():
    session = session_of(ADD)
    with ThreadPoolExecutor(4) as pool:
        outputs = pool.map(lambda i: session.run(None, {"x": X, "state": i * X})[0], range(40))
        assert_array_equal(list(outputs), [X + i * X for i in range(40)])


MEASURE_LOADING = """
import pathlib, re, onnxruntime as ort, onnxruntime_ep_tilewright as plugin
ort.register_execution_provider_library("tilewright", plugin.get_library_path())
options = ort.SessionOptions()
options.add_provider_for_devices(ort.get_ep_devices()[-1:], {})
def held():
    return int(re.search(r"RssAnon:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
small, before = ort.InferenceSession("small.onnx", options), held()
large = ort.InferenceSession("large.onnx", options)
print((held() - before) * 1024)
"""


@pytest.mark.parametrize(("external", "copies"), [(False, 1), (True, 0)])
def test_the_host_holds_weights_at_most_once(external, copies):
    for name, size in [("small", 1 << 10), ("large", 1 << 24)]:
        model = parse_model("(int64[n] i) => (float[n] y) { y = Gather(w, i) }")
        model.graph.initializer.append(from_array(np.arange(size, dtype=np.float32), "w"))
        onnx.save(model, f"{name}.onnx", save_as_external_data=external, location=f"{name}.bin")
    grown = int(subprocess.check_output([sys.executable, "-c", MEASURE_LOADING]))
    assert round(grown / (4 << 24)) == copies
    check(Path("small.onnx"), [{"i": np.array([5, 1000])}])


SOFTMAX_IN_A_BRANCH = """
    total = ReduceSum<keepdims=0>(rows)  c = Cast<to=9>(total)
    scores = If(c) <
        then_branch = yes () => (float[n,2] t) { t = Softmax(rows) },
        else_branch = no () => (float[n,2] e) { e = Neg(rows) }
    >"""


@pytest.mark.parametrize(
    "scores", ["scores = Softmax(rows)", SOFTMAX_IN_A_BRANCH], ids=["plain", "if"]
)
def test_a_c_program_uses_the_provider(scores):
    """With the oldest release that it supports."""
    Path("model.onnx").write_bytes(serialized(LABELLER.replace("scores = Softmax(rows)", scores)))
    prefix = Path(os.environ["CONDA_PREFIX"])
    flags = [f"-I{prefix}/include/onnxruntime/core/session", f"-L{prefix}/lib", "-lonnxruntime"]
    flags += os.environ["LDFLAGS"].split()
    subprocess.run(["clang", ROOT / "examples/provider.c", *flags, "-o", "label"], check=True)
    words = ["c", "a", "b"]
    command = ["./label", plugin.get_library_path(), "model.onnx", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    (labels,) = ort.InferenceSession("model.onnx").run(None, {"words": np.array(words, object)})
    assert done.stdout.split() == list(labels)
    ours = " ".join(
        line for line in done.stderr.splitlines() if line.startswith(plugin.get_ep_name())
    )
    assert {"Gather", "ArgMax"} <= set(ours.split())
