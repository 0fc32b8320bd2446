"""Times llama.cpp's `llama-bench` on a model of the same sizes, in Q4_0 with seeded weights."""

import json
import statistics
import struct
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import llama
import numpy as np
from accuracy import Array

# The numbers of GGUF, version 3.
ALIGNMENT = 32
UINT32, FLOAT32, STRING = 4, 6, 8
F32, Q4_0 = 0, 2


def string(text: str) -> bytes:
    return struct.pack("<Q", len(text)) + text.encode()


def field(value: int | float | str) -> bytes:
    if isinstance(value, str):
        return struct.pack("<I", STRING) + string(value)
    if isinstance(value, float):
        return struct.pack("<If", FLOAT32, value)
    return struct.pack("<II", UINT32, value)


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % ALIGNMENT)


def metadata(s: llama.Llama) -> dict[str, int | float | str]:
    return {
        "general.architecture": "llama",
        "tokenizer.ggml.model": "none",
        "llama.vocab_size": s.vocabulary,
        "llama.context_length": llama.LONGEST,
        "llama.block_count": s.layers,
        "llama.embedding_length": s.width,
        "llama.feed_forward_length": s.hidden,
        "llama.attention.head_count": s.heads,
        "llama.attention.head_count_kv": s.kv_heads,
        "llama.attention.layer_norm_rms_epsilon": 1e-5,
        "llama.rope.dimension_count": s.head,
    }


def shapes(s: llama.Llama) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Those of matrices are inputs by outputs. The embedding gives the logits too."""
    yield "token_embd", (s.width, s.vocabulary)
    yield "output_norm", (s.width,)
    of_layer = {
        "attn_norm": (s.width,),
        "attn_q": (s.width, s.heads * s.head),
        "attn_k": (s.width, s.kv_heads * s.head),
        "attn_v": (s.width, s.kv_heads * s.head),
        "attn_output": (s.heads * s.head, s.width),
        "ffn_norm": (s.width,),
        "ffn_gate": (s.width, s.hidden),
        "ffn_up": (s.width, s.hidden),
        "ffn_down": (s.hidden, s.width),
    }
    for layer in range(s.layers):
        for name, shape in of_layer.items():
            yield f"blk.{layer}.{name}", shape


def seeded(random: np.random.Generator, shape: tuple[int, ...]) -> tuple[int, Array]:
    """A tensor's type and its data. A block of Q4_0 is its scale, and then its nibbles."""
    if len(shape) == 1:
        return F32, np.ones(shape, np.float32)
    nibbles, scales = llama.seeded_blocks(random, *shape)
    return Q4_0, np.concatenate([scales[..., None].view(np.uint8), nibbles], -1)


def write_gguf(sizes: llama.Llama, path: Path) -> None:
    random, fields, listed = np.random.default_rng(0), metadata(sizes), list(shapes(sizes))
    header = b"GGUF" + struct.pack("<IQQ", 3, len(listed), len(fields))
    header += b"".join(string(key) + field(value) for key, value in fields.items())
    tensors: list[bytes] = []
    for name, shape in listed:
        kind, data = seeded(random, shape)
        place = len(shape), *shape, kind, sum(map(len, tensors))
        header += string(f"{name}.weight") + struct.pack(f"<I{len(shape)}QIQ", *place)
        tensors.append(padded(data.tobytes()))
    with path.open("wb") as file:
        file.writelines([padded(header), *tensors])


def run_bench(model: Path, *options: object) -> list[dict[str, Any]]:
    command = ["llama-bench", "-m", model, "-ngl", 999, "-fa", 1, "-o", "jsonl", *options]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"llama-bench failed: {done.stderr}")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    if not all(row["gpu_info"] and "Vulkan" in row["backends"] for row in rows):
        raise RuntimeError(f"llama-bench found no Vulkan device: {done.stderr}")
    return rows


def milliseconds(
    model: Path, prompts: Sequence[int], pasts: Sequence[int], runs: int, tokens: int
) -> list[float]:
    """The median of `runs` for each prompt, and then that for one of `tokens` after each past."""
    rows = []
    if prompts:
        rows += run_bench(model, "-p", ",".join(map(str, prompts)), "-n", 0, "-r", runs)
    if pasts:
        rows += run_bench(model, "-p", 0, "-n", tokens, "-d", ",".join(map(str, pasts)), "-r", 7)
    print(f"llama.cpp {rows[0]['build_commit']} on {rows[0]['gpu_info']}")
    return [statistics.median(row["samples_ns"]) / 1e6 / max(row["n_gen"], 1) for row in rows]
