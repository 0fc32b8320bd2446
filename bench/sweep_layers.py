"""Times single layers beside PyTorch, worst first."""

import argparse
import contextlib
import fcntl
import functools
import json
import os
import queue
import re
import statistics
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import tilewright
import torch
from accuracy import Array, accuracy
from layers import LAYERS
from profiles import by_kernel
from timing import captured, device_ms, median_ms
from warming import WARMUPS
from workers import Figures, Worker

RESULTS_VERSION = 1

# A layer is slow if it has less than this part of PyTorch's speed, and is not within the margin.
LEAST_SPEEDUP = 0.5
MARGIN_MS = 0.02
LEAST_MEAN_SPEEDUP = 1.2


@dataclass(frozen=True)
class Result:
    name: str
    ours_ms: float = 0
    pytorch_ms: float = 0
    dispatches: int = 0
    failure: str | None = None
    kernels: list[str] = field(default_factory=list)

    @property
    def speedup(self) -> float:
        return 0 if self.failure or not self.ours_ms else self.pytorch_ms / self.ours_ms

    @property
    def is_slow(self) -> bool:
        return self.speedup < LEAST_SPEEDUP and self.ours_ms - self.pytorch_ms > MARGIN_MS

    def __str__(self) -> str:
        if self.failure:
            return f"{self.name:40}FAILED: {self.failure[:300]}"
        times = f"{self.ours_ms:10.4f}{self.pytorch_ms:10.4f}{self.speedup:8.2f}x"
        return f"{self.name:40}{times}{self.dispatches:6}{'  SLOW' if self.is_slow else ''}"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("pattern", nargs="?", default="", help="a regular expression, to choose layers by name")
    add("--backend", choices=["vulkan", "webgpu", "gles"], default="vulkan", help="Tilewright's")
    add("--check", action="store_true", help="only compare the answers, with PyTorch on the CPU")
    add("--runs", type=int, default=30, help="timed runs")
    add("--workers", type=int, default=os.cpu_count(), help="processes, which take turns to time")
    add("--timeout", type=float, default=120, help="seconds for one layer")
    add(
        "--out",
        type=Path,
        default=Path("build/bench"),
        help="folder for layers.json, with profiles",
    )
    return parser.parse_args()


@contextlib.contextmanager
def turn_on_gpu() -> Iterator[None]:
    """Workers make their inputs and compile side by side, but only one at a time runs anything."""
    with Path(__file__).open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def waits_for_device(forward: Callable[[], object]) -> bool:
    """Whether the host reads something back on the way, which no CUDA graph can do."""
    torch.cuda.set_sync_debug_mode("error")
    try:
        forward()
    except RuntimeError:
        return True
    finally:
        torch.cuda.set_sync_debug_mode("default")
    return False


@torch.no_grad()
def run_pytorch(
    name: str, arrays: dict[str, Array], device: str, runs: int, capture: bool
) -> Figures:
    """The layer's outputs and time. Tilewright's results repeat exactly, so PyTorch's must too."""
    warnings.simplefilter("ignore")
    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"  # cuBLAS is deterministic only with this.
    torch.use_deterministic_algorithms(True, warn_only=True)
    torch.utils.deterministic.fill_uninitialized_memory = False
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_tf32 = False

    tensors = {key: torch.from_numpy(array).to(device) for key, array in arrays.items()}

    def forward() -> tuple[torch.Tensor, ...]:
        return LAYERS[name].forward(tensors)

    with turn_on_gpu():
        outputs = forward()
        if device == "cpu":
            milliseconds = median_ms(forward, runs)
        else:
            launch = captured(forward) if capture and not waits_for_device(forward) else forward
            milliseconds = device_ms(launch, runs)
    return {"outputs": [output.cpu().numpy() for output in outputs], "ms": milliseconds}


@functools.cache
def device_of(backend: Any) -> tilewright.Device:
    return tilewright.Device(backend)


def run_tilewright(name: str, inputs: dict[str, Array], backend: str, runs: int) -> Figures:
    device = device_of(backend)
    session = tilewright.InferenceSession(LAYERS[name].model().SerializeToString(), device=device)
    session.prepare({key: array.shape for key, array in inputs.items()})
    feed = {key: tilewright.OrtValue.ortvalue_from_numpy(a, device) for key, a in inputs.items()}
    names = {each.name for each in session.get_outputs()}
    with turn_on_gpu():
        times = []
        for _ in range(WARMUPS + runs):
            outputs = session.run_with_ort_values(None, feed, device_outputs=names)
            times.append(session.statistics().device_milliseconds)
        dispatches = session.statistics().dispatches
        profile = session.profile(feed) if times[-1] else []
    return {
        "outputs": [output.numpy() for output in outputs],
        "ms": statistics.median(times[WARMUPS:]),
        "dispatches": dispatches,
        "kernels": by_kernel((each.kernel, each.nodes, each.milliseconds) for each in profile),
    }


def disagreement(actual: Array, expected: Array) -> str | None:
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"an output is {actual.dtype}{actual.shape}, not {expected.dtype}{expected.shape}"
    if expected.dtype.kind != "f":
        wrong = np.count_nonzero(actual != expected)
        return f"{wrong} of {expected.size} elements differ" if wrong else None
    found = accuracy(actual, expected)
    return None if found.holds("f16" if expected.itemsize == 2 else "f32") else str(found)


def compare(name: str, options: argparse.Namespace, capture: bool) -> Figures:
    device, runs = ("cpu", 1) if options.check else ("cuda", options.runs)
    inputs = LAYERS[name].sample(weights=False)
    theirs = run_pytorch(name, LAYERS[name].sample(weights=True) | inputs, device, runs, capture)
    ours = run_tilewright(name, inputs, options.backend, runs)
    for actual, expected in zip(ours["outputs"], theirs["outputs"], strict=True):
        if failure := disagreement(actual, expected):
            return {"failure": failure}
    return {
        "ours_ms": ours["ms"],
        "pytorch_ms": theirs["ms"],
        "dispatches": ours["dispatches"],
        "kernels": ours["kernels"],
    }


def measure(name: str, idle: queue.SimpleQueue[Worker], options: argparse.Namespace) -> Result:
    worker = idle.get()
    figures = worker.call(compare, name, options, True)
    if "failed" in figures:  # Some libraries' calls cannot be captured.
        figures = worker.call(compare, name, options, False)
    idle.put(worker)
    return (
        Result(name, failure=figures["failed"]) if "failed" in figures else Result(name, **figures)
    )


def report(results: list[Result]) -> bool:
    """Prints the table, and returns whether the sweep is fast enough."""
    print(f"\n{'':40}{'ours ms':>10}{'PyTorch':>10}{'speed-up':>9}{'disp':>6}")
    print(*sorted(results, key=lambda result: result.speedup), sep="\n")
    timed = [result for result in results if result.speedup]
    mean = statistics.geometric_mean(result.speedup for result in timed) if timed else 0
    slow = sum(result.is_slow for result in timed)
    print(f"geometric mean {mean:.2f}x over {len(timed)} layers; the goal is {LEAST_MEAN_SPEEDUP}x")
    print(f"{slow} below {LEAST_SPEEDUP}x and more than {1000 * MARGIN_MS:.0f} µs behind")
    return mean >= LEAST_MEAN_SPEEDUP and slow == 0


def main() -> int:
    options = parse_options()
    names = [name for name in LAYERS if re.search(options.pattern, name)]
    if not names:
        sys.exit(f"no layer's name matches {options.pattern}")
    options.out.mkdir(parents=True, exist_ok=True)
    results = []
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
    with contextlib.ExitStack() as stack:
        for _ in range(options.workers):
            idle.put(stack.enter_context(contextlib.closing(Worker(options.timeout, "spawn"))))
        threads = stack.enter_context(ThreadPoolExecutor(options.workers))
        for result in threads.map(lambda name: measure(name, idle, options), names):
            results.append(result)
            print(results[-1], flush=True)
            # What has been measured survives a run that is cut short.
            rows = {"version": RESULTS_VERSION, "rows": [asdict(result) for result in results]}
            (options.out / "layers.json").write_text(json.dumps(rows))

    is_fast = report(results)
    failures = sum(result.failure is not None for result in results)
    print(f"{failures} failed or gave another answer than PyTorch")
    return 0 if failures == 0 and (is_fast or options.check) else 1


if __name__ == "__main__":
    sys.exit(main())
