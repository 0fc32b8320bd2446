"""A run's dispatches as text."""

from collections.abc import Iterable


def by_kernel(dispatches: Iterable[tuple[str, list[str], float]]) -> list[str]:
    """A line for each kernel, the slowest first, from each dispatch's kernel, nodes and time."""
    times: dict[str, list[float]] = {}
    names: dict[str, str] = {}
    for kernel, nodes, milliseconds in dispatches:
        times.setdefault(kernel, []).append(milliseconds)
        names.setdefault(kernel, " ".join(nodes[:6]))
    slowest_first = sorted(times, key=lambda kernel: -sum(times[kernel]))
    return [f"{sum(times[k]):9.4f} {len(times[k]):3}x {k}: {names[k]}" for k in slowest_first]
