"""A second form of a small network, for batches: samples lie across the vector lanes.

Every tensor gains a last axis of samples. No lane is then empty, however odd a layer's width, and
softmax needs no work across lanes.
"""

from dataclasses import dataclass, replace

from core.graph import Graph, Tensor, in_layer, ops
from core.graph import primitives as p
from core.targets.cpp.compiler.dense import skips_zeros
from core.targets.cpp.compiler.fuse import is_cheap
from core.targets.cpp.compiler.weights import Weights

_MOST_WEIGHTS, _MOST_VALUES = 100_000, 8192  # the weights are stored a second time


@dataclass(frozen=True)
class ToLanes(p.Extension):
    """[n samples][*shape] to [*shape][lanes]; spare lanes repeat the last sample."""


@dataclass(frozen=True)
class FromLanes(p.Extension):
    """[*shape][lanes] to [n samples][*shape]."""


def tile_size(weights: Weights) -> int:
    return 2 * weights.line


def across_lanes(graph: Graph, weights: Weights) -> Graph | None:
    """The graph for one tile of samples, or None where that would not be faster."""
    if graph.states or weights.compact or any(x.is_constant for x in graph.outputs):
        return None
    moving = sum(0.2 * weights.whole_lines(x.size) for x in (*graph.inputs, *graph.outputs))
    if not _gain(graph, weights, in_loop=False) > moving:
        return None
    size = tile_size(weights)
    inputs = [Tensor(ToLanes(), (x,), (*x.shape, size), x.layer) for x in graph.inputs]
    outputs = _widened(graph, inputs, size)
    return Graph(
        graph.inputs, tuple(Tensor(FromLanes(), (y,), y.shape[:-1], y.layer) for y in outputs)
    )


def _gain(graph: Graph, weights: Weights, in_loop: bool) -> float:
    """Roughly the cycles saved per sample; minus infinity if the graph does not suit the form."""
    line, gain = weights.line, 0.0
    if sum(x.size for x in graph.tensors if isinstance(x.op, p.Weight)) > _MOST_WEIGHTS:
        return -float("inf")
    for x in graph.tensors:
        width = x.shape[-1] if x.shape else 1
        rows, lines = x.size // width, -(-width // line)
        if x.size > _MOST_VALUES and not x.is_constant:
            return -float("inf")
        match x.op:
            case p.Dense():
                depth = x.inputs[0].shape[-1]
                usual = min((depth + 2) * lines / 2, width * (depth / line + 4))
                usual *= 0.8 if skips_zeros(x, weights, in_loop) else 1
                gain += rows * (usual - (depth + 2) * width / line / 2)
            case p.Map() if any(y.op != p.Fill(0) and _is_cut(y, x) for y in x.inputs):
                gain += rows * (lines - width / line) * (1 if is_cheap(x) else 8)
            case p.Softmax():
                gain += rows * (14 + 8 * lines - 12 * width / line)
            case p.Loop(body):
                gain += x.inputs[0].shape[0] * _gain(body, weights, in_loop=True)
            case p.Conv() | p.Depthwise() | p.Pool() | p.MatMul() | p.Gather() | p.CheckRange():
                return -float("inf")
    return gain


def _is_cut(operand: Tensor, result: Tensor) -> bool:
    """Whether the operand keeps rows from being joined into one long run."""
    return isinstance(operand.op, p.View | p.Weight) or operand.size not in (1, result.size)


def _widened(graph: Graph, inputs: list[Tensor], size: int) -> list[Tensor]:
    new = dict(zip(graph.inputs, inputs, strict=True))

    def wide(x: Tensor, in_map: bool) -> Tensor:
        if not x.is_constant:
            return new[x]
        if isinstance(x.op, p.Fill):
            return replace(x, shape=() if in_map and not x.shape else (*x.shape, size))
        return Tensor(p.View(0, (*ops.row_major(x.shape), 0)), (x,), (*x.shape, size))

    def scaled(view: p.View) -> p.View:
        return p.View(view.offset * size, (*(stride * size for stride in view.strides), 1))

    for x in graph.tensors:
        if x.is_constant or x in new:
            continue
        op, shape = x.op, (*x.shape, size)
        with in_layer(x.layer):
            if isinstance(op, p.Dense):
                new[x] = _dense(new[x.inputs[0]], *x.inputs[1:])
                continue
            sources = tuple(wide(y, isinstance(op, p.Map)) for y in x.inputs)
            match op:
                case p.Softmax():
                    powers = ops.apply("exp", sources[0] - ops.reduce("max", sources[0], -2, True))
                    new[x] = powers * (1 / ops.reduce("sum", powers, -2, True))
                    continue
                case p.View():
                    op = scaled(op)
                case p.Assemble(places):
                    op = p.Assemble(tuple(map(scaled, places)))
                case p.Loop(body):
                    steps = [ops.placeholder((*y.shape, size)) for y in body.inputs]
                    op = replace(op, body=Graph(tuple(steps), tuple(_widened(body, steps, size))))
                    shape = ()
            new[x] = Tensor(op, sources, shape)
    return [wide(y, False) for y in graph.outputs]


def _dense(x: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    """The transposed kernel is the left operand, and each of its values serves all lanes."""
    (depth, width), size = kernel.shape, x.shape[-1]
    left, lead = ops.constant(kernel.values.T), x.shape[:-2]
    if lead:
        x = ops.reshape(x, (-1, depth, size))
        left = Tensor(p.View(0, (0, depth, 1)), (left,), (x.shape[0], width, depth))
    product = Tensor(p.MatMul(), (left, x), (*x.shape[:-2], width, size))
    return ops.reshape(product + bias.values[:, None], (*lead, width, size))
