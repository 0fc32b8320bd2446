"""NumPy's arrays as the engine's tensors, and back, with no copy where the layout allows."""

import functools
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._native import DType
from .errors import InvalidInputError

Array = NDArray[Any]

NUMPY_NAMES = {
    DType.bool: "bool",
    DType.i8: "int8",
    DType.u8: "uint8",
    DType.i16: "int16",
    DType.u16: "uint16",
    DType.i32: "int32",
    DType.u32: "uint32",
    DType.i64: "int64",
    DType.u64: "uint64",
    DType.f16: "float16",
    DType.bf16: "bfloat16",
    DType.f32: "float32",
    DType.f64: "float64",
}

ElementType = DTypeLike | int


def element_dtype(element_type: ElementType) -> np.dtype[Any]:
    """ONNX Runtime takes ONNX's number for a type as well as NumPy's name."""
    if not isinstance(element_type, int):
        return np.dtype(element_type)
    return numpy_type(_native.dtype_from_onnx(element_type))


def onnx_number(dtype: DType) -> int:
    numbers = (*range(1, 8), *range(9, 14), 16)  # The others are strings and types that we lack.
    return next(number for number in numbers if _native.dtype_from_onnx(number) is dtype)


def onnx_type(dtype: DType) -> str:
    """As ONNX spells it, such as "tensor(float)"."""
    name = {DType.f32: "float", DType.f64: "double"}.get(dtype, NUMPY_NAMES[dtype])
    return f"tensor({name})"


@functools.cache
def numpy_type(dtype: DType) -> np.dtype[Any]:
    if dtype is DType.bf16:
        import ml_dtypes  # noqa: F401  Importing it registers "bfloat16" with NumPy.
    return np.dtype(NUMPY_NAMES[dtype])


@functools.cache
def engine_type(dtype: np.dtype[Any]) -> DType:
    for ours, name in NUMPY_NAMES.items():
        if name == dtype.name:
            return ours
    raise InvalidInputError(f"a tensor cannot hold {dtype}")


def as_array(value: Any, dtype: DType | None = None) -> Array:
    """Arrays and DLPack tensors keep their type. Python's numbers and lists take `dtype`."""
    if isinstance(value, (np.ndarray, np.generic)):
        return np.asarray(value)
    if hasattr(value, "__dlpack__"):
        return np.from_dlpack(value)
    return np.asarray(value, None if dtype is None else numpy_type(dtype))


def as_tensor(array: Array) -> _native.Tensor:
    dtype = engine_type(array.dtype)
    dense = np.ascontiguousarray(array, numpy_type(dtype))
    return _native.Tensor.borrow(dtype, array.shape, dense.reshape(-1).view(np.uint8))


def view_of(tensor: _native.Tensor) -> Array:
    """An array over the memory of a host tensor, with no copy."""
    return np.ndarray(tensor.shape, numpy_type(tensor.dtype), tensor.bytes())
