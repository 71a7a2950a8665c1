"""Recovers the `output_padding` that Keras 3.0 to 3.14 omit, from the shapes that they record."""

import re
from collections.abc import Iterator
from typing import Any

from core.readers.keras.files.plan import Plan
from core.readers.keras.files.spec import Spec

type Shape = Any  # with the batch, as the file records it; None if it does not

_TRANSPOSED = r"Conv\dDTranspose"
_KEEPS_SHAPE = r"Activation|(Leaky|P)?ReLU|ELU|Softmax|Identity|.*Dropout(\dD)?|GaussianNoise"


def lacks_output_padding(spec: Spec) -> bool:
    return bool(re.fullmatch(_TRANSPOSED, spec.kind)) and "output_padding" not in spec.config


def recover_output_padding(spec: Spec, source: Shape = None, result: Shape = None) -> None:
    """Completes the configs in `spec`, which turned the shape `source` into `result`."""
    if not any(map(lacks_output_padding, spec.walk())):
        return
    if spec.outputs:
        for call in _list_functional_calls(spec, result):
            recover_output_padding(*call)
    elif spec.is_model:
        for call in _list_sequential_calls(spec, source, result):
            recover_output_padding(*call)
    elif "layer" in spec.parts:
        skipped = int(spec.kind == "TimeDistributed")
        shapes = (shape and shape[skipped:] for shape in (source, result))
        recover_output_padding(spec.parts["layer"], *shapes)
    elif source and result and lacks_output_padding(spec) and not spec.custom_reason:
        _solve_output_padding(spec, source, result)


def _list_functional_calls(model: Spec, result: Shape) -> Iterator[tuple[Spec, Shape, Shape]]:
    plan = Plan(model, 3)
    calls = list(plan.ordered())
    ports = [port for _, _, node in calls for port in node.ports]
    shapes = {plan.call_of(port): port.shape for port in ports if port.index == 0}
    if result and len(plan.outputs) == 1:
        shapes[plan.call_of(plan.outputs[0])] = result
    for layer, index, node in calls:
        yield layer, next((x.shape for x in node.ports), None), shapes.get((layer.name, index))


def _list_sequential_calls(
    model: Spec, source: Shape, result: Shape
) -> Iterator[tuple[Spec, Shape, Shape]]:
    layers = [layer for layer in model.layers if layer.kind != "InputLayer"]
    for layer in reversed(layers):
        own = layer.built_for or (source if layer is layers[0] else None)
        yield layer, own, result
        result = own or (result if re.fullmatch(_KEEPS_SHAPE, layer.kind) else None)


def _solve_output_padding(spec: Spec, source: Shape, result: Shape) -> None:
    config = spec.config
    axes = slice(2, None) if config["data_format"] == "channels_first" else slice(1, -1)
    if None in (*source[axes], *result[axes]):
        return
    paddings, defaults = [], []
    windows = config["kernel_size"], config["strides"], config["dilation_rate"]
    for length, expected, size, stride, dilation in zip(
        source[axes], result[axes], *windows, strict=False
    ):
        span = (size - 1) * dilation + 1
        kept = span if config["padding"] == "valid" else span % 2
        paddings.append(expected - (length - 1) * stride - kept)
        defaults.append(max(0, stride - kept))
    if paddings == defaults:
        spec.set_option("output_padding", None)
    elif all(0 <= n < stride for n, stride in zip(paddings, config["strides"], strict=False)):
        spec.set_option("output_padding", paddings)
