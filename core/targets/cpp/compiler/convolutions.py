"""Chooses how each convolution is computed, and gives kernels the padding that they need."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from operator import itemgetter

from core.graph import Graph, Tensor, ops
from core.graph import primitives as p
from core.passes.rewrite import rewrite
from core.targets.cpp.compiler.cycles import Cycles
from core.targets.cpp.compiler.weights import Weights
from core.targets.cpp.compiler.winograd import Tiling, tilings

_LARGEST_FUSED_POOL = 4
_FEWEST_WINOGRAD_CHANNELS = 6
_WINOGRAD_MARGIN = 1.1  # it must be clearly faster, since it rounds more and its weights are larger


@dataclass(frozen=True)
class PlannedConv(p.Conv):
    """A convolution and the max pooling after it. Without a tiling, its input holds the padding."""

    pool: p.Shape
    tiling: Tiling | None = None


def choose_algorithms(graph: Graph, weights: Weights) -> Graph:
    stored = sum(x.size for x in graph.tensors if isinstance(x.op, p.Weight))
    cycles = Cycles(weights.line, stored * weights.dtype.itemsize)

    def plan(tensor: Tensor, is_private: Callable[[Tensor], bool]) -> Tensor | None:
        if isinstance(tensor.op, p.MatMul):
            a, b = tensor.inputs
            spare = weights.whole_lines(b.shape[-1]) - b.shape[-1]
            return replace(tensor, inputs=(a, ops.pad(b, [(0, 0), (0, 0), (0, spare)])))
        if not isinstance(conv := tensor.op, p.Conv):
            return None
        if not isinstance(conv, PlannedConv):
            conv = PlannedConv(conv.window, (1,) * (tensor.rank - 1))
        options = _options(tensor, conv, cycles)
        return (next(options) if weights.compact else min(options, key=itemgetter(0)))[1]

    return rewrite(rewrite(graph, _absorb_pooling), plan)


def _options(tensor: Tensor, conv: PlannedConv, cycles: Cycles) -> Iterator[tuple[float, Tensor]]:
    """Ways to compute the tensor, with their costs. The first is the direct one."""
    x, kernel, bias = tensor.inputs
    window, filters = conv.window, tensor.shape[-1]
    counts = tuple(count * group for count, group in zip(tensor.shape, conv.pool, strict=False))
    padded = _padded(x, window.before, window.extent(counts))
    direct = replace(conv, window=replace(window, before=(0,) * len(counts)))
    sizes = math.prod(counts), kernel.size // filters, filters
    cost = min(
        cycles.direct(*sizes), cycles.narrow(*sizes) if filters <= cycles.line // 2 else math.inf
    )
    yield cost, replace(tensor, op=direct, inputs=(padded, kernel, bias))

    cost = 0
    if max(window.strides) > 1 and set(window.dilations) == {1}:
        x, kernel, window = _without_strides(x, kernel, window, counts)
        run = conv.window.strides[-1] * tensor.inputs[0].shape[-1]
        cost = (len(counts) - 1) * cycles.copy(x.size // run, run)
    channels = x.shape[-1]
    if channels >= _FEWEST_WINOGRAD_CHANNELS and not _is_raw(x):
        for tiling in tilings(window, conv.pool, tensor.shape):
            op = PlannedConv(window, conv.pool, tiling)
            total = _WINOGRAD_MARGIN * (cost + cycles.winograd(tiling, channels, filters))
            yield total, replace(tensor, op=op, inputs=(x, kernel, bias))


def _is_raw(x: Tensor) -> bool:
    """A model's input may ride on a large offset, whose rounding Winograd would amplify."""
    while isinstance(x.op, p.Reshape | p.View | p.Assemble):
        x = x.inputs[0]
    return isinstance(x.op, p.Input)


def _padded(x: Tensor, before: p.Shape, extent: p.Shape) -> Tensor:
    afters = [max(0, reach - length) for reach, length in zip(extent, x.shape, strict=False)]
    return ops.pad(x, [*zip(before, afters, strict=True), (0, 0)])


def _without_strides(
    x: Tensor, kernel: Tensor, window: p.Window, counts: p.Shape
) -> tuple[Tensor, Tensor, p.Window]:
    """Each stride's worth of positions becomes one position with that many times the channels."""
    strides, rank = window.strides, len(counts)
    size = tuple(-(-taps // stride) for taps, stride in zip(window.size, strides, strict=True))

    def folded(source: Tensor, lengths: p.Shape, before: p.Shape) -> Tensor:
        rest = source.shape[rank:]
        wanted = [length * stride for length, stride in zip(lengths, strides, strict=True)]
        widths = [
            (b, max(0, w - b - n)) for b, w, n in zip(before, wanted, source.shape, strict=False)
        ]
        whole = ops.pad(source, widths + [(0, 0)] * len(rest))[*map(slice, wanted)]
        pairs = [n for pair in zip(lengths, strides, strict=True) for n in pair]
        order = [*range(0, 2 * rank, 2), *range(1, 2 * rank, 2), *range(-len(rest), 0)]
        moved = ops.transpose(ops.reshape(whole, (*pairs, *rest)), order)
        return ops.reshape(moved, (*lengths, -1, *rest[1:]))

    positions = tuple(count + taps - 1 for count, taps in zip(counts, size, strict=True))
    plain = p.Window(size, (1,) * rank, (1,) * rank, (0,) * rank)
    return folded(x, positions, window.before), folded(kernel, size, plain.before), plain


def _absorb_pooling(tensor: Tensor, is_private: Callable[[Tensor], bool]) -> Tensor | None:
    """Small, whole, separate windows are pooled while their values are still in registers."""
    if not isinstance(tensor.op, p.Pool) or tensor.op.kind != "max":
        return None
    [conv], window = tensor.inputs, tensor.op.window
    if (
        type(conv.op) is p.Conv
        and is_private(conv)
        and window.size == window.strides
        and math.prod(window.size) <= _LARGEST_FUSED_POOL
        and not any(window.before)
        and window.extent(tensor.shape) == conv.shape[:-1]
    ):
        return replace(conv, op=PlannedConv(conv.op.window, window.size), shape=tensor.shape)
    return None
