"""ONNX Runtime's WebGPU provider, which is a plugin."""

import functools
import os
from typing import Any

import onnxruntime


@functools.cache
def webgpu_devices() -> list[Any]:
    import onnxruntime_ep_webgpu as plugin

    # In a virtual machine ONNX Runtime may list no GPU. The provider still takes the best adapter.
    os.environ["ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER"] = "1"
    onnxruntime.register_execution_provider_library("webgpu", plugin.get_library_path())
    return [d for d in onnxruntime.get_ep_devices() if d.ep_name == plugin.get_ep_name()]


def open_on_webgpu(model: object, **provider_options: str) -> Any:
    """A session of `model`, which is a path or bytes."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_provider_for_devices(webgpu_devices()[:1], provider_options)
    session = onnxruntime.InferenceSession(model, options)
    session.disable_fallback()
    if "WebGpu" not in session.get_providers()[0]:
        raise RuntimeError(f"ONNX Runtime chose {session.get_providers()}")
    return session
