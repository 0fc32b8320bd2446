"""Times a call on the host, or on CUDA."""

import itertools
import statistics
import time
from collections.abc import Callable

import torch
from torch import Tensor
from warming import WARMUPS, warm_up


def median_ms(call: Callable[[], object], runs: int) -> float:
    warm_up(call)
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def device_ms(launch: Callable[[], object], runs: int) -> float:
    """Launches run back to back, so that the time between two events is the device's alone."""
    events = [torch.cuda.Event(enable_timing=True) for _ in range(WARMUPS + runs + 1)]
    for event in events:
        launch()
        event.record()
    torch.cuda.synchronize()
    times: list[float] = [a.elapsed_time(b) for a, b in itertools.pairwise(events[WARMUPS:])]
    return statistics.median(times)


def captured(forward: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """The same work as a CUDA graph."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            forward()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        output = forward()

    def replay() -> Tensor:
        graph.replay()
        return output

    return replay
