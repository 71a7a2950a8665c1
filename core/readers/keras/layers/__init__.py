"""One lowering for each family of layers. Importing a module registers its lowerings."""

from core.readers.keras.layers import (
    activation,
    attention,
    cells,
    convolution,
    dense,
    images,
    lambdas,
    local,
    merging,
    normalization,
    pooling,
    recurrent,
    regularization,
    reshaping,
)

__all__ = [
    "activation", "attention", "cells", "convolution", "dense", "images", "lambdas", "local",
    "merging", "normalization", "pooling", "recurrent", "regularization", "reshaping",
]  # fmt: skip
