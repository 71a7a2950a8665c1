"""Where values fall along an axis, and which of them get a tick."""

import math
from collections.abc import Collection
from dataclasses import dataclass

_MOST_TICKS = 7


@dataclass(frozen=True)
class Scale:
    ticks: tuple[float, ...]  # round values; the first and the last are the axis's ends
    log: bool = False

    def fraction(self, value: float) -> float:
        low, high, at = (
            math.log(v) if self.log else v for v in (self.ticks[0], self.ticks[-1], value)
        )
        return (at - low) / (high - low)


def covering(values: Collection[float], log: bool) -> Scale:
    low, high = min(values), max(values)
    if log:
        first = math.floor(math.log10(low))
        span = max(1, math.ceil(math.log10(high)) - first)
        stride = math.ceil(span / (_MOST_TICKS - 1))
        return Scale(tuple(10.0**p for p in range(first, first + span + stride, stride)), log)
    if high - low <= max(1e-12 * abs(high), 1e-100):
        low, high = low - (abs(low) / 10 + 1), high + (abs(high) / 10 + 1)
    least = (high - low) / (_MOST_TICKS - 1)
    if all(float(value).is_integer() for value in values) and high > 1:
        least = max(least, 1)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    return Scale(tuple(i * step for i in range(math.floor(low / step), math.ceil(high / step) + 1)))
