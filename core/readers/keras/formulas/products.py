"""Matrix products, whose operands may be tensors or constants."""

import re
import string
from typing import Any

import numpy as np

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.keras.call import sample_axis
from core.readers.keras.formulas.elementwise import aligned
from core.readers.keras.formulas.table import MIXES_ROWS, batched, operation
from core.readers.keras.validation import Numbers, Pair


def _ndim(x: Any) -> int:
    return x.rank + 1 if isinstance(x, Tensor) else np.ndim(x)


@operation("einsum")
def einsum(subscripts: str, x: Tensor | Numbers, y: Tensor | Numbers) -> Tensor:
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    if not (arrow and re.fullmatch(r"[a-zA-Z.]+,[a-zA-Z.]+", given)):
        raise Refusal(f"the equation {subscripts!r} is not supported")
    spare = "".join(c for c in string.ascii_letters if c not in subscripts)
    terms = given.split(",")
    counts = [
        _ndim(v) - len(term) + 3 if "..." in term else 0
        for v, term in zip((x, y), terms, strict=True)
    ]
    elided = spare[: max(counts)]
    terms = [
        t.replace("...", elided[len(elided) - n :]) for t, n in zip(terms, counts, strict=True)
    ]
    wanted = wanted.replace("...", elided)
    for value, term in zip((x, y), terms, strict=True):
        if term.find(wanted[:1]) != (0 if isinstance(value, Tensor) else -1) or not wanted:
            raise Refusal(f"with the equation {subscripts!r}, {MIXES_ROWS}")
    left, right = (term.removeprefix(wanted[0]) for term in terms)
    x, y = (v if isinstance(v, Tensor) else aligned(v, np.ndim(v)) for v in (x, y))
    return ops.einsum(f"{left},{right}->{wanted[1:]}", x, y)


@operation("matmul")
def matmul(
    x: Tensor | Numbers, y: Tensor | Numbers, transpose_a: bool = False, transpose_b: bool = False
) -> Tensor:
    if _ndim(y) == 1 and not isinstance(y, Tensor):
        return matmul(x, np.asarray(y)[:, None])[..., 0]
    rank = batched(x if isinstance(x, Tensor) else y).rank  # `aligned` refuses another rank
    if rank == 1 and not (isinstance(y, Tensor) or transpose_a):
        return ops.dense(x, np.asarray(y, float).T if transpose_b else np.asarray(y, float))
    if rank < 2:
        raise Refusal(MIXES_ROWS)
    a, b = (ops.constant(aligned(v, rank)) for v in (x, y))
    return ops.matmul(
        ops.moveaxis(a, -1, -2) if transpose_a else a, ops.moveaxis(b, -1, -2) if transpose_b else b
    )


@operation("dot")
def _dot(x: Tensor | Numbers, y: Tensor | Numbers) -> Tensor:
    if isinstance(y, Tensor):
        raise Refusal(MIXES_ROWS)
    if np.ndim(y) > 2:
        raise Refusal("a dot product with a constant of over 2 axes is not supported")
    return matmul(x, y)


@operation("K.batch_dot")
def batch_dot(x: Tensor, y: Tensor, axes: int | Pair[list[int]] | None = None) -> Tensor:
    if axes is None:
        axes = [-1, -1 if y.rank == 1 else -2]
    first, second = (axes, axes) if isinstance(axes, int) else axes
    a = ops.moveaxis(x, sample_axis(first, batched(x).rank), -1)
    b = ops.moveaxis(y, sample_axis(second, batched(y).rank), 0)
    if a.rank == b.rank == 1 and a.shape == b.shape:
        return ops.reduce("sum", a * b, 0, keepdims=True)
    product = ops.matmul(ops.reshape(a, (-1, a.shape[-1])), ops.reshape(b, (b.shape[0], -1)))
    return ops.reshape(product, a.shape[:-1] + b.shape[1:])
