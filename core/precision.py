"""A port's default precision: that of the weights, unless float32 would lose a feature's digits."""

from itertools import takewhile

import numpy as np

from core.graph import Tensor
from core.graph import primitives as p
from core.graph.evaluate import compute
from core.network import Network, Precision
from core.passes.integers import (
    find_wide_integer_inputs,
    get_integer_dividend,
    get_integer_limit,
    walk_integer_arithmetic,
)
from core.readers.sklearn.preprocessor import PREPROCESS

_MAX_INTEGER = get_integer_limit("float32")
# Rounding a feature to float32 then moves what the network receives by at most 4e-6.
_MAX_OFFSET = 64
_MAX_FACTOR = 1e30  # float32 ends near 1e38


def find_float64_layers(network: Network) -> frozenset[str]:
    """The layers that the original computes in float64, even if its weights are float32."""
    if network.framework == "sklearn":
        return frozenset(x.name for x in takewhile(lambda x: x.kind != "Dense", network.layers))
    names: set[str] = set()
    for layer in network.layers:
        is_preprocessing = layer.kind == "InputScaling" or layer.name.startswith(PREPROCESS)
        inherits = not layer.dtype and not names.isdisjoint(layer.sources)
        if is_preprocessing or inherits or layer.dtype == "float64":
            names.add(layer.name)
    return frozenset(names.difference(x.name for x in network.layers if x.kind == "InputLayer"))


def choose_precision(network: Network) -> Precision:
    """It depends on the model and its preprocessing only, never on samples or on the check."""
    if network.graph is None or network.precision == "float64":
        return network.precision
    needs_digits = _needs_large_integers(network) or _has_large_offsets(network)
    return "float64" if needs_digits else "float32"


def describe_precision(network: Network, precision: Precision) -> list[str]:
    """The note for a model whose weights are float32, but whose inputs need more digits."""
    if choose_precision(network) == network.precision:
        return []
    if precision == "float64":
        return ["The port is float64, because float32 would lose digits of its inputs."]
    return ["A float32 port loses digits of this model's inputs. --precision float64 keeps them."]


def _needs_large_integers(network: Network) -> bool:
    """Whether ordinary inputs, and not just some, pass the integers that float32 holds exactly."""
    assert network.graph is not None
    for signal in network.inputs:
        categories = [abs(value) for values in signal.categories.values() for value in values]
        if any(value >= _MAX_INTEGER for value in categories):
            return True
    has_wide_inputs = any(True for _ in find_wide_integer_inputs(network, _MAX_INTEGER))
    if has_wide_inputs and any((x.vocabulary or 0) > _MAX_INTEGER for x in network.inputs):
        return True
    for tensor in network.graph.tensors:
        if (dividend := get_integer_dividend(tensor)) is not None:
            if any(x.op == p.Map("mul") for x in walk_integer_arithmetic(dividend)):
                return True  # a hash
        elif has_wide_inputs and _subtracts_large_constant(tensor):
            return True
    return False


def _subtracts_large_constant(tensor: Tensor) -> bool:
    return (
        tensor.op in (p.Map("add"), p.Map("sub"), p.Map("equal"))
        and any(x.is_constant and np.abs(x.values).max() >= _MAX_INTEGER for x in tensor.inputs)
        and any(x.op == p.Map("floor") for x in walk_integer_arithmetic(tensor.inputs[0]))
    )


def _has_large_offsets(network: Network) -> bool:
    """Whether the float64 layers cancel a constant that is far larger than their result."""
    assert network.graph is not None
    layers = find_float64_layers(network)
    tensors = [x for x in network.graph.tensors if x.layer in layers and not x.is_constant]
    if any(map(_is_sensitive, tensors)):
        return True
    offsets: dict[Tensor, np.ndarray] = {}
    for tensor in tensors:
        if (offset := _carry_offset(tensor, offsets)) is not None:
            offsets[tensor] = offset
    readers = network.graph.readers
    return any(
        offset.max() > _MAX_OFFSET
        for tensor, offset in offsets.items()
        if not readers[tensor] or any(reader not in offsets for reader in readers[tensor])
    )


def _is_sensitive(tensor: Tensor) -> bool:
    """Whether the operation can need any number of digits, or more range than float32 has."""
    magnitudes = [np.abs(x.values).max() for x in tensor.inputs if x.is_constant]
    match tensor.op:
        case p.Map("sin" | "cos"):
            return True
        case p.Gather():
            return not tensor.inputs[1].is_constant  # interpolation between close quantiles
        case p.Map("sub"):
            return not magnitudes  # the difference of two features
        case p.Map("less" | "less_equal" | "equal"):
            return any(_MAX_INTEGER <= x < np.inf for x in magnitudes)
        case p.Map("mul" | "div"):
            return any(x > _MAX_FACTOR or 0 < x < 1 / _MAX_FACTOR for x in magnitudes)
    return False


def _carry_offset(tensor: Tensor, offsets: dict[Tensor, np.ndarray]) -> np.ndarray | None:
    """The magnitude of the constants added so far, in the tensor's units; None if not linear."""
    operands = [offsets.get(x, np.zeros((1, *x.shape))) for x in tensor.inputs]
    last, dtype = tensor.inputs[-1] if tensor.inputs else tensor, np.dtype(float)
    match tensor.op:
        case p.Reshape() | p.View() | p.Assemble():
            return compute(tensor, operands, dtype)
        case p.Gather():
            return compute(tensor, [operands[0], last.values[None]], dtype)
        case p.Map("add" | "sub") if last.is_constant:
            return np.asarray(operands[0] + np.abs(last.values))
        case p.Map("mul" | "div") if last.is_constant:
            return np.nan_to_num(np.abs(compute(tensor, [operands[0], last.values[None]], dtype)))
        case p.Dense():
            kernel, bias = (x.values.astype(dtype) for x in tensor.inputs[1:])
            return np.asarray(np.sqrt(operands[0] ** 2 @ kernel**2 + bias**2))
    return None
