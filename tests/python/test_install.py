"""`tilewright.install` changes the whole process, so each test runs a program of its own."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.numpy_helper import from_array
from support import LABELLER, parse_model, save_model

INSTALL = "import tilewright\ntilewright.install({})\n"


@pytest.fixture
def without_onnxruntime(monkeypatch):
    """Gives Python's options for a program that sees no package but NumPy and ours."""
    Path("packages").mkdir()
    for path in Path(np.__file__).parent.parent.glob("numpy*"):
        Path("packages", path.name).symlink_to(path)
    monkeypatch.setenv("PYTHONPATH", str(Path("packages").absolute()), prepend=os.pathsep)
    return ["-S"]


@pytest.fixture(params=["beside onnxruntime", "alone"])
def either_way(request):
    return request.getfixturevalue("without_onnxruntime") if request.param == "alone" else []


@pytest.fixture
def rounding_model():
    """Its answer is 2049 in f32, and 2048 in f16."""
    model = parse_model("(float[16,16] x) => (float[16,16] y) { y = MatMul(x, w) }")
    model.graph.initializer.append(from_array(2049 * np.eye(16, dtype=np.float32), "w"))
    onnx.save(model, "model.onnx")


def python(program, *options, arguments=(), status=0):
    Path("program.py").write_text(program)
    command = [sys.executable, *options, "program.py", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def warnings_of(done):
    return [line for line in done.stderr.splitlines() if "FallbackWarning: " in line]


LIBRARY = """
import importlib.util, pickle, sys
import numpy as np
import onnxruntime as ort
from onnxruntime.capi._pybind_state import set_default_logger_severity
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument, InvalidProtobuf, NoSuchFile

assert importlib.util.find_spec("onnxruntime") and ort.__version__ >= "1.24"
assert "CPUExecutionProvider" in ort.get_available_providers()
ort.disable_telemetry_events()
set_default_logger_severity(3)

class Session(ort.InferenceSession):
    def __init__(self, path, **keywords):
        super().__init__(path, **keywords)
    def __getstate__(self):
        return self._model_path
    def __setstate__(self, path):
        self.__init__(path)

options = ort.SessionOptions()
options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
options.execution_order = ort.ExecutionOrder.PRIORITY_BASED
options.add_free_dimension_override_by_name("of another model", 1)
session = Session("model.onnx", sess_options=options, providers=["CPUExecutionProvider"], mine=1)
session = pickle.loads(pickle.dumps(session))
for call, expected in [
    (lambda: session.run(None, {"x": np.ones(3, "f")}), InvalidArgument),
    (lambda: Session("absent.onnx"), NoSuchFile),
    (lambda: Session(b"no model"), InvalidProtobuf),
]:
    try:
        call()
        sys.exit("nothing was raised")
    except expected as error:
        assert isinstance(pickle.loads(pickle.dumps(error)), expected)
binding = ort.IOBinding(session)
binding.bind_ortvalue_input("x", ort.OrtValue.ortvalue_from_numpy(np.ones((16, 16), "f")))
binding.bind_output("y")
session.run_with_iobinding(binding, ort.RunOptions())
print(session._providers[0], binding.get_outputs()[0].numpy().max())
"""


@pytest.mark.usefixtures("rounding_model")
def test_a_librarys_sessions_run_on_tilewright(either_way):
    done = python(INSTALL.format('precision="f16"') + LIBRARY, *either_way)
    assert done.stdout.split() == ["TilewrightExecutionProvider", "2048.0"]
    assert warnings_of(done) == []


@pytest.mark.usefixtures("rounding_model")
def test_that_library_is_one_for_onnx_runtime():
    assert python(LIBRARY).stdout.split() == ["CPUExecutionProvider", "2049.0"]


WITH_A_WORKER = """
import multiprocessing, pathlib, sys
import numpy as np, onnxruntime

def answer():
    session = onnxruntime.InferenceSession("model.onnx")
    return session.run(None, {"x": np.ones((16, 16), "f")})[0].max()

if __name__ == "__main__":
    assert sys.path[0] == str(pathlib.Path(__file__).resolve().parent)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(*sys.argv[1:], answer(), pool.apply(answer))
    sys.exit(3)
"""


@pytest.mark.usefixtures("rounding_model")
def test_exec_needs_no_edit_and_reaches_workers(either_way):
    command = [*either_way, "-m", "tilewright", "exec", "--precision", "f16"]
    done = python(WITH_A_WORKER, *command, arguments=["--precision", "-m"], status=3)
    assert done.stdout.split() == ["--precision", "-m", "2048.0", "2048.0"]


@pytest.mark.usefixtures("rounding_model")
def test_exec_leaves_to_the_script_the_options_that_it_is_not_given():
    program = """import numpy as np, onnxruntime, tilewright
session = onnxruntime.InferenceSession("model.onnx", tilewright.SessionOptions(precision="f16"))
print(session.run(None, {"x": np.ones((16, 16), "f")})[0].max())"""
    assert python(program, "-m", "tilewright", "exec").stdout.split() == ["2048.0"]


def test_exec_runs_a_module_and_refuses_what_is_missing():
    Path("module.py").write_text(
        "import sys, onnxruntime; print(__name__, *sys.argv[1:], onnxruntime.get_device())"
    )
    command = ["-m", "tilewright", "exec"]
    assert python("", *command, "-m", "module").stdout.split() == ["__main__", "program.py", "GPU"]
    assert '"absent.py"' in python("", *command, "absent.py", status=2).stderr


LABELLING = """
import numpy as np, onnxruntime
session = onnxruntime.InferenceSession("model.onnx")
for _ in range(2):
    print(*session.run(None, {"words": np.array(["a", "b", "c"], object)})[0])
print([(x.name, x.type, x.shape) for x in session.get_inputs()], session.get_modelmeta().graph_name)
"""


def test_refused_nodes_fall_back_with_one_warning():
    save_model(
        LABELLER.replace("ids = ", "[encode] ids = ").replace("labels = ", "[decode] labels = ")
    )
    done = python(INSTALL.format("") + LABELLING)
    assert done.stdout == python(LABELLING).stdout
    (warning,) = warnings_of(done)
    assert 'runs LabelEncoder "encode", LabelEncoder "decode" of model.onnx on the CPU' in warning


def test_alone_there_is_nothing_to_fall_back_to(without_onnxruntime):
    save_model(LABELLER)
    error = python(INSTALL.format("") + LABELLING, *without_onnxruntime, status=1).stderr
    assert "UnsupportedError" in error and "LabelEncoder" in error


def test_the_fallback_has_the_options():
    model = parse_model("""(float[16,16] x, double t) => (float[16,16] y, double z) {
        y = MatMul(x, w)  [wave] z = Sin(t)
    }""")
    model.graph.initializer.append(from_array(2049 * np.eye(16, dtype=np.float32), "w"))
    onnx.save(model, "model.onnx")
    program = """
import numpy as np, onnxruntime as ort
options = ort.SessionOptions()
for replaced in (False, True):
    if replaced:
        options.add_initializer("w", ort.OrtValue.ortvalue_from_numpy(np.eye(16, dtype="f")))
    session = ort.InferenceSession("model.onnx", options)
    binding = session.io_binding()
    x = ort.OrtValue.ortvalue_from_numpy(np.ones((16, 16), "f"), "cuda")
    binding.bind_ortvalue_input("x", x)
    binding.bind_cpu_input("t", np.array(1.0))
    binding.bind_output("y", "cuda")
    session.run_with_iobinding(binding)
    (y,) = binding.get_outputs()
    print(y.device_name(), y.numpy().max(), session.get_providers()[0])
"""
    done = python(INSTALL.format('precision="f16"') + program)
    assert done.stdout.splitlines() == [
        "gpu 2048.0 TilewrightExecutionProvider",
        "gpu 1.0 TilewrightExecutionProvider",
    ]
    first, second = warnings_of(done)
    assert 'runs Sin "wave" of' in first and "MatMul" in second


@pytest.mark.usefixtures("rounding_model")
def test_onnx_runtimes_tools_still_work():
    program = """
import onnxruntime, tilewright
tilewright.install()
import numpy as np
from onnxruntime.quantization import quant_pre_process, quantize_dynamic
quant_pre_process("model.onnx", "prepared.onnx", skip_symbolic_shape=True)
quantize_dynamic("prepared.onnx", "int8.onnx")
session = onnxruntime.InferenceSession("int8.onnx")
(y,) = session.run(None, {"x": np.ones((16, 16), "f")})
print(round(y.max()), session.statistics().programs)
"""
    done = python(program)
    assert done.stdout.split() == ["2049", "1"] and "Traceback" not in done.stderr


@pytest.mark.parametrize(("options", "word"), [("dims={}", "dims"), ('precision="f8"', "f8")])
def test_a_wrong_option_is_refused_at_once(options, word):
    assert f'"{word}"' in python(INSTALL.format(options), status=1).stderr
