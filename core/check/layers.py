"""Where a port goes wrong: a probe port that returns every layer's outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from core.check.samples import Arrays, graph_of
from core.check.scratch import scratch_folder
from core.check.self_test import record_self_test
from core.check.tolerance import ErrorMeasure
from core.graph import Graph, evaluate
from core.job import Job
from core.network import Layer, Network, Signal
from core.passes import simplify
from core.report import LayerError
from core.targets.base import Missing, Port, Target, Toolchain

type ByLayer = Mapping[str, Arrays]


def evaluated_layers(network: Network, inputs: Sequence[np.ndarray]) -> ByLayer:
    layers = _probed(network)
    return _by_layer(layers, evaluate(_probe(network, layers), inputs))


def layer_errors(
    target: Target,
    port: Port,
    toolchain: Toolchain,
    inputs: Sequence[np.ndarray],
    wanted: ByLayer,
    arithmetic: str,
    job: Job,
) -> tuple[LayerError, ...]:
    """Each layer's error, for the layers that `wanted` holds."""
    layers = [
        layer
        for layer in _probed(port.network)
        if [x.size for x in layer.outputs] == [y[0].size for y in wanted.get(layer.name, ())]
    ]
    if not layers:
        return ()
    graph = _probe(port.network, layers)
    outputs = tuple(Signal(f"y{i}", y.shape) for i, y in enumerate(graph.outputs))
    network = replace(port.network, graph=graph, outputs=outputs, classifier=None)
    self_test = record_self_test(graph, [x[:1] for x in port.self_test.inputs], port.precision)
    probe = replace(port, network=network, graph=simplify(graph), self_test=self_test)
    port_inputs = [x.astype(port.precision) for x in inputs]
    with scratch_folder() as folder:
        target.generate(probe, folder)
        target.build(probe, folder, toolchain, job)
        measured = target.run(probe, folder, toolchain, port_inputs, (), job)
    if isinstance(measured, Missing):
        return ()
    expected = [y for layer in layers for y in wanted[layer.name]]
    shaped = [y.reshape(len(y), *x.shape) for y, x in zip(expected, graph.outputs, strict=True)]
    measure = ErrorMeasure(network, inputs, shaped, arithmetic, port.precision)
    errors = _by_layer(layers, measure.measure(measured.outputs))
    return tuple(LayerError(name, max(float(x.max()) for x in errors[name])) for name in errors)


def _probed(network: Network) -> list[Layer]:
    """The layers whose outputs the port computes."""
    graph = graph_of(network)
    computed = {x for x in graph.tensors if not x.is_constant} - set(graph.inputs)
    return [x for x in network.layers if x.outputs and computed.issuperset(x.outputs)]


def _probe(network: Network, layers: list[Layer]) -> Graph:
    return replace(graph_of(network), outputs=tuple(y for layer in layers for y in layer.outputs))


def _by_layer(layers: list[Layer], outputs: Arrays) -> ByLayer:
    rest = iter(outputs)
    return {layer.name: [next(rest) for _ in layer.outputs] for layer in layers}
