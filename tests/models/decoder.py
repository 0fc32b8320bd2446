"""A language model with its KV cache as plain inputs and outputs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import DynamicCache


class CachedDecoder(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, past: list[Tensor]) -> tuple[Tensor, ...]:
        cache = DynamicCache(zip(past[0::2], past[1::2], strict=True))
        result = self.model(input_ids, past_key_values=cache, logits_to_keep=1)
        layers = result.past_key_values.layers
        return result.logits, *(x for layer in layers for x in (layer.keys, layer.values))


def export_decoder(model: Any, path: Path) -> None:
    config = model.config
    heads = config.num_attention_heads
    tensors = range(2 * config.num_hidden_layers)
    past = [torch.zeros(1, heads, 3, config.hidden_size // heads) for _ in tensors]
    length, past_length = torch.export.Dim("length", max=512), torch.export.Dim("past", max=512)
    torch.onnx.export(
        CachedDecoder(model).eval(),
        (torch.zeros(1, 2, dtype=torch.int64), past),
        path,
        input_names=["input_ids", *(f"past_{i}" for i in tensors)],
        output_names=["logits", *(f"present_{i}" for i in tensors)],
        dynamic_shapes=({1: length}, [{2: past_length} for _ in tensors]),
        verbose=False,
    )


def greedy_tokens(session: Any, prompt: list[int]) -> Iterator[int]:
    names = [x.name for x in session.get_inputs()]
    _, heads, _, width = session.get_inputs()[1].shape
    cache = [np.zeros((1, heads, 0, width), np.float32) for _ in names[1:]]
    while True:
        ids = np.array([prompt], np.int64)
        logits, *cache = session.run(None, dict(zip(names, [ids, *cache], strict=True)))
        prompt = [int(logits.argmax())]
        yield prompt[0]
