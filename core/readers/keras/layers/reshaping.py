"""Layers that move values without changing them."""

from typing import Any

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.keras.call import Call, sample_axis
from core.readers.keras.layers.spatial import Format, channels_last, check_rank, family
from core.readers.keras.registry import lowering
from core.readers.keras.validation import Count, Length, NonEmpty, Pair, Vector

type Sides = Length | list[Length | Pair[list[Length]]]


def _reshaped(layer: Call, x: Tensor, shape: list[int]) -> Tensor:
    y = ops.reshape(x, shape)
    if x.rank > 1 and x.shape[:1] not in ((1,), y.shape[:1]):
        layer.refuse_streaming()
    return y


@lowering("Flatten")
def flatten(layer: Call, x: Tensor, *, data_format: Format = None) -> Tensor:
    return _reshaped(layer, channels_last(x, data_format)[0] if x.rank > 1 else x, [-1])


@lowering("Reshape")
def reshape(layer: Call, x: Tensor, *, target_shape: list[int]) -> Tensor:
    return _reshaped(layer, x, [max(-1, size) for size in target_shape])


@lowering("Permute")
def permute(layer: Call, x: Tensor, *, dims: NonEmpty[list[int]]) -> Tensor:
    order = [sample_axis(axis, x.rank) for axis in dims]
    if order[0]:
        layer.refuse_streaming()
    return ops.transpose(x, order)


@lowering("RepeatVector")
def repeat_vector(layer: Call, x: Vector, *, n: Count) -> Tensor:
    (size,) = x.shape
    return ops.broadcast_to(x, (n, size))


def _sides(layer: Call, amounts: Any, x: Tensor) -> list[list[int]]:
    """(before, after) for each axis of space."""
    check_rank(layer, x)
    axes = [amounts] * (x.rank - 1) if isinstance(amounts, int) or x.rank == 2 else amounts
    sides = [[pair, pair] if isinstance(pair, int) else list(pair) for pair in axes]
    if len(sides) != x.rank - 1 or any([*map(type, pair)] != [int, int] for pair in sides):
        raise Refusal(f"{amounts} does not fit an input of shape {x.shape}")
    if any(sides[0]):
        layer.refuse_streaming()
    return sides


@lowering(*family("ZeroPadding{}D"))
def zero_padding(layer: Call, x: Tensor, *, padding: Sides, data_format: Format = None) -> Tensor:
    x, restore = channels_last(x, data_format)
    return restore(ops.pad(x, [*_sides(layer, padding, x), (0, 0)]))


@lowering(*family("Cropping{}D"))
def cropping(layer: Call, x: Tensor, *, cropping: Sides, data_format: Format = None) -> Tensor:
    x, restore = channels_last(x, data_format)
    return restore(x[*(slice(start, -end or None) for start, end in _sides(layer, cropping, x))])
