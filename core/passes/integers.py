"""Integer arithmetic runs in floating point, so it is exact only within a range that is checked."""

from collections.abc import Iterator

import numpy as np

from core.graph import Graph, Tensor
from core.graph import primitives as p
from core.network import Network, Precision
from core.passes.rewrite import rewrite

_MOVES = p.Reshape | p.View | p.Assemble
_INTEGER_FUNCTIONS = ("add", "sub", "mul", "neg", "abs", "max", "min", "select", "pow")
_INTEGER_BITS = {"int32": 31, "uint32": 32, "int64": 63, "uint64": 64}  # without the sign
# These layers convert an integer to their own precision first, as the port's caller does.
_CONVERTING_LAYERS = ("Dense", "Normalization", "Rescaling", "BatchNormalization")


def get_integer_limit(precision: Precision) -> float:
    """The smallest integer that its successor is rounded to."""
    return float(2 ** (np.finfo(precision).nmant + 1))


def insert_range_checks(network: Network, precision: Precision) -> Graph:
    """The network's graph, in which an integer that `precision` may have rounded is an error."""
    assert network.graph is not None
    limit = get_integer_limit(precision)
    inputs = set(find_wide_integer_inputs(network, limit))
    dtypes = {x.dtype for x in network.layers if x.kind == "InputLayer" and "int" in x.dtype}
    # int32 arithmetic wraps around in the original, and would not in a float64 port.
    high = min(limit, 2.0 ** _INTEGER_BITS["int32"]) if dtypes == {"int32"} else limit
    # The quotient of a negative dividend is rounded away from zero, and then multiplied again.
    low = max(-limit / 2, -high - 1)

    def check_input(tensor: Tensor, _: object) -> Tensor | None:
        return _check_range(tensor, -limit, limit) if tensor in inputs else None

    def check_dividend(tensor: Tensor, _: object) -> Tensor | None:
        if get_integer_dividend(tensor) is None:
            return None
        (quotient,) = tensor.inputs
        operands = _check_range(quotient.inputs[0], low, high), quotient.inputs[1]
        checked = Tensor(quotient.op, operands, quotient.shape, quotient.layer)
        return Tensor(tensor.op, (checked,), tensor.shape, tensor.layer)

    return rewrite(rewrite(network.graph, check_input), check_dividend)


def _check_range(x: Tensor, low: float, high: float) -> Tensor:
    return Tensor(p.CheckRange(low, high), (x,), x.shape)


def get_integer_dividend(tensor: Tensor) -> Tensor | None:
    """`x` if the tensor is floor(x / y) of an integer x, as in a remainder or a floor division."""
    if tensor.op != p.Map("floor") or tensor.inputs[0].op != p.Map("div"):
        return None
    dividend = tensor.inputs[0].inputs[0]
    is_integer = any(x.op == p.Map("floor") for x in walk_integer_arithmetic(dividend))
    return dividend if is_integer else None


def walk_integer_arithmetic(tensor: Tensor) -> Iterator[Tensor]:
    """The tensor and its operands, back through the operations that keep integers whole."""
    pending, visited = [tensor], {tensor}
    while pending:
        yield (x := pending.pop())
        is_arithmetic = isinstance(x.op, p.Map) and x.op.function in _INTEGER_FUNCTIONS
        if is_arithmetic or isinstance(x.op, _MOVES | p.Reduce):
            pending += [operand for operand in x.inputs if operand not in visited]
            visited.update(x.inputs)


def find_wide_integer_inputs(network: Network, limit: float) -> Iterator[Tensor]:
    """The inputs whose valid values reach `limit`, and whose digits the original keeps."""
    assert network.graph is not None
    layers = {layer.name: layer for layer in network.layers}
    for x, signal in zip(network.graph.inputs, network.inputs, strict=True):
        dtype = layers[x.layer].dtype if x.layer in layers else ""
        if min(signal.vocabulary or np.inf, 2 ** _INTEGER_BITS.get(dtype, 0)) <= limit:
            continue
        kinds = {layers[y.layer].kind for y in _find_first_uses(network.graph, x) if y.layer}
        if not kinds.issubset(_CONVERTING_LAYERS):
            yield x


def _find_first_uses(graph: Graph, source: Tensor) -> Iterator[Tensor]:
    """The operations on an input, past its own truncation and anything that only moves it."""
    copies = {source}
    for tensor in graph.tensors:
        if copies.isdisjoint(tensor.inputs):
            continue
        if tensor.layer == source.layer or isinstance(tensor.op, _MOVES):
            copies.add(tensor)
        else:
            yield tensor
