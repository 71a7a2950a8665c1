"""Arithmetic, comparisons and activations."""

import math
from collections.abc import Callable
from functools import partial, reduce, wraps
from typing import Any

import numpy as np

from core.errors import Refusal
from core.graph import Tensor, ops
from core.graph.tensor import Operand
from core.readers.keras import activations
from core.readers.keras.call import sample_axis
from core.readers.keras.files.nodes import leaves
from core.readers.keras.formulas.table import BATCH, MIXES_ROWS, batched, operation
from core.readers.keras.validation import (
    Count,
    Integers,
    NonEmpty,
    Nonzero,
    Numbers,
    check_value,
    get_signature,
    is_numeric,
)

_MOST_CONSTANTS = 1 << 24


def aligned(value: Any, rank: int) -> Operand:
    """An operand of an elementwise operation on samples of that rank."""
    if isinstance(value, Tensor):
        if value.rank != rank:
            raise Refusal(f"its operands differ in rank, so {MIXES_ROWS}")
        return value
    if any(leaf is BATCH for leaf in leaves(value)):
        raise Refusal(MIXES_ROWS)
    if not is_numeric(value):
        raise Refusal(f"{value!r:.60} is not a number")
    array = np.asarray(value)
    if array.ndim > rank + 1 or (array.ndim == rank + 1 and len(array) != 1):
        raise Refusal(f"its constant of shape {array.shape} differs for each row of a batch")
    array = array[0] if array.ndim > rank else array
    return array if array.ndim else float(array)


def elementwise(function: Callable[..., Tensor], is_integral: bool = False) -> Callable[..., Any]:
    """`function` on operands that broadcast. Constants alone give a constant."""

    @wraps(function)
    def lifted(*args: Any, **kwargs: Any) -> Any:
        values = [x for x in (*args, *kwargs.values()) if x is not None]
        tensors = [x for x in values if isinstance(x, Tensor)]
        ranks = (np.ndim(x) for x in values if is_numeric(x))
        rank = tensors[0].rank if tensors else max(ranks, default=0)

        def operand(x: Any) -> Tensor | None:
            return None if x is None and function is _clip else ops.constant(aligned(x, rank))

        y = function(*map(operand, args), **{key: operand(x) for key, x in kwargs.items()})
        if tensors:
            return y
        is_whole = is_integral and all(np.asarray(x).dtype.kind in "iub" for x in values)
        result = y.values.astype(int) if is_whole and _fits_integers(y.values) else y.values
        return result if result.ndim else result.item()

    signature = get_signature(function)  # `aligned` checks the operands, which may be constants
    parameters = [p.replace(annotation=Any) for p in signature.parameters.values()]
    lifted.__dict__["__signature__"] = signature.replace(parameters=parameters)
    return lifted


def _fits_integers(values: np.ndarray) -> bool:
    return bool((np.abs(values) < 2**63).all() and (values % 1 == 0).all())


def not_equal(x: Tensor, y: Operand) -> Tensor:
    return 1 - ops.apply("equal", x, y)


def _floor(x: Tensor) -> Tensor:
    return ops.apply("floor", x)


def truncated(x: Tensor) -> Tensor:
    return ops.where(x < 0, -_floor(-x), _floor(x))


def _clip(x: Tensor, low: Tensor | None, high: Tensor | None) -> Tensor:
    x = batched(x) if low is None else ops.maximum(batched(x), low)
    return x if high is None else ops.minimum(x, high)


def _unary(name: str) -> Callable[[Tensor], Tensor]:
    return lambda x: ops.apply(name, x)


_log, _exp = _unary("log"), _unary("exp")
_INTEGRAL: dict[str, Callable[..., Tensor]] = {
    "add": lambda x, y: x + y,
    "tf.bias_add": lambda x, bias: x + bias,
    "subtract": lambda x, y: x - y,
    "multiply": lambda x, y: x * y,
    "floordiv floor_divide": lambda x, y: _floor(x / y),
    "mod floormod": lambda x, y: x - _floor(x / y) * y,
    "pow power": lambda x, y: x**y,
    "maximum": lambda x, y: ops.maximum(x, y),
    "minimum": lambda x, y: ops.minimum(x, y),
    "squared_difference": lambda x, y: (x - y) ** 2,
    "negative": lambda x: -x,
    "square": lambda x: x * x,
    "abs absolute": _unary("abs"),
    "sign": lambda x: ops.where(ops.apply("isnan", x), x, (x > 0) - (x < 0)),
    "identity stop_gradient copy": lambda x: x,
    "clip clip_by_value": _clip,
    "less": lambda x, y: x < y,
    "less_equal": lambda x, y: x <= y,
    "greater": lambda x, y: x > y,
    "greater_equal": lambda x, y: x >= y,
    "equal tf.eq": lambda x, y: ops.apply("equal", x, y),
    "not_equal tf.ne": not_equal,
    "logical_and": lambda x, y: ops.minimum(not_equal(x, 0), not_equal(y, 0)),
    "logical_or": lambda x, y: ops.maximum(not_equal(x, 0), not_equal(y, 0)),
    "logical_xor": lambda x, y: not_equal(not_equal(x, 0), not_equal(y, 0)),
    "logical_not": lambda x: ops.apply("equal", x, 0),
    "isnan is_nan": _unary("isnan"),
    "where tf.where_v2 K.switch": lambda condition, x, y: ops.where(condition, x, y),
}
_REAL: dict[str, Callable[..., Tensor]] = {
    "divide truediv true_divide tf.realdiv": lambda x, y: x / y,
    "divide_no_nan": lambda x, y: ops.where(ops.apply("equal", y, 0), 0.0, x / y),
    "reciprocal": lambda x: 1 / x,
    "rsqrt": lambda x: 1 / x**0.5,
    "tf.sqrt ops.sqrt": _unary("sqrt"),
    "K.sqrt": lambda x: ops.relu(x) ** 0.5,
    "ceil": lambda x: -_floor(-x),
    "trunc": truncated,
    "tf.round K.round rint": _unary("rint"),
    "log2": lambda x: _log(x) / math.log(2),
    "log10": lambda x: _log(x) / math.log(10),
    "tan": lambda x: ops.apply("sin", x) / ops.apply("cos", x),
    "sinh": lambda x: (ops.apply("expm1", x) - ops.apply("expm1", -x)) * 0.5,
    "cosh": lambda x: (_exp(x) + _exp(-x)) * 0.5,
}
_REAL |= {
    name: _unary(name)
    for name in ("exp", "expm1", "log", "log1p", "erf", "sin", "cos", "floor", "sigmoid", "tanh")
}


def _require_tensor(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return wraps(function)(lambda x, *args, **kwargs: function(batched(x), *args, **kwargs))


for _name, _function in (activations.ALWAYS | activations.SINCE_KERAS_3).items():
    operation(_name)(_require_tensor(_function))
operation("gelu")(activations.gelu)
operation("ops.threshold")(activations.threshold)
operation("ops.re_lu")(activations.relu)
operation("K.hard_sigmoid")(lambda x: activations.hard_sigmoid(batched(x), 0.2))
for _name, _function in (_INTEGRAL | _REAL).items():
    operation(_name)(elementwise(_function, _name in _INTEGRAL))


def _along_axis(function: Callable[[Tensor, int], Tensor]) -> Callable[..., Tensor]:
    def lifted(x: Any, axis: int | None = -1) -> Tensor:
        return function(x, sample_axis(-1 if axis is None else axis, batched(x).rank))

    return lifted


for _name in "softmax", "log_softmax", "glu", "sparsemax":
    operation(_name)(_along_axis((activations.ALWAYS | activations.SINCE_KERAS_3)[_name]))


@operation("ops.gelu")
def _gelu(x: Tensor, approximate: bool = True) -> Tensor:
    return activations.gelu(x, approximate)


@operation("ops.round")
def _round(x: Any, decimals: int = 0) -> Any:
    if abs(decimals) > 300:
        raise Refusal(f"decimals={decimals} is outside the range of float64")
    return elementwise(lambda x: ops.apply("rint", x * 10.0**decimals) / 10.0**decimals)(x)


@operation("add_n")
def _add_n(x: NonEmpty[list[Any]]) -> Any:
    return reduce(elementwise(Tensor.__add__), x)


@operation("cast")
def cast(x: Any, dtype: str) -> Any:
    """Every value stays a floating-point number."""
    if x is BATCH or isinstance(x, tuple):
        return x
    if "float" in dtype.lower() or "double" in dtype.lower() or "half" in dtype.lower():
        return x if isinstance(x, Tensor) else elementwise(activations.linear)(x)
    if "bool" in dtype.lower():
        return elementwise(partial(not_equal, y=0))(x)
    if dtype.lower().removeprefix("dt_") not in ("int", "int32", "int64"):
        raise Refusal(f"a cast to {dtype} is not supported")
    y = elementwise(truncated)(x)
    check_value(f"the operand of a cast to {dtype}", y, Tensor | Integers)
    return y if isinstance(y, Tensor) else np.asarray(y, int) if np.ndim(y) else int(y)


def require_numbers(x: Any) -> Any:
    check_value("a constant", x, Numbers)
    return x


@operation("convert_to_tensor constant array")
def _constant(x: Any, dtype: str | None = None) -> Any:
    return (
        cast(x, dtype) if dtype else x if isinstance(x, Tensor) else np.asarray(require_numbers(x))
    )


@operation("zeros_like")
def _zeros_like(x: Any, dtype: str | None = None) -> Tensor:
    return ops.full(batched(x).shape, 0)


@operation("ones_like")
def _ones_like(x: Any, dtype: str | None = None) -> Tensor:
    return ops.full(batched(x).shape, 1)


@operation("range arange")
def arange(start: Any, limit: Any = None, delta: Nonzero = 1, dtype: Any = None) -> Any:
    start, limit = (0, start) if limit is None else (start, limit)
    if start is BATCH or limit is BATCH:
        raise Refusal(MIXES_ROWS)
    check_value("the bounds of a range", [start, limit], list[float])
    if not abs((limit - start) / delta) <= _MOST_CONSTANTS or math.isinf(delta):
        raise Refusal(f"a range is past the limit of {_MOST_CONSTANTS:,} values")
    return np.arange(start, limit, delta)


def counting(count: int) -> Tensor:
    return ops.constant(arange(count))


@operation("one_hot")
def one_hot(x: Any, depth: Count, *, axis: int | None = -1, dtype: Any = None) -> Tensor:
    hits = ops.apply("equal", truncated(batched(x))[..., None], counting(depth))
    return ops.moveaxis(hits, -1, sample_axis(-1 if axis is None else axis, hits.rank))
