"""Tensors, each the result of one primitive, and graphs of them."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from types import EllipsisType, ModuleType

import numpy as np

from core.graph import primitives as p
from core.graph.primitives import Primitive, Shape

type Operand = Tensor | np.ndarray | float
type Index = int | slice | EllipsisType | None

_layer: ContextVar[str] = ContextVar("layer", default="")


@contextmanager
def in_layer(name: str) -> Iterator[None]:
    """Tensors made inside the block remember `name` as their source layer."""
    token = _layer.set(name)
    try:
        yield
    finally:
        _layer.reset(token)


def _ops() -> ModuleType:
    from core.graph import ops

    return ops


def _operator(function: str, swap: bool = False) -> Callable[[Tensor, Operand], Tensor]:
    def method(self: Tensor, other: Operand) -> Tensor:
        result: Tensor = _ops().apply(function, *((other, self) if swap else (self, other)))
        return result

    return method


@dataclass(frozen=True, eq=False, repr=False)
class Tensor:
    """One sample's value. Arithmetic and indexing work as in NumPy, without a batch axis."""

    op: Primitive
    inputs: tuple[Tensor, ...]
    shape: Shape
    layer: str = field(default_factory=_layer.get)

    __array_ufunc__ = None  # so that `array * tensor` comes here
    __add__, __radd__ = _operator("add"), _operator("add", swap=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", swap=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", swap=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", swap=True)
    __lt__, __gt__ = _operator("less"), _operator("less", swap=True)
    __le__, __ge__ = _operator("less_equal"), _operator("less_equal", swap=True)

    def __neg__(self) -> Tensor:
        result: Tensor = _ops().apply("neg", self)
        return result

    def __pow__(self, exponent: Operand) -> Tensor:
        result: Tensor = _ops().power(self, exponent)
        return result

    def __getitem__(self, key: Index | tuple[Index, ...]) -> Tensor:
        result: Tensor = _ops().index(self, key)
        return result

    def __bool__(self) -> bool:
        raise TypeError("a tensor has no truth value; use ops.where")

    def __repr__(self) -> str:
        return f"<{type(self.op).__name__} {self.shape} of {self.layer!r}>"

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_constant(self) -> bool:
        return isinstance(self.op, p.Weight | p.Fill)

    @property
    def values(self) -> np.ndarray:
        """The values of a constant."""
        if isinstance(self.op, p.Fill):
            return np.broadcast_to(self.op.value, self.shape)
        if isinstance(self.op, p.Weight):
            return self.op.values
        raise TypeError(f"{self} is known only at run time")

    @property
    def multiply_adds(self) -> int:
        match self.op:
            case p.Dense() | p.MatMul():
                return self.size * self.inputs[0].shape[-1]
            case p.Conv() | p.Depthwise():
                return self.size * self.inputs[1].size // self.shape[-1]
            case p.Loop(body):
                return self.inputs[0].shape[0] * body.multiply_adds
        return 0


@dataclass(frozen=True)
class State:
    """A value kept between calls: `current` is an input that starts at zero and becomes `next`."""

    current: Tensor
    next: Tensor


@dataclass(frozen=True, eq=False)
class Graph:
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    states: tuple[State, ...] = ()

    @property
    def roots(self) -> tuple[Tensor, ...]:
        """What one call must compute."""
        return self.outputs + tuple(state.next for state in self.states)

    @cached_property
    def tensors(self) -> list[Tensor]:
        """Every tensor that the roots need, each after its inputs. Loop bodies are not entered."""
        return _ordered(self.roots)

    @cached_property
    def readers(self) -> dict[Tensor, list[Tensor]]:
        """For each tensor, those that have it as an input, once per use."""
        readers: dict[Tensor, list[Tensor]] = {tensor: [] for tensor in self.tensors}
        for tensor in self.tensors:
            for source in tensor.inputs:
                readers[source].append(tensor)
        return readers

    @property
    def multiply_adds(self) -> int:
        return sum(tensor.multiply_adds for tensor in self.tensors)


def _ordered(roots: Iterable[Tensor]) -> list[Tensor]:
    done: dict[Tensor, None] = {}
    stack = [(root, False) for root in roots][::-1]
    while stack:
        tensor, inputs_done = stack.pop()
        if inputs_done:
            done[tensor] = None
        elif tensor not in done:
            stack.append((tensor, True))
            stack += [(source, False) for source in reversed(tensor.inputs)]
    return list(done)
