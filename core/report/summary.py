"""A network without its graph and weights: what `portgui inspect` prints and a report keeps."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from core.graph import Graph
from core.network import Network, Precision, Problem, Signal


@dataclass(frozen=True)
class LayerRow:
    name: str
    kind: str
    activation: str
    sources: tuple[str, ...]
    shapes: tuple[tuple[int, ...], ...]  # of its outputs; empty if it could not be lowered
    parameters: int
    multiply_adds: int
    share: float  # of the model's multiply-adds
    problem: str  # why it cannot be ported, or empty


@dataclass(frozen=True)
class ModelSummary:
    path: str
    writer: str
    precision: Precision
    inputs: tuple[Signal, ...]
    outputs: tuple[Signal, ...]
    classes: tuple[str, ...]
    stateful: bool
    parameters: int
    multiply_adds: int
    weight_bytes: int
    notes: tuple[str, ...]
    problems: tuple[Problem, ...]
    layers: tuple[LayerRow, ...]
    label_rule: str = ""  # a classifier's `rule`


def summarise(network: Network) -> ModelSummary:
    lowered = tuple(tensor for layer in network.layers for tensor in layer.outputs)
    graph = network.graph or Graph((), lowered)
    costs: Counter[str] = Counter()
    for tensor in graph.tensors:
        costs[tensor.layer] += tensor.multiply_adds
    total = costs.total()
    problems = defaultdict(list)
    for problem in network.problems:
        problems[problem.layer].append(problem.message)
    rows = tuple(
        LayerRow(
            name=layer.name,
            kind=layer.kind,
            activation=layer.activation,
            sources=layer.sources,
            shapes=tuple(tuple(map(int, tensor.shape)) for tensor in layer.outputs),
            parameters=layer.parameters,
            multiply_adds=int(costs[layer.name]),
            share=costs[layer.name] / (total or 1),
            problem=" ".join(problems[layer.name]),
        )
        for layer in network.layers
    )
    parameters = sum(row.parameters for row in rows)
    return ModelSummary(
        path=str(network.path),
        writer=network.writer,
        precision=network.precision,
        inputs=network.inputs,
        outputs=network.outputs,
        classes=tuple(map(str, network.classifier.labels)) if network.classifier else (),
        stateful=bool(graph.states),
        parameters=parameters,
        multiply_adds=int(total),
        weight_bytes=parameters * np.dtype(network.precision).itemsize,
        notes=network.notes,
        problems=network.problems,
        layers=rows,
        label_rule=network.classifier.rule if network.classifier else "",
    )
