"""Operations along axes: sums, extremes, moments and norms."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.keras.activations import absolute, exp
from core.readers.keras.call import sample_axis
from core.readers.keras.formulas.elementwise import counting, not_equal
from core.readers.keras.formulas.table import MIXES_ROWS, batched, operation
from core.readers.keras.validation import Integers, check_value

type Reducer = Callable[[Tensor, list[int], bool], Tensor]


def sample_axes(axis: Any, x: Any) -> list[int]:
    if axis is None:
        raise Refusal(f"it has no axis, so {MIXES_ROWS}")
    check_value("axis", axis, Integers)
    return [sample_axis(int(a), batched(x).rank) for a in np.ravel(axis)]


def _variance(x: Tensor, axes: list[int], keepdims: bool) -> Tensor:
    return ops.mean((x - ops.mean(x, axes, keepdims=True)) ** 2, axes, keepdims)


def _logsumexp(x: Tensor, axes: list[int], keepdims: bool) -> Tensor:
    top = ops.reduce("max", x, axes, keepdims=True)
    total = ops.reduce("sum", exp(x - top), axes, keepdims)
    return ops.apply("log", total) + ops.reshape(top, total.shape)


_REDUCERS: dict[str, Reducer] = {
    "sum reduce_sum": partial(ops.reduce, "sum"),
    "max amax reduce_max": partial(ops.reduce, "max"),
    "min amin reduce_min": partial(ops.reduce, "min"),
    "prod reduce_prod": partial(ops.reduce, "prod"),
    "mean reduce_mean": ops.mean,
    "var reduce_variance": _variance,
    "std reduce_std": lambda x, axes, keepdims: _variance(x, axes, keepdims) ** 0.5,
    "logsumexp reduce_logsumexp": _logsumexp,
    "any reduce_any": lambda x, axes, keepdims: ops.reduce("max", not_equal(x, 0), axes, keepdims),
    "all reduce_all": lambda x, axes, keepdims: ops.reduce("min", not_equal(x, 0), axes, keepdims),
}


def _reduction(reducer: Reducer, name: str) -> Callable[..., Any]:
    def lifted(x: Any, axis: Any = None, keepdims: bool = False) -> Any:
        if isinstance(x, tuple) and name.startswith("prod") and all(type(n) is int for n in x):
            return math.prod(x)
        return reducer(batched(x), sample_axes(axis, x), bool(keepdims))

    return lifted


for _names, _reducer in _REDUCERS.items():
    operation(_names)(_reduction(_reducer, _names))


def _position(kind: Any, default: int | None) -> Callable[..., Tensor]:
    def lifted(
        x: Any, axis: int | None = default, *, keepdims: bool = False, output_type: Any = None
    ) -> Tensor:
        (at,) = sample_axes(axis, x)
        places = ops.reshape(counting(x.shape[at]), (-1, *[1] * (x.rank - at - 1)))
        best = ops.reduce(kind, x, at, keepdims=True)
        hits = ops.where(ops.apply("equal", x, best), places, best * 0 + x.shape[at])
        return ops.reduce("min", hits, at, bool(keepdims))

    return lifted


for _kind in "max", "min":
    operation(f"arg{_kind}")(_position(_kind, None))
    operation(f"K.arg{_kind}")(_position(_kind, -1))


@operation("cumsum")
def _cumsum(
    x: Any, axis: int | None = None, *, exclusive: bool = False, reverse: bool = False
) -> Any:
    (at,) = sample_axes(axis, x)

    def step(slices: list[Tensor], old: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        new = [old[0] + slices[0]]
        return new, old if exclusive else new

    steps = ops.moveaxis(x, at, 0)[:: -1 if reverse else 1]
    _, (sums,) = ops.scan(step, [steps], [ops.full(steps.shape[1:], 0)])
    return ops.moveaxis(sums[:: -1 if reverse else 1], 0, at)


@operation("l2_normalize")
def l2_normalize(x: Any, axis: Any = None, epsilon: float = 1e-12) -> Tensor:
    squares = ops.reduce("sum", batched(x) ** 2, sample_axes(axis, x), keepdims=True)
    return batched(x) * (1 / ops.maximum(squares, epsilon) ** 0.5)


@operation("norm")
def _norm(
    x: Tensor, ord: float | str | None = None, axis: Any = None, keepdims: bool = False
) -> Tensor:
    axes = sample_axes(axis, x)
    if ord in (None, "euclidean", "fro") or (ord == 2 and len(axes) == 1):
        return ops.reduce("sum", x**2, axes, bool(keepdims)) ** 0.5
    if ord != 1 or len(axes) > 1:
        raise Refusal(f"the norm of order {ord!r} is not supported")
    return ops.reduce("sum", absolute(x), axes, bool(keepdims))


@operation("ops.normalize")
def _normalize(x: Tensor, axis: Any = -1, order: int = 2, epsilon: float | None = None) -> Tensor:
    return batched(x) / ops.maximum(_norm(x, order, axis, True), epsilon or 1e-7)
