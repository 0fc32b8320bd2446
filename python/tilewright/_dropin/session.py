"""What `onnxruntime.InferenceSession` is after `install`."""

import os
import re
from collections.abc import Set
from typing import Any

from .. import _session
from .._description import dimension_names
from .._device import opened
from .._options import CPU_PROVIDER, PROVIDER, ProviderOptions, Providers, RunOptions
from .._runner import Feed, Runner
from ..errors import Error, InvalidModelError, UnsupportedError
from . import fallback, settings
from .exceptions import as_onnxruntimes


class InferenceSession(_session.InferenceSession):
    """It has the options of `install`, and leaves what it refuses to the real ONNX Runtime."""

    def __init__(
        self,
        path_or_bytes: str | os.PathLike[str] | bytes,
        sess_options: object = None,
        providers: Providers = None,
        provider_options: ProviderOptions = None,
        **keywords: Any,
    ) -> None:
        # Wrappers pass on keywords of their own, which ONNX Runtime ignores.
        known = {key: keywords[key] for key in _session.OPTION_KEYWORDS if key in keywords}
        with as_onnxruntimes():
            super().__init__(
                path_or_bytes,
                sess_options,
                providers,
                provider_options,
                **settings.chosen() | known,
            )
        if self._options.optimized_model_filepath and fallback.is_possible():
            fallback.save_optimized_model(self._source, self._options)

    def get_providers(self) -> list[str]:
        if isinstance(self._runner, fallback.Fallback) and not self._runner.uses_provider:
            return [CPU_PROVIDER]
        return [PROVIDER, CPU_PROVIDER]

    def set_providers(
        self, providers: Providers = None, provider_options: ProviderOptions = None
    ) -> None:
        with as_onnxruntimes():
            super().set_providers(providers, provider_options)

    def _open(self) -> Runner:
        try:
            # ONNX Runtime lets one set of options fix dimensions that only some models have.
            names, dims = dimension_names(self._model), self._options.dims
            self._options.dims = {name: size for name, size in dims.items() if name in names}
            return super()._open()
        except (InvalidModelError, UnsupportedError) as refusal:
            if not fallback.is_possible():
                raise
            self._device = opened(self._options.device)
            return fallback.Fallback(self._source, self._options, refusal, cpu_nodes=[])

    def _run(
        self, names: _session.Names, feed: Feed, options: RunOptions | None, kept: Set[str]
    ) -> list[Any]:
        with as_onnxruntimes():
            names = self._checked(names, options)
            while True:
                runner = self._runner
                try:
                    return runner.run(names, feed, options, kept)
                except UnsupportedError as refusal:
                    # The CPU would not keep to limits.
                    if self._options.limits or not fallback.is_possible():
                        raise
                    # The blamed node goes to the CPU. If that was not enough, all of them do.
                    tried = isinstance(runner, fallback.Fallback) and runner.cpu_nodes
                    nodes = None if tried else _blamed(refusal) or None
                    self._runner = fallback.Fallback(self._source, self._options, refusal, nodes)


def _blamed(refusal: Error) -> list[str]:
    """The node that a message starts with, after any that it lies within."""
    return re.findall(r'\w+ "(.+?)": ', str(refusal))[-1:]
