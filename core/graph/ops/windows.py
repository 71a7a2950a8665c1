"""Convolution and pooling over 1 to 3 axes, channels last.

Padding is "valid", "same" (as TensorFlow places it), "causal", or (before, after) for each axis.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from core.errors import Refusal
from core.graph import primitives as p
from core.graph.ops.arithmetic import reduce
from core.graph.ops.base import full, make
from core.graph.ops.layout import assemble, broadcast_to, concatenate, repeat, reshape, split
from core.graph.ops.products import dense, kernel_and_bias
from core.graph.tensor import Tensor

type Sizes = int | Sequence[int]
type Padding = str | Sequence[Sequence[int]]


def _per_axis(sizes: Sizes, x: Tensor) -> p.Shape:
    result = (sizes,) * (x.rank - 1) if isinstance(sizes, int) else tuple(sizes)
    if not 2 <= x.rank <= 4 or len(result) != x.rank - 1 or min(result) < 1:
        raise Refusal(f"window sizes {sizes} do not fit an input of shape {x.shape}")
    return result


def _window(
    x: Tensor, size: Sizes, strides: Sizes, dilations: Sizes, padding: Padding
) -> tuple[p.Window, p.Shape]:
    """The window, and the number of its positions along each axis."""
    size, strides, dilations = (_per_axis(sizes, x) for sizes in (size, strides, dilations))
    befores, counts = [], []
    for axis, length in enumerate(x.shape[:-1]):
        reach = (size[axis] - 1) * dilations[axis]
        same = max(0, reach - (length - 1) % strides[axis])
        named = {"valid": (0, 0), "causal": (reach, 0), "same": (same // 2, same - same // 2)}
        if isinstance(padding, str) and padding not in named:
            raise Refusal(f"padding {padding!r} is not known")
        before, after = named[padding] if isinstance(padding, str) else padding[axis]
        befores.append(before)
        counts.append((before + length + after - reach - 1) // strides[axis] + 1)
    if min(counts) < 1:
        raise Refusal(f"an input of shape {x.shape} is smaller than the window {size}")
    return p.Window(size, strides, dilations, tuple(befores)), tuple(counts)


def conv(
    x: Tensor,
    kernel: np.ndarray,
    bias: np.ndarray | None = None,
    strides: Sizes = 1,
    dilations: Sizes = 1,
    padding: Padding = "valid",
) -> Tensor:
    """kernel is [*size, C / groups, N]; the number of groups follows from it."""
    if kernel.ndim != x.rank + 1 or x.shape[-1] % kernel.shape[-2]:
        raise Refusal(f"a kernel of shape {kernel.shape} does not fit an input of shape {x.shape}")
    *size, channels, filters = kernel.shape
    groups = x.shape[-1] // channels
    if filters % groups:
        raise Refusal(f"{filters} filters do not split into {groups} groups")
    if groups > 1 and channels == 1:
        return depthwise(x, kernel.reshape(*size, groups, -1), bias, strides, dilations, padding)
    weights = kernel_and_bias(kernel, bias)
    if groups > 1:
        parts = zip(*(split(whole, groups) for whole in (x, *weights)), strict=True)
        return concatenate(
            [conv(part, k.values, b.values, strides, dilations, padding) for part, k, b in parts]
        )
    window, counts = _window(x, size, strides, dilations, padding)
    if counts == x.shape[:-1] and {*size, *window.strides} == {1} and not any(window.before):
        return dense(x, kernel.reshape(channels, filters), bias)
    return make(p.Conv(window), [x, *weights], (*counts, filters))


def depthwise(
    x: Tensor,
    kernel: np.ndarray,
    bias: np.ndarray | None = None,
    strides: Sizes = 1,
    dilations: Sizes = 1,
    padding: Padding = "valid",
) -> Tensor:
    """kernel is [*size, C, multiplier]."""
    if kernel.ndim != x.rank + 1 or x.shape[-1] != kernel.shape[-2]:
        raise Refusal(f"a kernel of shape {kernel.shape} does not fit an input of shape {x.shape}")
    *size, channels, multiplier = kernel.shape
    if channels == 1:
        return conv(x, kernel, bias, strides, dilations, padding)
    x = repeat(x, [1] * len(size) + [multiplier])
    window, counts = _window(x, size, strides, dilations, padding)
    weights = kernel_and_bias(kernel.reshape(*size, -1), bias)
    return make(p.Depthwise(window), [x, *weights], (*counts, x.shape[-1]))


def conv_transpose(
    x: Tensor,
    kernel: np.ndarray,
    bias: np.ndarray | None,
    strides: Sizes,
    dilations: Sizes,
    crop: Sequence[int],
    lengths: Sequence[int],
) -> Tensor:
    """Adds x[i] @ kernel[tap] to output position i * stride + tap * dilation - crop.

    kernel is [*size, C, N], and the result is [*lengths, N]. The outputs whose positions are equal
    modulo the stride form one plain convolution, so nothing is multiplied by an inserted zero.
    """
    strides, dilations = _per_axis(strides, x), _per_axis(dilations, x)
    if kernel.ndim != x.rank + 1 or x.shape[-1] != kernel.shape[-2]:
        raise Refusal(f"a kernel of shape {kernel.shape} does not fit an input of shape {x.shape}")
    shape = (*_per_axis(lengths, x), kernel.shape[-1])
    phases = [range(min(pair)) for pair in zip(strides, lengths, strict=True)]
    if math.prod(map(len, phases)) > 4096:
        raise Refusal(f"strides {strides} are past the limit of 4,096 positions a step")
    parts = []
    for phase in itertools.product(*phases):
        taps, befores, counts, gaps, cuts = [], [], [], [], []
        for axis, (first, stride, gap) in enumerate(zip(phase, strides, dilations, strict=True)):
            at = first + crop[axis]
            met = [t for t in range(kernel.shape[axis])[::-1] if (at - t * gap) % stride == 0]
            start = (at - met[0] * gap) // stride if met else 0
            taps.append(met)
            befores.append(max(0, -start))
            cuts.append(slice(min(max(0, start), x.shape[axis]), None))
            counts.append(len(range(first, lengths[axis], stride)))
            gaps.append(gap // math.gcd(gap, stride))
        if all(taps) and all(cut.start < n for cut, n in zip(cuts, x.shape, strict=False)):
            window = p.Window(tuple(map(len, taps)), (1,) * len(taps), tuple(gaps), tuple(befores))
            weights = kernel_and_bias(kernel[np.ix_(*taps)], bias)
            part = make(p.Conv(window), [x[*cuts], *weights], (*counts, shape[-1]))
        else:
            part = broadcast_to(0.0 if bias is None else bias, (*counts, shape[-1]))
        parts.append((part, (*phase, 0)))
    return assemble(shape, parts, (*strides, 1))


def pool(
    kind: Literal["max", "average"], x: Tensor, size: Sizes, strides: Sizes, padding: Padding
) -> Tensor:
    """An average counts only the values inside the input, as TensorFlow's does."""
    window, counts = _window(x, size, strides, 1, padding)
    primitive = p.Pool(window, "max" if kind == "max" else "sum")
    if window.size == x.shape[:-1] and not any(window.before) and math.prod(counts) == 1:
        pooled = reshape(reduce(primitive.kind, x, range(x.rank - 1)), (*counts, -1))
    else:
        pooled = make(primitive, [x], (*counts, x.shape[-1]))
    if kind == "max":
        return pooled
    inside = make(primitive, [full((*x.shape[:-1], 1), 1)], (*counts, 1)).values
    return pooled * (
        1 / math.prod(window.size) if inside.min() == math.prod(window.size) else 1 / inside
    )
