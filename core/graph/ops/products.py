"""Matrix products."""

import math

import numpy as np

from core.errors import Refusal
from core.graph import primitives as p
from core.graph.ops.arithmetic import reduce
from core.graph.ops.base import common_shape, constant, make
from core.graph.ops.layout import broadcast_to, reshape, transpose
from core.graph.tensor import Operand, Tensor


def kernel_and_bias(kernel: np.ndarray, bias: np.ndarray | None) -> list[Tensor]:
    """The weights of a product. They must be finite, because targets skip inputs that are 0."""
    bias = np.zeros(kernel.shape[-1], kernel.dtype) if bias is None else bias
    if bias.shape != kernel.shape[-1:]:
        raise Refusal(f"a bias of shape {bias.shape} does not fit a kernel of shape {kernel.shape}")
    if not np.isfinite(kernel).all():
        raise Refusal("its weights hold NaN or infinity, so training diverged; train it again")
    return [constant(kernel), constant(bias)]


def dense(x: Tensor, kernel: np.ndarray, bias: np.ndarray | None = None) -> Tensor:
    """x[..., K] @ kernel[K, N] + bias[N]."""
    if kernel.ndim != 2 or x.shape[-1:] != kernel.shape[:1]:
        raise Refusal(f"a kernel of shape {kernel.shape} does not fit an input of shape {x.shape}")
    return make(p.Dense(), [x, *kernel_and_bias(kernel, bias)], (*x.shape[:-1], kernel.shape[1]))


def matmul(left: Operand, right: Operand) -> Tensor:
    """left[..., M, K] @ right[..., K, N]; the leading axes broadcast."""
    a, b = constant(left), constant(right)
    if b.is_constant and b.rank == 2:
        return dense(a, b.values)
    if min(a.rank, b.rank) < 2 or a.shape[-1] != b.shape[-2]:
        raise Refusal(f"the shapes {a.shape} and {b.shape} cannot be multiplied as matrices")
    lead = common_shape(a.shape[:-2], b.shape[:-2])
    a, b = (reshape(broadcast_to(x, lead + x.shape[-2:]), (-1, *x.shape[-2:])) for x in (a, b))
    product = make(p.MatMul(), [a, b], (*a.shape[:2], b.shape[2]))
    return reshape(product, lead + product.shape[1:])


def einsum(equation: str, left: Operand, right: Operand) -> Tensor:
    """np.einsum for two operands, with `->` and without an ellipsis or a repeated letter."""
    given, _, wanted = equation.partition("->")
    first, _, second = given.partition(",")
    a, b = constant(left), constant(right)
    sizes = dict(zip(first + second, a.shape + b.shape, strict=False))
    if (
        any(len(set(term)) != len(term) for term in (first, second, wanted))
        or not ("->" in equation and (first + second).isalpha() and set(wanted) <= set(sizes))
        or [tuple(sizes.get(c) for c in term) for term in (first, second)] != [a.shape, b.shape]
    ):
        raise Refusal(f"the equation {equation!r} does not fit shapes {a.shape} and {b.shape}")
    shared = [c for c in wanted if c in first and c in second]
    summed = [c for c in first if c in second and c not in wanted]
    rows = [c for c in first if c in wanted and c not in second]
    columns = [c for c in second if c in wanted and c not in first]

    def arrange(x: Tensor, letters: str, *groups: list[str]) -> Tensor:
        order = [c for group in groups for c in group]
        x = reduce("sum", x, [i for i, c in enumerate(letters) if c not in order])
        kept = [c for c in letters if c in order]
        shape = [math.prod(sizes[c] for c in group) for group in groups]
        return reshape(transpose(x, [kept.index(c) for c in order]), shape if shared else shape[1:])

    product = matmul(
        arrange(a, first, shared, rows, summed), arrange(b, second, shared, summed, columns)
    )
    letters = shared + rows + columns
    unfolded = reshape(product, [sizes[c] for c in letters])
    return transpose(unfolded, [letters.index(c) for c in wanted])
