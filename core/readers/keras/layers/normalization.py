"""The normalisation layers, and Rescaling."""

from typing import Any

import numpy as np

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.keras import backend_rules
from core.readers.keras.call import Call, Masked
from core.readers.keras.formulas.elementwise import aligned
from core.readers.keras.formulas.reductions import l2_normalize
from core.readers.keras.registry import lowering
from core.readers.keras.validation import Numbers

type Axes = int | list[int] | None


def _along(values: np.ndarray, axes: list[int], x: Tensor) -> np.ndarray:
    """Values for those axes, shaped to broadcast against x."""
    shape = [n if a in axes else 1 for a, n in enumerate(x.shape)][min(axes, default=x.rank) :]
    if values.size != np.prod(shape):
        raise Refusal(f"weights of shape {values.shape} do not fit an input of shape {x.shape}")
    return values.reshape(shape)


def _scaled(layer: Call, y: Tensor, axes: list[int], scale: bool, center: bool) -> Tensor:
    y = y * _along(layer.weights["gamma"], axes, y) if scale else y
    return y + _along(layer.weights["beta"], axes, y) if center else y


def _standardised(x: Tensor, axes: list[int], epsilon: float, centred: bool = True) -> Tensor:
    deviation = x - ops.mean(x, axes, keepdims=True)
    variance = ops.mean(deviation**2, axes, keepdims=True)
    return (deviation if centred else x) * (1 / (variance + epsilon) ** 0.5)


@lowering(
    "BatchNormalization", "SyncBatchNormalization", keeps_mask=True,
    ignores=("momentum", "synchronized", "renorm", "renorm_clipping", "renorm_momentum", "fused",
             "virtual_batch_size"),
)  # fmt: skip
def batch_normalization(
    layer: Call,
    x: Tensor,
    *,
    axis: Axes = -1,
    epsilon: float = 1e-3,
    center: bool = True,
    scale: bool = True,
) -> Tensor:
    if layer.spec.config.get("trainable", True) or layer.is_standalone:
        layer.refuse_training()
    if not layer.since(1, 1):
        raise Refusal("Keras 1.0 stored its statistics in several ways. Save it with a later Keras")
    axes = layer.list_axes(axis, x)
    stored = {name: _along(values, axes, x) for name, values in layer.weights.items()}
    with np.errstate(all="ignore"):
        factor = 1 / np.sqrt(stored["moving_variance"].astype(float) + epsilon)
    y: Tensor = (x - stored["moving_mean"]) * (factor * stored["gamma"] if scale else factor)
    return y + stored["beta"] if center else y


@lowering("LayerNormalization", keeps_mask=True)
def layer_normalization(
    layer: Call,
    x: Tensor,
    *,
    axis: Axes = -1,
    epsilon: float = 1e-3,
    center: bool = True,
    scale: bool = True,
    rms_scaling: bool = False,
) -> Tensor:
    axes = layer.list_axes(axis, x)
    if not rms_scaling:
        backend_rules.check_normalized_axes(layer, x, axes)
    y = _standardised(x, axes, epsilon, centred=not rms_scaling)
    return _scaled(layer, y, axes, scale or rms_scaling, center and not rms_scaling)


@lowering("RMSNormalization")
def rms_normalization(layer: Call, x: Tensor, *, axis: Axes = -1, epsilon: float = 1e-6) -> Tensor:
    backend_rules.check_normalized_axes(layer, x, axes := layer.list_axes(axis, x))
    power = ops.mean(x**2, axes, keepdims=True)
    return x * (1 / (power + epsilon) ** 0.5) * aligned(layer.weights["scale"], x.rank)


@lowering("GroupNormalization", keeps_mask=True)
def group_normalization(
    layer: Call,
    x: Tensor,
    mask: Tensor | None = None,
    *,
    groups: int = 32,
    axis: int = -1,
    epsilon: float = 1e-3,
    center: bool = True,
    scale: bool = True,
) -> Tensor:
    if mask is not None and not layer.since(3):
        raise Refusal("a mask on its input is not supported")
    at = layer.axis(axis, x)
    count = x.shape[at] if groups == -1 else groups
    if count < 1 or x.shape[at] % count:
        raise Refusal(f"groups={groups} does not divide {x.shape[at]} channels")
    grouped = ops.reshape(x, (*x.shape[:at], count, -1, *x.shape[at + 1 :]))
    y = _standardised(grouped, [a for a in range(grouped.rank) if a != at], epsilon)
    return _scaled(layer, ops.reshape(y, x.shape), [at], scale, center)


@lowering("UnitNormalization", keeps_mask=True)
def unit_normalization(layer: Call, x: Tensor, *, axis: Axes = -1) -> Tensor:
    return l2_normalize(x, axis, 1e-24 if layer.since(3, 6) else 1e-12)


@lowering("Normalization")
def normalization(
    layer: Call,
    x: Tensor,
    *,
    axis: Axes = -1,
    mean: Numbers | None = None,
    variance: Numbers | None = None,
    invert: bool = False,
) -> Masked:
    axes = layer.list_axes(axis, x)
    if mean is None:
        mean, variance = layer.weights["mean"], layer.weights["variance"]
    elif variance is None:
        raise Refusal("its config has a mean without a variance")
    else:
        stated = mean, variance
        mean, variance = (np.float32(v) if layer.since(3) else layer.array(v) for v in stated)

    def spread(values: Any) -> np.ndarray:
        array = np.asarray(values)
        return array.reshape(()) if array.size == 1 else _along(array, axes[-array.ndim :], x)

    with np.errstate(all="ignore"):
        deviation = np.maximum(np.sqrt(spread(variance).astype(float)), 1e-7)
    y = x * deviation + spread(mean) if invert else (x - spread(mean)) * (1 / deviation)
    return Masked(y, layer.mask_of(x) if layer.since(3) else None)


@lowering("Rescaling")
def rescaling(layer: Call, x: Tensor, *, scale: Numbers, offset: Numbers = 0.0) -> Masked:
    scale, offset = (np.asarray(value, np.float32) for value in (scale, offset))
    if np.ndim(scale) == 1 and x.rank == 3 and x.shape[0] == len(scale) != x.shape[-1]:
        scale = np.reshape(scale, (-1, 1, 1))  # Keras 3 does so when it is set to channels_first
    y = x * aligned(scale, x.rank) + aligned(offset, x.rank)
    return Masked(y, layer.mask_of(x) if layer.since(3) else None)
