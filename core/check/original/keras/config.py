"""A model's config, rewritten so that Keras can build it without trusting the file.

Only what the reader knows gets through: Keras's own layers, and operations from the reader's
table. No module name and no stored code is left in it. Lambda and custom layers become stand-ins.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from core.check.samples import graph_of
from core.errors import Refusal
from core.network import Network
from core.readers.keras import SavedModel, Spec, activations
from core.readers.keras.files.nodes import decode
from core.readers.keras.files.plan import Plan
from core.readers.keras.files.spec import Config, read_spec
from core.readers.keras.formulas import table
from core.readers.keras.registry import Registry

STAND_IN = "StandIn"
OPERATION = "operation>"  # starts the registered name of one of `keras.ops`

_WRAPPED = ("layer", "backward_layer", "cell", "cells")
_OPERATION_LAYERS = ("TFOpLambda", "SlicingOpLambda", "TensorFlowOpLayer")
_DATA = (
    "__keras_tensor__", "__tensor__", "__numpy__", "__tuple__", "__slice__", "__ellipsis__",
    "TensorShape",
)  # fmt: skip
_HALF = ("float16", "bfloat16")
_UNNEEDED = ("_regularizer", "_constraint", "quantization_config", "input_dtype")
_SHAPES = ("batch_shape", "batch_input_shape")


class Sanitiser:
    def __init__(self, saved: SavedModel, registry: Registry, network: Network) -> None:
        self._saved, self._registry, self._network = saved, registry, network
        self._is_keras_3 = saved.generation == 3
        self.classes: set[str] = set()  # the registered names that the config uses
        self.stand_ins: list[str] = []  # their rows in the layer table

    def model(self, inputs: Sequence[np.ndarray]) -> Config:
        """Its input layers take the shapes and the dtypes of `inputs`."""
        entry = self._entry(self._saved.config, "")
        layers, spec = entry["config"]["layers"], self._saved.model
        key = _SHAPES[not self._is_keras_3]
        settings = [{key: self._freed(x.shape, True), "dtype": x.dtype.name} for x in inputs]
        if spec.outputs:
            by_name = {layer["name"]: layer["config"] for layer in layers}
            for port, own in zip(spec.inputs, settings, strict=True):
                by_name[port.layer] |= own
        else:
            layers[:] = [layer for layer in layers if layer["class_name"] != "InputLayer"]
            layers.insert(0, self._named("InputLayer", settings[0] | {"name": "portgui_input"}))
        return entry

    def _entry(self, entry: Config, row: str | None) -> Config:
        """`row` is its name in the layer table; what a wrapper holds has none."""
        spec = read_spec(entry, self._saved.writer, self._registry.is_known)
        is_given = not {spec.name, row}.isdisjoint(self._network.options.lambdas)
        if is_given or spec.kind == "Lambda" or not self._registry.is_known(spec):
            if not row:
                raise Refusal(f"Layer {spec.name!r} is stored code, which the check never runs.")
            self.stand_ins.append(row)
            clean = self._named(STAND_IN, {"name": spec.name, "row": row})
        elif spec.is_model:
            kind = "Functional" if spec.outputs else spec.kind
            clean = self._named(kind, self._model(spec, entry["config"], row))
        elif spec.is_operation:
            clean = self._named(OPERATION + spec.kind, self._data(entry["config"]))
        else:
            clean = self._named(spec.kind, self._layer(spec, entry["config"], row))
        kept = {"name", "inbound_nodes", "shared_object_id"} & entry.keys()
        return clean | {key: self._data(entry[key]) for key in kept}

    def _named(self, name: str, config: Config) -> Config:
        self.classes.add(name)
        lookup = {"module": None, "registered_name": name} if self._is_keras_3 else {}
        return {"class_name": name, "config": config} | lookup

    def _model(self, spec: Spec, config: Config, row: str | None) -> Config:
        pairs = list(zip(spec.layers, config["layers"], strict=True))
        if spec.outputs:  # the reader has not looked at layers that only feed a loss
            needed = {layer for layer, _, _ in Plan(spec, self._saved.generation).ordered()}
            inputs = {port.layer for port in spec.inputs}
            needed |= {x for x in spec.layers if x.name in inputs and x.kind == "InputLayer"}
            if unused := [x.name for x in spec.layers if x not in needed and _may_weigh(x)]:
                raise Refusal(f"Layer {unused[0]!r} feeds no output, so Keras was not given it.")
            pairs = [pair for pair in pairs if pair[0] in needed]
        prefix = row and f"{row}/"
        kept = {"trainable", "input_layers", "output_layers"} & config.keys()
        layers = [self._entry(x, None if prefix is None else prefix + s.name) for s, x in pairs]
        return {key: self._data(config[key]) for key in kept} | {
            "name": spec.name,
            "layers": layers,
        }

    def _refuse_unknown_operation(self, spec: Spec) -> None:
        """These layers can name any TensorFlow function, such as one that writes a file."""
        if spec.kind == "TensorFlowOpLayer":
            lowered = (x.settings.get("node_def") for x in self._network.layers if x.outputs)
            if spec.config["node_def"] not in lowered:
                raise Refusal(f"The check does not run the operation in layer {spec.name!r}.")
        elif spec.kind in _OPERATION_LAYERS:
            table.find(f"tf.{spec.config['function']}")

    def _layer(self, spec: Spec, config: Config, row: str | None) -> Config:
        self._refuse_unknown_operation(spec)
        clean: Config = {}
        for key, value in config.items():
            if key.endswith("_initializer"):
                clean[key] = "zeros"
            elif key.endswith(_UNNEEDED) or key == "dtype":
                continue
            elif value is None:
                clean[key] = None
            elif key in _WRAPPED:
                many = key == "cells"
                parts = [self._entry(part, None) for part in (value if many else [value])]
                clean[key] = parts if many else parts[0]
            elif key.endswith("activation"):
                clean[key] = self._activation(value)
            elif key in _SHAPES:
                clean[key] = self._freed(decode(value), row is not None)
            else:
                clean[key] = self._data(value)
        if spec.kind == "InputLayer" and not spec.dtype.endswith(_HALF):
            return clean | {"dtype": spec.dtype}
        if spec.kind == "MultiHeadAttention" and not self._is_keras_3:
            clean = dict.fromkeys(["query_shape", "key_shape", "value_shape"]) | clean
        if self._network.options.stateful and row and "return_sequences" in config:
            clean |= {"return_sequences": True, "unroll": False}
        return clean | {"dtype": computes_in(spec, self._network)}

    def _freed(self, shape: Sequence[int | None], has_time: bool) -> list[int | None]:
        """Any number of samples at once; or one stream, which --stateful gives all at once."""
        sizes = [1 if graph_of(self._network).states and has_time else None, *shape[1:]]
        if self._network.options.stateful and has_time and len(sizes) > 1:
            sizes[1] = None
        return sizes

    def _activation(self, value: Any) -> Any:
        if isinstance(value, dict) and isinstance(value.get("config"), dict):
            return self._entry(value, None)
        name, _ = activations.spelled(value)
        if activations.find_variant(value):
            raise Refusal(f"The check cannot rebuild this variant of the activation {name!r}.")
        if self._registry.plugged(name) or not activations.find_activation(value, self._saved):
            raise Refusal(f"The activation {name!r} is custom code, which is not in the file.")
        return name.removesuffix("_v2")

    def _data(self, value: Any) -> Any:
        """Plain values. Keras would look up and construct any other class that it finds here."""
        match value:
            case {"class_name": kind} if kind not in _DATA:
                raise Refusal(f"The config holds a {kind!r}, which the check does not construct.")
            case {"class_name": kind} if not self._is_keras_3:
                plain = decode(value)
                return tuple(self._data(plain)) if kind == "__tuple__" else self._data(plain)
            case {"type": "ndarray", "value": items}:
                return self._data(items)
            case dict():
                return {
                    key: "float32" if key == "dtype" and item in _HALF else self._data(item)
                    for key, item in value.items()
                }
            case list():
                return [self._data(item) for item in value]
        return value


def computes_in(spec: Spec, network: Network) -> str:
    """Half precision is widened. Old writers state no dtype, and then the weights tell."""
    if spec.dtype.startswith(("float", "mixed", "bfloat")) and "dtype" in spec.config:
        return "float64" if spec.dtype == "float64" else "float32"
    return network.precision


def _may_weigh(spec: Spec) -> bool:
    return spec.kind not in (*_OPERATION_LAYERS, "AddLoss", "AddMetric", "Lambda", "InputLayer")
