"""Packs weights into one array, in layouts that suit every vector width."""

import numpy as np

from core.graph import Tensor
from core.network import Precision
from core.targets.cpp.compiler.memory import Access, Buffer


class Weights:
    def __init__(self, precision: Precision, compact: bool) -> None:
        self.dtype = np.dtype(precision)
        self.compact = compact  # no padding and no transformed weights
        self.line = 1 if compact else 64 // self.dtype.itemsize
        self._buffer = Buffer(0, "w")
        self._parts: list[np.ndarray] = []
        self._size = 0
        self._known: dict[tuple[object, ...], Access] = {}

    def whole_lines(self, count: int) -> int:
        return -(-count // self.line) * self.line

    def plain(self, weight: Tensor) -> Access:
        """In row-major order. The last cache line is filled with zeros."""
        if (key := (weight,)) not in self._known:
            self._known[key] = self.add(weight.values)
        return self._known[key]

    def matrix(self, kernel: Tensor, panel: int) -> Access:
        if (key := (kernel, panel)) not in self._known:
            self._known[key] = self.panels(kernel.values.reshape(1, -1, kernel.shape[-1]), panel)
        return self._known[key]

    def panels(self, matrices: np.ndarray, panel: int) -> Access:
        """[matrix][depth][column] as [matrix][panel][depth][column]."""
        count, _, columns = matrices.shape
        cut = [self.padded(matrices[..., at : at + panel]) for at in range(0, columns, panel)]
        return self.add(np.concatenate([part.reshape(count, -1) for part in cut], axis=1))

    def padded(self, values: np.ndarray) -> np.ndarray:
        """With the last axis in whole cache lines."""
        result = np.zeros((*values.shape[:-1], self.whole_lines(values.shape[-1])), self.dtype)
        with np.errstate(over="ignore"):
            result[..., : values.shape[-1]] = values
        return result

    def add(self, values: np.ndarray) -> Access:
        access = Access.whole(self._buffer, values.shape, self._size)
        self._parts.append(self.padded(values.reshape(-1)))
        self._size += self._parts[-1].size
        return access

    def packed(self) -> np.ndarray:
        return np.concatenate(self._parts or [np.zeros(self.line, self.dtype)])
