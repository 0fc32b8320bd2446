"""An entry at one size, and its files: the model, its inputs and ONNX Runtime's answer."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from accuracy import Array, accuracy
from entries import ENTRIES, Entry

Figures = dict[str, Any]


@dataclass(frozen=True)
class Workload:
    name: str
    size: int
    work: Path

    def __str__(self) -> str:
        return f"{self.name}-{self.size}"

    @property
    def entry(self) -> Entry:
        return ENTRIES[self.name]

    @property
    def folder(self) -> Path:
        return self.work / str(self)

    @property
    def model(self) -> Path:
        return self.folder / "model.onnx"

    @property
    def inputs(self) -> Path:
        return self.folder / "inputs.npz"

    def expected(self) -> Array:
        answer: Array = np.load(self.folder / "expected.npy")
        return answer

    def check(self, precision: str, output: Array) -> Figures:
        found = accuracy(output, self.expected(), self.entry.kind == "classifier")
        return asdict(found) | {"right": found.holds(precision)}

    def prepare(self, threads: int) -> None:
        """Writes the files, unless they are there."""
        if (self.folder / "expected.npy").exists():
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        # The exporter would otherwise try to start CUDA, which a forked process cannot.
        os.environ.update(CUDA_VISIBLE_DEVICES="", PYTORCH_NVML_BASED_CUDA_CHECK="1")
        torch.set_num_threads(threads)
        inputs = self.entry.build_inputs(self.size)
        torch.onnx.export(
            self.entry.build_model(self.size),
            tuple(inputs.values()),
            self.model,
            input_names=list(inputs),
            output_names=["output"],
            verbose=False,
        )
        arrays = {name: tensor.numpy() for name, tensor in inputs.items()}
        np.savez(self.inputs, **arrays)
        np.save(self.folder / "partial.npy", reference(self.model, threads).run(None, arrays)[0])
        (self.folder / "partial.npy").replace(self.folder / "expected.npy")


def reference(model: Path, threads: int = 0) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
