"""Times the original's calls."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from core.check.original.messages import Timing

type Call = Callable[[], object]

_SECONDS = 0.05  # for each call at each batch size


@dataclass(frozen=True)
class Calls:
    """The ways to run one batch, each already warm."""

    batch: int
    as_called: Call
    tuned: list[Call]


def measure(all_calls: list[Calls]) -> Timing:
    timing = Timing()
    for calls in all_calls:
        seconds = [_fastest(call) / calls.batch for call in (calls.as_called, *calls.tuned)]
        timing.as_called[calls.batch], timing.best[calls.batch] = seconds[0], min(seconds)
    return timing


def _fastest(call: Call) -> float:
    """The least time of any call, which favours the original."""
    times: list[float] = []
    start = last = time.perf_counter()
    while last - start < (_SECONDS if len(times) > 1 else 10 * _SECONDS):
        call()
        times.append(-last + (last := time.perf_counter()))
    return min(times)
