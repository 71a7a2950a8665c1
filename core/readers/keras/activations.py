"""The activation functions. Each passes NaN on and stays finite for huge inputs."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from core.errors import Refusal
from core.graph import Tensor, ops
from core.graph.ops.base import axis_of
from core.graph.tensor import Operand
from core.readers.keras.files.container import SavedModel
from core.readers.keras.files.custom import is_foreign_module

type Activation = Callable[[Tensor], Tensor]

sigmoid: Activation = partial(ops.apply, "sigmoid")
tanh: Activation = partial(ops.apply, "tanh")
absolute: Activation = partial(ops.apply, "abs")
exp: Activation = partial(ops.apply, "exp")


def single(value: float) -> float:
    """TensorFlow rounds some constants to float32 even in a float64 model."""
    with np.errstate(over="ignore"):
        return float(np.float32(value))


def linear(x: Tensor) -> Tensor:
    return x


def leaky_relu(x: Tensor, negative_slope: Operand = 0.2) -> Tensor:
    slope = single(negative_slope) if isinstance(negative_slope, float) else negative_slope
    return ops.where(x < 0, x * slope, x)


def threshold(x: Tensor, threshold: float, default_value: float = 0.0) -> Tensor:
    return ops.where(x <= threshold, default_value, x)


def relu(
    x: Tensor, negative_slope: float = 0.0, max_value: float | None = None, threshold: float = 0.0
) -> Tensor:
    if negative_slope and not threshold and max_value is None:
        return leaky_relu(x, negative_slope)
    if negative_slope or threshold:
        below: Operand = (x - threshold) * negative_slope if negative_slope else 0.0
        x = ops.where(x <= threshold, below, x)
    else:
        x = ops.relu(x)
    return x if max_value is None else ops.minimum(x, max_value)


def elu(x: Tensor, alpha: float = 1.0) -> Tensor:
    return ops.where(x > 0, x, ops.apply("expm1", x) * alpha)


def celu(x: Tensor, alpha: float = 1.0) -> Tensor:
    return ops.where(x > 0, x, ops.apply("expm1", x / alpha) * alpha)


def softplus(x: Tensor) -> Tensor:
    return ops.relu(x) + ops.apply("log1p", exp(-absolute(x)))


def gelu(x: Tensor, approximate: bool = False) -> Tensor:
    if approximate:
        return x * (tanh((x + x**3 * single(0.044715)) * math.sqrt(2 / math.pi)) * 0.5 + 0.5)
    return x * (ops.apply("erf", x * single(math.sqrt(0.5))) * 0.5 + 0.5)


def silu(x: Tensor, beta: float = 1.0) -> Tensor:
    return x * sigmoid(x * beta)


def hard_sigmoid(x: Tensor, slope: float = 1 / 6) -> Tensor:
    return ops.clip(x * slope + 0.5, 0.0, 1.0)


def hard_shrink(x: Tensor, threshold: float = 0.5) -> Tensor:
    return ops.where(absolute(x) <= threshold, 0.0, x)


def soft_shrink(x: Tensor, threshold: float = 0.5) -> Tensor:
    return x - ops.clip(x, -threshold, threshold)


def sparse_plus(x: Tensor) -> Tensor:
    return ops.where(x < 1, ops.relu(x + 1) ** 2 * 0.25, x)


def squareplus(x: Tensor, b: float = 4) -> Tensor:
    size = absolute(x)
    return x * 0.5 + ops.where(size > 1e15, size, (x * x + b) ** 0.5) * 0.5


def glu(x: Tensor, axis: int = -1) -> Tensor:
    value, gate = ops.split(x, 2, axis)
    return value * sigmoid(gate)


def softmax(x: Tensor, axes: int | Sequence[int] = -1) -> Tensor:
    chosen = sorted(axis_of(axis, x.rank) for axis in ([axes] if isinstance(axes, int) else axes))
    order = [axis for axis in range(x.rank) if axis not in chosen] + chosen
    moved = ops.transpose(x, order)
    flat = ops.softmax(ops.reshape(moved, (*moved.shape[: x.rank - len(chosen)], -1)))
    return ops.transpose(ops.reshape(flat, moved.shape), [*map(order.index, range(x.rank))])


def log_softmax(x: Tensor, axis: int = -1) -> Tensor:
    shifted = x - ops.reduce("max", x, axis, keepdims=True)
    return shifted - ops.apply("log", ops.reduce("sum", exp(shifted), axis, keepdims=True))


def sparsemax(x: Tensor, axis: int = -1) -> Tensor:
    """The cut-off is the largest (sum - 1) / count over the sets of the k largest values."""
    z = ops.moveaxis(x, axis, -1)
    z = z - ops.reduce("max", z, -1, keepdims=True)
    others = z[..., None, :]
    is_above = z[..., None] <= others
    sums = ops.reduce("sum", ops.where(is_above, others, 0.0), -1)
    cut = ops.reduce("max", (sums - 1) / ops.reduce("sum", is_above, -1), -1, keepdims=True)
    return ops.moveaxis(ops.relu(z - cut), -1, axis)


ALWAYS: dict[str, Callable[..., Tensor]] = {
    "linear": linear,
    "relu": relu,
    "relu6": partial(relu, max_value=6.0),
    "leaky_relu": leaky_relu,
    "elu": elu,
    "selu": lambda x: elu(x, 1.6732632423543772) * 1.0507009873554805,
    "sigmoid": sigmoid,
    "log_sigmoid": lambda x: -softplus(-x),
    "hard_sigmoid": hard_sigmoid,
    "tanh": tanh,
    "softmax": softmax,
    "log_softmax": log_softmax,
    "softplus": softplus,
    "softsign": lambda x: x / (absolute(x) + 1),
    "exponential": exp,
    "silu": silu,
    "swish": silu,
    "mish": lambda x: x * tanh(softplus(x)),
}
SINCE_KERAS_3: dict[str, Callable[..., Tensor]] = {
    "celu": celu,
    "glu": glu,
    "hard_shrink": hard_shrink,
    "hard_silu": lambda x: x * hard_sigmoid(x),
    "hard_swish": lambda x: x * hard_sigmoid(x),
    "hard_tanh": lambda x: ops.clip(x, -1.0, 1.0),
    "soft_shrink": soft_shrink,
    "sparse_plus": sparse_plus,
    "sparse_sigmoid": partial(hard_sigmoid, slope=0.5),
    "sparsemax": sparsemax,
    "squareplus": squareplus,
    "tanh_shrink": lambda x: x - tanh(x),
}
_OF_TENSORFLOW: dict[str, Activation] = {
    "softmax_v2": softmax,
    "log_softmax_v2": log_softmax,
    "identity": linear,
    "exp": exp,
    "abs": absolute,
    "sin": partial(ops.apply, "sin"),
    "cos": partial(ops.apply, "cos"),
}
_FIRST_RELEASES = {
    "selu": (2, 0, 5), "exponential": (2, 2, 1), "swish": (2, 3), "gelu": (2, 4), "silu": (2, 4),
    "leaky_relu": (2, 4), "log_softmax": (2, 4), "mish": (2, 13), "hard_silu": (3,),
    "hard_swish": (3,), "celu": (3, 7), "glu": (3, 7), "hard_shrink": (3, 7), "hard_tanh": (3, 7),
    "log_sigmoid": (3, 7), "soft_shrink": (3, 7), "squareplus": (3, 7), "tanh_shrink": (3, 7),
    "sparse_plus": (3, 8), "sparsemax": (3, 8), "sparse_sigmoid": (3, 10),
}  # fmt: skip


def find_activation(value: Any, saved: SavedModel) -> Activation | None:
    """None for the user's own function: one of another module, or one that the writer lacked."""
    name, module = spelled(value)
    writer = saved.writer
    if is_foreign_module(module):
        return None
    if variant := find_variant(value):
        return variant
    if name == "hard_sigmoid" and not writer.since(3):
        return partial(hard_sigmoid, slope=0.2)
    functions = ALWAYS | SINCE_KERAS_3 | {"gelu": gelu}
    if module != "keras" or name.endswith("_v2"):
        functions |= _OF_TENSORFLOW
    elif not saved.possible_writers[-1].since(*_FIRST_RELEASES.get(name, ())) or (
        name == "swish" and writer.is_standalone
    ):
        return None
    if name == "sparsemax" and not writer.since(3, 16):
        raise Refusal("sparsemax was faulty up to Keras 3.15. Use model.save() in a later Keras")
    return functions.get(name)


def find_variant(value: Any) -> Activation | None:
    """A function of Keras that differs from the one of that name in `keras.activations`."""
    name, module = spelled(value)
    if name == "gelu" and ".ops" in module and module.startswith("keras"):
        return partial(gelu, approximate=True)
    if name == "hard_sigmoid" and module.endswith(".backend"):
        return partial(hard_sigmoid, slope=0.2)
    return None


def spelled(value: Any) -> tuple[str, str]:
    """A stored function's name and module."""
    if not isinstance(value, dict):
        return str(value or "linear"), "keras"
    return str(value.get("config")), str(value.get("module", "keras") or "__main__")
