"""Locally connected layers: convolutions with weights of their own at each position."""

import math
from functools import reduce

import numpy as np

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.keras.activations import Activation, linear
from core.readers.keras.call import Call
from core.readers.keras.formulas.elementwise import counting
from core.readers.keras.layers.spatial import (
    Format,
    Sizes,
    channels_last,
    check_rank,
    family,
    is_first,
    per_axis,
)
from core.readers.keras.registry import lowering
from core.readers.keras.validation import Count


@lowering(*family("LocallyConnected{}D", ranks=(1, 2)))
def locally_connected(
    layer: Call,
    x: Tensor,
    *,
    filters: Count,
    kernel_size: Sizes,
    strides: Sizes = 1,
    padding: str = "valid",
    data_format: Format = None,
    implementation: int = 1,
    use_bias: bool = True,
    activation: Activation = linear,
) -> Tensor:
    layer.refuse_streaming()
    check_rank(layer, x)
    moved, restore = channels_last(x, data_format)
    sizes, steps = per_axis(kernel_size, moved), per_axis(strides, moved)
    shifts = [size // 2 if padding == "same" else 0 for size in sizes]
    windows = [
        counting((length - (1 if padding == "same" else size)) // step + 1)[:, None] * step
        + (counting(size) - shift)
        for length, size, step, shift in zip(moved.shape, sizes, steps, shifts, strict=False)
    ]
    counts = [window.shape[0] for window in windows]
    if implementation == 1:
        y = restore(_by_patches(layer, moved, windows, is_first(data_format)))
    else:
        y = _by_matrix(layer, x, windows, filters, is_first(data_format))
    if use_bias:  # Keras reshapes it, where it should have transposed it
        y = y + layer.weight("bias", *counts, filters).reshape(y.shape)
    return activation(y)


def _by_patches(layer: Call, x: Tensor, windows: list[Tensor], channels_first: bool) -> Tensor:
    """The kernel holds a matrix for each position."""
    for axis, window in enumerate(windows):
        x = ops.take(x, window, 2 * axis)
    places, taps = range(0, x.rank - 1, 2), range(1, x.rank - 1, 2)
    order = [*places, -1, *taps] if channels_first else [*places, *taps, -1]
    counts = x.shape[:-1:2]
    patches = ops.reshape(ops.transpose(x, order), (math.prod(counts), 1, -1))
    kernel = layer.weight("kernel", patches.shape[0], patches.shape[2], None)
    return ops.reshape(ops.matmul(patches, kernel), (*counts, -1))


def _by_matrix(
    layer: Call, x: Tensor, windows: list[Tensor], filters: int, channels_first: bool
) -> Tensor:
    """The kernel is one matrix from all inputs to all outputs, or its connected entries alone."""
    lengths = x.shape[1:] if channels_first else x.shape[:-1]
    links = [
        ops.reduce("max", ops.apply("equal", window[..., None], counting(length)), 1)
        for window, length in zip(windows, lengths, strict=True)
    ]
    links.insert(
        0 if channels_first else len(links), ops.full((filters, x.size // math.prod(lengths)), 1)
    )
    shape = [link.shape[0] for link in links]
    whole = ops.full((math.prod(shape), x.size), 0)  # refuses a matrix past the limit
    connected = reduce(np.kron, [link.values != 0 for link in links])
    kernel = layer.weights["kernel"]
    if kernel.size != (connected.sum() if kernel.ndim == 1 else connected.size):
        raise Refusal(f"a kernel of shape {kernel.shape} does not fit an input of shape {x.shape}")
    matrix = np.zeros(whole.shape, kernel.dtype)
    matrix[connected] = kernel if kernel.ndim == 1 else kernel.reshape(x.size, -1).T[connected]
    return ops.reshape(ops.dense(ops.reshape(x, [-1]), matrix.T), shape)
