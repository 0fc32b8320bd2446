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


#: In the order of their numbers in `onnx.TensorProto`, from 1.
ONNX_ORDER = "f32 u8 i8 u16 i16 i32 i64 string bool f16 f64 u32 u64 complex64 complex128 bf16"

ElementType = DTypeLike | int


def element_dtype(element_type: ElementType) -> np.dtype[Any]:
    """ONNX Runtime takes ONNX's number for a type as well as NumPy's name."""
    if not isinstance(element_type, int):
        return np.dtype(element_type)
    name = dict(enumerate(ONNX_ORDER.split(), 1)).get(element_type, "")
    if name not in DType.__members__:
        raise InvalidInputError(f"a tensor cannot hold ONNX's type {element_type}")
    return numpy_type(DType[name])


def onnx_type(dtype: DType) -> str:
    """As ONNX spells it, such as "tensor(float)"."""
    name = {DType.f32: "float", DType.f64: "double"}.get(dtype, NUMPY_NAMES[dtype])
    return f"tensor({name})"


@functools.cache
def numpy_type(dtype: DType) -> np.dtype[Any]:
    if dtype is DType.bf16:
        import ml_dtypes  # noqa: F401  It teaches NumPy the name.
    return np.dtype(NUMPY_NAMES[dtype])


@functools.cache
def engine_type(dtype: np.dtype[Any]) -> DType:
    for ours, name in NUMPY_NAMES.items():
        if name == dtype.name:
            return ours
    raise InvalidInputError(f"a tensor cannot hold {dtype}")


def as_array(value: Any, dtype: DType | None = None) -> Array:
    """Arrays and DLPack tensors keep their type. Python's numbers and lists take `dtype`."""
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    if hasattr(value, "__dlpack__"):
        return np.from_dlpack(value)
    return np.asarray(value, None if dtype is None else numpy_type(dtype))


def as_tensor(array: Array) -> _native.Tensor:
    dtype = engine_type(array.dtype)
    dense = np.ascontiguousarray(array, numpy_type(dtype))
    return _native.Tensor.borrow(dtype, array.shape, dense.reshape(-1).view(np.uint8))


def view_of(tensor: _native.Tensor) -> Array:
    """Of a tensor in host memory."""
    return np.ndarray(tensor.shape, numpy_type(tensor.dtype), tensor.bytes())
