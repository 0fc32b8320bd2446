"""An entry at one size, and its files: the model, its inputs and ONNX Runtime's answer."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from accuracy import Array, accuracy
from entries import ENTRIES, Entry
from quantize import quantize
from workers import Figures


@dataclass(frozen=True)
class Workload:
    name: str
    size: int
    work: Path
    int8: bool = False  # A convolutional network is then a QDQ graph, and any other is dynamic.

    def __str__(self) -> str:
        return f"{self.name}-{self.size}{'-int8' if self.int8 else ''}"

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
        return asdict(found) | {"right": found.holds("f16" if self.int8 else precision)}

    def prepare(self, threads: int) -> None:
        """Writes the files, unless they are there."""
        if (self.folder / "expected.npy").exists():
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        # The exporter would otherwise try to start CUDA, which a forked process cannot.
        os.environ.update(CUDA_VISIBLE_DEVICES="", PYTORCH_NVML_BASED_CUDA_CHECK="1")
        torch.set_num_threads(threads)
        inputs = self.entry.build_inputs(self.size)
        model = self.entry.build_model(self.size)
        torch.onnx.export(
            model,
            tuple(inputs.values()),
            self.model,
            input_names=list(inputs),
            output_names=["output"],
            verbose=False,
        )
        arrays = {name: tensor.numpy() for name, tensor in inputs.items()}
        np.savez(self.inputs, **arrays)
        if self.int8:
            convolutional = any(isinstance(each, torch.nn.BatchNorm2d) for each in model.modules())
            quantize(self.model, self.model, arrays if convolutional else None)
        np.save(self.folder / "partial.npy", reference(self.model, threads).run(None, arrays)[0])
        (self.folder / "partial.npy").replace(self.folder / "expected.npy")


def reference(model: Path, threads: int = 0) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
