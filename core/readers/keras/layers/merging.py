"""Layers that combine several tensors."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.keras.call import Call, Masked, spread
from core.readers.keras.formulas.elementwise import aligned
from core.readers.keras.formulas.products import batch_dot
from core.readers.keras.formulas.reductions import l2_normalize
from core.readers.keras.registry import lowering
from core.readers.keras.validation import NonEmpty, Numbers, Pair

type Masks = Sequence[Tensor | None]

_FUNCTIONS = {
    "Add": "add", "Subtract": "sub", "Multiply": "mul", "Average": "add", "Maximum": "max",
    "Minimum": "min",
}  # fmt: skip


def _masks(layer: Call, inputs: list[Any]) -> Masks:
    return [None if layer.loses_listed_masks else layer.mask_of(x) for x in inputs]


@lowering(*_FUNCTIONS)
def merge(layer: Call, inputs: list[Tensor | Numbers]) -> Masked:
    if layer.kind == "Subtract" and len(inputs) != 2:
        raise Refusal(f"Subtract requires 2 inputs; got {len(inputs)}")
    if not any(isinstance(x, Tensor) for x in inputs):
        raise Refusal("none of its inputs is a tensor")
    masks = _masks(layer, inputs)
    rank = max(x.rank for x in inputs if isinstance(x, Tensor))
    xs = [x if isinstance(x, Tensor) else ops.constant(aligned(x, rank)) for x in inputs]
    function = partial(ops.apply, _FUNCTIONS[layer.kind])
    mask = _merged(layer, masks)
    if layer.since(3, 4) and layer.kind in ("Multiply", "Maximum", "Minimum"):
        # These leave out what is masked. An input that Keras had to reshape has lost its mask.
        own = [m if x.rank == rank else None for x, m in zip(xs, masks, strict=True)]
        wide = [None if m is None else spread(m, rank) for m in own]
        y = _product(xs, wide) if layer.kind == "Multiply" else _extreme(function, xs, wide)
    else:
        y = reduce(function, xs)
    return Masked(y / len(xs) if layer.kind == "Average" else y, mask)


def _merged(layer: Call, masks: Masks) -> Tensor | None:
    """A step counts if it does in every masked input; from Keras 3.4, in any, if all are masked."""
    present = [mask for mask in masks if mask is not None]
    if not present or (layer.since(3, 4) and len(present) < len(masks)):
        return None
    return reduce(ops.maximum if layer.since(3, 4) else ops.minimum, dict.fromkeys(present))


def _product(xs: list[Tensor], masks: Masks) -> Tensor:
    factors = [x if m is None else ops.where(m, x, 1.0) for x, m in zip(xs, masks, strict=True)]
    y = reduce(Tensor.__mul__, factors)
    present = [mask for mask in masks if mask is not None]
    return ops.where(reduce(ops.maximum, present), y, 0.0) if len(present) == len(xs) else y


def _extreme(function: partial[Tensor], xs: list[Tensor], masks: Masks) -> Tensor:
    y, seen = xs[0], masks[0]
    for x, mask in zip(xs[1:], masks[1:], strict=True):
        x = x if mask is None else ops.where(mask, x, y)
        y = function(y if seen is None else ops.where(seen, y, x), x)
        seen = None if seen is None or mask is None else ops.maximum(seen, mask)
    return y


@lowering("Concatenate")
def concatenate(layer: Call, inputs: NonEmpty[list[Tensor]], *, axis: int = -1) -> Masked:
    at = layer.axis(axis, inputs[0])
    y = ops.concatenate(inputs, at)
    masks = _masks(layer, inputs)
    if all(mask is None for mask in masks):
        return Masked(y, None)
    kind: Any = "max" if layer.since(3, 4) else "min"
    steps = [
        ops.full(x.shape[:-1], 1) if m is None else ops.reduce(kind, spread(m, x.rank), -1)
        for x, m in zip(inputs, masks, strict=True)
    ]
    if at < y.rank - 1:
        return Masked(y, ops.concatenate(steps, at))
    return Masked(y, reduce(partial(ops.apply, kind), steps))


@lowering("Dot")
def dot(
    layer: Call, inputs: Pair[list[Tensor]], *, axes: int | Pair[list[int]], normalize: bool = False
) -> Tensor:
    a, b = inputs
    first, second = (axes, axes) if isinstance(axes, int) else axes
    if max(a.rank, b.rank) > 1:
        layer.refuse_streaming()
    if normalize:
        least = 1e-14 if layer.since(3) else 1e-12
        a, b = l2_normalize(a, first, least), l2_normalize(b, second, least)
    if not layer.since(2, 3) and layer.is_standalone and max(a.rank, b.rank) > 2:
        raise Refusal("Keras 2.2 and earlier define it differently for inputs of over 3 axes")
    return batch_dot(a, b, [first, second])
