"""A 4-bit decoder with seeded weights, laid out as onnxruntime-genai's builder does it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from accuracy import Array
from onnx import TensorProto, helper, numpy_helper

BLOCK = 32  # Weights that share a scale.
LONGEST = 8192  # Positions in the tables of rotations.
EMBEDDED = 4096  # Tokens that have an embedding. A token reads one row, however many there are.


@dataclass(frozen=True)
class Llama:
    """The defaults are the sizes of Llama 3.2 1B."""

    layers: int = 16
    width: int = 2048
    heads: int = 32
    kv_heads: int = 8
    head: int = 64
    hidden: int = 8192
    vocabulary: int = 128_256


SMALL = Llama(layers=2, width=256, heads=8, kv_heads=2, head=32, hidden=512, vocabulary=EMBEDDED)


def seeded_blocks(random: np.random.Generator, inputs: int, outputs: int) -> tuple[Array, Array]:
    """A matrix's nibbles, and scales that keep the variance of its input."""
    shape = (outputs, inputs // BLOCK)
    nibbles = random.integers(256, size=(*shape, BLOCK // 2), dtype=np.uint8)
    signs = 2 * random.integers(2, size=shape, dtype=np.int8) - 1
    return nibbles, (signs / np.float32(np.arange(16).std() * inputs**0.5)).astype(np.float16)


class Writer:
    def __init__(self, sizes: Llama) -> None:
        self.sizes = sizes
        self.random = np.random.default_rng(0)
        self.graph = onnx.GraphProto(name="llama")

    def constant(self, array: Any) -> str:
        name = f"constant_{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
        return name

    def node(
        self, operator: str, *inputs: str, outputs: list[str] | None = None, **how: Any
    ) -> str:
        domain, _, kind = operator.rpartition(".")
        name = f"{kind}_{len(self.graph.node)}"
        outputs = outputs or [name]
        self.graph.node.append(helper.make_node(kind, inputs, outputs, name, None, domain, **how))
        return outputs[0]

    def linear(self, x: str, inputs: int, outputs: int) -> str:
        nibbles, scales = seeded_blocks(self.random, inputs, outputs)
        weights = self.constant(nibbles), self.constant(scales.ravel())
        how: dict[str, Any] = {"K": inputs, "N": outputs, "bits": 4, "block_size": BLOCK}
        return self.node("com.microsoft.MatMulNBits", x, *weights, **how)

    def gains(self) -> str:
        return self.constant(self.random.uniform(0.8, 1.2, self.sizes.width).astype(np.float16))

    def add_and_normalize(self, residual: str, x: str) -> tuple[str, str]:
        outputs = [f"{x}_normalized", "", "", f"{x}_residual"]
        operator = "com.microsoft.SkipSimplifiedLayerNormalization"
        self.node(operator, residual, x, self.gains(), outputs=outputs, epsilon=1e-5)
        return outputs[3], outputs[0]

    def positions(self) -> list[str]:
        """The inputs of `GroupQueryAttention` that come after the cache."""
        one = self.constant([1])
        last = self.node("Sub", self.node("ReduceSum", "attention_mask", one), one)
        total = self.node("Gather", self.node("Shape", "attention_mask"), self.constant(1))
        frequencies = np.geomspace(1, 1 / 5e5, self.sizes.head // 2, endpoint=False)
        angles = np.arange(LONGEST)[:, None] * frequencies
        lengths = [self.node("Cast", length, to=TensorProto.INT32) for length in (last, total)]
        return lengths + [self.constant(f(angles).astype(np.float16)) for f in (np.cos, np.sin)]

    def attention(self, x: str, layer: int, positions: list[str]) -> str:
        s = self.sizes
        pasts = [f"past_key_values.{layer}.{part}" for part in ("key", "value")]
        presents = [f"present.{layer}.{part}" for part in ("key", "value")]
        for names, length, listed in [
            (pasts, "past", self.graph.input),
            (presents, "total", self.graph.output),
        ]:
            shape: list[str | int] = ["batch", s.kv_heads, length, s.head]
            listed.extend(
                helper.make_tensor_value_info(n, TensorProto.FLOAT16, shape) for n in names
            )
        packed = self.linear(x, s.width, (s.heads + 2 * s.kv_heads) * s.head)
        attended = self.node(
            "com.microsoft.GroupQueryAttention",
            *[packed, "", "", *pasts, *positions],
            outputs=[f"attended_{layer}", *presents],
            num_heads=s.heads,
            kv_num_heads=s.kv_heads,
            do_rotary=1,
        )
        return self.linear(attended, s.heads * s.head, s.width)

    def feed_forward(self, x: str) -> str:
        s = self.sizes
        gate, up = self.linear(x, s.width, s.hidden), self.linear(x, s.width, s.hidden)
        gated = self.node("Mul", self.node("Mul", gate, self.node("Sigmoid", gate)), up)
        return self.linear(gated, s.hidden, s.width)

    def model(self) -> onnx.ModelProto:
        s, described = self.sizes, helper.make_tensor_value_info
        self.graph.input.append(described("input_ids", TensorProto.INT64, ["batch", "new"]))
        self.graph.input.append(described("attention_mask", TensorProto.INT64, ["batch", "total"]))
        self.graph.output.append(
            described("logits", TensorProto.FLOAT16, ["batch", 1, s.vocabulary])
        )

        positions = self.positions()
        table = self.random.standard_normal((EMBEDDED, s.width), np.float32).astype(np.float16)
        known = self.node("Mod", "input_ids", self.constant(EMBEDDED))
        residual = self.node("Gather", self.constant(table), known)
        x = self.node("SimplifiedLayerNormalization", residual, self.gains(), epsilon=1e-5)
        for layer in range(s.layers):
            residual, x = self.add_and_normalize(residual, self.attention(x, layer, positions))
            residual, x = self.add_and_normalize(residual, self.feed_forward(x))
        last = self.node("Slice", x, *(self.constant([n]) for n in (-1, LONGEST, 1)))
        self.node("Identity", self.linear(last, s.width, s.vocabulary), outputs=["logits"])
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(self.graph, opset_imports=opsets, ir_version=10)


def written(sizes: Llama, work: Path) -> Path:
    """The model's file, which is kept for the next time."""
    path = work / f"llama-{sizes.layers}x{sizes.width}" / "model.onnx"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_name("model.onnx.data").unlink(missing_ok=True)  # Saving would append to it.
        model = Writer(sizes).model()
        onnx.save(model, path, save_as_external_data=True, location="model.onnx.data")
    return path
