"""The activation layers."""

from typing import Annotated

import numpy as np

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.keras import activations, backend_rules
from core.readers.keras.activations import Activation
from core.readers.keras.call import Call
from core.readers.keras.registry import lowering
from core.readers.keras.validation import Constraint, NonEmpty, Numbers

# Some versions of Keras 2 wrote a number as an array without axes.
type Scalar = Annotated[Numbers, Constraint("a number", lambda x: np.ndim(x) == 0)]


@lowering("Activation", keeps_mask=True)
def activation(layer: Call, x: Tensor, *, activation: Activation) -> Tensor:
    return activation(x)


@lowering("ReLU", keeps_mask=True)
def relu(
    layer: Call,
    x: Tensor,
    *,
    max_value: Scalar | None = None,
    negative_slope: Scalar = 0.0,
    threshold: Scalar = 0.0,
) -> Tensor:
    top = None if max_value is None else float(max_value)
    top = activations.single(top) if top and layer.since(3) else top
    return activations.relu(x, float(negative_slope), top, float(threshold))


@lowering("LeakyReLU", keeps_mask=True)
def leaky_relu(
    layer: Call, x: Tensor, *, negative_slope: float = 0.3, alpha: float | None = None
) -> Tensor:
    return activations.leaky_relu(x, float(negative_slope if alpha is None else alpha))


@lowering("PReLU", keeps_mask=True, ignores=("shared_axes",))
def prelu(layer: Call, x: Tensor) -> Tensor:
    return activations.leaky_relu(x, layer.weight("alpha", *[None] * x.rank))


@lowering("ELU", keeps_mask=True)
def elu(layer: Call, x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return activations.elu(x, float(alpha))


@lowering("ThresholdedReLU", keeps_mask=True)
def thresholded_relu(layer: Call, x: Tensor, *, theta: float = 1.0) -> Tensor:
    return activations.threshold(x, float(theta))


@lowering("ParametricSoftplus", keeps_mask=True)
def parametric_softplus(layer: Call, x: Tensor) -> Tensor:
    return activations.softplus(x * layer.weights["beta"]) * layer.weights["alpha"]


@lowering("SReLU", keeps_mask=True)
def s_shaped_relu(layer: Call, x: Tensor) -> Tensor:
    left, left_slope, width, right_slope = layer.weights.values()
    right = left + abs(width)
    tails = ops.minimum(x - left, 0.0) * left_slope + ops.relu(x - right) * right_slope
    return ops.clip(x, left, right) + tails


@lowering("Softmax", keeps_mask=True, ignores=("robust_masking",))
def softmax(
    layer: Call, x: Tensor, mask: Tensor | None = None, *, axis: int | NonEmpty[list[int]] = -1
) -> Tensor:
    if mask is not None and mask.rank != x.rank:
        raise Refusal("its mask has fewer axes than its input, so Keras spreads it over the batch")
    if mask is not None:
        backend_rules.check_masking_in_place(layer)
    axes = layer.list_axes(axis, x)
    return masked_softmax(x, mask, axes, zeroes=layer.since(3, 10))


def masked_softmax(x: Tensor, mask: Tensor | None, axes: list[int], zeroes: bool) -> Tensor:
    """A row that is masked throughout becomes uniform, or 0 where Keras `zeroes` the result."""
    if mask is None:
        return activations.softmax(x, axes)
    y = activations.softmax(ops.where(mask, x, -1e9), axes)
    if mask.is_constant and np.broadcast_to(mask.values, y.shape).any(tuple(axes)).all():
        return y  # such as a causal mask: no row is masked throughout
    return ops.where(mask, y, 0.0) if zeroes else y
