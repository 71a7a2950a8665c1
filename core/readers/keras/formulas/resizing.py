"""Image resizing, with TensorFlow's sample positions and weights."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.keras.formulas.table import batched, operation

type Taps = tuple[np.ndarray, np.ndarray]  # for each output: the inputs it reads, their weights

_MOST_PIXELS = 1 << 16


def _keys_cubic(d: np.ndarray) -> Any:
    return np.where(d < 1, (1.5 * d - 2.5) * d * d + 1, ((-0.5 * d + 2.5) * d - 4) * d + 2)


def _mitchell_cubic(d: np.ndarray) -> Any:
    near = (7 / 6 * d - 2) * d * d + 8 / 9
    return np.where(d < 1, near, ((-7 / 18 * d + 2) * d - 10 / 3) * d + 16 / 9)


_KERNELS: dict[str, tuple[float, Callable[[np.ndarray], np.ndarray]]] = {
    "bilinear": (1, lambda d: 1 - d),
    "bicubic": (2, _keys_cubic),
    "mitchellcubic": (2, _mitchell_cubic),
    "gaussian": (1.5, lambda d: np.exp(-2 * d * d)),
    "lanczos3": (3, lambda d: np.sinc(d) * np.sinc(d / 3)),
    "lanczos5": (5, lambda d: np.sinc(d) * np.sinc(d / 5)),
}


def _taps(old: int, new: int, method: str, antialias: bool, half_pixels: bool) -> Taps:
    scale = np.float32(old) / np.float32(new)
    steps = np.arange(new, dtype=np.float32)[:, None]
    centres = (steps + 0.5) * scale if half_pixels else steps * scale
    if method == "nearest":
        return np.minimum(np.floor(centres), old - 1), np.ones((new, 1))
    if method == "area":
        start, end = steps * scale, (steps + 1) * scale
        ids = np.floor(start) + np.arange(np.ceil(scale) + 1)
        return np.minimum(ids, old - 1), np.clip(
            np.minimum(ids + 1, end) - np.maximum(ids, start), 0, 1
        ) / scale
    if method not in _KERNELS or (method != "bilinear" and not half_pixels):
        raise Refusal(f"the interpolation {method!r} is not supported")
    radius, kernel = _KERNELS[method]
    places = (centres - 0.5 if half_pixels else centres).astype(float)
    if method == "bicubic" and not antialias:  # TensorFlow looks its weights up in a table
        places = np.floor(places) + np.rint(places % 1 * 1024) / 1024
    width = max(1.0, float(scale)) if antialias else 1.0
    ids = np.floor(places - radius * width) + 1 + np.arange(np.ceil(2 * radius * width))
    distances = np.abs(ids - places) / width
    weights = np.where((distances < radius) & (ids >= 0) & (ids < old), kernel(distances), 0)
    return np.clip(ids, 0, old - 1), weights / weights.sum(1, keepdims=True)


def resized(
    x: Tensor,
    sizes: Sequence[int],
    method: str = "bilinear",
    antialias: bool = False,
    half_pixels: bool = True,
) -> Tensor:
    """x is [height, width, channels]."""
    if (
        x.rank != 3
        or len(sizes) != 2
        or not all(0 < n <= _MOST_PIXELS for n in (*sizes, *x.shape[:2]))
    ):
        raise Refusal(f"an image of shape {x.shape} cannot be resized to {tuple(sizes)}")
    for axis, new in enumerate(sizes):
        old = x.shape[axis]
        if method == "nearest" and new % old == 0:
            x = ops.repeat(x, [new // old if a == axis else 1 for a in range(3)])
        elif new != old or method not in ("bilinear", "bicubic", "area"):
            ids, weights = _taps(old, new, method, antialias, half_pixels)
            factors = weights.T.reshape(-1, new, *[1] * (2 - axis))
            parts = [ops.take(x, column, axis) for column in ids.T]
            x = (
                parts[0]
                if method == "nearest"
                else reduce(Tensor.__add__, map(Tensor.__mul__, parts, factors, strict=True))
            )
    return x


@operation("tf.resize ops.resize")
def _resize(
    x: Any,
    size: Sequence[int],
    method: str = "bilinear",
    *,
    antialias: bool = False,
    fill_mode: str = "constant",
    fill_value: float = 0.0,
    data_format: str | None = None,
) -> Tensor:
    if data_format not in (None, "channels_last"):
        raise Refusal(f"the option data_format={data_format!r} is not supported")
    return resized(batched(x), [*map(int, size)], method, antialias)
