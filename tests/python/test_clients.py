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

# For each Python process that Ray starts: notes any host but this one, before it can be reached.
REFUSE_OTHER_HOSTS = """
import pathlib, socket, sys

hosts = pathlib.Path(__file__).with_name("hosts.txt").open("a", buffering=1)
here = (None, "", "localhost", "127.0.0.1", "::1", socket.gethostname())

def refuse(event, arguments):
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        event, arguments = "socket.getaddrinfo", arguments[1]
    if event == "socket.getaddrinfo" and arguments[0] not in here:
        print(arguments[0], file=hosts)
        raise OSError("the test stays on this machine")

sys.addaudithook(refuse)
"""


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
    Path("sitecustomize.py").write_text(REFUSE_OTHER_HOSTS)
    paths = os.pathsep.join([str(Path.cwd()), os.environ["PYTHONPATH"]])
    settings = {"RAY_ADDRESS": "local", "PYTHONPATH": paths}
    subprocess.run(command, env=os.environ | settings, check=True, timeout=600)
    assert Path("hosts.txt").read_text().split() == []
    assert_array_equal(np.load("out.npy"), -rows)
