"""Timing from Python."""

from collections.abc import Callable
from time import perf_counter


def time_call(call: Callable[[], object]) -> float:
    """Seconds per call: the best of 0.3 s of short repetitions."""

    def timed(calls: int) -> float:
        start = perf_counter()
        for _ in range(calls):
            call()
        return (perf_counter() - start) / calls

    calls = max(1, int(2e-3 / min(timed(1), timed(1))))
    end = perf_counter() + 0.3
    times = [timed(calls) for _ in range(3)]
    while perf_counter() < end:
        times.append(timed(calls))
    return min(times)
