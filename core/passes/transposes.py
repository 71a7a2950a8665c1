"""Cancels the transposes that channels-first layers leave between each other."""

from collections.abc import Callable

from core.graph import Tensor, ops
from core.graph import primitives as p


def _order(x: Tensor) -> list[int] | None:
    """The order of axes, if x is just a transpose of its input."""
    if not isinstance(x.op, p.View) or x.op.offset or x.rank != x.inputs[0].rank:
        return None
    shape = x.inputs[0].shape
    free = dict(enumerate(zip(shape, ops.row_major(shape), strict=True)))
    order = []
    for size, stride in zip(x.shape, x.op.strides, strict=True):
        fitting = [a for a, (n, step) in free.items() if n == size and (n == 1 or step == stride)]
        if not fitting:
            return None
        order.append(fitting[0])
        del free[fitting[0]]
    return order


def cancel_transposes(tensor: Tensor, is_private: Callable[[Tensor], bool]) -> Tensor | None:
    """A transpose moves past elementwise operations until it meets another one."""
    if (order := _order(tensor)) is not None:
        return ops.transpose(tensor.inputs[0], order)
    if not isinstance(tensor.op, p.Map):
        return None
    orders = [_order(x) for x in tensor.inputs if not x.is_constant]
    order = orders[0] if orders else None
    if order is None or len(order) != tensor.rank or any(other != order for other in orders):
        return None
    back = [order.index(axis) for axis in range(tensor.rank)]
    inputs = [
        ops.transpose(ops.reshape(x, (1,) * (tensor.rank - x.rank) + x.shape), back)
        if x.shape
        else x
        for x in tensor.inputs
    ]
    return ops.transpose(ops.apply(tensor.op.function, *inputs), order)
