"""Layers that act in training only, and those that mark steps as padding."""

from typing import Any

from core.graph import Tensor, ops
from core.readers.keras.call import Call, Masked
from core.readers.keras.formulas.elementwise import not_equal
from core.readers.keras.registry import lowering
from core.readers.keras.validation import Features


@lowering(
    "InputLayer", "Identity", "ActivityRegularization",
    keeps_mask=True, ignores=("l1", "l2", "batch_shape", "sparse", "ragged", "optional"),
)  # fmt: skip
def identity(layer: Call, x: Any) -> Any:
    return x


@lowering(
    "Dropout", "SpatialDropout1D", "SpatialDropout2D", "SpatialDropout3D", "AlphaDropout",
    "GaussianDropout", "GaussianNoise",
    keeps_mask=True, ignores=("noise_shape", "data_format"),
)  # fmt: skip
def noise(layer: Call, x: Tensor, *, rate: float = 0.0, stddev: float = 0.0) -> Tensor:
    if rate or stddev:
        layer.refuse_training()
    return x


@lowering("Masking")
def masking(layer: Call, x: Features, *, mask_value: float = 0.0) -> Masked:
    mask = ops.reduce("max", not_equal(x, layer.array(mask_value).item()), -1)
    return Masked(ops.where(mask[..., None], x, 0.0) if mask_value else x, mask)


@lowering("SpectralNormalization", ignores=("power_iterations",))
def spectral_normalization(layer: Call, x: Tensor) -> Any:
    """Training leaves the kernel normalised. The inner layer's mask stays on its output."""
    layer.refuse_training()
    y = layer.inner("layer")(x)
    return Masked(y, layer.mask_of(y)) if isinstance(y, Tensor) else y
