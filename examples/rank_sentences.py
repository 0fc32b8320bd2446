"""Ranks sentences by how near they are in meaning to a query, with MiniLM on the GPU.

It needs the packages huggingface_hub and tokenizers 0.23.

usage: rank_sentences.py [QUERY [SENTENCE]...]
"""

import sys

import numpy as np
import tilewright
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"

query = sys.argv[1] if sys.argv[1:] else "How can I make my neural network run faster?"
sentences = sys.argv[2:] or [
    "Let the dough rest overnight in a cool place.",
    "Fusing GPU kernels speeds up deep learning inference.",
    "The night train to Vienna leaves at nine.",
    "A profiler shows where a program spends its time.",
    "Octopuses have three hearts and blue blood.",
]

tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
tokenizer.enable_padding()
tokenizer.enable_truncation(512)
encodings = tokenizer.encode_batch([query, *sentences])
ids = np.array([encoding.ids for encoding in encodings])
mask = np.array([encoding.attention_mask for encoding in encodings])

session = tilewright.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
(states,) = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})

vectors = (states * mask[:, :, None]).sum(axis=1)
vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
print(query)
for score, sentence in sorted(zip(vectors[1:] @ vectors[0], sentences, strict=True), reverse=True):
    print(f"{score:7.3f}  {sentence}")
