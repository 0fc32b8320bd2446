from collections.abc import Mapping, Sequence
from enum import Enum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

version: str

class DType(Enum):
    bool = 0
    i8 = 1
    u8 = 2
    i16 = 3
    u16 = 4
    i32 = 5
    u32 = 6
    i64 = 7
    u64 = 8
    f16 = 9
    bf16 = 10
    f32 = 11
    f64 = 12

class Backend(Enum):
    vulkan = 0
    webgpu = 1
    gles = 2

class Precision(Enum):
    f32 = 0
    f16 = 1

class ErrorKind(Enum):
    invalid_model = 0
    invalid_input = 1
    unsupported = 2
    no_device = 3
    out_of_memory = 4
    device_lost = 5
    io = 6
    cancelled = 7
    internal = 8

class Tensor:
    dtype: DType
    shape: list[int]
    on_device: bool
    @staticmethod
    def borrow(dtype: DType, shape: Sequence[int], data: NDArray[np.uint8], /) -> Tensor: ...
    def to_host(self) -> Tensor: ...
    def bytes(self) -> NDArray[np.uint8]: ...

class DeviceInfo:
    backend: Backend
    index: int
    name: str
    driver: str
    software: bool

def list_devices() -> list[DeviceInfo]: ...

class Device:
    info: DeviceInfo
    @staticmethod
    def open(backend: Backend | None, index: int | None, memory_limit: int | None, /) -> Device: ...
    def peak_memory(self) -> int: ...
    def upload(self, tensor: Tensor, /) -> Tensor: ...

class TensorInfo:
    name: str
    dtype: DType
    has_dtype: bool
    shape: list[int | str] | None

class Model:
    inputs: list[TensorInfo]
    outputs: list[TensorInfo]
    metadata: dict[str, str]
    @staticmethod
    def load(path: Path, /) -> Model: ...
    @staticmethod
    def from_bytes(contents: bytes, /) -> Model: ...

class Flag:
    raised: bool

class Limits:
    trips: int
    planned_trips: int
    nodes: int

class SessionOptions:
    precision: Precision
    f32_nodes: set[str]
    dims: dict[str, int]
    tuning: str
    narrow_f64: bool
    limits: Limits

class KernelTime:
    nodes: list[str]
    kernel: str
    milliseconds: float

class Session:
    pipelines: int
    @staticmethod
    def open(device: Device, model: Model, options: SessionOptions, /) -> Session: ...
    def run(
        self,
        inputs: Mapping[str, Tensor],
        device_outputs: set[str],
        seed: int | None,
        stop: Flag | None,
        /,
    ) -> dict[str, Tensor]: ...
    def prepare(self, shapes: Mapping[str, Sequence[int]], /) -> None: ...
    def profile(self, inputs: Mapping[str, Tensor], /) -> list[KernelTime]: ...

def run_command_line(words: Sequence[bytes], /) -> int: ...
