"""What runs the model of an `InferenceSession`."""

import functools
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from . import _native
from ._arrays import as_array, as_tensor, view_of
from ._description import (
    ModelMetadata,
    NodeArg,
    declares_its_outputs,
    metadata_of,
    node_arg,
)
from ._device import using
from ._options import WEIGHTS_FOLDER_ENTRY, RunOptions, SessionOptions
from ._trace import Trace
from ._value import OrtValue
from .errors import InvalidInputError, UnsupportedError

Source = Path | bytes
Feed = Mapping[str, Any]

MOST_CALLS = 16  # That an engine remembers.


class Runner(Protocol):
    output_names: list[str]

    def run(
        self, names: Sequence[str], feed: Feed, options: RunOptions | None, kept: Set[str]
    ) -> list[Any]:
        """The outputs that are `kept` on the device are OrtValues, and other tensors are arrays."""

    def get_inputs(self) -> list[NodeArg]: ...
    def get_outputs(self) -> list[NodeArg]: ...
    def get_overridable_initializers(self) -> list[NodeArg]: ...
    def get_modelmeta(self) -> ModelMetadata: ...
    def get_profiling_start_time_ns(self) -> int: ...
    def end_profiling(self) -> str: ...


def read_model(source: Source, options: SessionOptions) -> _native.Model:
    # As in ONNX Runtime, a model that has a folder of its own uses that.
    folder = options._entries.get(WEIGHTS_FOLDER_ENTRY) if isinstance(source, bytes) else None
    arrays = options._external_initializers | options._initializers
    initializers = {name: as_tensor(array) for name, array in arrays.items()}
    return _native.Model.read(source, folder or None, options._external_files, initializers)


class Call(NamedTuple):
    """What follows from the names in a run. A loop repeats them, so it is worked out once."""

    session: _native.Session
    inputs: list[str]
    names: _native.RunNames
    outputs: list[tuple[int, bool]]  #: The place of each among the results, and whether it is kept.


class Engine:
    """Runs all of a model on a device."""

    def __init__(
        self, model: _native.Model, device: _native.Device, options: SessionOptions
    ) -> None:
        self.output_names = [info.name for info in model.outputs]
        self._model, self._device, self._options = model, device, options._for_engine()
        self._overridable = {info.name for info in model.overridable_initializers}
        self._input_types = {
            info.name: info.dtype for info in (*model.inputs, *model.overridable_initializers)
        }
        self._last_used = _native.Session.open(device, model, self._options)
        self._by_overridden = {frozenset[str](): self._last_used}
        self._calls: dict[object, Call] = {}
        self._trace = Trace(options.profile_file_prefix) if options.enable_profiling else None

    def run(
        self, names: Sequence[str], feed: Feed, options: RunOptions | None, kept: Set[str]
    ) -> list[Any]:
        session, input_names, run_names, places = self._call(names, feed, kept)
        self._last_used = session
        inputs = self._tensors(input_names, feed)  # These keep alive the memory that the run reads.
        seed, device = getattr(options, "seed", None), self._device
        with using(device):
            if (trace := self._trace) is None:
                results = session.run(run_names, inputs, seed, options)
            else:
                with trace.span("model_run"):
                    results = session.run(run_names, inputs, seed, options)
                with trace.span("timed_run") as start:
                    trace.add_kernels(start, self.profile(feed), self._op_types)
        return [
            OrtValue(results[place], device) if is_kept else view_of(results[place])
            for place, is_kept in places
        ]

    def prepare(self, shapes: Mapping[str, Sequence[int]]) -> None:
        session = self._last_used = self._session_for(shapes)
        with using(self._device):
            session.prepare(dict(shapes))

    def statistics(self) -> _native.SessionStatistics:
        return self._last_used.statistics()

    def shaders(self) -> dict[str, str]:
        return {shader.name: shader.source for shader in self._last_used.shaders()}

    def profile(self, feed: Feed) -> list[_native.KernelTime]:
        inputs = dict(zip(feed, self._tensors(feed, feed), strict=True))
        session = self._last_used = self._session_for(feed)
        with using(self._device):
            return session.profile(inputs)

    def get_inputs(self) -> list[NodeArg]:
        return self._node_args(self._model.inputs)

    def get_outputs(self) -> list[NodeArg]:
        return self._node_args(self._outputs)

    def get_overridable_initializers(self) -> list[NodeArg]:
        return self._node_args(self._model.overridable_initializers)

    def get_modelmeta(self) -> ModelMetadata:
        return metadata_of(self._model)

    def get_profiling_start_time_ns(self) -> int:
        return self._trace.start_time_ns if self._trace else 0

    def end_profiling(self) -> str:
        trace, self._trace = self._trace, None
        if trace is None:
            return ""
        trace.close()
        return trace.name

    @functools.cached_property
    def _outputs(self) -> list[_native.TensorInfo]:
        if not declares_its_outputs(self._model):
            with suppress(UnsupportedError):  # A run reports it.
                return _native.infer_outputs(self._model, self._options)
        return self._model.outputs

    @functools.cached_property
    def _op_types(self) -> dict[str, str]:
        return {node.name: node.op_type for node in self._model.nodes}

    def _node_args(self, infos: Sequence[_native.TensorInfo]) -> list[NodeArg]:
        return [node_arg(info, self._options.dims) for info in infos]

    def _session_for(self, fed: Iterable[str]) -> _native.Session:
        """Initializers are compiled as constants, so to feed some takes a session of its own."""
        overridden = frozenset(self._overridable.intersection(fed))
        if overridden not in self._by_overridden:
            model = self._model.with_initializers_as_inputs(set(overridden))
            self._by_overridden[overridden] = _native.Session.open(
                self._device, model, self._options
            )
        return self._by_overridden[overridden]

    def _call(self, names: Sequence[str], feed: Feed, kept: Set[str]) -> Call:
        key = tuple(names), tuple(feed), frozenset(kept)
        if (call := self._calls.get(key)) is None:
            if len(self._calls) >= MOST_CALLS:
                self._calls.clear()
            inputs, results = sorted(feed), sorted(set(self.output_names))
            places = {name: place for place, name in enumerate(results)}
            call = self._calls[key] = Call(
                self._session_for(feed),
                inputs,
                _native.RunNames.of(inputs, set(kept)),
                [(places[name], name in kept) for name in names],
            )
        return call

    def _tensors(self, names: Iterable[str], feed: Feed) -> list[_native.Tensor]:
        tensors = []
        for name in names:
            value = feed[name]
            try:
                if isinstance(value, OrtValue):
                    tensors.append(value._tensor())
                else:
                    tensors.append(as_tensor(as_array(value, self._input_types.get(name))))
            except (BufferError, OverflowError, RuntimeError, TypeError, ValueError) as error:
                raise InvalidInputError(f'input "{name}": {error}') from error
        return tensors
