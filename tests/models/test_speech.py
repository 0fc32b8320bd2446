"""Published text-to-speech files.

A vocoder turns small differences in pitch into large ones in phase. So what feeds the vocoder must
agree closely, and the waveform must have the same length and nearly the same spectrum.
"""

import numpy as np
import samples
from huggingface_hub import hf_hub_download
from support import assert_same_answers, run_both
from tokenizers import Tokenizer

import onnx

KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
KOKORO_RATE = 24000
KOKORO_PITCH = "/decoder/decoder/generator/Transpose_output_0"


def assert_same_sound(actual, expected, rate, decibels):
    assert actual.shape == expected.shape
    assert samples.log_mel_distance(actual.ravel(), expected.ravel(), rate) < decibels


def test_piper(backend):
    voice = hf_hub_download(*samples.PIPER)
    actual, expected = run_both(voice, samples.piper_inputs(), "--backend", backend)
    assert_same_sound(actual["output"], expected["output"], samples.PIPER_RATE, decibels=0.1)


def test_kokoro(backend):
    tokenizer = Tokenizer.from_file(hf_hub_download(KOKORO, "tokenizer.json"))
    inputs = {
        "input_ids": np.array([tokenizer.encode(samples.PHONEMES).ids]),
        "style": 0.1 * np.random.default_rng(0).standard_normal((1, 256), np.float32),
        "speed": np.float32([1]),
    }
    published = hf_hub_download(KOKORO, "onnx/model.onnx")
    actual, expected = run_both(published, inputs, "--backend", backend)
    assert_same_sound(actual["waveform"], expected["waveform"], KOKORO_RATE, decibels=1.5)

    model = onnx.load(published)
    pitch = onnx.helper.make_tensor_value_info(KOKORO_PITCH, onnx.TensorProto.FLOAT, None)
    model.graph.output[0].CopyFrom(pitch)
    onnx.save(model, "pitch.onnx")
    assert_same_answers(*run_both("pitch.onnx", inputs, "--backend", backend))
