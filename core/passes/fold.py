"""Folds neighbouring operations into dense layers and convolutions."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from core.graph import Tensor, ops
from core.graph import primitives as p
from core.graph.functions import FUNCTIONS


def fold_scale_and_shift(tensor: Tensor, is_private: Callable[[Tensor], bool]) -> Tensor | None:
    """Arithmetic with one constant per channel moves into the product before it.

    Nothing moves into a later product: subtracting a mean there would lose a feature's digits.
    """
    if not isinstance(tensor.op, p.Map) or tensor.op.function not in ("add", "sub", "mul", "div"):
        return None
    product, operand = tensor.inputs
    if not (
        isinstance(product.op, p.Dense | p.Conv | p.Depthwise)
        and is_private(product)
        and product.shape == tensor.shape
        and operand.is_constant
        and operand.shape[-1:] in ((), (operand.size,))
    ):
        return None
    x, kernel, bias = product.inputs
    function, amount = FUNCTIONS[tensor.op.function], operand.values.astype(np.float64).ravel()
    with np.errstate(all="ignore"):
        bias = ops.constant(function(bias.values, amount))
        if tensor.op.function in ("mul", "div"):
            kernel = ops.constant(function(kernel.values, amount))
            if not np.abs(kernel.values).max() < np.finfo(np.float32).max:
                return None
    return replace(product, inputs=(x, kernel, bias))


def fold_padding(tensor: Tensor, is_private: Callable[[Tensor], bool]) -> Tensor | None:
    """Zero padding becomes part of the convolution that reads it."""
    if not isinstance(tensor.op, p.Conv | p.Depthwise):
        return None
    padded, *weights = tensor.inputs
    if not isinstance(padded.op, p.Assemble):
        return None
    (x, *borders), place = padded.inputs, padded.op.places[0]
    if (
        any(border.op != p.Fill(0) for border in borders)
        or x.shape[-1] != padded.shape[-1]
        or place.strides != ops.row_major(padded.shape)
    ):
        return None
    corner = np.unravel_index(place.offset, padded.shape)
    window = tensor.op.window
    before = tuple(int(a + b) for a, b in zip(window.before, corner, strict=False))
    op = replace(tensor.op, window=replace(window, before=before))
    return replace(tensor, op=op, inputs=(x, *weights))
