"""Ranks sentences by how near they are in meaning to a query, with MiniLM on the GPU."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
LONGEST = 512  # Tokens.

QUERY = "How can I make my neural network run faster?"
SENTENCES = [
    "Let the dough rest overnight in a cool place.",
    "Fusing GPU kernels speeds up deep learning inference.",
    "The night train to Vienna leaves at nine.",
    "A profiler shows where a program spends its time.",
    "Octopuses have three hearts and blue blood.",
]


def embed(texts: list[str]) -> NDArray[np.float64]:
    """A unit vector for each text."""
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(LONGEST)
    encodings = tokenizer.encode_batch(texts)
    ids = np.array([encoding.ids for encoding in encodings])
    mask = np.array([encoding.attention_mask for encoding in encodings])

    model = hf_hub_download(MODEL, "onnx/model.onnx")
    with tempfile.TemporaryDirectory() as folder:
        inputs, outputs = Path(folder, "inputs.npz"), Path(folder, "outputs.npz")
        np.savez(inputs, input_ids=ids, attention_mask=mask, token_type_ids=np.zeros_like(ids))
        command = ["tilewright", "run", model, "-i", str(inputs), "-o", str(outputs)]
        if status := subprocess.call(command, stdout=subprocess.DEVNULL):
            sys.exit(status)
        states = np.load(outputs)["last_hidden_state"]

    sums = (states * mask[:, :, None]).sum(axis=1)
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("query", nargs="?", default=QUERY)
    parser.add_argument("sentences", nargs="*", default=SENTENCES)
    options = parser.parse_args()

    vectors = embed([options.query, *options.sentences])
    scores = vectors[1:] @ vectors[0]
    print(options.query)
    for score, sentence in sorted(zip(scores, options.sentences, strict=True), reverse=True):
        print(f"{score:7.3f}  {sentence}")


if __name__ == "__main__":
    main()
