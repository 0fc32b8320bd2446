"""Times the 4-bit decoder through the npm package's `Generator` on Dawn, host to host, beside ONNX
Runtime's WebGPU provider."""

import argparse
import sys
from pathlib import Path

import dawn
import llama
import numpy as np
import onnxruntime
from accuracy import TIE, Array
from arguments import WORK
from tokens import TOKENS, compare, time_onnxruntime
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


def time_on_dawn(backend: str, model: Path, options: argparse.Namespace) -> Figures:
    prompt = token_ids(0, max(CHECKED["prompt"], *options.prompts, *options.pasts))
    job = {"prompts": options.prompts, "pasts": options.pasts, "tokens": TOKENS, "checked": CHECKED}
    return dawn.measure(backend, model, options.timeout, prompt=prompt, **job)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--pasts", type=int, nargs="+", default=[128, 2048], help="lengths to time tokens after")
    add("--prompts", type=int, nargs="+", default=[512, 2048], help="lengths of prompts")
    add("--small", action="store_true", help="a model that a software driver can run")
    add("--timeout", type=float, default=180, help="seconds for each back end")
    add("--work", type=Path, default=WORK, help="cache")
    options = parser.parse_args()

    model = llama.written(llama.SMALL if options.small else llama.Llama(), options.work)
    theirs = time_onnxruntime(model, options)
    verdicts = []
    for backend in dawn.BACKENDS:
        ours = time_on_dawn(backend, model, options)
        verdicts.append(are_greedy(model, ours["tokens"]))
        print(f"{ours['device']}, {backend}: {'ok' if verdicts[-1] else 'WRONG'}")
        compare("ort-webgpu", theirs, ours["prompt_ms"] + ours["token_ms"], options)
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
