"""The wheel and the shared library, installed elsewhere and used as their users would."""

import os
import re
import subprocess
import sys
import venv
from pathlib import Path

import minilm
import numpy as np
import pytest
import samples
from support import ROOT, assert_same_answers, reference, save_model

pytestmark = pytest.mark.usefixtures("mesas_optimiser")

BUILD = Path(os.environ["TILEWRIGHT_BUILD"])
TRIPLE = "(float[1,N] x) => (float[1,N] y) { t = Add(x, x) y = Add(t, x) }"


def call(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout if status == 0 else done.stderr


def test_a_cmake_project_uses_the_installed_library():
    call("cmake", "--install", BUILD, "--prefix", prefix := Path("prefix").absolute())
    call("cmake", "-GNinja", "-S", ROOT / "examples", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", "build")
    for program in ["build/run_c", "build/run_cpp"]:
        assert call(program, save_model(TRIPLE), 1, -2.5).split() == ["3", "-7.5"]
        assert "absent.onnx" in call(program, "absent.onnx", 1, status=1)
    assert "f32[1,N]" in call(prefix / "bin/tilewright", "inspect", "model.onnx")


def test_the_library_exports_only_what_its_headers_declare():
    headers = " ".join(path.read_text() for path in (ROOT / "include/tilewright").iterdir())
    headers = re.sub(r"#define.*", "", headers)
    declared = set(re.findall(r"TILEWRIGHT_API (?:[^;({]*[ *&])?(\w+)(?:\(| \{| :)", headers))
    symbols = call(
        "nm",
        "--dynamic",
        "--defined-only",
        "--demangle",
        "--just-symbols",
        BUILD / "library/libtilewright.so",
    )
    pattern = r"(?:(?:typeinfo|typeinfo name|vtable) for )?(?:tilewright::)?(\w+)"
    exported = {re.match(pattern, symbol)[1] for symbol in symbols.splitlines()}
    assert exported == declared
    assert not re.search(r"::State::", symbols)


@pytest.fixture
def wheel():
    """With the flags of the build under test, so that the compiler's cache has every object."""
    flags = re.search(r"CMAKE_CXX_FLAGS_RELEASE:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())
    settings = [f"-Cbuild-dir={BUILD}-wheel", f"-Ccmake.define.CMAKE_CXX_FLAGS_RELEASE={flags[1]}"]
    command = [sys.executable, "-m", "pip", "wheel", ROOT, "--no-deps", "--no-build-isolation"]
    call(*command, *settings, env=os.environ | {"TILEWRIGHT_OWN_TOOLCHAIN": "1"})
    (built,) = Path().glob("tilewright-*.whl")
    return built


def test_the_wheel_needs_only_a_driver(wheel):
    assert wheel.stat().st_size <= 10e6
    venv.create("venv")
    alone = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    call(
        sys.executable, "-m", "pip", "--python", "venv", "install", "--no-compile", wheel, env=alone
    )
    (module,) = Path("venv").rglob("tilewright/_native*.so")
    assert sys.prefix not in call("ldd", module)

    np.savez("inputs.npz", **(inputs := samples.minilm_inputs()))
    run = ["venv/bin/tilewright", "run", minilm.published(), "-i", "inputs.npz", "-o", "out.npz"]
    call(*run, env=alone)
    assert_same_answers(dict(np.load("out.npz")), reference(minilm.published(), inputs))

    script = f"import tilewright; tilewright.InferenceSession({save_model(TRIPLE)!r})"
    no_drivers = {"VK_DRIVER_FILES": "none.json", "__EGL_VENDOR_LIBRARY_FILENAMES": "none.json"}
    message = call("venv/bin/python", "-c", script, status=1, env=alone | no_drivers)
    assert "NoDeviceError" in message and "mesa-vulkan-drivers" in message
