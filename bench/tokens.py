"""Times a 4-bit decoder's prompts and tokens, host to host, with its cache on the device."""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import llama
import numpy as np
import onnxruntime
import tilewright
from accuracy import Array, accuracy
from profiles import by_kernel

TOKENS = 64  # Timed after each past.
PROMPTS = 20  # Times that each prompt is run.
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
    def run(self, feed: dict[str, Any]) -> tuple[Array, list[Any]]:
        kept = set(self.outputs[1:])
        logits, *cache = self.session.run_with_ort_values(self.outputs, feed, device_outputs=kept)
        return logits.numpy(), cache


def checked_logits(decoder: Decoder) -> Array:
    decoder.reset()
    return np.concatenate([decoder.step(count)[0] for count in CHECKED])


def print_last_run(decoder: Decoder, title: str, count: int, profile: bool) -> None:
    last = decoder.session.statistics()
    print(f"{title}; device {last.device_milliseconds:.3f} ms, {last.dispatches} dispatches")
    if profile:
        times = decoder.session.profile(decoder.feed(count))
        print(*by_kernel((each.kernel, each.nodes, each.milliseconds) for each in times), sep="\n")


def time_prompt(decoder: Decoder, length: int) -> float:
    times = []
    for _ in range(PROMPTS):
        decoder.reset()
        times.append(decoder.step(length)[1])
    decoder.reset()
    return statistics.median(times)


def time_tokens(decoder: Decoder, past: int) -> float:
    """Tokens a second. The first passes compile, and bring the GPU's clock up."""
    for _ in range(4):
        decoder.reset()
        decoder.step(past)
        times = [decoder.step(1)[1] for _ in range(TOKENS)]
    return 1000 / statistics.median(times)


def time_generator(generator: tilewright.Generator, past: int) -> float:
    for _ in range(4):
        generator.reset()
        stamps = [time.perf_counter() for _ in generator.generate(range(past), max_tokens=TOKENS)]
    return 1 / float(np.median(np.diff(stamps)))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--backend", choices=["vulkan", "webgpu", "gles"], default="vulkan", help="Tilewright's")
    add("--pasts", type=int, nargs="*", default=[128, 4096], help="lengths to time tokens after")
    add("--prompts", type=int, nargs="*", default=[512, 2048], help="lengths of prompts")
    add("--generate", action="store_true", help="time tokens through Generator too")
    add("--profile", action="store_true", help="print each kernel's time")
    add("--small", action="store_true", help="a model that a software driver can run")
    add("--work", type=Path, default=Path(tempfile.gettempdir()) / "tilewright-bench", help="cache")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    model = llama.written(llama.SMALL if options.small else llama.Llama(), options.work)
    if not (expected := model.with_name("expected.npy")).exists():
        np.save(expected, checked_logits(Decoder(onnxruntime.InferenceSession(model))))

    session = tilewright.InferenceSession(model, device=tilewright.Device(options.backend))
    decoder = DeviceDecoder(session)
    found = accuracy(checked_logits(decoder), np.load(expected))
    print(f"{session.device.name}, {session.device.driver}: cosine {found.cosine:.5f}")
    for length in options.prompts:
        title = f"a prompt of {length}: {time_prompt(decoder, length):.2f} ms"
        print_last_run(decoder, title, length, options.profile)
    for past in options.pasts:
        title = f"after {past}: {time_tokens(decoder, past):.0f} tokens/s"
        print_last_run(decoder, title, 1, options.profile)
    if options.generate:
        generator = tilewright.Generator(session)
        for past in options.pasts:
            print(
                f"after {past}, through Generator: {time_generator(generator, past):.0f} tokens/s"
            )
    return 0 if found.holds("f16") else 1


if __name__ == "__main__":
    sys.exit(main())
