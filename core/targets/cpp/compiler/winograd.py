"""The tilings of Winograd's algorithm, and the transformation of kernels for them."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from core.graph.primitives import Shape, Window

# Positive interpolation points in eighths, spread so that rounding errors stay small. Eight
# points are used along one axis only: along two, the error would be ten times as large.
_POINTS = (8,), (5, 12), (4, 8, 16)
_LARGEST_BLOCK = 64


@dataclass(frozen=True)
class Tiling:
    points: tuple[Shape, ...]  # for each of two axes
    tiles: int
    block: int  # tiles that are worked on together

    @property
    def count(self) -> int:
        return math.prod(map(_count, self.points))


def _count(points: Shape) -> int:
    return 2 * len(points) + 2 if points else 1


def two_axes(values: Shape, missing: int = 1) -> Shape:
    return (missing, *values)[-2:]


def tilings(window: Window, pool: Shape, shape: Shape) -> Iterator[Tiling]:
    """Every way to compute a result of `shape`, after max pooling by `pool`."""
    if len(window.size) > 2 or set(window.strides) != {1}:
        return
    facts = (two_axes(x) for x in (window.size, window.dilations, pool, shape[:-1]))
    for down, across in itertools.product(*map(_along_axis, *facts, strict=True)):
        points, tiles = (down[0], across[0]), down[1] * across[1]
        if any(points) and not (all(points) and _POINTS[-1] in points):
            for block in range(1, min(tiles, _LARGEST_BLOCK) + 1):
                yield Tiling(points, tiles, block)


def _along_axis(size: int, gap: int, pool: int, count: int) -> Iterator[tuple[Shape, int]]:
    """The points, and how many tiles they take."""
    for points in _POINTS if size > 1 else [()]:
        step = _count(points) - size + 1
        if step >= min(size, 2) and step % pool == 0 and 1 in (pool, gap):
            yield points, gap * -(-count * pool // (gap * step))


def transform_kernel(kernel: np.ndarray, tiling: Tiling) -> np.ndarray:
    """[*size, channels, filters] as [point, channels, filters]."""
    *size, channels, filters = kernel.shape
    rows, columns = map(_evaluation, tiling.points, two_axes(tuple(size)), strict=True)
    points = np.kron(rows, columns) @ kernel.reshape(-1, channels * filters)
    return np.reshape(points, (-1, channels, filters))


def _evaluation(eighths: Shape, size: int) -> np.ndarray:
    """[point, tap]: evaluates the taps' polynomial, and divides as Lagrange's formula does."""
    if not eighths:
        return np.ones((1, 1))
    points = [0.0, *(sign * point / 8 for point in eighths for sign in (1, -1))]
    finite = [p ** np.arange(size) / math.prod(p - q for q in points if q != p) for p in points]
    return np.array([*finite, np.eye(size)[-1]])
