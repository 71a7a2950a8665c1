"""Does less work before a pooling layer."""

from collections.abc import Callable
from dataclasses import replace

from core.graph import Tensor
from core.graph import primitives as p

_NEVER_FALLING = ("max", "min", "tanh", "sigmoid")


def pool_first(tensor: Tensor, is_private: Callable[[Tensor], bool]) -> Tensor | None:
    """Max pooling moves ahead of activations that never fall, and a convolution before it stops
    at the last position that is pooled."""
    if not isinstance(tensor.op, p.Pool):
        return None
    [x] = tensor.inputs
    if not is_private(x):
        return None
    if (
        tensor.op.kind == "max"
        and isinstance(x.op, p.Map)
        and x.op.function in _NEVER_FALLING
        and all(limit.is_constant and not limit.shape for limit in x.inputs[1:])
    ):
        pooled = replace(tensor, inputs=x.inputs[:1])
        earlier = pool_first(pooled, is_private)
        first = pooled if earlier is None else earlier
        return replace(x, inputs=(first, *x.inputs[1:]), shape=tensor.shape)
    if isinstance(x.op, p.Conv | p.Depthwise):
        used = map(min, x.shape, tensor.op.window.extent(tensor.shape), strict=False)
        return replace(tensor, inputs=(replace(x, shape=(*used, x.shape[-1])),))
    return None
