"""A model on a device, behind ONNX Runtime's interface."""

import copy
import functools
import os
import threading
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from . import _native
from ._arrays import Array
from ._binding import IOBinding
from ._description import ModelMetadata, NodeArg
from ._device import DeviceInfo, describe, opened
from ._onnxruntime import check_run_options, read_session_options
from ._options import PROVIDER, ProviderOptions, Providers, RunOptions, SessionOptions, device_for
from ._runner import Engine, Feed, Runner, Source, read_model
from ._value import OrtValue
from .errors import CancelledError, InvalidInputError, UnsupportedError, require_among

#: Keywords of ONNX Runtime's InferenceSession that cannot change an answer.
IGNORED_KEYWORDS = ("disabled_optimizers", "enable_fallback", "read_config_from_model")
OPTION_KEYWORDS = [field.name for field in fields(SessionOptions) if not field.name.startswith("_")]

Names = Sequence[str] | None


@dataclass(frozen=True)
class KernelTime:
    nodes: list[str]  #: The model's nodes that it computes.
    kernel: str  #: Its kind, sizes and schedule.
    milliseconds: float


@dataclass(frozen=True)
class SessionStatistics:
    programs: int  #: Times that the model, or a stage of it, was planned.
    pipelines: int  #: Shaders that the device was asked to compile.
    dispatches: int  #: In the last run.
    device_milliseconds: float  #: Of the last run, less copies; 0 if there is no timer.
    planning_milliseconds: float  #: The host's work to fit the last run to its shapes.


def check_options(options: RunOptions) -> None:
    """They may be ONNX Runtime's."""
    if not isinstance(options, RunOptions):
        check_run_options(options)
    if options.terminate:
        raise CancelledError("the run was cancelled")
    seed: int | None = getattr(options, "seed", None)
    if seed is not None and not 0 <= seed < 2**64:
        raise InvalidInputError(f"a seed must be from 0 to 2**64 - 1, but is {seed}")


class InferenceSession:
    """A model on a GPU. Any number of threads may run it at once."""

    def __init__(
        self,
        path_or_bytes: str | os.PathLike[str] | bytes,
        sess_options: object = None,
        providers: Providers = None,
        provider_options: ProviderOptions = None,
        **keywords: Any,
    ) -> None:
        """`sess_options` may be ONNX Runtime's. Keywords such as `precision` override it.

        Of the providers, only a `device_id` has an effect.
        """
        overrides = {key: value for key, value in keywords.items() if key not in IGNORED_KEYWORDS}
        for key in overrides:
            require_among(OPTION_KEYWORDS, key, "option")
        self._source: Source
        if isinstance(path_or_bytes, str | os.PathLike):
            self._source = Path(path_or_bytes).absolute()
        else:
            self._source = bytes(path_or_bytes)
        # Libraries read these, though they are private in ONNX Runtime.
        self._model_path = str(self._source) if isinstance(self._source, Path) else None
        self._model_bytes = self._source if isinstance(self._source, bytes) else None

        if sess_options is None:
            sess_options = SessionOptions()
        elif not isinstance(sess_options, SessionOptions):
            sess_options = read_session_options(sess_options, self._source)
        if "dims" in overrides:
            overrides["dims"] = {**sess_options.dims, **overrides["dims"]}
        self._options = copy.deepcopy(replace(sess_options, **overrides))
        self._options._check()
        self._chosen_device = self._options.device  # Before any provider has had its say.
        providers = providers or self._options._providers
        self._options.device = device_for(self._chosen_device, providers, provider_options)
        self._runner = self._open()

    def __getstate__(self) -> Any:
        """A pickle holds the path or the bytes, and opens a device wherever it is loaded."""
        return self._source, self._options

    def __setstate__(self, state: Any) -> None:
        InferenceSession.__init__(self, *state)

    def run(
        self, output_names: Names, input_feed: Feed, run_options: RunOptions | None = None
    ) -> list[Array]:
        """Inputs are arrays, DLPack tensors, OrtValues or lists. No names means every output."""
        return self._run(output_names, input_feed, run_options, frozenset())

    def run_with_ort_values(
        self,
        output_names: Names,
        input_dict_ort_values: Feed,
        run_options: RunOptions | None = None,
        *,
        device_outputs: Set[str] = frozenset(),
    ) -> list[OrtValue]:
        """`device_outputs` stay on the device, to be the inputs of a later run."""
        outputs = self._run(output_names, input_dict_ort_values, run_options, device_outputs)
        return [each if isinstance(each, OrtValue) else OrtValue(each, None) for each in outputs]

    def run_async(
        self,
        output_names: Names,
        input_feed: Feed,
        callback: Callable[[list[Array], Any, str], object],
        user_data: object,
        run_options: RunOptions | None = None,
    ) -> None:
        """Another thread calls `callback(outputs, user_data, error)`; `error` is empty if none."""

        def run_and_call() -> None:
            try:
                outputs, message = self.run(output_names, input_feed, run_options), ""
            except Exception as error:  # The callback is the only way to report it.
                outputs, message = [], str(error)
            callback(outputs, user_data, message)

        threading.Thread(target=run_and_call).start()

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        if not iobinding._targets:
            raise InvalidInputError("no output is bound")
        iobinding._require_device(self._device)
        names, kept = list(iobinding._targets), iobinding._device_outputs()
        iobinding._receive(
            self.run_with_ort_values(names, iobinding._feed(), run_options, device_outputs=kept)
        )

    def prepare(self, shapes: Mapping[str, Sequence[int]] | None = None) -> None:
        """Compiles for inputs of these shapes. Those whose shape is fixed may be left out."""
        self._engine.prepare(shapes or {})

    def profile(self, input_feed: Feed) -> list[KernelTime]:
        """Runs the model with its dispatches timed one at a time."""
        times = self._engine.profile(input_feed)
        return [KernelTime(time.nodes, time.kernel, time.milliseconds) for time in times]

    def statistics(self) -> SessionStatistics:
        counts = self._engine.statistics()
        return SessionStatistics(
            *(getattr(counts, each.name) for each in fields(SessionStatistics))
        )

    def shaders(self) -> dict[str, str]:
        """The source of each that has been planned so far, under a name that is safe for a file."""
        return self._engine.shaders()

    @property
    def device(self) -> DeviceInfo:
        return describe(self._device.info)

    def get_inputs(self) -> list[NodeArg]:
        return self._runner.get_inputs()

    def get_outputs(self) -> list[NodeArg]:
        """What the model leaves open is filled in, where it follows from the inputs."""
        return self._runner.get_outputs()

    def get_overridable_initializers(self) -> list[NodeArg]:
        """The inputs that have a default, and may be left out of a run."""
        return self._runner.get_overridable_initializers()

    def get_modelmeta(self) -> ModelMetadata:
        return self._runner.get_modelmeta()

    def get_session_options(self) -> SessionOptions:
        return copy.deepcopy(self._options)

    def get_providers(self) -> list[str]:
        return [PROVIDER]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {name: {} for name in self.get_providers()}

    def set_providers(
        self, providers: Providers = None, provider_options: ProviderOptions = None
    ) -> None:
        """Moves the session to the device of their `device_id`."""
        choice = device_for(self._chosen_device, providers, provider_options)
        if choice != self._options.device:
            opened(choice)  # If this fails, nothing has changed.
            self._options.device = choice
            self._runner = self._open()

    def get_profiling_start_time_ns(self) -> int:
        return self._runner.get_profiling_start_time_ns()

    def end_profiling(self) -> str:
        """Completes the trace of `enable_profiling`, and gives its file's name, if there is one."""
        return self._runner.end_profiling()

    def disable_fallback(self) -> None:
        """Has no effect: a session never leaves its GPU because that failed."""

    def enable_fallback(self) -> None:
        """Has no effect: a session never leaves its GPU because that failed."""

    @property
    def _providers(self) -> list[str]:
        """Libraries read this and the next, though they are private in ONNX Runtime."""
        return self.get_providers()

    @property
    def _provider_options(self) -> dict[str, dict[str, str]]:
        return self.get_provider_options()

    @functools.cached_property
    def _model(self) -> _native.Model:
        return read_model(self._source, self._options)

    @property
    def _engine(self) -> Engine:
        if not isinstance(self._runner, Engine):
            raise UnsupportedError("this needs a session that leaves nothing to ONNX Runtime")
        return self._runner

    def _open(self) -> Runner:
        model = self._model
        self._device = opened(self._options.device)
        return Engine(model, self._device, self._options)

    def _checked(self, names: Names, options: RunOptions | None) -> Sequence[str]:
        """The outputs of a run."""
        if names and not set(self._runner.output_names).issuperset(names):
            for name in names:
                require_among(self._runner.output_names, name, "output")
        if options is not None:
            check_options(options)
        return names or self._runner.output_names

    def _run(
        self, names: Names, feed: Feed, options: RunOptions | None, kept: Set[str]
    ) -> list[Any]:
        return self._runner.run(self._checked(names, options), feed, options, kept)
