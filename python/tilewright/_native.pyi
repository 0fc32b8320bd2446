from collections.abc import Mapping, Sequence, Set
import enum
import os
from typing import Annotated

import numpy
from numpy.typing import NDArray


def version() -> str: ...

class DType(enum.Enum):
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

class Backend(enum.Enum):
    vulkan = 0

    webgpu = 1

    gles = 2

class Precision(enum.Enum):
    f32 = 0

    f16 = 1

class ErrorKind(enum.Enum):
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
    @staticmethod
    def borrow(dtype: DType, shape: Sequence[int], data: Annotated[NDArray[numpy.uint8], dict(shape=(None,), order='C', device='cpu', writable=False)]) -> Tensor: ...

    @property
    def dtype(self) -> DType: ...

    @property
    def shape(self) -> list[int]: ...

    def donated(self) -> Tensor: ...

    def to_host(self) -> Tensor: ...

    def bytes(self) -> Annotated[NDArray[numpy.uint8], dict(shape=(None,), order='C', device='cpu')]: ...

class DeviceInfo:
    @property
    def backend(self) -> Backend: ...

    @property
    def index(self) -> int: ...

    @property
    def name(self) -> str: ...

    @property
    def driver(self) -> str: ...

    @property
    def software(self) -> bool: ...

def list_devices() -> list[DeviceInfo]: ...

class Device:
    @staticmethod
    def open(backend: Backend | None, index: int | None, memory_limit: int | None) -> Device: ...

    @property
    def info(self) -> DeviceInfo: ...

    def peak_memory(self) -> int: ...

    def upload(self, arg: Tensor, /) -> Tensor: ...

class TensorInfo:
    @property
    def name(self) -> str: ...

    @property
    def dtype(self) -> DType: ...

    @property
    def has_dtype(self) -> bool: ...

    @property
    def shape(self) -> list[int | str] | None: ...

class OnnxDescription:
    @property
    def version(self) -> int | None: ...

    @property
    def producer_name(self) -> str: ...

    @property
    def domain(self) -> str: ...

    @property
    def description(self) -> str: ...

    @property
    def graph_name(self) -> str: ...

    @property
    def graph_description(self) -> str: ...

class NodeInfo:
    @property
    def name(self) -> str: ...

    @property
    def op_type(self) -> str: ...

class Model:
    @staticmethod
    def read(source: bytes | str | os.PathLike, folder: str | os.PathLike | None, files: Mapping[str, bytes], initializers: Mapping[str, Tensor]) -> Model: ...

    @property
    def inputs(self) -> list[TensorInfo]: ...

    @property
    def outputs(self) -> list[TensorInfo]: ...

    @property
    def metadata(self) -> dict[str, str]: ...

    @property
    def initializer_names(self) -> set[str]: ...

    @property
    def nodes(self) -> list[NodeInfo]: ...

    @property
    def description(self) -> OnnxDescription: ...

    @property
    def overridable_initializers(self) -> list[TensorInfo]: ...

    def with_initializers_as_inputs(self, arg: Set[str], /) -> Model: ...

def dtype_from_onnx(arg: int, /) -> DType: ...

class Limits:
    @property
    def trips(self) -> int: ...

    @trips.setter
    def trips(self, arg: int, /) -> None: ...

    @property
    def planned_trips(self) -> int: ...

    @planned_trips.setter
    def planned_trips(self, arg: int, /) -> None: ...

    @property
    def nodes(self) -> int: ...

    @nodes.setter
    def nodes(self, arg: int, /) -> None: ...

class SessionOptions:
    def __init__(self) -> None: ...

    @property
    def precision(self) -> Precision: ...

    @precision.setter
    def precision(self, arg: Precision, /) -> None: ...

    @property
    def f32_nodes(self) -> set[str]: ...

    @f32_nodes.setter
    def f32_nodes(self, arg: Set[str], /) -> None: ...

    @property
    def dims(self) -> dict[str, int]: ...

    @dims.setter
    def dims(self, arg: Mapping[str, int], /) -> None: ...

    @property
    def tuning(self) -> str: ...

    @tuning.setter
    def tuning(self, arg: str, /) -> None: ...

    @property
    def narrow_f64(self) -> bool: ...

    @narrow_f64.setter
    def narrow_f64(self, arg: bool, /) -> None: ...

    @property
    def limits(self) -> Limits: ...

    @limits.setter
    def limits(self, arg: Limits, /) -> None: ...

class KernelTime:
    @property
    def nodes(self) -> list[str]: ...

    @property
    def kernel(self) -> str: ...

    @property
    def milliseconds(self) -> float: ...

class SessionStatistics:
    @property
    def programs(self) -> int: ...

    @property
    def pipelines(self) -> int: ...

    @property
    def dispatches(self) -> int: ...

    @property
    def device_milliseconds(self) -> float: ...

    @property
    def planning_milliseconds(self) -> float: ...

class ShaderText:
    @property
    def name(self) -> str: ...

    @property
    def source(self) -> str: ...

def infer_outputs(arg0: Model, arg1: SessionOptions, /) -> list[TensorInfo]: ...

class RunNames:
    @staticmethod
    def of(arg0: Sequence[str], arg1: Set[str], /) -> RunNames: ...

class Session:
    @staticmethod
    def open(arg0: Device, arg1: Model, arg2: SessionOptions, /) -> Session: ...

    def run(self, names: RunNames, inputs: Sequence[Tensor], seed: int | None, run_options: object | None) -> list[Tensor]: ...

    def prepare(self, arg: Mapping[str, Sequence[int]], /) -> None: ...

    def profile(self, arg: Mapping[str, Tensor], /) -> list[KernelTime]: ...

    def statistics(self) -> SessionStatistics: ...

    def shaders(self) -> list[ShaderText]: ...

class GenerateOptions:
    def __init__(self) -> None: ...

    @property
    def temperature(self) -> float: ...

    @temperature.setter
    def temperature(self, arg: float, /) -> None: ...

    @property
    def top_k(self) -> int: ...

    @top_k.setter
    def top_k(self, arg: int, /) -> None: ...

    @property
    def top_p(self) -> float: ...

    @top_p.setter
    def top_p(self, arg: float, /) -> None: ...

    @property
    def seed(self) -> int | None: ...

    @seed.setter
    def seed(self, arg: int | None, /) -> None: ...

    @property
    def prompt_chunk(self) -> int: ...

    @prompt_chunk.setter
    def prompt_chunk(self, arg: int, /) -> None: ...

class Generator:
    @staticmethod
    def open(arg0: Device, arg1: Model, arg2: SessionOptions, /) -> Generator: ...

    def next(self, prompt: Sequence[int], options: GenerateOptions, run_options: object | None) -> int: ...

    def tokens(self) -> list[int]: ...

    def fork(self) -> Generator: ...

    def reset(self) -> None: ...

def run_command_line(arg: Sequence[bytes], /) -> int: ...
