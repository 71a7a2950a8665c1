"""Making tensors: inputs, constants, and the one constructor that checks and folds."""

import math
from collections.abc import Sequence

import numpy as np

from core import limits
from core.errors import Refusal
from core.graph import primitives as p
from core.graph.evaluate import compute
from core.graph.tensor import Operand, Tensor


def make(op: p.Primitive, inputs: Sequence[Tensor], shape: Sequence[int]) -> Tensor:
    """A new tensor, computed at once if all its inputs are constants."""
    tensor = Tensor(op, tuple(inputs), tuple(map(int, shape)))
    if min(tensor.shape, default=1) < 1:
        raise Refusal(f"a tensor of shape {tensor.shape} would be empty")
    if tensor.size > limits.TENSOR_VALUES:
        raise Refusal(
            f"a tensor of shape {tensor.shape} is past the limit of {limits.TENSOR_VALUES:,} values"
        )
    if not inputs or isinstance(op, p.Loop) or not all(x.is_constant for x in inputs):
        return tensor
    fills = [np.array([x.op.value]) for x in inputs if isinstance(x.op, p.Fill)]
    if len(fills) == len(inputs) and isinstance(op, p.Reshape | p.View):
        return full(shape, fills[0].item())
    if len(fills) == len(inputs) and isinstance(op, p.Map):
        return full(shape, compute(Tensor(op, (), ()), fills, np.dtype(float)).item())
    moves_only = isinstance(op, p.Reshape | p.View)
    dtype = inputs[0].values.dtype if moves_only else np.dtype(float)
    return constant(compute(tensor, [np.asarray(x.values[None], dtype) for x in inputs], dtype)[0])


def placeholder(shape: Sequence[int]) -> Tensor:
    """An input of a graph, or the current value of a state."""
    return make(p.Input(), (), shape)


def full(shape: Sequence[int], value: float) -> Tensor:
    return make(p.Fill(float(value)), (), shape)


def constant(value: Operand) -> Tensor:
    """An array or NumPy scalar becomes a weight; a Python number becomes part of the code."""
    if isinstance(value, Tensor):
        return value
    if not isinstance(value, np.ndarray | np.generic):
        return full((), value)
    values = np.asarray(value, np.float32 if value.dtype == np.float32 else np.float64)
    return make(p.Weight(values), (), values.shape)


def axis_of(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise Refusal(f"there is no axis {axis} in a sample with {rank} axes")
    return axis % rank


def row_major(shape: Sequence[int]) -> p.Shape:
    """The strides of a contiguous tensor."""
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def common_shape(*shapes: p.Shape) -> p.Shape:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise Refusal(f"the shapes {' and '.join(map(str, shapes))} do not match") from None
