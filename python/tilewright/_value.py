"""A tensor that may be on a device."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._arrays import (
    Array,
    ElementType,
    as_array,
    as_tensor,
    element_dtype,
    engine_type,
    numpy_type,
    onnx_number,
    onnx_type,
    view_of,
)
from ._device import Device, opened, using
from .errors import InvalidInputError, UnsupportedError

Place = str | Device

#: The GPU that a name such as "cuda" means. `install` may choose another.
default_device = Device()


def device_at(place: Place, index: int = 0) -> Device | None:
    """None for "cpu". Any other of ONNX Runtime's names, such as "cuda", means a GPU."""
    if isinstance(place, Device):
        return place
    if place == "cpu":
        return None
    return replace(default_device, index=index) if index else default_device


class OrtValue:
    """A tensor in host memory or on a device. Make one with the class methods."""

    def __init__(self, contents: Array | _native.Tensor, device: _native.Device | None) -> None:
        self._contents = contents
        self._device = device

    @classmethod
    def ortvalue_from_numpy(
        cls, array: Any, device_type: Place = "cpu", device_id: int = 0
    ) -> Self:
        """On the host it shares the array's memory, and on a device it is a copy."""
        choice = device_at(device_type, device_id)
        if choice is None:
            return cls(as_array(array), None)
        device = opened(choice)
        with using(device):
            return cls(device.upload(as_tensor(as_array(array))), device)

    @classmethod
    def ortvalue_from_numpy_with_onnx_type(cls, data: Array, onnx_element_type: int) -> Self:
        """The same bytes as another type, such as bfloat16."""
        return cls(data.view(element_dtype(onnx_element_type)), None)

    @classmethod
    def ortvalue_from_shape_and_type(
        cls, shape: Any, element_type: ElementType, device_type: Place = "cpu", device_id: int = 0
    ) -> Self:
        zeros = np.zeros(shape, element_dtype(element_type))
        return cls.ortvalue_from_numpy(zeros, device_type, device_id)

    @classmethod
    def from_dlpack(cls, tensor: Any) -> Self:
        return cls(np.from_dlpack(tensor), None)

    def numpy(self) -> Array:
        """The array itself on the host, and a copy from a device."""
        if isinstance(self._contents, np.ndarray):
            return self._contents
        with using(self._device):
            return view_of(self._contents.to_host())

    def update_inplace(self, array: Any) -> None:
        """Replaces the elements, with as many of the same type."""
        self._assign(OrtValue(as_array(array), None))

    def data_ptr(self) -> int:
        if not (isinstance(self._contents, np.ndarray) and self._contents.flags.c_contiguous):
            raise UnsupportedError(
                "only a dense tensor on the host has an address; bind the OrtValue"
            )
        return self._contents.ctypes.data

    def shape(self) -> list[int]:
        return list(self._contents.shape)

    def data_type(self) -> str:
        return onnx_type(self._dtype())

    def element_type(self) -> int:
        """ONNX's number for it."""
        return onnx_number(self._dtype())

    def tensor_size_in_bytes(self) -> int:
        return math.prod(self.shape()) * numpy_type(self._dtype()).itemsize

    def device_name(self) -> str:
        return "cpu" if self._device is None else "gpu"

    def is_tensor(self) -> bool:
        return True

    def is_sparse_tensor(self) -> bool:
        return False

    def is_tensor_sequence(self) -> bool:
        return False

    def has_value(self) -> bool:
        return True

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.numpy(), dtype) if copy else np.asarray(self.numpy(), dtype)

    def __dlpack__(self, **options: Any) -> Any:
        """Other libraries cannot read a device's buffers, so they are given a copy on the host."""
        if self._device is not None and options.get("copy") is False:
            raise BufferError("a tensor on a device can be exported only as a copy")
        return self.numpy().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return np.empty(0).__dlpack_device__()

    def __repr__(self) -> str:
        return f"OrtValue({self.data_type()}, {self.shape()}, {self.device_name()})"

    def _dtype(self) -> _native.DType:
        dtype = self._contents.dtype
        return engine_type(dtype) if isinstance(dtype, np.dtype) else dtype

    def _tensor(self) -> _native.Tensor:
        contents = self._contents
        return contents if isinstance(contents, _native.Tensor) else as_tensor(contents)

    def _assign(self, other: "OrtValue") -> None:
        if (other.data_type(), other.shape()) != (self.data_type(), self.shape()):
            raise InvalidInputError(f"{self} cannot hold the elements of {other}")
        if self._device is None:
            self.numpy()[...] = other.numpy()
        else:
            with using(self._device):
                self._contents = self._device.upload(other._tensor())
