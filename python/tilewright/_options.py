"""Options of sessions and runs. Those that only tune ONNX Runtime are accepted, to no effect."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from enum import IntEnum
from itertools import chain, repeat
from pathlib import Path
from typing import Any, Literal, get_args

from . import _native
from ._arrays import Array, as_array
from ._device import Device
from .errors import InvalidInputError, UnsupportedError, require_among, require_count

Providers = Sequence[str | tuple[str, Mapping[str, Any]]] | None
ProviderOptions = Sequence[Mapping[str, Any]] | None
Limit = Literal["trips", "planned_trips", "nodes"]

PROVIDER = "TilewrightExecutionProvider"
CPU_PROVIDER = "CPUExecutionProvider"

#: The one configuration entry of ONNX Runtime that changes which weights a model has.
WEIGHTS_FOLDER_ENTRY = "session.model_external_initializers_file_folder_path"


class GraphOptimizationLevel(IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


def entry_of(entries: Mapping[str, str], key: str) -> str:
    if key not in entries:
        raise RuntimeError(f'there is no configuration entry "{key}"')  # As in ONNX Runtime.
    return entries[key]


class Options:
    """A dataclass that refuses to set an attribute that it lacks, so that a typo is noticed."""

    def __setattr__(self, name: str, value: object) -> None:
        known = [*getattr(self, "__dataclass_fields__", ()), *dir(type(self))]
        if name not in known:
            hint = "".join(
                f'; did you mean "{near}"?' for near in get_close_matches(name, known, 1)
            )
            raise AttributeError(f'{type(self).__name__} has no option "{name}"{hint}')
        super().__setattr__(name, value)


@dataclass(kw_only=True)
class SessionOptions(Options):
    device: Device = field(default_factory=Device)
    #: With "f16", f32 weights and activations are stored and multiplied as f16.
    precision: Literal["f32", "f16"] = "f32"
    #: Nodes that stay f32 under "f16".
    f32_nodes: set[str] = field(default_factory=set)
    #: Fixes named dimensions.
    dims: dict[str, int] = field(default_factory=dict)
    #: The text of a file that `tilewright tune` wrote.
    tuning: str = ""
    #: Computes f64 in f32 where it cannot be exact, rather than refusing it.
    narrow_f64: bool = False
    #: What a model may ask of one run, where that differs from the defaults.
    limits: dict[Limit, int] = field(default_factory=dict)
    #: Writes a trace of the runs and their kernels, to a file whose name starts with the prefix.
    enable_profiling: bool = False
    profile_file_prefix: str = "onnxruntime_profile_"

    # Methods set these.
    _initializers: dict[str, Array] = field(default_factory=dict, repr=False, compare=False)
    _external_initializers: dict[str, Array] = field(
        default_factory=dict, repr=False, compare=False
    )
    _external_files: dict[str, bytes] = field(default_factory=dict, repr=False, compare=False)
    _entries: dict[str, str] = field(default_factory=dict, repr=False, compare=False)
    _providers: list[tuple[str, Mapping[str, Any]]] = field(
        default_factory=list, repr=False, compare=False
    )
    _operator_libraries: list[str] = field(default_factory=list, repr=False, compare=False)

    # These have no effect, except on what `install` leaves to ONNX Runtime.
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    intra_op_num_threads: int = 0
    inter_op_num_threads: int = 0
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    logid: str = ""
    optimized_model_filepath: str = ""
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        self.dims[name] = size

    def add_free_dimension_override_by_denotation(self, denotation: str, size: int) -> None:
        raise UnsupportedError("a dimension cannot be fixed by its denotation; fix it by its name")

    def add_initializer(self, name: str, value: Any) -> None:
        """Replaces one of the model's, with an array or OrtValue of the same type and shape."""
        self._initializers[name] = as_array(value)

    def add_external_initializers(self, names: Sequence[str], values: Sequence[Any]) -> None:
        """The same for some that the model keeps as external data, whose files need not exist."""
        self._external_initializers.update(zip(names, map(as_array, values), strict=True))

    def add_external_initializers_from_files_in_memory(
        self, names: Sequence[str], buffers: Sequence[Any], lengths: Sequence[int]
    ) -> None:
        """The contents of external data files, under the locations that the model gives them."""
        for name, buffer, length in zip(names, buffers, lengths, strict=True):
            self._external_files[name] = bytes(buffer)[:length]

    def add_session_config_entry(self, key: str, value: str) -> None:
        """Only the folder of external data, for a model that is given as bytes, has an effect."""
        is_folder = key == WEIGHTS_FOLDER_ENTRY and value
        self._entries[key] = str(Path(value).absolute()) if is_folder else value

    def get_session_config_entry(self, key: str) -> str:
        return entry_of(self._entries, key)

    def add_provider(self, name: str, options: Mapping[str, Any]) -> None:
        """As an item of `providers`, which a session takes if it is given none."""
        self._providers.append((name, dict(options)))

    def add_provider_for_devices(self, devices: Sequence[Any], options: Mapping[str, Any]) -> None:
        self.add_provider(devices[0].ep_name, options)

    def has_providers(self) -> bool:
        return bool(self._providers)

    def set_provider_selection_policy(self, policy: object) -> None:
        """Has no effect: the choice is always a GPU."""

    def register_custom_ops_library(self, path: str) -> None:
        """Only ONNX Runtime can run its operators, as it does after `install`."""
        self._operator_libraries.append(path)

    def _check(self) -> None:
        require_among(_native.Precision.__members__, self.precision, "precision")
        for name, is_right, needed in [
            ("device", isinstance(self.device, Device), 'a Device, such as Device("vulkan")'),
            ("tuning", isinstance(self.tuning, str), "the text of a tuning file"),
            ("f32_nodes", not isinstance(self.f32_nodes, str), "a set of names"),
            ("narrow_f64", self.narrow_f64 in (True, False), "True or False"),
            ("limits", isinstance(self.limits, Mapping), "a dictionary"),
        ]:
            if not is_right:
                raise InvalidInputError(f"{name} must be {needed}, but is {getattr(self, name)!r}")
        for name, size in self.dims.items():
            require_count(size, f'the dimension "{name}"')
        for name, most in self.limits.items():
            require_among(get_args(Limit), name, "limit")
            require_count(most, f"the limit on {name}")

    def _for_engine(self) -> _native.SessionOptions:
        options = _native.SessionOptions()
        options.precision = _native.Precision[self.precision]
        options.f32_nodes = set(self.f32_nodes)
        options.dims = dict(self.dims)
        options.tuning = self.tuning
        options.narrow_f64 = self.narrow_f64
        for name, most in self.limits.items():
            setattr(options.limits, name, most)
        return options


@dataclass(kw_only=True, eq=False)
class RunOptions(Options):
    #: For the random operators. By default each run has a new one.
    seed: int | None = None
    #: Set it, from any thread, to end the runs that have these options.
    terminate: bool = False

    _entries: dict[str, str] = field(default_factory=dict, repr=False, compare=False)

    # These have no effect.
    log_severity_level: int = 2
    log_verbosity_level: int = 0
    logid: str = ""
    only_execute_path_to_fetches: bool = False

    def add_run_config_entry(self, key: str, value: str) -> None:
        """Has no effect on a run."""
        self._entries[key] = value

    def get_run_config_entry(self, key: str) -> str:
        return entry_of(self._entries, key)


def device_for(chosen: Device, providers: Providers, provider_options: ProviderOptions) -> Device:
    """`chosen`, with the index that the first provider to have a `device_id` asks for."""
    names = [each if isinstance(each, str) else each[0] for each in providers or []]
    listed = [provider_options] if isinstance(provider_options, Mapping) else provider_options
    settings = [
        *zip(chain(names, repeat("")), listed or [], strict=False),
        *(each for each in providers or [] if not isinstance(each, str)),
    ]
    our_keys = [key for name, each in settings if name == PROVIDER for key in each]
    for key in our_keys:
        require_among(["device_id"], key, "provider option")
    asked = next((each["device_id"] for _, each in settings if "device_id" in each), 0)
    if not str(asked).isdecimal():
        raise InvalidInputError(f"a device_id must be a whole number from 0, but is {asked!r}")
    if int(asked) == 0:  # Libraries pass it by default, so it does not overrule a choice.
        return chosen
    if chosen.index not in (None, int(asked)):
        raise InvalidInputError(f"the device_id is {asked}, but the options ask for {chosen}")
    return replace(chosen, index=int(asked))
