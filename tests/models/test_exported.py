"""Trained models, as PyTorch's default exporter writes them."""

from itertools import islice

import numpy as np
import onnxruntime
import pytest
import samples
import tilewright
import torch
import transformers
from decoder import export_decoder, greedy_tokens
from huggingface_hub import hf_hub_download
from support import assert_same_answers, reference, run_both
from transformers import DynamicCache, EncoderDecoderCache

WHISPER = "openai/whisper-tiny"


@pytest.fixture
def exported(request):
    """Calls `write(path)` for a model that pytest's cache folder does not hold yet."""

    def path_of(name, write):
        folder = request.config.cache.mkdir(name)
        if not (folder / "complete").exists():
            write(folder / "model.onnx")
            (folder / "complete").touch()
        return folder / "model.onnx"

    return path_of


class Function(torch.nn.Module):
    def __init__(self, model, function):
        super().__init__()
        self.model, self.function = model, function

    def forward(self, *inputs):
        return self.function(self.model, *inputs)


def exporter(load, function, inputs, outputs):
    def write(path):
        module = Function(load(), function).eval()
        arguments = tuple(map(torch.from_numpy, inputs.values()))
        torch.onnx.export(module, arguments, path, input_names=list(inputs), output_names=outputs)

    return write


@pytest.mark.parametrize("precision", ["f32", "f16"])
@pytest.mark.parametrize("name", ["microsoft/resnet-50", "google/vit-base-patch16-224"])
def test_classifier(exported, name, backend, precision):
    inputs = {"pixels": samples.photographs("cat")}
    write = exporter(
        lambda: transformers.AutoModelForImageClassification.from_pretrained(name),
        lambda model, pixels: model(pixels).logits,
        inputs,
        ["logits"],
    )
    model = exported(name.split("/")[1], write)
    actual, expected = run_both(model, inputs, "--backend", backend, "--precision", precision)
    assert_same_answers(actual, expected, precision)
    assert actual["logits"].argmax() == expected["logits"].argmax()
    assert actual["logits"].argmax() in samples.IMAGENET_CATS


def test_detr(exported, backend):
    inputs = {"pixels": samples.photographs("astronaut", size=(320, 256))}
    write = exporter(
        lambda: transformers.DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50"),
        lambda model, pixels: model(pixels)[:2],
        inputs,
        ["logits", "boxes"],
    )
    actual, expected = run_both(exported("detr", write), inputs, "--backend", backend)
    assert_same_answers(actual, expected)
    person = 1
    assert person in actual["logits"].argmax(-1)


def load_whisper():
    return transformers.WhisperForConditionalGeneration.from_pretrained(WHISPER)


@pytest.fixture(scope="module")
def speech_features():
    """Of Piper's voice saying "Hello world"."""
    wave = reference(hf_hub_download(*samples.PIPER), samples.piper_inputs())["output"].ravel()
    extractor = transformers.WhisperFeatureExtractor.from_pretrained(WHISPER)
    rate = extractor.sampling_rate
    wave = np.interp(np.arange(0, wave.size, samples.PIPER_RATE / rate), np.arange(wave.size), wave)
    return extractor(wave, sampling_rate=rate, return_tensors="np").input_features


def test_whisper_encoder(exported, speech_features, backend):
    inputs = {"features": speech_features}
    write = exporter(load_whisper, lambda m, x: m.model.encoder(x)[0], inputs, ["states"])
    model = exported("whisper-encoder", write)
    assert_same_answers(*run_both(model, inputs, "--backend", backend))


def whisper_step(model, token, states, *cache):
    """`cache` has each layer's keys and values for self-attention, then for cross-attention."""
    pairs = list(zip(cache[0::2], cache[1::2], strict=True))
    own, cross = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]
    past = EncoderDecoderCache(DynamicCache(own), DynamicCache(cross))
    logits = model(decoder_input_ids=token, encoder_outputs=(states,), past_key_values=past).logits
    return logits, *tensors_of(past.self_attention_cache)


def tensors_of(cache):
    return [tensor for layer in cache.layers for tensor in (layer.keys, layer.values)]


def test_whisper_cached_decoder(exported, speech_features, backend):
    tokenizer = transformers.AutoTokenizer.from_pretrained(WHISPER)
    start = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
    prompt = torch.tensor([tokenizer.convert_tokens_to_ids(start)])
    with torch.no_grad():
        whisper = load_whisper()
        first = whisper(torch.from_numpy(speech_features), decoder_input_ids=prompt[:, :-1])
        heard = (first.encoder_last_hidden_state,)
        uncached = whisper(encoder_outputs=heard, decoder_input_ids=prompt).logits[0, -1]
    own = tensors_of(first.past_key_values.self_attention_cache)
    cache = own + tensors_of(first.past_key_values.cross_attention_cache)
    tensors = {"token": prompt[:, -1:], "states": first.encoder_last_hidden_state}
    tensors |= {f"past_{i}": tensor for i, tensor in enumerate(cache)}
    inputs = {name: tensor.numpy().copy() for name, tensor in tensors.items()}

    outputs = ["logits", *(f"present_{i}" for i in range(len(own)))]
    model = exported("whisper-decoder", exporter(load_whisper, whisper_step, inputs, outputs))
    actual, expected = run_both(model, inputs, "--backend", backend)
    assert_same_answers(actual, expected)
    assert actual["logits"].argmax() == uncached.argmax().item()


def test_gpt2_decodes_the_same_tokens(exported, backend):
    name, count = "openai-community/gpt2", 64
    load = transformers.AutoModelForCausalLM.from_pretrained
    model = exported("gpt2", lambda path: export_decoder(load(name), path))
    prompt = transformers.AutoTokenizer.from_pretrained(name).encode(
        "The history of the tile began"
    )
    expected = list(islice(greedy_tokens(onnxruntime.InferenceSession(model), prompt), count))
    session = tilewright.InferenceSession(model, device=tilewright.Device(backend))
    tokens = greedy_tokens(session, prompt)
    assert list(islice(tokens, 5)) == expected[:5]
    pipelines = session.statistics().pipelines
    assert list(islice(tokens, count - 5)) == expected[5:]
    assert session.statistics().pipelines == pipelines
