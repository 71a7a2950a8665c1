"""Writes model.json and selftest.json. docs/java.md describes the format."""

import base64
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np

from core.errors import Refusal
from core.graph import Graph, Tensor
from core.graph import primitives as p
from core.network import Precision
from core.targets.base import Port, is_multilabel

FORMAT = 1
_LARGEST_TENSOR_BYTES = 1_500_000_000  # its base64 text must fit one Java string


def write_model(port: Port, path: Path) -> None:
    network, graph = port.network, port.graph
    features = [feature for signal in network.inputs for feature in signal.features]
    names_every_value = len(set(features)) == len(features) == sum(x.size for x in graph.inputs)
    classifier = network.classifier and {
        "rule": "threshold" if network.classifier.rule == "threshold" else "largest",
        "multilabel": is_multilabel(port),
        "labels": [str(label) for label in network.classifier.labels],
    }
    head = {
        "kind": "portgui model",
        "format": FORMAT,
        "precision": port.precision,
        "features": features if names_every_value else [],
        "names": {
            "features": features,
            "inputs": [signal.name for signal in network.inputs],
            "outputs": [signal.name for signal in network.outputs],
        },
        "imputes": any(signal.imputed for signal in network.inputs),
        "classifier": classifier,
        "states": len(graph.states),
    }
    # A node to a line, written as it is made: readable, and light on memory.
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write("{\n")
        file.writelines(f' "{key}": {json.dumps(value)},\n' for key, value in head.items())
        file.write(' "graph": ')
        file.writelines(_graph(graph, port.precision, "  "))
        file.write("\n}\n")


def write_self_test(port: Port, path: Path) -> None:
    def tensor(values: np.ndarray) -> dict[str, object]:
        return {"shape": values.shape, "data": _data(values, port.precision)}

    content = {
        "batch": port.self_test.sample_count,
        "tolerance": port.self_test.tolerance,
        "inputs": [tensor(x) for x in port.self_test.inputs],
        "outputs": [tensor(y) for y in port.self_test.outputs],
        "scales": [tensor(scale) for scale in port.self_test.scales],
    }
    path.write_bytes(json.dumps(content).encode() + b"\n")


def _graph(graph: Graph, precision: Precision, indent: str) -> Iterator[str]:
    sources = (*graph.inputs, *(state.current for state in graph.states))
    ordered = dict.fromkeys([*sources, *graph.tensors])
    index = {tensor: at for at, tensor in enumerate(ordered)}
    kernels = {
        weight
        for tensor in ordered
        if isinstance(tensor.op, p.Dense | p.Conv | p.Depthwise)
        for weight in tensor.inputs[1:]
    }
    yield f'{{"outputs": {[index[root] for root in graph.roots]}, "nodes": ['
    for tensor, at in index.items():
        node = _node(tensor, index, precision, tensor in kernels)
        yield f"{',' if at else ''}\n{indent}{json.dumps(node)[:-1]}"
        if isinstance(tensor.op, p.Loop):
            yield ', "body": '
            yield from _graph(tensor.op.body, precision, indent + " ")
        yield "}"
    yield f"\n{indent[:-1]}]}}"


def _node(
    tensor: Tensor, index: dict[Tensor, int], precision: Precision, is_kernel: bool
) -> dict[str, object]:
    node: dict[str, object] = {"op": type(tensor.op).__name__.lower(), "layer": tensor.layer}
    if tensor.inputs:
        node["inputs"] = [index[source] for source in tensor.inputs]
    match tensor.op:
        case p.Loop(sequences=sequences):
            return node | {"sequences": sequences}
        case p.Fill(value) if not is_kernel:
            settings = {"data": _data(np.array(value), precision)}
        case p.Weight() | p.Fill():
            settings = {"op": "weight", "data": _data(tensor.values, precision, tensor.layer)}
        case op:
            settings = asdict(op)
    return node | {"shape": tensor.shape} | settings


def _data(values: np.ndarray, precision: Precision, layer: str = "") -> str:
    dtype = np.dtype(precision).newbyteorder("<")
    if values.size * dtype.itemsize > _LARGEST_TENSOR_BYTES:
        raise Refusal(
            f"Layer {layer!r} has a weight of more than 1.5 GB, which Java cannot load. "
            "Leave java out of --targets."
        )
    with np.errstate(over="ignore"):
        return base64.b64encode(values.astype(dtype, copy=False).tobytes()).decode()
