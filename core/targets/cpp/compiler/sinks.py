"""Writes a step's elementwise part: loads, arithmetic and one store, on a vector at a time."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from core.graph import Tensor
from core.graph import primitives as p
from core.targets.cpp.compiler.function import Axes, Function, merge, offset, with_batch
from core.targets.cpp.compiler.fuse import Step
from core.targets.cpp.compiler.memory import Access

_SPELLING = {
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "mul": "{0} * {1}",
    "div": "{0} / {1}",
    "neg": "-{0}",
    "less": "if_less({0}, {1}, one(), zero())",
    "less_equal": "if_at_most({0}, {1}, one(), zero())",
    "equal": "if_equal({0}, {1}, one(), zero())",
    "select": "if_equal({0}, zero(), {2}, {1})",
    "isnan": "if_nan({0}, one(), zero())",
}
_WITH_LIMIT = {"max": "at_least({1}, {0})", "min": "at_most({1}, {0})"}


class Sink:
    """`find` gives the place that a tensor is loaded from."""

    def __init__(
        self, step: Step, find: Callable[[Tensor], Access], target: Access, dtype: np.dtype
    ) -> None:
        self.step, self.target, self.dtype = step, target, dtype
        self.loaded = {
            x: _broadcast(find(x), target.shape) for x in step.loads if not isinstance(x.op, p.Fill)
        }

    def after_kernel(self, function: Function, batched: bool) -> str:
        """Columns are the last axis. Rows are the others: of all samples, or of sample `i`."""
        operands = [with_batch(access) for access in (self.target, *self.loaded.values())]
        return self._lambda(function, operands, "r" if batched else "i")

    def alone(self, function: Function) -> str:
        """The whole statement, with rows as long as the operands allow."""
        operands = merge(with_batch(access) for access in (self.target, *self.loaded.values()))
        size = math.prod(self.target.shape)
        if len(operands[0]) == 1:
            rows, columns = "Fixed<1>{}", f"times<{size}>(n)"
        else:
            width = operands[0][-1][0]
            rows, columns = f"times<{size // width}>(n)", f"Fixed<{width}>{{}}"
        return f"each({rows}, {columns}, {self._lambda(function, operands, 'r')});"

    def _lambda(
        self, function: Function, operands: list[Axes] | list[list[tuple[int, int]]], sample: str
    ) -> str:
        def address(pointer: str, axes: Axes) -> tuple[str, int]:
            *rows, (size, stride) = axes
            if sample == "i":
                pointer += offset("i", rows[:1])
                rows = rows[1:]
            stride = stride if size > 1 else 1
            return pointer + offset("r", rows) + offset("c", [(2, stride)]), stride

        step = self.step
        names = {x: self._number(x.op.value) for x in step.loads if isinstance(x.op, p.Fill)}
        if step.core is not None:
            names[step.core] = "v"
        lines: list[str] = []

        def define(tensor: Tensor, expression: str) -> None:
            names[tensor] = f"v{len(lines) + 1}"
            lines.append(f"const V {names[tensor]} = {expression};")

        for (tensor, access), axes in zip(self.loaded.items(), operands[1:], strict=True):
            at, stride = address(function.reads(access), axes)
            loads = {0: f"splat(*({at}))", 1: f"load({at}, lanes)"}
            define(tensor, loads.get(stride, f"load_every({stride}, {at}, lanes)"))
        for tensor in reversed(step.maps):
            define(tensor, _spelling(tensor).format(*(names[x] for x in tensor.inputs)))
        at, stride = address(function.writes(self.target), operands[0])
        store = "store(" if stride == 1 else f"store_every({stride}, "
        width = operands[0][-1][0] if len(operands[0]) > 1 else math.prod(self.target.shape)
        roomy = self.target.buffer.roomy and width == self.target.buffer.size and stride == 1
        lanes = "roomy<Count>(lanes)" if roomy else "lanes"
        lines.append(f"{store}{at}, {names[step.value]}, {lanes});")
        return "PORTGUI_SINK {\n" + "".join(f"  {line}\n" for line in lines) + "}"

    def _number(self, value: float) -> str:
        if math.isnan(value):
            return "not_a_number()"
        if abs(value) > float(np.finfo(self.dtype).max):
            return "infinity()" if value > 0 else "(-infinity())"
        return f"constant({value!r})"


def _spelling(tensor: Tensor) -> str:
    assert isinstance(tensor.op, p.Map)
    name, limit = tensor.op.function, tensor.inputs[-1].op
    if name in _WITH_LIMIT and isinstance(limit, p.Fill) and not math.isnan(limit.value):
        return _WITH_LIMIT[name]
    return _SPELLING.get(name, f"{name}({', '.join(['{}'] * len(tensor.inputs))})")


def _broadcast(access: Access, shape: p.Shape) -> Access:
    kept = (stride * (size > 1) for size, stride in zip(access.shape, access.strides, strict=True))
    return replace(
        access, shape=shape, strides=(0,) * (len(shape) - len(access.shape)) + tuple(kept)
    )
