"""Int8 files, as ONNX Runtime's quantiser writes them."""

import logging
from pathlib import Path

import onnx
from accuracy import Array
from onnxruntime import quantization


class OneSample(quantization.CalibrationDataReader):
    def __init__(self, sample: dict[str, Array]) -> None:
        self.samples = [sample]

    def get_next(self) -> dict[str, Array] | None:
        return self.samples.pop() if self.samples else None


def quantize(source: Path, target: Path, sample: dict[str, Array] | None) -> None:
    """Writes a QDQ graph with the sample's ranges. With no sample, it quantises dynamically."""
    logging.disable(logging.WARNING)  # It advises a step that these models do not need.
    model = onnx.load(source)
    del model.graph.value_info[:]  # It transposes weights, and leaves their old shapes here.
    if sample is None:
        quantization.quantize_dynamic(model, target)
    else:
        quantization.quantize_static(model, target, OneSample(sample), per_channel=True)
