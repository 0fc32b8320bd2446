"""An idle GPU slows its clock, so every timing follows a spell of steady work."""

import time
from collections.abc import Callable

WARMUPS = 5
CLIMB_SECONDS = 0.4


def warm_up(work: Callable[[], object], times: int = WARMUPS) -> None:
    """The first call may compile, and does not count towards the seconds."""
    work()
    end = time.perf_counter() + CLIMB_SECONDS
    while (times := times - 1) > 0 or time.perf_counter() < end:
        work()
