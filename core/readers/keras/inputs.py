"""A model's inputs: their shapes, with open sizes filled from --shape, and their token ids."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from core.errors import Refusal
from core.graph import Graph, Tensor
from core.graph import primitives as p
from core.network import OpenShape, Problem, ReadOptions, Signal
from core.readers.keras.files.nodes import decode_option
from core.readers.keras.files.spec import Spec
from core.readers.keras.validation import Count, check_value


def declared(model: Spec) -> list[Signal]:
    """An input whose rank the file does not tell has the shape (None,) and no name of its own."""
    if model.outputs:
        layers = {layer.name: layer for layer in model.layers}
        if unknown := [port.layer for port in model.inputs if port.layer not in layers]:
            raise Refusal(f"{model.name!r} refers to an input {unknown[0]!r} that it lacks")
        return [Signal(port.layer, _shape(layers[port.layer]) or ()) for port in model.inputs]
    if not model.layers:
        raise Refusal(f"the model {model.name!r} has no layers")
    first = model.layers[0]
    if first.is_model:
        return declared(first)
    shape = _shape(first)
    built_for = model.config.get("build_input_shape") or model.built_for or first.built_for
    if shape is None and built_for:
        shape = _sizes(built_for)
    if shape and shape[-1] is None:
        shape = (*shape[:-1], _width(model.layers[first.kind == "InputLayer" :]))
    name = first.name if first.kind == "InputLayer" else f"{first.name}_input"
    return [Signal("input", (None,)) if shape is None else Signal(name, shape)]


def _width(layers: list[Spec]) -> int | None:
    """Keras 2 leaves the last size open before an adapted Normalization, whose weights fix it."""
    match layers:
        case [Spec("Normalization", config={"axis": [-1]}, weights={"mean": mean}), *_]:
            return int(mean.size)
    return None


def _shape(layer: Spec) -> OpenShape | None:
    shape = layer.config.get("batch_shape") or layer.config.get("batch_input_shape")
    return _sizes(shape) if shape else None


def _sizes(batch_shape: Any) -> OpenShape:
    sizes = decode_option("batch_shape", batch_shape)
    check_value("the shape of an input", sizes, list[Count | None])
    return tuple(sizes[1:])


def resolved(signals: list[Signal], options: ReadOptions) -> tuple[list[Signal], list[Problem]]:
    """--shape is given for every input, or for each one with an open size."""
    shapes = options.shapes
    chosen = signals if len(shapes) >= len(signals) else [x for x in signals if None in x.shape]
    if shapes and len(shapes) != len(chosen):
        wanted = ", ".join(f"{x.name} {_spelled(x.shape)}" for x in signals)
        message = f"--shape is given {len(shapes)} times. Give it once for each input: {wanted}."
        return signals, [Problem("", message)]
    given = {signal.name: shape for signal, shape in zip(chosen, shapes, strict=False)}
    results, problems = [], []
    for signal in signals:
        shape: OpenShape = given.get(signal.name, signal.shape)
        if not _fits(shape, signal, options.stateful):
            message = (
                f"--shape {_spelled(shape)} does not fit this input's shape "
                f"{_spelled(signal.shape)}. Keep its fixed sizes, and leave out the batch."
            )
            problems.append(Problem(signal.name, message))
            shape = signal.shape
        elif None in shape:
            message = (
                f"The input's shape {_spelled(shape)} has open sizes, and a port has fixed ones. "
                f"Give them with --shape {_spelled(shape)}, with a number for each ?."
            )
            problems.append(Problem(signal.name, message))
        results.append(replace(signal, shape=shape))
    return results, problems


def _fits(shape: OpenShape, signal: Signal, is_stream: bool) -> bool:
    """A stream may take any number of steps a call."""
    if signal == Signal("input", (None,)):
        return True
    pairs = list(zip(signal.shape, shape, strict=False))[is_stream and len(shape) > 1 :]
    return len(shape) == len(signal.shape) and all(own in (None, size) for own, size in pairs)


def _spelled(shape: OpenShape) -> str:
    return ",".join(str(size or "?") for size in shape)


def vocabularies(graph: Graph) -> dict[Tensor, int]:
    """For each input whose values pick rows of a table, the smallest such table."""
    limits: dict[Tensor, int] = {}
    for tensor in reversed(graph.tensors):
        for source, size in _ids(tensor, limits.get(tensor)):
            limits[source] = min(size, limits.get(source, size))
    return {x: limits[x] for x in graph.inputs if x in limits}


def _ids(tensor: Tensor, limit: int | None) -> Iterator[tuple[Tensor, int]]:
    match tensor.op:
        case p.Gather(axis):
            yield tensor.inputs[1], tensor.inputs[0].shape[axis]
        case p.Loop(body):
            inner = vocabularies(body)
            pairs = zip(tensor.inputs, body.inputs, strict=True)
            yield from ((outer, inner[x]) for outer, x in pairs if x in inner)
        case p.Reshape() | p.View() | p.Assemble() | p.Map("floor" | "select" | "neg") if limit:
            yield from ((source, limit) for source in tensor.inputs)
