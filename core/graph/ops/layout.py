"""Operations that move values without changing them."""

import math
from collections.abc import Sequence

import numpy as np

from core.errors import Refusal
from core.graph import primitives as p
from core.graph.ops.base import axis_of, common_shape, constant, full, make, row_major
from core.graph.tensor import Index, Operand, Tensor


def reshape(x: Tensor, shape: Sequence[int]) -> Tensor:
    """One size may be -1."""
    known = math.prod(size for size in shape if size != -1)
    sizes = tuple(x.size // max(known, 1) if size == -1 else size for size in shape)
    if math.prod(sizes) != x.size or list(shape).count(-1) > 1:
        raise Refusal(f"shape {x.shape} cannot be reshaped to {tuple(shape)}")
    source = x.inputs[0] if isinstance(x.op, p.Reshape) else x
    return source if sizes == source.shape else make(p.Reshape(), [source], sizes)


def _layout(x: Tensor) -> tuple[Tensor, int, p.Shape]:
    """Where the values of x lie. Views of views collapse, so opposite transposes cancel."""
    if isinstance(x.op, p.View):
        return x.inputs[0], x.op.offset, x.op.strides
    return x, 0, row_major(x.shape)


def _view(source: Tensor, offset: int, strides: Sequence[int], shape: Sequence[int]) -> Tensor:
    axes = zip(shape, strides, row_major(shape), strict=True)
    if math.prod(shape) == source.size and all(n == 1 or a == b for n, a, b in axes):
        return reshape(source, shape)
    return make(p.View(int(offset), tuple(map(int, strides))), [source], shape)


def transpose(x: Tensor, order: Sequence[int]) -> Tensor:
    axes = [axis_of(axis, x.rank) for axis in order]
    if sorted(axes) != list(range(x.rank)):
        raise Refusal(f"{tuple(order)} is not an order of {x.rank} axes")
    source, offset, strides = _layout(x)
    return _view(source, offset, [strides[a] for a in axes], [x.shape[a] for a in axes])


def moveaxis(x: Tensor, source: int, destination: int) -> Tensor:
    order = list(range(x.rank))
    order.insert(axis_of(destination, x.rank), order.pop(axis_of(source, x.rank)))
    return transpose(x, order)


def index(x: Tensor, key: Index | tuple[Index, ...]) -> Tensor:
    """x[key], with NumPy's basic indexing: integers, slices, None and one ellipsis."""
    keys = list(key) if isinstance(key, tuple) else [key]
    spare = x.rank - sum(k is not None and k is not ... for k in keys)
    if spare < 0 or keys.count(...) > 1:
        raise Refusal(f"too many indices for shape {x.shape}")
    at = keys.index(...) if ... in keys else len(keys)
    keys[at : at + 1] = [slice(None)] * spare
    source, offset, old = _layout(x)
    axes = zip(x.shape, old, strict=True)
    shape, strides = [], []
    for k in keys:
        size, stride = (1, 0) if k is None else next(axes)
        if isinstance(k, int | np.integer):
            if not -size <= k < size:
                raise Refusal(f"index {k} is outside an axis of size {size}")
            offset += k % size * stride
            continue
        if not isinstance(k, slice | None) or (k and k.step == 0):
            raise Refusal(f"{k!r} is not a supported index")
        kept = range(size)[k or slice(None)]
        offset += kept.start * stride
        shape.append(len(kept))
        strides.append(kept.step * stride)
    return _view(source, offset, strides, shape)


def slice_axis(x: Tensor, axis: int, part: slice | int) -> Tensor:
    return index(x, (*[slice(None)] * axis_of(axis, x.rank), part))


def flip(x: Tensor, axis: int) -> Tensor:
    return slice_axis(x, axis, slice(None, None, -1))


def split(x: Tensor, count: int, axis: int = -1) -> list[Tensor]:
    size, rest = divmod(x.shape[axis_of(axis, x.rank)], count)
    if rest:
        raise Refusal(f"an axis of size {x.shape[axis]} does not split into {count} equal parts")
    return [slice_axis(x, axis, slice(i * size, (i + 1) * size)) for i in range(count)]


def expand_dims(x: Tensor, axis: int) -> Tensor:
    at = axis_of(axis, x.rank + 1)
    return reshape(x, (*x.shape[:at], 1, *x.shape[at:]))


def broadcast_to(value: Operand, shape: Sequence[int]) -> Tensor:
    x = constant(value)
    if common_shape(x.shape, tuple(shape)) != tuple(shape):
        raise Refusal(f"shape {x.shape} does not broadcast to {tuple(shape)}")
    source, offset, strides = _layout(x)
    kept = [stride if size > 1 else 0 for size, stride in zip(x.shape, strides, strict=True)]
    return _view(source, offset, [0] * (len(shape) - x.rank) + kept, shape)


def repeat(x: Tensor, counts: Sequence[int]) -> Tensor:
    """Repeats each value counts[axis] times along every axis, as up-sampling does."""
    source, offset, strides = _layout(x)
    pairs = list(zip(x.shape, counts, strict=True))
    spread = [step for stride in strides for step in (stride, 0)]
    repeated = _view(source, offset, spread, [size for pair in pairs for size in pair])
    return reshape(repeated, [size * count for size, count in pairs])


def assemble(
    shape: Sequence[int], parts: Sequence[tuple[Tensor, Sequence[int]]], steps: Sequence[int] = ()
) -> Tensor:
    """Places each (part, corner) in a new tensor, at every steps[axis]-th position."""
    strides = row_major(shape)
    spaced = tuple(s * step for s, step in zip(strides, steps or [1] * len(shape), strict=True))
    places = tuple(p.View(int(math.sumprod(corner, strides)), spaced) for _, corner in parts)
    sources = [part for part, _ in parts]
    return sources[0] if len(parts) == 1 else make(p.Assemble(places), sources, shape)


def concatenate(values: Sequence[Operand], axis: int = -1) -> Tensor:
    tensors = [constant(value) for value in values]
    first = tensors[0].shape
    axis = axis_of(axis, len(first))
    parts, size = [], 0
    for x in tensors:
        if x.rank != len(first) or any(x.shape[a] != first[a] for a in range(x.rank) if a != axis):
            raise Refusal(f"the shapes {first} and {x.shape} cannot be joined along axis {axis}")
        parts.append((x, [size if a == axis else 0 for a in range(x.rank)]))
        size += x.shape[axis]
    return assemble((*first[:axis], size, *first[axis + 1 :]), parts)


def stack(tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
    return concatenate([expand_dims(x, axis) for x in tensors], axis)


def pad(x: Tensor, widths: Sequence[Sequence[int]], value: float = 0.0) -> Tensor:
    """`widths` holds (before, after) for every axis."""
    if len(widths) != x.rank or any(len(pair) != 2 or min(pair) < 0 for pair in widths):
        raise Refusal(f"{widths} is not a padding for shape {x.shape}")
    shape = [size + sum(pair) for size, pair in zip(x.shape, widths, strict=True)]
    corner = [before for before, _ in widths]
    parts = [(x, corner)]
    for axis, (before, after) in enumerate(widths):
        for start, size in (0, before), (before + x.shape[axis], after):
            if size:
                border = full((*x.shape[:axis], size, *shape[axis + 1 :]), value)
                parts.append((border, [*corner[:axis], start] + [0] * (x.rank - axis - 1)))
    return assemble(shape, parts)


def take(table: Operand, ids: Operand, axis: int = 0) -> Tensor:
    """np.take. Either operand may be known only at run time; ids must not be negative."""
    source, positions = constant(table), constant(ids)
    axis = axis_of(axis, source.rank)
    if positions.is_constant and not np.all(
        (positions.values >= 0) & (positions.values < source.shape[axis])
    ):
        raise Refusal(f"an index is outside an axis of size {source.shape[axis]}")
    if source.shape[axis] > 1 << 24:
        raise Refusal("ids above 16,777,216 cannot travel exactly as floating-point numbers")
    shape = (*source.shape[:axis], *positions.shape, *source.shape[axis + 1 :])
    return make(p.Gather(axis), [source, positions], shape)
