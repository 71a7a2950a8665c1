"""weights.json and biases.json: a stack of dense ReLU layers, for code that reads bare arrays."""

import json
from dataclasses import dataclass
from pathlib import Path

from core.graph import Graph, Tensor
from core.graph import primitives as p
from core.network import Precision


@dataclass(frozen=True)
class Stack:
    layers: list[Tensor]
    output_function: str

    def write(self, folder: Path, precision: Precision) -> None:
        for name, at in ("weights.json", 1), ("biases.json", 2):
            with (folder / name).open("w", encoding="ascii", newline="\n") as file:
                for number, layer in enumerate(self.layers):
                    values = layer.inputs[at].values.astype(precision).tolist()
                    file.write(",\n" if number else "[")
                    file.write(json.dumps(values, separators=(",", ":")))
                file.write("]\n")


def find_stack(graph: Graph) -> Stack | None:
    """Give it the reader's graph: after the passes, a folded scaler would look like none."""
    if len(graph.inputs) != 1 or len(graph.outputs) != 1 or graph.states:
        return None
    tensor, output_function = _before_output_function(graph.outputs[0])
    layers: list[Tensor] = []
    while isinstance(tensor.op, p.Dense) and tensor.rank == 1:
        layers.insert(0, tensor)
        tensor = tensor.inputs[0]
        if isinstance(tensor.op, p.Reshape):
            tensor = tensor.inputs[0]
        if tensor is graph.inputs[0]:
            return Stack(layers, output_function)
        if not _is_relu(tensor):
            break
        tensor = tensor.inputs[0]
    return None


def _before_output_function(y: Tensor) -> tuple[Tensor, str]:
    match y.op, y.inputs:
        case p.Softmax(), [x]:
            return x, "softmax"
        case p.Map(function), [x]:
            return x, function
        case p.Map(), [x, _] if _is_relu(y):
            return x, "ReLU"
        case p.Assemble(), [Tensor(p.Map("sub"), [one, same]), Tensor(p.Map("sigmoid"), [x])]:
            if one.op == p.Fill(1) and same is y.inputs[1] and y.shape == (2,):
                return x, "sigmoid, which gives the probability of the second label"
    return y, "none (the identity)"


def _is_relu(tensor: Tensor) -> bool:
    return tensor.op == p.Map("max") and tensor.inputs[1].op == p.Fill(0)
