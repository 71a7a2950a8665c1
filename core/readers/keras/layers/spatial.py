"""What the layers over 1 to 3 axes of space have in common."""

import math
from collections.abc import Callable
from typing import Any

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.keras.call import Call
from core.readers.keras.validation import Count

type Sizes = Count | list[Count]
type Format = str | None

_MOST_PADDING = 1 << 24


def family(*patterns: str, ranks: tuple[int, ...] = (1, 2, 3)) -> list[str]:
    """family("Conv{}D") is Conv1D, Conv2D and Conv3D."""
    return [pattern.format(rank) for pattern in patterns for rank in ranks]


def per_axis(sizes: Any, x: Tensor) -> list[int]:
    listed = [sizes] * (x.rank - 1) if isinstance(sizes, int) else list(sizes)
    if len(listed) != x.rank - 1 or not all(type(size) is int for size in listed):
        raise Refusal(f"the sizes {sizes} do not fit an input of shape {x.shape}")
    return listed


def is_first(data_format: Format) -> bool:
    if data_format not in (None, "channels_first", "channels_last"):
        raise Refusal(f"the option data_format={data_format!r} is not supported")
    return data_format == "channels_first"


def channels_last(x: Tensor, data_format: Format) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
    """x as the primitives want it, and the function that gives a result the original order."""
    if is_first(data_format):
        return ops.moveaxis(x, 0, -1), lambda y: ops.moveaxis(y, -1, 0)
    return x, lambda y: y


def rank_of(layer: Call) -> int:
    return int(next(filter(str.isdigit, layer.kind)))


def check_rank(layer: Call, x: Tensor) -> None:
    rank = rank_of(layer)
    if x.rank != rank + 1:
        raise Refusal(f"it takes {rank + 1} axes beside the batch, but gets the shape {x.shape}")


def check_reach(x: Tensor, reach: list[int]) -> None:
    """A window far larger than its input would cost time and memory on padding alone."""
    padded = math.prod(length + span for length, span in zip(x.shape, reach, strict=False))
    if padded * x.shape[-1] > 8 * x.size + _MOST_PADDING:
        raise Refusal(f"a window that spans {reach} is past the limit for an input of {x.shape}")
