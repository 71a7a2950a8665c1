"""Convolutions: plain, depthwise, separable and transposed."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.keras import backend_rules
from core.readers.keras.activations import Activation, linear
from core.readers.keras.call import Call
from core.readers.keras.layers.dense import LORA
from core.readers.keras.layers.spatial import (
    Format,
    Sizes,
    channels_last,
    check_reach,
    family,
    is_first,
    per_axis,
    rank_of,
)
from core.readers.keras.registry import lowering
from core.readers.keras.validation import Count, Length, Steps


def slide(
    layer: Call,
    operation: Callable[..., Tensor],
    x: Tensor,
    kernel: np.ndarray,
    bias: np.ndarray | None,
    strides: Sizes = 1,
    dilation_rate: Sizes = 1,
    padding: str = "same",
) -> Tensor:
    """`ops.conv` or `ops.depthwise`, with the padding that the writer used."""
    steps, gaps = per_axis(strides, x), per_axis(dilation_rate, x)
    reach = [(size - 1) * gap + 1 for size, gap in zip(kernel.shape, gaps, strict=False)]
    check_reach(x, reach)
    pads: Any = padding
    if padding == "full":
        pads = [(span - 1, span - 1) for span in reach]
    elif padding == "same":
        pads = backend_rules.pad_convolution(layer, x, reach, steps)
    if layer.streams and (reach[0] > 1 or steps[0] > 1):
        if padding != "causal":
            layer.refuse_streaming()
        if x.shape[0] % steps[0]:
            raise Refusal(
                f"a stream needs a multiple of its stride, {steps[0]} steps, in each call"
            )
        if reach[0] > 1:
            history = ops.placeholder((reach[0] - 1, x.shape[1]))
            x, pads = ops.concatenate([history, x], 0), "valid"
            layer.keep([history], [x[1 - reach[0] :]])
    return operation(x, kernel, bias, steps, gaps, pads)


@lowering(*family("Conv{}D"), ignores=LORA)
def convolution(
    layer: Call,
    x: Steps,
    *,
    filters: Count,
    kernel_size: Sizes,
    strides: Sizes = 1,
    padding: str = "valid",
    data_format: Format = None,
    dilation_rate: Sizes = 1,
    groups: Count = 1,
    use_bias: bool = True,
    activation: Activation = linear,
) -> Tensor:
    if x.rank > rank_of(layer) + 1:  # tf.keras takes further leading axes as part of the batch
        each = replace(layer, per_step=True)
        return ops.scan(lambda slices, _: ([], [each(*slices)]), [x], [])[1][0]
    x, restore = channels_last(x, data_format)
    kernel = layer.weight("kernel", *per_axis(kernel_size, x), x.shape[-1] // groups, filters)
    bias = layer.weights["bias"] if use_bias else None
    y = slide(layer, ops.conv, x, kernel, bias, strides, dilation_rate, padding)
    return activation(restore(y))


@lowering(
    *family("DepthwiseConv{}D", "SeparableConv{}D", ranks=(1, 2)), fixed={"groups": 1}
)  # fmt: skip
def depthwise(
    layer: Call,
    x: Steps,
    *,
    kernel_size: Sizes,
    filters: int | None = None,
    depth_multiplier: int = 1,
    strides: Sizes = 1,
    padding: str = "valid",
    data_format: Format = None,
    dilation_rate: Sizes = 1,
    use_bias: bool = True,
    activation: Activation = linear,
) -> Tensor:
    x, restore = channels_last(x, data_format)
    shape = (*per_axis(kernel_size, x), x.shape[-1], depth_multiplier)
    bias = layer.weights["bias"] if use_bias else None
    window = strides, dilation_rate, padding
    if layer.kind.startswith("Depthwise"):
        y = slide(layer, ops.depthwise, x, layer.weight("kernel", *shape), bias, *window)
    else:
        y = slide(layer, ops.depthwise, x, layer.weight("depthwise_kernel", *shape), None, *window)
        mix = layer.weight("pointwise_kernel", *[1] * (x.rank - 1), y.shape[-1], filters)
        y = ops.conv(y, mix, bias)
    return activation(restore(y))


@lowering(*family("Conv{}DTranspose"), fixed={"groups": 1})
def transposed(
    layer: Call,
    x: Steps,
    *,
    filters: Count,
    kernel_size: Sizes,
    strides: Sizes = 1,
    padding: str = "valid",
    output_padding: Length | list[Length] | None = None,
    output_shape: list[Count | None] | None = None,
    data_format: Format = None,
    dilation_rate: Sizes = 1,
    use_bias: bool = True,
    activation: Activation = linear,
) -> Tensor:
    layer.refuse_streaming()
    if padding not in ("valid", "same"):
        raise Refusal(f"the option padding={padding!r} is not supported")
    x, restore = channels_last(x, data_format)
    sizes, steps, gaps = (per_axis(value, x) for value in (kernel_size, strides, dilation_rate))
    check_reach(x, [(size - 1) * gap + 1 for size, gap in zip(sizes, gaps, strict=True)])
    crops, lengths = [], []
    for axis, (size, step, gap) in enumerate(zip(sizes, steps, gaps, strict=True)):
        reach = (size - 1) * gap + 1
        full = (x.shape[axis] - 1) * step + reach
        if output_shape:  # Keras 1
            spatial_shape = output_shape[1 + is_first(data_format) :]
            length = per_axis(spatial_shape[: x.rank - 1], x)[axis]
        elif output_padding is None:
            length = x.shape[axis] * step + (max(0, reach - step) if padding == "valid" else 0)
        else:
            trimmed = 0 if padding == "valid" else reach // 2 * 2
            length = full - trimmed + per_axis(output_padding, x)[axis]
        crops.append(
            backend_rules.compute_transposed_crop(layer, full - length, reach, step)
            if padding == "same"
            else 0
        )
        lengths.append(length)
    kernel = layer.weight("kernel", *sizes, filters, x.shape[-1]).swapaxes(-1, -2)
    bias = layer.weights["bias"] if use_bias else None
    return activation(restore(ops.conv_transpose(x, kernel, bias, steps, gaps, crops, lengths)))
