"""Other people's programs, unmodified, and the examples, on the Python package."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import piper.voice
import pytest
import samples
import tilewright
from huggingface_hub import hf_hub_download
from numpy.testing import assert_array_equal
from support import ROOT, save_model

pytestmark = pytest.mark.usefixtures("mesas_optimiser")


def test_the_demo_ranks_by_meaning():
    sentences = ["Taxes are due in April.", "My kitten purrs.", "Dogs bark at strangers."]
    command = [sys.executable, ROOT / "examples/rank_sentences.py", "a happy cat", *sentences]
    ranking = subprocess.check_output(command, text=True).splitlines()[1:]
    assert [line.split(maxsplit=1)[1] for line in ranking] == [sentences[i] for i in (1, 2, 0)]


def test_piper_speaks(monkeypatch):
    repository, name = samples.PIPER
    files = [hf_hub_download(repository, file) for file in (name, f"{name}.json")]

    def speech(runtime):
        monkeypatch.setattr(piper.voice, "onnxruntime", runtime)
        voice = piper.PiperVoice.load(*files)
        assert isinstance(voice.session, runtime.InferenceSession)
        (chunk,) = voice.synthesize("Hello.", piper.SynthesisConfig(noise_scale=0, noise_w_scale=0))
        return chunk.audio_float_array

    actual, expected = speech(tilewright), speech(onnxruntime)
    assert len(actual) == len(expected) > samples.PIPER_RATE / 4
    assert samples.log_mel_distance(actual, expected, samples.PIPER_RATE) < 0.1


def test_a_session_runs_on_ray():
    model = save_model("(float[batch,3] x) => (float[batch,3] y) { y = Neg(x) }")
    np.save("rows.npy", rows := np.arange(600, dtype=np.float32).reshape(-1, 3))
    command = [sys.executable, ROOT / "examples/ray_batches.py", model, "rows.npy", "out.npy"]
    # Ray asks the metadata services of clouds where it is, unless it finds this file at home.
    Path("ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    only_on_loopback = {
        "HOME": str(Path.cwd()),
        "RAY_ADDRESS": "local",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
    }
    subprocess.run(command, env=os.environ | only_on_loopback, check=True, timeout=600)
    assert_array_equal(np.load("out.npy"), -rows)
