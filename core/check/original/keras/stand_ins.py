"""A Keras layer that computes a Lambda or a custom layer as portgui has lowered it."""

from dataclasses import replace
from typing import Any

import numpy as np
import tensorflow as tf

from core.errors import Refusal
from core.graph import Graph, Tensor, evaluate, ops
from core.graph import primitives as p
from core.network import Network


def stand_in_class(keras: Any, network: Network, rows: list[str], has_masks: bool) -> type:
    graphs = {row: _cut_out(network, row, has_masks) for row in rows}
    precision = network.precision

    class StandIn(keras.layers.Layer):
        def __init__(self, name: str, row: str) -> None:
            super().__init__(name=name, dtype=precision)
            self.row = row

        def call(self, inputs: Any, mask: Any = None, training: Any = None) -> Any:
            graph = graphs[self.row]

            def compute(*given: np.ndarray) -> list[np.ndarray]:
                return evaluate(graph, given, precision)

            dtypes = [precision] * len(graph.outputs)
            results = tf.nest.flatten(tf.numpy_function(compute, tf.nest.flatten(inputs), dtypes))
            pairs = zip(results, graph.outputs, strict=True)
            outputs = [tf.reshape(y, (-1, *like.shape)) for y, like in pairs]
            return outputs if len(outputs) > 1 else outputs[0]

    return StandIn


def _cut_out(network: Network, row: str, has_masks: bool) -> Graph:
    """The layer alone, as a graph from its sources' outputs to its own."""
    layers = {layer.name: layer for layer in network.layers}
    refusal = Refusal(f"Layer {row!r} is stored code, which the check never runs.")
    layer = layers.get(row)
    if not layer or not layer.outputs or any(len(layers[x].outputs) != 1 for x in layer.sources):
        raise refusal
    sources = [layers[name].outputs[0] for name in layer.sources]
    if has_masks and (layer.kind != "Lambda" or layer.outputs[0] in sources):
        raise refusal  # it may pass a mask on, and a stand-in cannot
    inputs = tuple(ops.placeholder(x.shape) for x in sources)
    copies: dict[Tensor, Tensor] = dict(zip(sources, inputs, strict=True))
    for tensor in Graph((), layer.outputs).tensors:
        if tensor not in copies:
            copies[tensor] = replace(tensor, inputs=tuple(copies[x] for x in tensor.inputs))
    graph = Graph(inputs, tuple(copies[y] for y in layer.outputs))
    if any(isinstance(x.op, p.Input) and x not in inputs for x in graph.tensors):
        raise refusal
    return graph
