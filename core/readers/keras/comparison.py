"""Compares two lowerings of one file, as different writers would have computed it."""

import hashlib
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from core.graph import Graph, Tensor
from core.graph import primitives as p
from core.network import Network, Problem


def find_first_difference(a: Graph, b: Graph) -> Tensor | None:
    """The first tensor of either graph that the other does not compute. None if they are equal."""
    numbers: dict[Hashable, int] = {}
    first, second = _number_values(a, numbers), _number_values(b, numbers)
    if [first[x] for x in a.roots] == [second[x] for x in b.roots]:
        return None
    shared = {*first.values()} & {*second.values()}
    unshared = (x for each in (first, second) for x, n in each.items() if n not in shared)
    return next(unshared, a.roots[0])


def _number_values(graph: Graph, numbers: dict[Hashable, int]) -> dict[Tensor, int]:
    """Value numbering: tensors that compute the same from the same inputs get the same number."""
    inputs = (*graph.inputs, *(state.current for state in graph.states))
    result: dict[Tensor, int] = {}
    for x in graph.tensors:
        key: Hashable = x.op
        match x.op:
            case p.Reshape() if x.shape == x.inputs[0].shape:  # a copy that carries another mask
                result[x] = result[x.inputs[0]]
                continue
            case p.Input():
                key = inputs.index(x)
            case p.Weight(values):
                key = hashlib.sha256(np.ascontiguousarray(values).data).digest()
            case p.Loop(body):
                inner = _number_values(body, numbers)
                key = tuple(inner[root] for root in body.roots)
        operands = tuple(result[source] for source in x.inputs)
        result[x] = numbers.setdefault((type(x.op).__name__, key, operands, x.shape), len(numbers))
    return result


def find_differing_layer(a: Network, b: Network) -> str | None:
    if a.graph and b.graph:
        difference = find_first_difference(a.graph, b.graph)
        return None if difference is None else difference.layer
    refused = [[problem.layer for problem in network.problems] for network in (a, b)]
    return next((x for x in refused[0] + refused[1] if not all(x in y for y in refused)), None)


def require_version(network: Network, layer: str, versions: str) -> Network:
    """`network` with the problem that the version of Keras decides what `layer` computes."""
    kind = next((f"{row.kind}: " for row in network.layers if row.name == layer), "")
    message = (
        f"{kind}its result depends on the version of Keras, and the file may be from {versions}. "
        "Give the version that wrote it with --keras-version."
    )
    others = (problem for problem in network.problems if problem.layer != layer)
    return replace(network, graph=None, problems=(Problem(layer, message), *others))
