"""Times a 4-bit decoder's prompts and tokens, host to host, with its cache on the device."""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llama
import llama_cpp
import numpy as np
import onnxruntime
import tilewright
from accuracy import Array, accuracy
from arguments import WORK, some_of
from ort_webgpu import open_on_webgpu, webgpu_devices
from profiles import by_kernel
from warming import warm_up

TOKENS = 64  # Timed after each past.
PROMPTS = 40  # Times that each prompt is run.
CHECKED = (24, 1, 1)  # The steps whose last logits are compared with ONNX Runtime's.


class Decoder:
    """A conversation in a plain `run` loop, which feeds each cache back."""

    def __init__(self, session: Any) -> None:
        self.session = session
        self.pasts = [each.name for each in session.get_inputs()[2:]]
        self.outputs = [each.name for each in session.get_outputs()]
        self.reset()

    def reset(self) -> None:
        _, heads, _, head = self.session.get_inputs()[2].shape
        self.cache: list[Any] = [np.zeros((1, heads, 0, head), np.float16)] * len(self.pasts)
        self.length = 0

    def feed(self, count: int) -> dict[str, Any]:
        ids = np.arange(self.length, self.length + count)[None] * 37
        mask = np.ones((1, self.length + count), np.int64)
        cache = dict(zip(self.pasts, self.cache, strict=True))
        return {"input_ids": ids, "attention_mask": mask, **cache}

    def run(self, feed: dict[str, Any]) -> tuple[Array, list[Any]]:
        logits, *cache = self.session.run(self.outputs, feed)
        return logits, cache

    def step(self, count: int) -> tuple[Array, float]:
        """The logits after `count` more tokens, and the milliseconds that they took."""
        feed = self.feed(count)
        start = time.perf_counter()
        logits, self.cache = self.run(feed)
        self.length += count
        return logits, 1000 * (time.perf_counter() - start)


class DeviceDecoder(Decoder):
    def __init__(self, session: Any) -> None:
        super().__init__(session)
        self.kept = frozenset(self.outputs[1:])

    def run(self, feed: dict[str, Any]) -> tuple[Array, list[Any]]:
        logits, *cache = self.session.run_with_ort_values(
            self.outputs, feed, device_outputs=self.kept
        )
        return logits.numpy(), cache


class BoundDecoder(Decoder):
    """For ONNX Runtime's WebGPU provider. As in onnxruntime-genai, each past is its present."""

    def __init__(self, session: Any, rows: int) -> None:
        super().__init__(session)
        memory = webgpu_devices()[0].memory_info(onnxruntime.OrtDeviceMemoryType.DEFAULT)
        _, heads, _, head = session.get_inputs()[2].shape
        self.binding = session.io_binding()
        self.binding.bind_output("logits")
        for past, present in zip(self.pasts, self.outputs[1:], strict=True):
            buffer = onnxruntime.OrtValue.ortvalue_from_shape_and_type(
                [1, heads, rows, head], np.float16, memory_info=memory
            )
            self.binding.bind_ortvalue_input(past, buffer)
            self.binding.bind_ortvalue_output(present, buffer)

    def run(self, feed: dict[str, Any]) -> tuple[Array, list[Any]]:
        for name in ("input_ids", "attention_mask"):
            self.binding.bind_cpu_input(name, feed[name])
        self.session.run_with_iobinding(self.binding)
        # The next run writes the same memory.
        return self.binding.get_outputs_as_ortvaluevector()[0].numpy().copy(), self.cache


def checked_logits(decoder: Decoder) -> Array:
    decoder.reset()
    return np.concatenate([decoder.step(count)[0] for count in CHECKED])


def print_last_run(decoder: Decoder, title: str, count: int, profile: bool) -> None:
    last = decoder.session.statistics()
    print(f"{title}; device {last.device_milliseconds:.3f} ms, {last.dispatches} dispatches")
    if profile:
        times = decoder.session.profile(decoder.feed(count))
        print(*by_kernel((each.kernel, each.nodes, each.milliseconds) for each in times), sep="\n")


def once_warm(measure: Callable[[], float], passes: int = 3) -> float:
    warm_up(measure, 1)
    return statistics.median(measure() for _ in range(passes))


def time_prompt(decoder: Decoder, length: int) -> float:
    def measure() -> float:
        decoder.reset()
        return decoder.step(length)[1]

    milliseconds = once_warm(measure, PROMPTS)
    decoder.reset()
    return milliseconds


def time_tokens(decoder: Decoder, past: int) -> float:
    """Milliseconds a token."""

    def measure() -> float:
        decoder.reset()
        decoder.step(past)
        return statistics.median(decoder.step(1)[1] for _ in range(TOKENS))

    return once_warm(measure)


def time_first_token(decoder: Decoder, past: int) -> float:
    """It moves the cache to buffers with spare rows, as does each token that finds those full."""
    decoder.reset()
    decoder.step(past)
    return decoder.step(1)[1]


def time_generator(generator: tilewright.Generator, past: int) -> float:
    def measure() -> float:
        generator.reset()
        stamps = [time.perf_counter() for _ in generator.generate(range(past), max_tokens=TOKENS)]
        return 1000 * float(np.median(np.diff(stamps)))

    return once_warm(measure)


def expected_logits(model: Path) -> Array:
    if not (path := model.with_name("expected.npy")).exists():
        np.save(path, checked_logits(Decoder(onnxruntime.InferenceSession(model))))
    logits: Array = np.load(path)
    return logits


def time_onnxruntime(model: Path, options: argparse.Namespace) -> list[float]:
    rows = max(sum(CHECKED), *options.prompts, *options.pasts) + TOKENS
    decoder = BoundDecoder(open_on_webgpu(model), rows)
    found = accuracy(checked_logits(decoder), expected_logits(model))
    print(f"ONNX Runtime {onnxruntime.__version__} on WebGPU: cosine {found.cosine:.5f}")
    if not found.holds("f16"):
        raise RuntimeError("ONNX Runtime's logits are wrong, so its times mean nothing")
    prompts = [time_prompt(decoder, length) for length in options.prompts]
    return prompts + [time_tokens(decoder, past) for past in options.pasts]


def time_llama_cpp(model: Path, options: argparse.Namespace) -> list[float]:
    if not (gguf := model.with_suffix(".gguf")).exists():
        llama_cpp.write_gguf(options.sizes, gguf)
    return llama_cpp.milliseconds(gguf, options.prompts, options.pasts, PROMPTS, TOKENS)


#: Each gives the milliseconds of every prompt, and then of a token after every past.
PEERS = {"llama.cpp": time_llama_cpp, "ort-webgpu": time_onnxruntime}


def compare(peer: str, theirs: list[float], ours: list[float], options: argparse.Namespace) -> None:
    titles = [prompt_title(*pair) for pair in zip(options.prompts, theirs, strict=False)]
    titles += map(token_title, options.pasts, theirs[len(options.prompts) :])
    for title, its, own in zip(titles, theirs, ours, strict=True):
        print(f"{peer}, {title}; Tilewright takes {own:.3f} ms ({its / own:.2f}x)")


def prompt_title(length: int, milliseconds: float) -> str:
    return f"a prompt of {length}: {milliseconds:.2f} ms"


def token_title(past: int, milliseconds: float) -> str:
    return f"after {past}: {1000 / milliseconds:.0f} tokens/s, {milliseconds:.3f} ms each"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--backend", choices=["vulkan", "webgpu", "gles"], default="vulkan", help="Tilewright's")
    add("--pasts", type=int, nargs="*", default=[128, 4096], help="lengths to time tokens after")
    add("--prompts", type=int, nargs="*", default=[512, 2048], help="lengths of prompts")
    add("--generate", action="store_true", help="time tokens through Generator too")
    add("--peers", type=some_of(PEERS), default=[], help=f"some of {','.join(PEERS)}")
    add("--profile", action="store_true", help="print each kernel's time")
    add("--small", action="store_true", help="a model that a software driver can run")
    add("--work", type=Path, default=WORK, help="cache")
    options = parser.parse_args()
    options.sizes = llama.SMALL if options.small else llama.Llama()
    return options


def main() -> int:
    options = parse_options()
    model = llama.written(options.sizes, options.work)
    session = tilewright.InferenceSession(model, device=tilewright.Device(options.backend))
    decoder = DeviceDecoder(session)
    found = accuracy(checked_logits(decoder), expected_logits(model))
    print(f"{session.device.name}, {session.device.driver}: cosine {found.cosine:.5f}")
    ours = []
    for length in options.prompts:
        ours.append(time_prompt(decoder, length))
        print_last_run(decoder, prompt_title(length, ours[-1]), length, options.profile)
    for past in options.pasts:
        ours.append(time_tokens(decoder, past))
        print_last_run(decoder, token_title(past, ours[-1]), 1, options.profile)
        print(f"the first token after {past}: {time_first_token(decoder, past):.2f} ms")
    if options.generate:
        generator = tilewright.Generator(session)
        for past in options.pasts:
            print(f"through Generator, {token_title(past, time_generator(generator, past))}")
    for peer in options.peers:
        compare(peer, PEERS[peer](model, options), ours, options)
    return 0 if found.holds("f16") else 1


if __name__ == "__main__":
    sys.exit(main())
