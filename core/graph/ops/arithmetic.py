"""Elementwise operations and reductions."""

from collections.abc import Sequence

from core.graph import primitives as p
from core.graph.functions import FUNCTIONS
from core.graph.ops.base import axis_of, common_shape, constant, make
from core.graph.ops.layout import moveaxis, reshape
from core.graph.tensor import Operand, Tensor

_NEUTRAL = {"add": p.Fill(0), "sub": p.Fill(0), "mul": p.Fill(1), "div": p.Fill(1)}


def apply(function: str, *operands: Operand) -> Tensor:
    """One of `functions.FUNCTIONS`, such as apply("tanh", x)."""
    if function not in FUNCTIONS:
        raise ValueError(f"{function!r} is not one of {', '.join(FUNCTIONS)}")
    inputs = [constant(operand) for operand in operands]
    shape = common_shape(*(x.shape for x in inputs))
    if function in ("add", "mul", "max", "min") and inputs[0].is_constant:
        inputs.reverse()  # passes and targets look for the constant on the right only
    if inputs[-1].op == _NEUTRAL.get(function) and inputs[0].shape == shape:
        return inputs[0]
    return make(p.Map(function), inputs, shape)


def maximum(a: Operand, b: Operand) -> Tensor:
    return apply("max", a, b)


def minimum(a: Operand, b: Operand) -> Tensor:
    return apply("min", a, b)


def relu(x: Tensor) -> Tensor:
    return maximum(x, 0.0)


def clip(x: Tensor, low: Operand, high: Operand) -> Tensor:
    return minimum(maximum(x, low), high)


def where(condition: Operand, a: Operand, b: Operand) -> Tensor:
    return apply("select", condition, a, b)


def power(base: Operand, exponent: Operand) -> Tensor:
    x, n = constant(base), constant(exponent)
    match n.op if not n.shape else None:
        case p.Fill(0.5):
            return apply("sqrt", x)
        case p.Fill(1 | 2 | 3 | 4 as count):
            return x if count == 1 else power(x, count - 1) * x
    return apply("pow", x, n)


def reduce(
    kind: p.Reduction, x: Tensor, axes: int | Sequence[int], keepdims: bool = False
) -> Tensor:
    chosen = {axis_of(axis, x.rank) for axis in ([axes] if isinstance(axes, int) else axes)}
    shape = [1 if a in chosen else n for a, n in enumerate(x.shape) if keepdims or a not in chosen]
    while chosen:
        start = end = max(chosen) + 1
        while start - 1 in chosen:  # neighbouring axes are reduced as one
            start -= 1
            chosen.remove(start)
        before, after = x.shape[:start], x.shape[end:]
        x = reshape(x, (*before, -1, *after))
        if x.shape[start] > 1:
            x = make(p.Reduce(kind, start), [x], before + after)
    return reshape(x, shape)


def mean(x: Tensor, axes: int | Sequence[int], keepdims: bool = False) -> Tensor:
    total = reduce("sum", x, axes, keepdims)
    return total / (x.size // total.size)


def softmax(x: Tensor, axis: int = -1) -> Tensor:
    last = moveaxis(x, axis, -1)
    return moveaxis(make(p.Softmax(), [last], last.shape), -1, axis)
