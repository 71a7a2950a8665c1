"""Lambda layers, --lambda, and tensor operations that are stored as layers."""

import ast
import re
from typing import Any

from core.errors import Refusal
from core.graph import Tensor
from core.readers.keras import backend_rules
from core.readers.keras.call import Call, Masked
from core.readers.keras.files.nodes import decode_option
from core.readers.keras.files.spec import snake_case
from core.readers.keras.formulas import expressions, graph_nodes, stored
from core.readers.keras.formulas.table import find, operate
from core.readers.keras.registry import lowering
from core.readers.keras.validation import check_value

REPLACED = "--lambda"


def _stored(layer: Call) -> expressions.Formula:
    config = layer.spec.config
    try:
        arguments = decode_option("arguments", config.get("arguments") or {})
        check_value("the option 'arguments'", arguments, dict)
        formula = stored.formula(decode_option("function", config.get("function")), arguments)
        if not layer.since(2, 4) and ".resize(" in ast.unparse(formula.body):
            raise Refusal("TensorFlow 1 and 2 resize differently, and either may have run it")
        return formula
    except Refusal as refusal:
        raise Refusal(
            f"{refusal}. Give its formula with --lambda '{layer.spec.name}=EXPRESSION'"
        ) from None


def _given(layer: Call) -> expressions.Formula:
    return expressions.parse(layer.spec.config["expression"])


def stored_expression(layer: Call) -> str:
    return ast.unparse(_stored(layer).body)


def examine(layer: Call) -> None:
    """Refuses what can be refused without knowing the layer's input."""
    if layer.kind == "Lambda":
        _stored(layer)
    elif layer.kind == REPLACED:
        _given(layer)
        if layer.spec.all_weights():
            raise Refusal("it has weights, which --lambda would drop. Describe it with --plugin")
    elif layer.kind == "TFOpLambda":
        find(f"tf.{layer.spec.config['function']}")
    elif layer.spec.is_operation:
        find(f"ops.{snake_case(layer.kind)}")


def _evaluated(layer: Call, formula: expressions.Formula, x: Any) -> Any:
    y = formula.evaluate(x)
    text = ast.unparse(formula.body)
    if re.search(r"ops\.(image\.)?resize\(.*'bicubic'", text):
        backend_rules.check_resizing(layer, "bicubic", antialias=False)
    if re.search(r"ops\.pad\(.*'symmetric'", text):
        backend_rules.check_symmetric_padding(layer)
    if isinstance(y, Tensor):
        is_untouched = y is x and not layer.is_standalone
        return Masked(y, layer.mask_of(x) if is_untouched else None)
    return list(y) if isinstance(y, tuple) and all(isinstance(t, Tensor) for t in y) else y


@lowering(
    "Lambda", fixed={"mask_type": "raw"},
    ignores=("function_type", "module", "output_shape", "output_shape_type", "output_shape_module"),
)  # fmt: skip
def stored_function(layer: Call, inputs: Any, *, function: Any, arguments: Any = None) -> Any:
    return _evaluated(layer, _stored(layer), inputs)


@lowering(REPLACED)
def given_function(layer: Call, inputs: Any, *, expression: str) -> Any:
    return _evaluated(layer, _given(layer), inputs)


@lowering("TFOpLambda", "SlicingOpLambda")
def tensorflow_function(layer: Call, *args: Any, function: str, **kwargs: Any) -> Any:
    return operate(f"tf.{function}", args, kwargs)


@lowering("TensorFlowOpLayer")
def tensorflow_node(
    layer: Call, inputs: Any, *, node_def: dict[str, Any], constants: dict[str, Any] | None = None
) -> Any:
    args = list(inputs) if isinstance(inputs, list) else [inputs]
    if not all(key.isdecimal() and len(key) < 9 for key in constants or {}):
        raise Refusal("the keys of its constants must be input positions")
    for position in sorted(constants or {}, key=int):
        args.insert(int(position), layer.spec.config["constants"][position])
    return graph_nodes.run(node_def, args)


@lowering("keras.ops")
def keras_operation(layer: Call, *args: Any, **kwargs: Any) -> Any:
    settings = {key: value for key, value in layer.spec.config.items() if key != "name"}
    options = decode_option("config", settings) | kwargs
    y = operate(f"ops.{snake_case(layer.kind)}", args, options)
    if layer.kind == "Resize":
        backend_rules.check_resizing(layer, options.get("interpolation"), options.get("antialias"))
    elif layer.kind == "Pad" and options.get("mode") == "symmetric":
        backend_rules.check_symmetric_padding(layer, options.get("pad_width"))
    elif layer.kind == "Normalize" and not layer.since(3, 1):
        raise Refusal("Keras 3.0 swapped its axis and order. Save the model with a later Keras")
    return y
