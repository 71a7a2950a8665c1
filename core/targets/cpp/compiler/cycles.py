"""Rough counts of cycles, to choose between ways of computing a convolution.

They describe a core with two 64-byte multiply-add units. Narrower cores gain at least as much from
each multiplication that is saved, so one choice serves all.
"""

from dataclasses import dataclass
from functools import cache

from core.targets.cpp.compiler.winograd import Tiling

_L1, _L2, _L3 = 40 << 10, 768 << 10, 12 << 20


@cache
def _tile_cycles(rows: int, vectors: int) -> float:
    """For one step of depth over all rows, as product.hpp tiles them."""
    return min(
        -(-rows // height) * (max(height * vectors, 8) / 2 + (height + vectors) / 8)
        for height in range(1, min(rows, 10, (31 - vectors) // vectors) + 1)
    )


@dataclass(frozen=True)
class Cycles:
    line: int  # values in a cache line
    model_bytes: int  # of all weights, which decides how far away they lie

    def direct(self, pixels: int, depth: int, filters: int) -> float:
        return self._product(pixels, depth, filters) + self._fetch(depth * self._lines(filters), 1)

    def narrow(self, pixels: int, depth: int, filters: int) -> float:
        return pixels * (0.6 * (filters + 1) * self._lines(depth) + 4 * filters)

    def winograd(self, tiling: Tiling, channels: int, filters: int) -> float:
        moved = tiling.count * tiling.block * (self._lines(channels) + self._lines(filters))
        per_line = 2.2 if all(tiling.points) else 1.5
        per_line += (64 * moved > _L1) + 3 * (64 * moved > _L2)
        block = tiling.count * self._product(tiling.block, channels, filters) + moved * per_line
        blocks = -(-tiling.tiles // tiling.block)
        return blocks * block + self._fetch(tiling.count * channels * self._lines(filters), blocks)

    def copy(self, rows: int, width: int) -> float:
        return 2.5 * rows * self._lines(width)

    def _lines(self, values: int) -> int:
        return -(-values // self.line)

    def _product(self, rows: int, depth: int, filters: int) -> float:
        vectors = min(self._lines(filters), 4)
        strips = self._lines(filters) / vectors
        return strips * (depth * _tile_cycles(rows, vectors) + rows * vectors)

    def _fetch(self, lines: int, passes: int) -> float:
        """The part of reading weights that arithmetic does not hide."""
        first = 0.3 if self.model_bytes < _L2 else 1.5 if self.model_bytes < _L3 else 10
        return lines * (first + (passes - 1) * (0.3 if 64 * lines < _L2 else 1.5))
