"""Whatever option changes the answer or the device is honoured or refused."""

import json
import pickle
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import tilewright
import tilewright.backend
from numpy.testing import assert_array_equal
from onnx.numpy_helper import from_array
from support import parse_model
from tilewright import errors

MODEL = parse_model("""(float[batch,2] x, bool c) => (float[batch,2] y) <float[2] w = {1, 2}> {
    b = If(c) <
        then_branch = yes () => (float[?,2] t) <float[2] inner = {10, 20}> { t = Add(inner, x) },
        else_branch = no () => (float[?,2] e) { e = Neg(x) }
    >
    one = Constant<value = float[2] {1, 1}>()  scaled = Mul(b, w)  y = Mul(scaled, one)
}""")
BYTES = MODEL.SerializeToString()
FEED = {"x": np.full((3, 2), 1.0001, np.float32), "c": np.array(True)}
EXPECTED = (FEED["x"] + np.float32([10, 20])) * np.float32([1, 2])
VALUE = onnxruntime.OrtValue.ortvalue_from_numpy(np.float32([5, 7]))

either_class = pytest.mark.parametrize("maker", [onnxruntime, tilewright], ids=lambda m: m.__name__)


def answer(session, run_options=None):
    return session.run(None, FEED, run_options)[0]


@either_class
def test_options_that_only_tune_onnx_runtime_are_accepted(maker, capfd, monkeypatch):
    monkeypatch.setattr(onnxruntime, "InferenceSession", tilewright.InferenceSession)
    options, run_options = maker.SessionOptions(), maker.RunOptions()
    for ours, theirs in [
        (options, onnxruntime.SessionOptions()),
        (run_options, onnxruntime.RunOptions()),
    ]:
        for name in dir(theirs):
            if not name.startswith("_") and not callable(getattr(theirs, name)):
                setattr(ours, name, getattr(theirs, name))
    options.intra_op_num_threads = 2
    options.graph_optimization_level = maker.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 0
    options.optimized_model_filepath = "kept.onnx"
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    Path("kept.onnx").write_text("the caller's")
    session = onnxruntime.InferenceSession(BYTES, options, enable_fallback=0)
    assert_array_equal(answer(session, run_options), EXPECTED)
    assert [path.read_text() for path in Path().iterdir()] == ["the caller's"]
    assert options.optimized_model_filepath == "kept.onnx"
    assert "onnxruntime" not in capfd.readouterr().err


@either_class
@pytest.mark.parametrize("name", ["w", "inner", "one"])
def test_an_added_initializer_is_used(maker, name):
    options, theirs = maker.SessionOptions(), onnxruntime.SessionOptions()
    options.add_initializer(name, VALUE)
    theirs.add_initializer(name, VALUE)
    expected = answer(onnxruntime.InferenceSession(BYTES, theirs))
    assert not np.allclose(expected, EXPECTED)
    session = tilewright.InferenceSession(BYTES, options)
    assert_array_equal(answer(session), expected)
    assert_array_equal(answer(pickle.loads(pickle.dumps(session))), expected)


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [("w", np.zeros(3, "f"), r"\[2\].*\[3\]"), ("w", np.zeros(2), "f64"), ("v", VALUE, '"v"')],
)
def test_an_initializer_must_fit(name, value, words):
    options = tilewright.SessionOptions()
    options.add_initializer(name, value)
    with pytest.raises(errors.InvalidInputError, match=words):
        tilewright.InferenceSession(BYTES, options)


@either_class
def test_a_dimension_is_fixed(maker):
    options = maker.SessionOptions()
    options.add_free_dimension_override_by_name("batch", 4)
    session = tilewright.InferenceSession(BYTES, options, dims={})
    assert session.get_inputs()[0].shape == [4, 2]
    with pytest.raises(errors.InvalidInputError, match=r"f32\[4,2\]"):
        answer(session)


@pytest.mark.parametrize(
    ("method", "arguments", "words"),
    [
        ("add_external_initializers", (["w"], [VALUE]), "external initializers"),
        ("add_external_initializers_from_files_in_memory", (["w"], [b"1"], [1]), "data files"),
        ("add_free_dimension_override_by_denotation", ("DATA_BATCH", 3), "denotation"),
        (
            "set_provider_selection_policy",
            (onnxruntime.OrtExecutionProviderDevicePolicy.PREFER_GPU,),
            "provider",
        ),
    ],
)
def test_what_cannot_be_read_is_refused(method, arguments, words):
    options = onnxruntime.SessionOptions()
    getattr(options, method)(*arguments)
    with pytest.raises(errors.UnsupportedError, match=words):
        tilewright.InferenceSession(BYTES, options)


def test_an_adapter_is_refused():
    file, adapter = onnxruntime.AdapterFormat(), onnxruntime.LoraAdapter()
    file.set_parameters({"w": VALUE})
    file.export_adapter("adapter")
    adapter.Load("adapter")
    options = onnxruntime.RunOptions()
    options.add_active_adapter(adapter)
    with pytest.raises(errors.UnsupportedError, match="adapter"):
        answer(tilewright.InferenceSession(BYTES), options)


@either_class
def test_terminate_ends_runs_until_it_is_cleared(maker):
    session, options = tilewright.InferenceSession(BYTES), maker.RunOptions()
    options.terminate = True
    with pytest.raises(errors.CancelledError):
        answer(session, options)
    options.terminate = False
    assert_array_equal(answer(session, options), EXPECTED)


def test_a_keyword_is_an_option():
    model = parse_model("(float[16,16] x) => (float[16,16] y) { y = MatMul(x, w) }")
    model.graph.initializer.append(from_array(2049 * np.eye(16, dtype=np.float32), "w"))
    feed = {"x": np.ones((16, 16), np.float32)}
    for precision, expected in [("f32", 2049), ("f16", 2048)]:
        session = tilewright.InferenceSession(model.SerializeToString(), precision=precision)
        assert_array_equal(session.run(None, feed)[0], expected)
        assert_array_equal(
            tilewright.backend.prepare(model, precision=precision).run(feed)[0], expected
        )


def test_mistakes_are_refused():
    with pytest.raises(errors.InvalidInputError, match='"precison"'):
        tilewright.InferenceSession(BYTES, precison="f16")
    with pytest.raises(errors.InvalidInputError, match='"precison"'):
        tilewright.backend.prepare(MODEL, precison="f16")
    with pytest.raises(errors.InvalidInputError, match='"backend"'):
        tilewright.InferenceSession(
            BYTES, providers=[("TilewrightExecutionProvider", {"backend": "gles"})]
        )
    with pytest.raises(AttributeError, match='did you mean "precision"'):
        tilewright.SessionOptions().precison = "f16"
    with pytest.raises(AttributeError, match='did you mean "terminate"'):
        tilewright.RunOptions().terminated = True
    with pytest.raises(errors.InvalidInputError, match="dict"):
        tilewright.InferenceSession(BYTES, {"precision": "f16"})
    with pytest.raises(errors.InvalidInputError, match="dict"):
        answer(tilewright.InferenceSession(BYTES), {"seed": 1})


def test_a_device_id_chooses_the_device():
    cuda = "CUDAExecutionProvider"
    session = tilewright.InferenceSession(BYTES, providers=[(cuda, {"device_id": 0})])
    assert session.device == tilewright.Device().info
    for ask in [
        lambda: tilewright.InferenceSession(BYTES, providers=[(cuda, {"device_id": 99})]),
        lambda: tilewright.InferenceSession(BYTES, None, [cuda], [{"device_id": "99"}]),
        lambda: session.set_providers([cuda], [{"device_id": 99}]),
        lambda: tilewright.backend.prepare(MODEL, "CUDA:99"),
    ]:
        with pytest.raises(errors.NoDeviceError, match="99"):
            ask()
    assert_array_equal(answer(session), EXPECTED)
    with pytest.raises(errors.InvalidInputError, match="index=0"):
        tilewright.InferenceSession(
            BYTES, providers=[(cuda, {"device_id": 1})], device=tilewright.Device(index=0)
        )
    binding = session.io_binding()
    binding.bind_output("y", "cuda", 99)
    with pytest.raises(errors.InvalidInputError, match="index=99"):
        session.run_with_iobinding(binding)


def with_external_weights():
    """The bytes of a model whose `w` is in weights/w.bin."""
    model = parse_model("(float[2] x) => (float[2] y) { y = Mul(x, w) }")
    model.graph.initializer.append(from_array(np.float32([2, 3]), "w"))
    Path("weights").mkdir()
    onnx.save(
        model, "weights/m.onnx", save_as_external_data=True, location="w.bin", size_threshold=0
    )
    return Path("weights/m.onnx").read_bytes()


FOLDER = "session.model_external_initializers_file_folder_path"


@pytest.mark.parametrize(
    ("maker", "method", "arguments", "expected"),
    [
        (tilewright, "add_session_config_entry", (FOLDER, "weights"), [2, 3]),
        (onnxruntime, "add_session_config_entry", (FOLDER, "weights"), [2, 3]),
        (tilewright, "add_external_initializers", (["w"], [VALUE]), [5, 7]),
        (
            tilewright,
            "add_external_initializers_from_files_in_memory",
            (["w.bin"], [VALUE.numpy().tobytes()], [8]),
            [5, 7],
        ),
    ],
)
def test_a_model_in_bytes_has_external_data(maker, method, arguments, expected):
    model, feed = with_external_weights(), {"x": np.ones(2, "f")}
    with pytest.raises(errors.InvalidModelError, match=r"w\.bin"):
        tilewright.InferenceSession(model)
    for runtime, options in [
        (onnxruntime, onnxruntime.SessionOptions()),
        (tilewright, maker.SessionOptions()),
    ]:
        getattr(options, method)(*arguments)
        assert_array_equal(runtime.InferenceSession(model, options).run(None, feed)[0], expected)


def test_external_data_cannot_leave_the_given_folder():
    model, options = with_external_weights(), tilewright.SessionOptions()
    Path("weights/w.bin").rename("w.bin")
    Path("weights/w.bin").symlink_to("../w.bin")
    options.add_session_config_entry(FOLDER, "weights")
    with pytest.raises(errors.InvalidModelError, match="outside"):
        tilewright.InferenceSession(model, options)


@pytest.mark.parametrize("ir_version", [3, 10])
def test_an_input_with_an_initializer_may_be_fed(ir_version):
    model = parse_model(
        "(float[2] x, float[n] w) => (float[2] y) <float[2] w = {2, 3}> { y = Mul(x, w) }"
    )
    model.ir_version = ir_version

    def calls(runtime):
        session, x = runtime.InferenceSession(model.SerializeToString()), np.ones(2, "f")
        overridable = [(each.name, each.type) for each in session.get_overridable_initializers()]
        feeds = [{"x": x, "w": 9 * x[:1]}] * len(overridable) + [{"x": x}]
        inputs = [each.name for each in session.get_inputs()]
        return inputs, overridable, [session.run(None, feed)[0].tolist() for feed in feeds]

    assert calls(tilewright) == calls(onnxruntime)
    assert len(calls(tilewright)[1]) == (ir_version >= 4)


@pytest.mark.parametrize(
    "graph",
    [
        "(float[n,3,8,8] x) => (float[] y) { y = GlobalMaxPool(x) }",
        "(float[n,m] x) => (float[?,?] y) { y = Transpose(x) }",
        "(float[2,3] x) => (float[rows,columns] y) { y = Concat<axis=1>(x, x) }",
        "(float[n,3,h,w] x) => (float[?,?,?,?] y) { y = MaxPool<kernel_shape=[3,3]>(x) }",
        "(float[n] x) => (float[?] y) <int64[1] a = {0}, int64[1] b = {20}> { y = Slice(x, a, b) }",
        "(float[n,4] x) => (y) { y = ArgMax<axis=1>(x) }",
    ],
)
def test_outputs_are_inferred(graph):
    def outputs(runtime):
        session = runtime.InferenceSession(parse_model(graph).SerializeToString())
        return [(y.type, y.shape) for y in session.get_outputs()]

    assert outputs(tilewright) == outputs(onnxruntime)


@either_class
def test_profiling_writes_a_trace(maker):
    options = maker.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, "trace"
    session = tilewright.InferenceSession(BYTES, options)
    for _ in range(2):
        assert_array_equal(answer(session), EXPECTED)
    path = Path(session.end_profiling())
    assert list(Path().iterdir()) == [path] and path.name.startswith("trace_")
    answer(session)
    events = json.loads(path.read_text())
    assert [event["name"] for event in events].count("model_run") == 2
    kernels = [event["args"] for event in events if event["cat"] == "Node"]
    assert len(kernels) == 2 * session.statistics().dispatches
    assert "y" in kernels[-1]["nodes"] and "Mul" in kernels[-1]["op_name"]
    assert session.end_profiling() == ""


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ({"device": "vulkan"}, "must be a Device"),
        ({"tuning": Path("model.tuning")}, "text of a tuning file"),
        ({"f32_nodes": "scaled"}, "set of names"),
        ({"dims": {"batch": 2.0}}, '"batch" must be a whole number'),
        ({"limits": {"trips": -1}}, "trips must be a whole number"),
    ],
)
def test_an_option_of_the_wrong_type_is_explained(option, words):
    with pytest.raises(errors.InvalidInputError, match=words):
        tilewright.InferenceSession(BYTES, **option)


def test_a_run_that_overrides_an_initializer_can_be_prepared_and_inspected():
    model = parse_model("(float[3] x, float[1] b) => (float[3] y) { y = Add(x, b) }")
    model.graph.initializer.append(from_array(np.float32([1]), "b"))
    session = tilewright.InferenceSession(model.SerializeToString())
    session.prepare({"b": [1]})
    (y,) = session.run(None, {"x": np.ones(3, "f4"), "b": np.float32([4])})
    assert_array_equal(y, 5)
    statistics = session.statistics()
    assert (statistics.programs, statistics.dispatches, len(session.shaders())) == (1, 1, 1)
