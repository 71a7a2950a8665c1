"""Pooling: over windows, over everything, and to a given size."""

import math
from typing import Any, Literal

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.keras import backend_rules
from core.readers.keras.call import Call
from core.readers.keras.layers.spatial import (
    Format,
    Sizes,
    channels_last,
    check_rank,
    family,
    per_axis,
)
from core.readers.keras.registry import lowering


def _kind(layer: Call) -> Literal["max", "average"]:
    return "max" if "Max" in layer.kind else "average"


def _pooled(layer: Call, x: Tensor, axes: range | list[int], keepdims: bool) -> Tensor:
    if _kind(layer) == "max":
        return ops.reduce("max", x, axes, keepdims)
    return ops.mean(x, axes, keepdims)


@lowering(*family("MaxPooling{}D", "AveragePooling{}D"))
def pooling(
    layer: Call,
    x: Tensor,
    *,
    pool_size: Sizes = 2,
    strides: Sizes | None = None,
    padding: str = "valid",
    data_format: Format = None,
) -> Tensor:
    check_rank(layer, x)
    x, restore = channels_last(x, data_format)
    sizes, steps = per_axis(pool_size, x), per_axis(strides or pool_size, x)
    if sizes[0] > steps[0] or x.shape[0] % steps[0]:
        layer.refuse_streaming()
    if math.prod(sizes) > max(1 << 16, x.size):
        raise Refusal(f"a window of {sizes} is past the limit for an input of shape {x.shape}")
    pads: Any = padding
    if padding == "same":
        x, pads = backend_rules.pad_pooling(layer, x, sizes, steps, _kind(layer) == "average")
    return restore(ops.pool(_kind(layer), x, sizes, steps, pads))


@lowering(*family("GlobalMaxPooling{}D", "GlobalAveragePooling{}D"))
def global_pooling(
    layer: Call,
    x: Tensor,
    mask: Tensor | None = None,
    *,
    data_format: Format = None,
    keepdims: bool = False,
) -> Tensor:
    check_rank(layer, x)
    layer.refuse_streaming()
    x, restore = channels_last(x, data_format)
    if mask is not None and layer.kind == "GlobalAveragePooling1D":
        backend_rules.check_masking_in_place(layer)
        total = ops.reduce("sum", ops.where(mask[:, None], x, 0.0), 0, keepdims)
        y = total / ops.reduce("sum", mask, 0)
    else:
        y = _pooled(layer, x, range(x.rank - 1), keepdims)
    return restore(y)


@lowering(*family("AdaptiveMaxPooling{}D", "AdaptiveAveragePooling{}D"))
def adaptive_pooling(
    layer: Call, x: Tensor, *, output_size: Sizes, data_format: Format = None
) -> Tensor:
    check_rank(layer, x)
    layer.refuse_streaming()
    x, restore = channels_last(x, data_format)
    for axis, count in enumerate(per_axis(output_size, x)):
        size = x.shape[axis]
        if not 0 < count <= min(size, 4096):
            raise Refusal(f"output_size={output_size} does not fit an input of shape {x.shape}")
        windows = [slice(i * size // count, -(-(i + 1) * size // count)) for i in range(count)]
        parts = [_pooled(layer, ops.slice_axis(x, axis, w), [axis], True) for w in windows]
        x = ops.concatenate(parts, axis)
    return restore(x)
