"""WebGPU's optional features, on Dawn in Node. On lavapipe that has them all, unlike Chromium."""

import json
import os
import subprocess

import numpy as np
import onnx
import pytest
from support import ROOT, reference
from test_hard_cases import Case, assert_matches, normal

MATRICES = "subgroupMatrixMultiplyAccumulate"
SHUFFLES = "subgroupShuffleXor"


def whole(*shape, most=2, dtype=np.float32):
    """Small enough that f16 holds their products exactly."""
    return np.random.default_rng(shape).integers(-most, most + 1, shape).astype(dtype)


def attention(queries, keys, depth, width, **tolerance):
    # The largest score of a row keeps changing, so the output is rescaled in every block of keys.
    growth = np.linspace(0.2, 1, keys, dtype=np.float32)
    k = normal(2, depth, keys, scale=depth**-0.5) * growth
    inputs = {"q": normal(2, queries, depth), "k": k, "v": normal(2, keys, width)}
    return Case("_s = MatMul(q, k) _w = Softmax(_s) y = MatMul(_w, v)", [inputs], **tolerance)


def exact(nodes, inputs, weights=None):
    return Case(nodes, [inputs], weights, rtol=0, atol=0)


PRODUCT = exact("y = MatMul(x, w)", {"x": whole(37, 70)}, {"w": whole(70, 44)})
TRANSPOSED = exact(
    "y = Gemm<transA = 1, transB = 1>(a, b)", {"a": whole(48, 40), "b": whole(24, 48)}
)
CONVOLUTION = exact(
    "y = Conv<pads = [1, 1, 1, 1]>(x, w)", {"x": whole(1, 8, 9, 7)}, {"w": whole(20, 8, 3, 3)}
)
BYTES = exact(
    "y = MatMulInteger(x, w)",
    {"x": whole(37, 72, most=127, dtype=np.int8)},
    {"w": whole(72, 44, most=127, dtype=np.int8)},
)
ROWS = Case("y = Softmax(x)", [{"x": normal(5, 300)}])

# Subgroups really have 8 lanes here.
PINNED = {"info": {"subgroupMinSize": 4}}
VARYING = {
    "info": {"subgroupMinSize": 4, "subgroupMaxSize": 64},
    "lacks": ["subgroup-size-control"],
}


def node(*arguments, cwd=None):
    lavapipe = {"VK_DRIVER_FILES": os.environ["VK_ADD_DRIVER_FILES"], "GALLIVM_PERF": "nopt"}
    command = ["node", *arguments]
    return subprocess.check_output(command, cwd=cwd, env=os.environ | lavapipe, timeout=300)


@pytest.fixture
def shaders_of(dawn, tmp_path):
    """Checks a case's results, and returns the text of the shaders that made them."""

    def run(case, precision, adapter):
        [inputs] = case.runs
        onnx.save(case.model(), tmp_path / "model.onnx")
        feeds = {
            name: {"type": x.dtype.name, "dims": x.shape, "data": x.ravel().tolist()}
            for name, x in inputs.items()
        }
        job = {"inputs": feeds, "precision": precision, "adapter": adapter}
        (tmp_path / "job.json").write_text(json.dumps(job))
        (tmp_path / "printed.txt").write_bytes(node(dawn / "main.js", cwd=tmp_path))
        result = json.loads((tmp_path / "result.json").read_text())
        actual = {
            name: np.array(y["data"], y["type"]).reshape(y["dims"])
            for name, y in result["outputs"].items()
        }
        assert_matches(actual, reference(str(tmp_path / "model.onnx"), inputs), case)
        return "\n".join(shader["source"] for shader in result["shaders"])

    return run


@pytest.mark.parametrize(
    "case",
    [PRODUCT, TRANSPOSED, CONVOLUTION, attention(13, 77, 8, 36, atol=2e-3)],
    ids=["product", "transposed", "convolution", "attention"],
)
def test_f16_is_multiplied_on_matrices(shaders_of, case):
    shaders = shaders_of(case, "f16", {})
    assert MATRICES in shaders
    assert "subgroup_matrix_left<f16, 8, 8>" in shaders
    assert ("// attention" in shaders) == ("Softmax" in case.nodes)


def test_dawn_proves_matrices_in_bounds(shaders_of, tmp_path):
    """It would check each load and store with OpIAddCarry, and its stride would not be constant."""
    shaders_of(PRODUCT, "f16", {"printsSpirv": True})
    printed = (tmp_path / "printed.txt").read_text()
    assert "OpCooperativeMatrixLoadKHR" in printed
    assert "OpIAddCarry" not in printed


def test_dawn_accepts_the_shaders_of_other_gpus(dawn):
    """Among them are matrices of bytes, which are too small on lavapipe for kernels to use."""
    shaders = sorted(ROOT.glob("tests/golden/shaders/webgpu-*/*.wgsl"))
    assert any("subgroup_matrix_left<i8" in shader.read_text() for shader in shaders)
    assert node(dawn / "validate.js", *shaders).decode() == ""


def test_f32_is_not_rounded_for_matrices(shaders_of):
    case = Case("y = MatMul(x, w)", [{"x": normal(37, 70)}], {"w": normal(70, 44)})
    assert MATRICES not in shaders_of(case, "f32", {})


def test_bytes_are_multiplied_by_packed_dot_products(shaders_of):
    assert "dot4I8Packed" in shaders_of(BYTES, "f32", {})


def test_subgroups_are_pinned_where_their_size_may_vary(shaders_of):
    shaders = shaders_of(PRODUCT, "f16", PINNED)
    assert "@subgroup_size(8)" in shaders
    assert MATRICES in shaders


@pytest.mark.parametrize("case", [ROWS, attention(400, 20, 8, 8)], ids=["rows", "attention"])
def test_subgroups_may_be_wider_than_the_least_that_is_stated(shaders_of, case):
    shaders = shaders_of(case, "f32", VARYING)
    assert SHUFFLES in shaders
    assert "subgroup * lanes + lane" in shaders


@pytest.mark.parametrize(
    "adapter",
    [{"unflagged": True}, {"lacks": ["shader-f16"]}, {"unknownWord": "row_major"}, VARYING],
    ids=["unflagged", "no f16", "older syntax", "varying subgroups"],
)
def test_registers_serve_where_matrices_cannot(shaders_of, adapter):
    assert "enable" not in shaders_of(PRODUCT, "f16", adapter)
