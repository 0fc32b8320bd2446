"""What counts as the same answer as ONNX Runtime's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

F32_ERROR = 1e-4  # Of the output's largest value.
F16_COSINE = 0.9995
TIE = 0.01  # Seeded weights can leave two classes this close, as a part of the largest value.


@dataclass(frozen=True)
class Accuracy:
    error: float
    cosine: float
    same_class: bool

    def holds(self, precision: str) -> bool:
        close = self.error <= F32_ERROR if precision == "f32" else self.cosine >= F16_COSINE
        return close and self.same_class


def accuracy(actual: Array, expected: Array, classifier: bool = False) -> Accuracy:
    if actual.shape != expected.shape:
        raise ValueError(f"the output has shape {actual.shape}, not {expected.shape}")
    a, e = actual.astype(np.float64).ravel(), expected.astype(np.float64).ravel()
    largest = np.abs(e).max()
    same_class = True
    if classifier:
        second, first = np.sort(expected)[:, -2:].T
        decided = first - second > TIE * largest
        same_class = bool((actual.argmax(-1) == expected.argmax(-1))[decided].all())
    cosine = (a * e).sum() / np.sqrt((a * a).sum() * (e * e).sum())
    return Accuracy(float(np.abs(a - e).max() / largest), float(cosine), same_class)
