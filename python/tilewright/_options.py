"""Options of sessions and runs. Those that mean something only to ONNX Runtime are accepted."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, get_args

from . import _native
from ._device import Device
from .errors import require_among

Limit = Literal["trips", "planned_trips", "nodes"]


class GraphOptimizationLevel(IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


@dataclass(kw_only=True)
class SessionOptions:
    device: Device = field(default_factory=Device)
    #: With "f16", f32 weights and activations are stored and multiplied as f16.
    precision: Literal["f32", "f16"] = "f32"
    #: Nodes that stay f32 under "f16".
    f32_nodes: set[str] = field(default_factory=set)
    #: Fixes named dimensions.
    dims: dict[str, int] = field(default_factory=dict)
    #: The text of a file that `tilewright tune` wrote.
    tuning: str = ""
    #: On a device without f64, computes f64 tensors in f32 rather than refusing them.
    narrow_f64: bool = False
    #: What a model may ask of one run, where that differs from the defaults.
    limits: dict[Limit, int] = field(default_factory=dict)

    # These have no effect.
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    intra_op_num_threads: int = 0
    inter_op_num_threads: int = 0
    log_severity_level: int = 2
    log_verbosity_level: int = 0
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_profiling: bool = False

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        self.dims[name] = size

    def add_session_config_entry(self, key: str, value: str) -> None:
        """Has no effect."""

    def _for_engine(self) -> _native.SessionOptions:
        require_among(_native.Precision.__members__, self.precision, "precision")
        options = _native.SessionOptions()
        options.precision = _native.Precision[self.precision]
        options.f32_nodes = set(self.f32_nodes)
        options.dims = dict(self.dims)
        options.tuning = self.tuning
        options.narrow_f64 = self.narrow_f64
        for name, most in self.limits.items():
            require_among(get_args(Limit), name, "limit")
            setattr(options.limits, name, most)
        return options


class RunOptions:
    def __init__(self, *, seed: int | None = None) -> None:
        #: For the random operators. By default each run has a new one.
        self.seed = seed
        self._stop = _native.Flag()

    @property
    def terminate(self) -> bool:
        """Set it, from any thread, to end the runs that have these options."""
        return self._stop.raised

    @terminate.setter
    def terminate(self, value: bool) -> None:
        self._stop.raised = value

    def add_run_config_entry(self, key: str, value: str) -> None:
        """Has no effect."""
