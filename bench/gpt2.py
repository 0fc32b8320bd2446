"""Times GPT-2's greedy decoding, with seeded weights, beside PyTorch eager."""

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from decoder import export_decoder, reference_tokens
from engine import call
from entries import as_if_trained
from transformers import GPT2Config, GPT2LMHeadModel
from workers import Figures

PROMPT = [464, 2068, 7586, 21831, 18045, 625, 262, 16931]
COUNT = 64


def seeded_gpt2(layers: int) -> Any:
    torch.manual_seed(0)
    # With its embedding tied to its output, an untrained model repeats one token.
    config = GPT2Config(n_layer=layers, tie_word_embeddings=False, initializer_range=768**-0.5)
    return as_if_trained(GPT2LMHeadModel(config)).eval().requires_grad_(False)


@torch.no_grad()
def time_pytorch(model: Any, precision: str) -> Figures:
    model = model.to("cuda", torch.float16 if precision == "f16" else torch.float32)
    torch.cuda.reset_peak_memory_stats()
    for _warm_up_then_time in range(2):
        ids, cache, times = PROMPT, None, []
        for _ in range(COUNT):
            start = time.perf_counter()
            result = model(torch.tensor([ids]).cuda(), past_key_values=cache, logits_to_keep=1)
            ids, cache = [result.logits.argmax().item()], result.past_key_values
            times.append(1000 * (time.perf_counter() - start))
    return {"token_ms": times, "peak_memory_bytes": torch.cuda.max_memory_allocated()}


def summary(figures: Figures) -> str:
    rate = 1000 / statistics.median(figures["token_ms"])
    return f"{rate:.0f} tokens/s in {figures['peak_memory_bytes'] / 2**20:.0f} MiB"


def describe(figures: Figures, expected: list[int]) -> str:
    pairs = enumerate(zip(figures["tokens"], expected, strict=True))
    same = next((i for i, (ours, theirs) in pairs if ours != theirs), COUNT)
    compiling = figures["pipelines"].index(figures["pipelines"][-1]) + 1
    return (
        f"{summary(figures)} (first pass"
        f" {statistics.median(figures['first_pass_ms']):.3f} ms, device {figures['device_ms']:.3f},"
        f" {figures['dispatches']} dispatches), the first {same} of {COUNT} tokens are right,"
        f" no shader compiled after token {compiling}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="vulkan")
    parser.add_argument("--precisions", default="f32,f16")
    parser.add_argument("--layers", type=int, default=12)
    parser.add_argument("--no-peer", action="store_true", help="do not time PyTorch")
    parser.add_argument(
        "--work", type=Path, default=Path(tempfile.gettempdir(), "tilewright-bench")
    )
    options = parser.parse_args()

    model = seeded_gpt2(options.layers)
    folder = options.work / f"gpt2-{options.layers}"
    if not (tokens := folder / "expected.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        export_decoder(model, folder / "model.onnx")
        tokens.write_text(json.dumps(reference_tokens(folder / "model.onnx", PROMPT, COUNT)))
    expected = json.loads(tokens.read_text())

    right = True
    for precision in options.precisions.split(","):
        command = ["tilewright_decode", folder / "model.onnx", options.backend, precision]
        figures = call([*command, COUNT, *PROMPT], timeout=600)
        print(f"gpt2 {precision} {options.backend}: {describe(figures, expected)}", flush=True)
        # In f16 a near tie can go the other way, and every later token differs with it.
        compared = COUNT if precision == "f32" else 1
        right &= figures["tokens"][:compared] == expected[:compared]
        if not options.no_peer:
            peer = time_pytorch(model, precision)
            ratio = statistics.median(peer["token_ms"]) / statistics.median(figures["token_ms"])
            print(f"gpt2 {precision} eager: {summary(peer)} ({ratio:.2f}x)")
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
