"""Where dense layers skip zeros, and where they are split to fit a cache."""

from collections.abc import Callable

from core.graph import Graph, Tensor, ops
from core.graph import primitives as p
from core.passes.rewrite import rewrite
from core.targets.cpp.compiler.weights import Weights

_FIRST_CACHE_LINES, _SECOND_CACHE_LINES = 640, 8000
_MANY_ROWS, _SHALLOWEST = 24, 40


def is_large(dense: Tensor, weights: Weights) -> bool:
    """Whether its weights overflow the first-level cache."""
    depth, columns = dense.inputs[1].shape
    lines = depth * weights.whole_lines(columns) // weights.line
    return not weights.compact and lines >= _FIRST_CACHE_LINES


def skips_zeros(dense: Tensor, weights: Weights, in_loop: bool) -> bool:
    """It pays for one wide row a sample that comes from a model's input or from a ReLU."""
    x = _source_of_zeros(dense)
    return (
        (_is_relu(x) or (x.op == p.Input() and not in_loop))
        and dense.size == dense.shape[-1] >= 3 * weights.line
        and is_large(dense, weights)
    )


def skips_zeros_by_row(dense: Tensor, weights: Weights) -> bool:
    """It also pays for many rows after a ReLU, while the weights stay in the first-level cache."""
    depth, columns = dense.inputs[1].shape
    return (
        _is_relu(_source_of_zeros(dense))
        and dense.size >= _MANY_ROWS * columns
        and depth >= _SHALLOWEST
        and columns > 3 * weights.line
        and not weights.compact
        and not is_large(dense, weights)
    )


def _source_of_zeros(dense: Tensor) -> Tensor:
    x = dense.inputs[0]
    while isinstance(x.op, p.Reshape | p.View | p.Pool | p.Assemble) or (
        x.op in (p.Map("mul"), p.Map("div"), p.Map("min")) and x.inputs[1].is_constant
    ):
        x = x.inputs[0]
    return x


def _is_relu(x: Tensor) -> bool:
    return x.op == p.Map("max") and x.inputs[1].op == p.Fill(0)


def split_deep_layers(graph: Graph, weights: Weights) -> Graph:
    """A layer whose panels overflow the second-level cache becomes a sum of shallower ones."""

    def split(tensor: Tensor, is_private: Callable[[Tensor], bool]) -> Tensor | None:
        if not isinstance(tensor.op, p.Dense) or tensor.size != tensor.shape[-1]:
            return None
        x, kernel, bias = tensor.inputs
        depth, lines = len(kernel.values), min(8, -(-tensor.size // weights.line))
        parts = -(-depth * lines // _SECOND_CACHE_LINES)
        if parts == 1 or lines == 1:
            return None
        step = weights.whole_lines(-(-depth // parts))
        total = ops.dense(x[..., :step], kernel.values[:step], bias.values)
        for at in range(step, depth, step):
            total = ops.dense(x[..., at : at + step], kernel.values[at : at + step]) + total
        return total

    return graph if weights.compact else rewrite(graph, split)
