"""Devices, each of which a process opens once."""

import os
import threading
import warnings
from dataclasses import dataclass
from typing import Literal

from . import _native
from .errors import DeviceLostError, require_among, require_count

Backend = Literal["vulkan", "webgpu", "gles"]


@dataclass(frozen=True)
class DeviceInfo:
    backend: str
    index: int  #: Among the devices of its back end.
    name: str
    driver: str
    software: bool  #: The driver runs shaders on the CPU.


def list_devices() -> list[DeviceInfo]:
    """This machine's devices, best first."""
    return [describe(info) for info in _native.list_devices()]


def describe(info: _native.DeviceInfo) -> DeviceInfo:
    return DeviceInfo(info.backend.name, info.index, info.name, info.driver, info.software)


@dataclass(frozen=True)
class Device:
    """A choice of device, which is opened when it is first used. The default is the best one."""

    backend: Backend | None = None
    index: int | None = None
    #: The most bytes of its memory that the sessions and tensors of this choice may hold together.
    memory_limit: int | None = None

    def __post_init__(self) -> None:
        if self.backend is not None:
            require_among(_native.Backend.__members__, self.backend, "back end")
        if self.memory_limit is not None:
            require_count(self.memory_limit, "the limit on memory")

    @property
    def info(self) -> DeviceInfo:
        return describe(opened(self).info)

    @property
    def peak_memory(self) -> int:
        """The most bytes of its memory that this process has held at once."""
        return opened(self).peak_memory()


_lock = threading.Lock()
_by_choice: dict[Device, _native.Device] = {}


def _renew_lock() -> None:
    """At a fork it may be held by a thread that the child does not have."""
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


def opened(choice: Device) -> _native.Device:
    """Choices that name the same device and limit share it, and so can share tensors."""
    with _lock:
        if choice not in _by_choice:
            backend = None if choice.backend is None else _native.Backend[choice.backend]
            device = _native.Device.open(backend, choice.index, choice.memory_limit)
            info = describe(device.info)
            same = [
                other
                for its, other in _by_choice.items()
                if describe(other.info) == info and its.memory_limit == choice.memory_limit
            ]
            _by_choice[choice] = same[0] if same else device
            if info.software and not same:
                message = f"Tilewright is running on {info.name}, a software driver and not a GPU"
                warnings.warn(message, RuntimeWarning, stacklevel=4)
        return _by_choice[choice]


class using:
    """If the device turns out to be lost, the next session opens it again."""

    def __init__(self, device: _native.Device | None) -> None:
        self._device = device

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, DeviceLostError):
            with _lock:
                for choice in [each for each, its in _by_choice.items() if its is self._device]:
                    del _by_choice[choice]
