"""One step's C++ function while it is written: its pointers, and addresses through them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from core.targets.cpp.compiler.memory import Access

type Axes = Sequence[tuple[int, int]]  # (size, stride), outermost first


@dataclass
class Function:
    """The function takes `n`, the number of samples, and then one pointer per argument."""

    arguments: list[Access] = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)
    kernels: tuple[str, ...] = ()  # the headers that it needs
    body: str = ""
    can_fail: bool = False
    counts_samples: bool = False  # it needs the true `n`, even where samples lie across lanes
    takes_direction: bool = False  # a `backwards` argument, which alternates in a loop

    def reads(self, access: Access, name: str = "x") -> str:
        return self._add(access, "const T*", name)

    def writes(self, access: Access, name: str = "y") -> str:
        return self._add(access, "T*", name)

    def _add(self, access: Access, kind: str, name: str) -> str:
        taken = sum(p.split()[-1].rstrip("0123456789") == name for p in self.parameters)
        name += str(taken or "")
        self.arguments.append(access)
        self.parameters.append(f"{kind} {name}")
        return name


def template(name: str, *arguments: object) -> str:
    return f"{name}<{', '.join(map(str, arguments))}>"


def by_sample(pointer: str, access: Access) -> str:
    """The pointer for sample `i`."""
    return f"{pointer} + i * {access.buffer.size}" if access.buffer.size else pointer


def with_batch(access: Access) -> list[tuple[int, int]]:
    """The axes of an access behind the batch's, whose size does not matter but is above 1."""
    return [(2, access.buffer.size), *zip(access.shape, access.strides, strict=True)]


def merge(operands: Iterable[Axes]) -> list[Axes]:
    """Drops axes of size 1, and joins neighbours that are contiguous in every operand."""
    merged: list[tuple[tuple[int, int], ...]] = []
    for axis in zip(*operands, strict=True):
        if axis[0][0] == 1:
            continue
        pairs = list(zip(merged[-1], axis, strict=True)) if merged else []
        if pairs and all(outer[1] == size * stride for outer, (size, stride) in pairs):
            merged[-1] = tuple((outer[0] * size, stride) for outer, (size, stride) in pairs)
        else:
            merged.append(axis)
    return list(zip(*merged, strict=True))


def offset(index: str, axes: Axes) -> str:
    """` + ...`: how far in memory the index-th position of these axes is from the first."""
    [axes] = merge([axes]) or [()]
    text = ""
    for at, (size, stride) in enumerate(axes):
        inner = math.prod(size for size, _ in axes[at + 1 :])
        position = index + f" / {inner}" * (inner > 1) + f" % {size}" * (at > 0)
        if stride:
            text += f" {'+' if stride > 0 else '-'} {position}" + f" * {abs(stride)}" * (
                abs(stride) > 1
            )
    return text
