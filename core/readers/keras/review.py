"""What a layer's config alone tells: why it cannot be ported, and what the layer table shows."""

import re
from collections.abc import Iterator
from contextlib import suppress

from core.errors import Refusal
from core.readers.keras import activations
from core.readers.keras.call import Call
from core.readers.keras.files.spec import Spec
from core.readers.keras.layers import lambdas
from core.readers.keras.layers.refused import REFUSED
from core.readers.keras.registry import BUILT_IN, is_setting

_PLAIN_POLICY = r"(mixed_)?(b?float\d+|u?int\d+|bool)|_infer"


def objections(call: Call) -> Iterator[str]:
    """Those to the layer and to all that it wraps."""
    for spec in call.spec.walk():
        is_named = spec is not call.spec and "name" in spec.config
        for objection in _objections(call.inner(spec)):
            yield f"inside it, {spec.name!r} ({spec.kind}): {objection}" if is_named else objection


def _objections(call: Call) -> Iterator[str]:
    spec = call.spec
    if spec.fault:
        yield spec.fault
    if spec.is_model:
        return
    lowering = call.session.registry.find(spec)
    if not lowering:
        is_namesake = spec.custom_reason and spec.kind in BUILT_IN
        evidence = f" ({spec.custom_reason})" if is_namesake else ""
        reason = None if spec.custom_reason else REFUSED.get(spec.kind)
        formula = "" if spec.weights else f" or with --lambda '{spec.name}=EXPRESSION'"
        yield reason or (
            f"it is a custom layer{evidence}, whose code is not in the file. Describe it with "
            f"--plugin FILE.py{formula}"
        )
        return
    if not re.fullmatch(_PLAIN_POLICY, spec.dtype):
        yield f"it is quantized ({spec.dtype}). Port the model as it was before quantization"
    if lowering.is_built_in and (empty := [k for k, v in spec.weights.items() if not v.size]):
        yield f"its weight {empty[0]!r} holds no numbers"
    is_operation = lowering is BUILT_IN["keras.ops"]  # its config holds its arguments
    if not is_operation and (config_objections := lowering.objections(spec.config)):
        yield from config_objections
        return
    try:
        for key in lowering.options:
            if key.endswith("activation"):
                call.activation(spec.config.get(key))
        if lowering.function.__module__ == lambdas.__name__:
            lambdas.examine(call)
    except Refusal as refusal:
        yield str(refusal)


def list_code_names(spec: Spec) -> Iterator[str]:
    """The classes and activation functions that the layer runs, which a plugin may provide."""
    for inner in spec.walk():
        yield inner.kind
        yield from (activations.spelled(v)[0] for k, v in inner.config.items() if "activation" in k)


def _configs(spec: Spec) -> dict[str, object]:
    """A wrapper shows the settings of what it wraps, too."""
    inner = next((spec.parts[r] for r in ("cell", "layer", "forward_layer") if r in spec.parts), 0)
    return (_configs(inner) if isinstance(inner, Spec) else {}) | spec.config


def activation_name(spec: Spec) -> str:
    value = _configs(spec).get("activation")
    if isinstance(value, dict) and isinstance(value.get("config"), dict):
        return str(value.get("class_name"))
    name, _ = activations.spelled(value)
    return "" if name == "linear" else name


def settings(call: Call) -> dict[str, object]:
    shown = {
        key: value
        for key, value in _configs(call.spec).items()
        if is_setting(key) and value is not None and key != "activation"
    }
    if call.kind == "Lambda":
        shown = {"expression": ""}
        with suppress(Refusal):
            shown["expression"] = lambdas.stored_expression(call)
    return shown
