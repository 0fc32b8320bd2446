"""Times what Tilewright is compared with. Latency is from host memory to host memory."""

import copy
import functools
import gc
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from accuracy import Array
from onnxruntime.transformers.float16 import convert_float_to_float16
from ort_webgpu import open_on_webgpu, webgpu_devices
from timing import captured, device_ms, median_ms
from torch import Tensor, nn
from workers import Figures
from workload import Workload


@functools.lru_cache(maxsize=1)
def host_model(workload: Workload) -> nn.Module:
    return workload.entry.build_model(workload.size)


@torch.no_grad()
def time_pytorch(mode: str, workload: Workload, precision: str, runs: int) -> Figures:
    """As with Tilewright, inputs and outputs are f32 and pinned at either precision."""
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    gc.collect()
    torch._C._cuda_clearCublasWorkspaces()  # Or only the first entry to need one would count it.
    held_before = torch.cuda.memory_allocated()

    dtype = torch.float16 if precision == "f16" else torch.float32
    model: Any = copy.deepcopy(host_model(workload)).to("cuda", dtype)
    channels_last = precision == "f16" and workload.entry.kind == "classifier"
    if channels_last:
        model = model.to(memory_format=torch.channels_last)
    if mode == "compile":
        torch.compiler.reset()
        model = torch.compile(model, dynamic=False)

    def cast(x: Tensor) -> Tensor:
        if channels_last:
            return x.to(dtype, memory_format=torch.channels_last)
        return x.to(dtype) if x.is_floating_point() else x

    def eager() -> Tensor:
        output: Tensor = model(*map(cast, on_device)).float()
        return output

    on_host = [torch.from_numpy(array).pin_memory() for array in np.load(workload.inputs).values()]
    on_device = [tensor.cuda() for tensor in on_host]
    result = eager().cpu().pin_memory()
    torch.cuda.reset_peak_memory_stats()  # cuDNN's search for algorithms does not count.
    forward = eager if mode == "eager" else captured(eager)

    def host_to_host() -> None:
        for target, source in zip(on_device, on_host, strict=True):
            target.copy_(source, non_blocking=True)
        result.copy_(forward(), non_blocking=True)
        torch.cuda.synchronize()

    return {
        "latency_ms": median_ms(host_to_host, runs),
        "device_ms": None if mode == "eager" else device_ms(forward, runs),
        "peak_memory_bytes": torch.cuda.max_memory_allocated() - held_before,
        **workload.check(precision, result.numpy()),
    }


def time_copy(workload: Workload, _precision: str, runs: int) -> Figures:
    """A copy, on the device, of as many bytes as the workload's output has."""
    source = torch.from_numpy(workload.expected()).cuda()
    target = torch.empty_like(source)
    return {"device_ms": device_ms(lambda: target.copy_(source), runs)}


def webgpu_session(workload: Workload, precision: str, **provider_options: str) -> Any:
    model = onnx.load(workload.model)
    if precision == "f16":
        model = convert_float_to_float16(model, keep_io_types=True)
    return open_on_webgpu(model.SerializeToString(), **provider_options)


def time_onnxruntime_webgpu(workload: Workload, precision: str, runs: int) -> Figures:
    return time_session(webgpu_session(workload, precision), workload, precision, runs)


@functools.cache
def provider_devices() -> list[Any]:
    import onnxruntime_ep_tilewright as plugin

    onnxruntime.register_execution_provider_library("tilewright", plugin.get_library_path())
    return [d for d in onnxruntime.get_ep_devices() if d.ep_name == plugin.get_ep_name()]


def time_provider(workload: Workload, precision: str, runs: int) -> Figures:
    """Tilewright itself, inside ONNX Runtime."""
    options = onnxruntime.SessionOptions()
    options.add_provider_for_devices(provider_devices(), {"precision": precision})
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    session = onnxruntime.InferenceSession(workload.model, options, enable_fallback=0)
    return time_session(session, workload, precision, runs)


def time_session(session: Any, workload: Workload, precision: str, runs: int) -> Figures:
    inputs = dict(np.load(workload.inputs))
    return {
        "latency_ms": median_ms(lambda: session.run(None, inputs), runs),
        **workload.check(precision, session.run(None, inputs)[0]),
    }


def time_onnxruntime_webgpu_captured(workload: Workload, precision: str, runs: int) -> Figures:
    """Graph capture needs every node, input and output to be on the GPU."""
    session = webgpu_session(workload, precision, enableGraphCapture="1", enableInt64="1")
    memory = webgpu_devices()[0].memory_info(onnxruntime.OrtDeviceMemoryType.DEFAULT)

    def with_twin(array: Array) -> tuple[Any, Any]:
        """The array, and room for it on the device."""
        values = onnxruntime.OrtValue
        twin = values.ortvalue_from_shape_and_type(array.shape, array.dtype, memory_info=memory)
        return values.ortvalue_from_numpy(array), twin

    binding = session.io_binding()
    inputs = {name: with_twin(array) for name, array in np.load(workload.inputs).items()}
    for name, (_, on_device) in inputs.items():
        binding.bind_ortvalue_input(name, on_device)
    result, result_on_device = with_twin(np.zeros_like(workload.expected()))
    binding.bind_ortvalue_output("output", result_on_device)

    def host_to_host() -> None:
        onnxruntime.copy_tensors(*zip(*inputs.values(), strict=True))
        session.run_with_iobinding(binding)
        onnxruntime.copy_tensors([result_on_device], [result])

    return {
        "latency_ms": median_ms(host_to_host, runs),
        **workload.check(precision, result.numpy()),
    }


PEERS: dict[str, Callable[[Workload, str, int], Figures]] = {
    "eager": functools.partial(time_pytorch, "eager"),
    "graph": functools.partial(time_pytorch, "graph"),
    "compile": functools.partial(time_pytorch, "compile"),
    "copy": time_copy,
    "ort-webgpu": time_onnxruntime_webgpu,
    "ort-captured": time_onnxruntime_webgpu_captured,
    "provider": time_provider,
}
