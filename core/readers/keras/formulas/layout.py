"""Operations that move values: indexing, reshaping, joining and padding."""

import itertools
import math
from typing import Any

import numpy as np

from core.errors import Refusal
from core.graph import Tensor, ops
from core.graph.ops.base import axis_of
from core.readers.keras.call import sample_axis
from core.readers.keras.formulas.elementwise import aligned, require_numbers
from core.readers.keras.formulas.reductions import sample_axes
from core.readers.keras.formulas.table import (
    BATCH,
    MIXES_ROWS,
    Batch,
    Sizes,
    batched,
    operate,
    operation,
)
from core.readers.keras.validation import (
    Count,
    Image,
    Integers,
    NonEmpty,
    Numbers,
    check_value,
    is_numeric,
)

_MOST_PARTS = 4096


@operation("shape int_shape")
def shape(x: Any, out_type: Any = None) -> tuple[Any, ...]:
    if isinstance(x, Tensor):
        return BATCH, *x.shape
    return (
        (len(x),) if isinstance(x, tuple) and x and x[0] is BATCH else np.shape(require_numbers(x))
    )


@operation("ndim tf.rank")
def _ndim(x: Any) -> int:
    return len(shape(x))


@operation("getitem get_item")
def get_item(x: Any, key: Any) -> Any:
    keys = list(key) if isinstance(key, list | tuple) else [key]
    if any(isinstance(k, Tensor | list | np.ndarray) for k in keys) and not is_numeric(x):
        raise Refusal("indexing with a list or a tensor is not supported; gather is")
    if not isinstance(x, Tensor):
        return _index_constant(x, keys)
    for k in keys:
        if isinstance(k, slice):
            check_value("a slice", [k.start, k.step], list[int | None])
            check_value("the end of a slice", k.stop, int | Batch | None)
        elif k is not ...:
            check_value("an index", k, int | None)
    if any(isinstance(k, slice) and k.stop is BATCH for k in keys[1:]):
        raise Refusal(MIXES_ROWS)
    if not keys:
        return x
    if keys[0] is ... and sum(k is not None for k in keys[1:]) <= x.rank:
        return x[*keys]
    first, *rest = keys[1:] if keys[0] is ... else keys
    is_whole = isinstance(first, slice) and not first.start and first.step in (None, 1)
    if not is_whole or first.stop not in (None, BATCH):
        raise Refusal(f"it indexes the batch axis, so {MIXES_ROWS}")
    return x[*rest]


def _index_constant(x: Any, keys: list[Any]) -> Any:
    is_list = isinstance(x, list | tuple) and len(keys) == 1
    try:
        return x[keys[0]] if is_list else np.asarray(require_numbers(x))[*keys]
    except (IndexError, OverflowError, TypeError, ValueError) as error:
        raise Refusal(f"{keys!r:.60} is not an index of {x!r:.60}: {error}") from None


@operation("reshape")
def _reshape(x: Tensor | Numbers, shape: Sizes) -> Any:
    first, *sizes = shape
    if not isinstance(x, Tensor):
        try:
            return np.reshape(x, (first, *sizes))
        except TypeError, ValueError:
            raise Refusal(
                f"a constant of shape {np.shape(x)} cannot be reshaped to {shape}"
            ) from None
    if BATCH in sizes or not (first is BATCH or (first == -1 and math.prod(sizes) == x.size)):
        raise Refusal(f"it reshapes to {(first, *sizes)}, so {MIXES_ROWS}")
    return ops.reshape(x, sizes)


@operation("K.batch_flatten")
def _batch_flatten(x: Any) -> Tensor:
    return ops.reshape(batched(x), (-1,))


@operation("expand_dims")
def _expand_dims(x: Tensor | Numbers, axis: int = -1) -> Any:
    if not isinstance(x, Tensor):
        return np.expand_dims(x, axis_of(axis, np.ndim(x) + 1))
    return ops.expand_dims(x, sample_axis(axis, x.rank + 1))


@operation("squeeze")
def _squeeze(x: Tensor, axis: Integers | None = None) -> Tensor:
    if axis is None or not np.size(axis):
        raise Refusal(f"without an axis it drops a batch of one, so {MIXES_ROWS}")
    axes = sample_axes(axis, x)
    return ops.reshape(x, [size for at, size in enumerate(x.shape) if at not in axes])


@operation("transpose K.permute_dimensions")
def _transpose(x: Tensor, axes: NonEmpty[list[int]] | None = None) -> Tensor:
    if axes is None or axes[0] not in (0, -1 - batched(x).rank):
        raise Refusal(f"it moves the batch axis, so {MIXES_ROWS}")
    return ops.transpose(x, sample_axes(axes[1:], x))


@operation("ops.moveaxis")
def _moveaxis(x: Any, source: int, destination: int) -> Tensor:
    return ops.moveaxis(x, *sample_axes([source, destination], x))


@operation("ops.swapaxes tf.matrix_transpose")
def _swapaxes(x: Any, axis1: int = -2, axis2: int = -1) -> Tensor:
    a, b = sample_axes([axis1, axis2], x)
    return ops.transpose(x, [{a: b, b: a}.get(axis, axis) for axis in range(x.rank)])


@operation("flip reverse")
def _flip(x: Any, axis: Any = None) -> Tensor:
    axes = sample_axes(axis, x)
    return batched(x)[*(slice(None, None, -1 if at in axes else 1) for at in range(x.rank))]


@operation("roll")
def _roll(x: Any, shift: int, axis: int | None = None) -> Tensor:
    (at,) = sample_axes(axis, x)
    cut = -shift % x.shape[at]
    parts = [slice(cut, None), slice(cut)][: 1 + bool(cut)]
    return ops.concatenate([ops.slice_axis(x, at, part) for part in parts], at)


@operation("concat ops.concatenate")
def _concatenate(x: NonEmpty[list[Tensor | list[Any]]], axis: int = 0) -> Any:
    if not any(isinstance(part, Tensor) for part in x):
        return tuple(size for part in x if not isinstance(part, Tensor) for size in part)
    return ops.concatenate([*map(batched, x)], *sample_axes(axis, x[0]))


operation("K.concatenate")(lambda x, axis=-1: operate("tf.concat", [x, axis]))


@operation("stack")
def _stack(x: list[Any], axis: int = 0) -> Any:
    if not any(isinstance(part, Tensor) for part in x):
        return tuple(x)
    return ops.stack([*map(batched, x)], sample_axis(axis, batched(x[0]).rank + 1))


def _cut(x: Tensor, at: int, ends: list[int]) -> list[Tensor]:
    return [ops.slice_axis(x, at, slice(*pair)) for pair in itertools.pairwise([0, *ends])]


def _equal_parts(x: Tensor, count: int, at: int) -> list[Tensor]:
    if count > _MOST_PARTS:
        raise Refusal(f"it is past the limit of {_MOST_PARTS:,} parts")
    return ops.split(x, count, at)


@operation("tf.split")
def _split_sizes(x: Any, num_or_size_splits: Count | list[int], axis: int = 0) -> list[Tensor]:
    (at,) = sample_axes(axis, x)
    if isinstance(num_or_size_splits, int):
        return _equal_parts(x, num_or_size_splits, at)
    rest = x.shape[at] - sum(num_or_size_splits) - 1
    return _cut(x, at, [*itertools.accumulate(rest if n < 0 else n for n in num_or_size_splits)])


@operation("ops.split")
def _split_places(x: Any, indices_or_sections: Count | list[int], axis: int = 0) -> list[Tensor]:
    (at,) = sample_axes(axis, x)
    if isinstance(indices_or_sections, int):
        return _equal_parts(x, indices_or_sections, at)
    return _cut(x, at, [*indices_or_sections, x.shape[at]])


@operation("unstack")
def _unstack(x: Any, num: int | None = None, axis: int = 0) -> Any:
    if isinstance(x, tuple):
        return list(x)
    (at,) = sample_axes(axis, x)
    return [ops.slice_axis(part, at, 0) for part in _equal_parts(x, x.shape[at], at)]


@operation("tf.slice")
def _slice(x: Any, begin: list[int], size: list[int | Batch]) -> Any:
    if len(begin) != len(size):
        raise Refusal(f"begin={begin} and size={size} differ in length")
    ends = [None if n == -1 or n is BATCH else at + n for at, n in zip(begin, size, strict=True)]
    return get_item(x, [*map(slice, begin, ends, strict=True)])


@operation("tile")
def _tile(x: Any, repeats: Sizes) -> Tensor:
    first, *counts = repeats
    if first is BATCH and is_numeric(x) and np.shape(x)[:1] == (1,):
        x, first = ops.constant(np.asarray(x)[0]), 1
    if first != 1 or len(counts) != batched(x).rank or BATCH in counts:
        raise Refusal(MIXES_ROWS)
    check_value("repeats", counts, list[Count])
    pairs = list(zip(counts, x.shape, strict=True))
    spaced = ops.reshape(x, [n for size in x.shape for n in (1, size)])
    tiled = ops.broadcast_to(spaced, [n for pair in pairs for n in pair])
    return ops.reshape(tiled, [count * size for count, size in pairs])


@operation("tf.repeat ops.repeat K.repeat_elements")
def _repeat(x: Any, repeats: Integers, axis: int | None = None) -> Tensor:
    (at,) = sample_axes(axis, x)
    check_value("repeats", count := np.squeeze(repeats).tolist(), Count)
    return ops.repeat(x, [count if a == at else 1 for a in range(x.rank)])


@operation("K.repeat")
def _repeat_vector(x: Tensor, n: Count) -> Tensor:
    return ops.broadcast_to(batched(x), (n, *x.shape))


@operation("ops.take")
def _take(x: Tensor | Numbers, indices: Tensor | Integers, axis: int | None = None) -> Tensor:
    if isinstance(indices, Tensor) and not isinstance(x, Tensor) and axis == 0:
        return ops.take(np.asarray(x), indices)
    if isinstance(indices, Tensor):
        raise Refusal("it is supported with constant indices, or on the rows of a constant table")
    (at,) = sample_axes(axis, x := batched(x))
    places = np.asarray(indices, int)
    return ops.take(x, np.asarray(np.where(places < 0, places + x.shape[at], places)), at)


@operation("tf.gather K.gather")
def _gather(
    x: Tensor | Numbers, indices: Tensor | Integers, *, axis: int | None = None, batch_dims: int = 0
) -> Tensor:
    if batch_dims:
        raise Refusal("the argument 'batch_dims' is not supported")
    return _take(x, indices, axis or 0)


@operation("broadcast_to")
def _broadcast_to(x: Any, shape: NonEmpty[list[Count | Batch | None]]) -> Tensor:
    first, *rest = shape
    sizes: list[Any] = rest
    if first not in (None, BATCH):
        raise Refusal(MIXES_ROWS)
    check_value("shape", sizes, list[Count])
    return ops.broadcast_to(aligned(x, len(sizes)), sizes)


@operation("tf.pad")
def pad(
    x: Any, paddings: Integers, mode: str = "constant", constant_values: float | None = 0
) -> Tensor:
    if np.ndim(paddings) != 2 or not len(paddings):
        raise Refusal(f"paddings={paddings!r:.60} must hold (before, after) for each axis")
    first, *widths = np.asarray(paddings, int).tolist()
    if any(first):
        raise Refusal(MIXES_ROWS)
    how: Any = mode.lower()
    padded = ops.pad(batched(x), widths, constant_values or 0)
    if how == "constant":
        return padded
    if how not in ("reflect", "symmetric"):
        raise Refusal(f"the padding mode {mode!r} is not supported")
    for at, pair in enumerate(widths):
        x = ops.take(x, np.pad(np.arange(x.shape[at]), pair, how), at) if any(pair) else x
    return batched(x)


@operation("ops.pad")
def _pad_with_numpy_names(
    x: Any, pad_width: Integers, mode: str = "constant", constant_values: float | None = 0
) -> Tensor:
    return pad(x, pad_width, mode, constant_values)


@operation("tf.depth_to_space")
def _depth_to_space(x: Image, block_size: Count, data_format: str = "NHWC") -> Tensor:
    rows, columns, _ = _image(x, data_format).shape
    blocks = ops.reshape(x, (rows, columns, block_size, block_size, -1))
    moved = ops.transpose(blocks, (0, 2, 1, 3, 4))
    return ops.reshape(moved, (rows * block_size, columns * block_size, -1))


@operation("tf.space_to_depth")
def _space_to_depth(x: Image, block_size: Count, data_format: str = "NHWC") -> Tensor:
    rows, columns, channels = _image(x, data_format).shape
    rows, columns = rows // block_size, columns // block_size
    blocks = ops.reshape(x, (rows, block_size, columns, block_size, channels))
    return ops.reshape(ops.transpose(blocks, (0, 2, 1, 3, 4)), (rows, columns, -1))


def _image(x: Any, data_format: str) -> Tensor:
    if data_format != "NHWC":
        raise Refusal(f"the option data_format={data_format!r} is not supported")
    return batched(x)
