"""Trained models give ONNX Runtime's answers. The larger ones are in tests/models."""

from pathlib import Path

import minilm
import onnx
import pytest
import samples
from accuracy import F16_COSINE, accuracy
from huggingface_hub import hf_hub_download
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel
from resnet18 import resnet18
from support import assert_same_answers, run_both, tilewright
from tilewright import Device, InferenceSession

pytestmark = pytest.mark.usefixtures("mesas_optimiser")

REDUCED_COSINE = 0.99  # For files whose own weights are f16 or quantised.


@pytest.fixture(autouse=True)
def matrices_only_if_thorough(pytestconfig, monkeypatch):
    """Mesa takes seven minutes over ResNet-18 on cooperative matrices. Smaller tests cover them."""
    if not pytestconfig.getoption("--thorough"):
        monkeypatch.setenv("TILEWRIGHT_MASK", "no-matrices")


def check_resnet18(backend, precision):
    onnx.save(resnet18(), "model.onnx")
    inputs = {"pixels": samples.photographs("cat", "coffee")}
    options = ["--backend", backend, "--precision", precision]
    actual, expected = run_both("model.onnx", inputs, *options)
    assert_same_answers(actual, expected, precision)
    classes = actual["logits"].argmax(1).tolist()
    assert classes == expected["logits"].argmax(1).tolist()
    assert classes[0] in samples.IMAGENET_CATS


def check_minilm_at_several_shapes_in_one_session(backend, *options):
    Path("model.onnx").symlink_to(minilm.published())
    minilm.write_case(Path(), [(1, 1), (1, 7), (3, 19), (2, 70), (3, 20)])
    assert "1 of 1 passed" in tilewright("check", ".", "--backend", backend, *options).stdout


def test_resnet18(backend):
    check_resnet18(backend, "f32")


@pytest.mark.costly
def test_resnet18_in_f16(backend):
    check_resnet18(backend, "f16")


def test_minilm(backend):
    check_minilm_at_several_shapes_in_one_session(backend)


@pytest.mark.costly
def test_minilm_in_f16(backend):
    options = ["--precision", "f16", "--cosine", F16_COSINE]
    check_minilm_at_several_shapes_in_one_session(backend, *options)


def test_minilm_needs_few_programs():
    session = InferenceSession(minilm.published(), device=Device("vulkan"))
    minilm.prepare_every_length(session)
    first = session.statistics()
    assert 1 <= first.programs <= 6
    minilm.prepare_every_length(session)
    assert session.statistics() == first


def minilm_int8():
    return hf_hub_download(samples.MINILM, "onnx/model_quantized.onnx")


def minilm_f16():
    model = convert_float_to_float16(onnx.load(minilm.published()), keep_io_types=True)
    return save_sorted(model)


def minilm_q4():
    quantizer = MatMulNBitsQuantizer(onnx.load(minilm.published()), block_size=32)
    quantizer.process()
    return save_sorted(quantizer.model.model)


def save_sorted(model):
    OnnxModel(model).save_model_to_file("model.onnx")
    return "model.onnx"


@pytest.mark.costly
@pytest.mark.parametrize("variant", [minilm_int8, minilm_f16, minilm_q4])
def test_minilm_variants(backend, variant):
    actual, expected = run_both(variant(), samples.minilm_inputs(), "--backend", backend)
    found = accuracy(actual["last_hidden_state"], expected["last_hidden_state"])
    print(found)
    assert found.cosine >= REDUCED_COSINE
