"""The scale of each output value: the magnitude of the terms that the model sums to compute it.

A value's own magnitude is no measure of its error. It vanishes where terms cancel, and an added
constant inflates it. The scale has neither defect, and depends on the value's own sample only.
It restarts at every product, so that a network that amplifies rounding does not enlarge it.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from core.check.survey import survey
from core.graph import Graph, State, Tensor, evaluate, ops
from core.graph import primitives as p
from core.graph.evaluate import Kernel

# The relative error of exp(x) is the absolute error of x, so the scale of x multiplies its own.
_MAX_EXPONENT_GAIN = 10.0
_MIN_EXPM1_SCALE = 0.01  # TensorFlow's ELU computes exp(x) - 1, which rounds like the number 1
_ZERO = ops.constant(0.0)

type Squares = dict[Tensor, Tensor]  # for each tensor, the square of its scale


def build_scale_graph(graph: Graph) -> Graph:
    """A graph on the same inputs whose outputs are the original outputs, then their scales."""
    squares = {x: _get_input_square(graph, x) for x in graph.inputs}
    squares |= {state.current: ops.placeholder(state.current.shape) for state in graph.states}
    _propagate(graph, squares)
    scales = tuple(ops.apply("sqrt", squares[y]) for y in graph.outputs)
    states = tuple(State(squares[state.current], squares[state.next]) for state in graph.states)
    return Graph(graph.inputs, graph.outputs + scales, graph.states + states)


def evaluate_with_scales(
    scale_graph: Graph,
    inputs: Sequence[np.ndarray],
    min_scale: float,
    kernel: Kernel | None = None,
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The float64 outputs, and their scales. Each scale is finite and at least `min_scale`."""
    results = evaluate(scale_graph, inputs, kernel=kernel)
    outputs, scales = results[: len(results) // 2], results[len(results) // 2 :]
    for output, scale in zip(outputs, scales, strict=True):
        overflow = ~np.isfinite(scale)
        scale[overflow] = np.nan_to_num(np.abs(output[overflow]), posinf=0)
        np.maximum(scale, min_scale, out=scale)
    return outputs, scales


def _get_input_square(graph: Graph, x: Tensor) -> Tensor:
    """An offset that the model's own scaler removes is no part of an input's scale."""
    statistics = survey(graph, x)
    centre, spread = (a.reshape(x.shape) for a in (statistics.centre, statistics.spread))
    return ops.minimum(_square(x), _square(x - centre)) + ops.constant(
        np.minimum(spread**2, centre**2)
    )


def _square(x: Tensor) -> Tensor:
    """Not folded, so that a weight is squared only if an output's scale depends on it."""
    return Tensor(p.Map("mul"), (x, x), x.shape)


def _propagate(graph: Graph, squares: Squares) -> None:
    """Completes `squares`, which holds the graph's inputs."""
    for tensor in graph.tensors:
        if tensor not in squares:
            squares[tensor] = _derive_square(tensor, squares)


def _derive_square(y: Tensor, squares: Squares) -> Tensor:
    operands = tuple(squares[x] for x in y.inputs)
    match y.op:
        case p.Reshape() | p.View() | p.Assemble() | p.Pool():
            return replace(y, inputs=operands)
        case p.Gather():
            return replace(y, inputs=(operands[0], y.inputs[1]))
        case p.Dense() | p.Conv() | p.Depthwise() | p.MatMul():
            terms = replace(y, inputs=tuple(map(_square, y.inputs)))
            if y.size == y.shape[-1]:
                return terms
            # Winograd's algorithm spreads rounding errors over the positions of one channel.
            return terms + ops.mean(ops.where(terms < math.inf, terms, 0.0), range(y.rank - 1))
        case p.Reduce("sum" | "max" | "min" as kind, axis):
            return replace(y, op=p.Reduce("sum" if kind == "sum" else "max", axis), inputs=operands)
        case p.Reduce("prod", axis):
            return _square(y) * ops.reduce("sum", operands[0] / _square(y.inputs[0]), axis)
        case p.Softmax():
            shared = ops.reduce("sum", _square(y) * operands[0], -1, keepdims=True)
            return _get_exponential_square(y, operands[0] + shared)
        case p.Map():
            return ops.broadcast_to(_derive_map_square(y, y.op.function, operands), y.shape)
        case p.Loop():
            return _extend_loop(y, y.op, operands)
        case p.Result(index):
            loop = y.inputs[0].op
            assert isinstance(loop, p.Loop)
            offset = loop.carried if index < loop.carried else len(loop.body.outputs)
            return replace(y, op=p.Result(index + offset), inputs=operands)
    return _square(y)


def _derive_map_square(y: Tensor, function: str, operands: Sequence[Tensor]) -> Tensor:
    variable = [
        _ZERO if x.is_constant else square for x, square in zip(y.inputs, operands, strict=True)
    ]
    match function:
        case "add" | "sub" | "neg" | "abs":
            return reduce(Tensor.__add__, variable)
        case "mul":
            a, b = y.inputs
            return variable[0] * _square(b) + variable[1] * _square(a)
        case "div":
            return operands[0] / _square(y.inputs[1])
        case "max" | "min":
            bound = ops.minimum(ops.maximum(*operands), _square(y))  # where a constant is chosen
            return ops.maximum(ops.maximum(*variable), bound)
        case "select":
            return ops.where(y.inputs[0], *operands[1:])
        case "exp" | "sigmoid":
            return _get_exponential_square(y, operands[0])
        case "expm1":
            return ops.maximum(_square(y), ops.clip(operands[0], _MIN_EXPM1_SCALE**2, 1.0))
        case "tanh" | "erf" | "sin" | "cos" | "log1p":
            return ops.maximum(_square(y), ops.minimum(operands[0], 1.0))
        case "log":
            return ops.maximum(_square(y), 1.0)
    return _square(y)


def _get_exponential_square(y: Tensor, exponent_square: Tensor) -> Tensor:
    gain = ops.minimum(exponent_square + 1.0, _MAX_EXPONENT_GAIN**2)
    return ops.minimum(_square(y) * gain, ops.maximum(_square(y), 1.0))


def _extend_loop(tensor: Tensor, loop: p.Loop, operands: Sequence[Tensor]) -> Tensor:
    """The same loop with each group of inputs and results followed by its squared scales."""
    body = loop.body
    squares = {x: ops.placeholder(x.shape) for x in body.inputs}
    _propagate(body, squares)

    def interleave(
        values: Sequence[Tensor], scales: Sequence[Tensor], split: int
    ) -> tuple[Tensor, ...]:
        return (*values[:split], *scales[:split], *values[split:], *scales[split:])

    extended = Graph(
        interleave(body.inputs, [squares[x] for x in body.inputs], loop.sequences),
        interleave(body.outputs, [squares[y] for y in body.outputs], loop.carried),
    )
    inputs = interleave(tensor.inputs, operands, loop.sequences)
    return Tensor(p.Loop(extended, 2 * loop.sequences), inputs, ())
