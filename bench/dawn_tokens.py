"""Times the 4-bit decoder through the npm package's `Generator` on Dawn, host to host, beside ONNX
Runtime's WebGPU provider."""

import argparse
import sys
import tempfile
from pathlib import Path

import dawn
import llama
import numpy as np
import onnxruntime
from accuracy import TIE, Array
from ort_webgpu import open_on_webgpu
from tokens import TOKENS, BoundDecoder, time_prompt, time_tokens
from workers import Figures

CHECKED = {"prompt": 24, "tokens": 3}


def token_ids(start: int, end: int) -> list[int]:
    return [37 * position % llama.EMBEDDED for position in range(start, end)]


def feed(ids: list[int], total: int) -> dict[str, Array]:
    return {"input_ids": np.array([ids]), "attention_mask": np.ones((1, total), np.int64)}


def are_greedy(model: Path, tokens: list[int]) -> bool:
    """Whether ONNX Runtime on the CPU also finds each token the likeliest, or tied with that."""
    session = onnxruntime.InferenceSession(model)
    pasts = session.get_inputs()[2:]
    cache = [np.zeros((1, past.shape[1], 0, past.shape[3]), np.float16) for past in pasts]
    ids = token_ids(0, CHECKED["prompt"])
    for total, token in enumerate(tokens, len(ids)):
        caches = {past.name: rows for past, rows in zip(pasts, cache, strict=True)}
        logits, *cache = session.run(None, feed(ids, total) | caches)
        if logits.max() - logits.ravel()[token] > TIE * logits.max():
            return False
        ids = [token]
    return len(tokens) == CHECKED["tokens"]


def open_peer(model: Path, prompts: list[int], pasts: list[int]) -> BoundDecoder:
    return BoundDecoder(open_on_webgpu(model), max(*prompts, *pasts) + TOKENS)


def time_peer(peer: BoundDecoder, prompts: list[int], pasts: list[int]) -> Figures:
    return {
        "prompt_ms": [time_prompt(peer, length) for length in prompts],
        "token_ms": [time_tokens(peer, past) for past in pasts],
    }


def start(backend: str, model: Path, prompts: list[int], pasts: list[int]) -> dawn.Node:
    prompt = token_ids(0, max(CHECKED["prompt"], *prompts, *pasts))
    job = {"prompts": prompts, "pasts": pasts, "tokens": TOKENS, "checked": CHECKED}
    return dawn.Node(backend, model, prompt=prompt, **job)


def describe(ours: Figures, theirs: Figures, prompts: list[int], pasts: list[int]) -> str:
    lines = [
        f"  a prompt of {length}: {a:.1f} ms, against {b:.1f} ({b / a:.2f}x)"
        for length, a, b in zip(prompts, ours["prompt_ms"], theirs["prompt_ms"], strict=True)
    ]
    lines += [
        f"  after {length}: {1000 / a:.0f} tokens/s, against {1000 / b:.0f} ({b / a:.2f}x)"
        for length, a, b in zip(pasts, ours["token_ms"], theirs["token_ms"], strict=True)
    ]
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--pasts", type=int, nargs="+", default=[128, 2048], help="lengths to time tokens after")
    add("--prompts", type=int, nargs="+", default=[512, 2048], help="lengths of prompts")
    add("--small", action="store_true", help="a model that a software driver can run")
    add("--timeout", type=float, default=180, help="seconds for each back end")
    add("--work", type=Path, default=Path(tempfile.gettempdir()) / "tilewright-bench", help="cache")
    options = parser.parse_args()

    model = llama.written(llama.SMALL if options.small else llama.Llama(), options.work)
    lengths = options.prompts, options.pasts
    theirs = time_peer(open_peer(model, *lengths), *lengths)
    verdicts = []
    for backend in dawn.BACKENDS:
        ours = start(backend, model, *lengths).figures(options.timeout)
        verdicts.append(are_greedy(model, ours["tokens"]))
        print(f"{ours['device']}, {backend}: {'ok' if verdicts[-1] else 'WRONG'}")
        print(describe(ours, theirs, *lengths))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
