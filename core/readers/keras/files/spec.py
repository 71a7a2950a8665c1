"""A layer or a model as its file describes it, in one form for every version of Keras."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from core import limits
from core.errors import Refusal
from core.readers.keras.files.custom import MODEL_CLASSES, explain_custom_class
from core.readers.keras.files.nodes import Node, Port, decode, read_node, read_ports
from core.readers.keras.files.writer import Writer

type Config = dict[str, Any]
type IsKnown = Callable[[Spec], bool]  # false for a custom layer, whose parts only its code knows

CELLS = {kind: f"{kind}Cell" for kind in ("SimpleRNN", "LSTM", "GRU")} | {
    f"ConvLSTM{rank}D": "ConvLSTMCell" for rank in (1, 2, 3)
}
ATTENTIONS = ("MultiHeadAttention", "GroupedQueryAttention")
_LOOP_KEYS = {
    "name", "trainable", "dtype", "return_sequences", "return_state", "go_backwards", "stateful",
    "unroll", "time_major", "zero_output_for_mask", "num_constants",
}  # fmt: skip
_LAYERS_WITHOUT_TRAINABLE = r"SpatialDropout\dD|Discretization|CategoryEncoding|Pipeline"


@dataclass(eq=False)
class Spec:
    kind: str
    name: str
    config: Config
    module: str = ""
    custom_reason: str = ""  # what shows that its class is not Keras's, whatever its name
    stored_config: Config = field(default_factory=dict)  # its entry in `SavedModel.config`
    is_shared: bool = False  # several nested models use it
    built_for: Any = None  # the input shape, where the file records it
    parts: dict[str, Spec] = field(default_factory=dict)  # wrapped layers, by Keras's attribute
    layers: list[Spec] = field(default_factory=list)  # of a model, or a stack of cells
    weights: dict[str, np.ndarray] = field(default_factory=dict)  # its own, in Keras's order
    fault: str = ""  # why the stored weights do not fit it
    nodes: list[Node] = field(default_factory=list)  # its calls in the enclosing model
    inputs: list[Port] = field(default_factory=list)  # of a functional model
    input_keys: list[str] = field(default_factory=list)  # if it takes its inputs as a dictionary
    outputs: list[Port] = field(default_factory=list)

    @property
    def is_model(self) -> bool:
        return bool(self.outputs) or (
            self.kind in ("Sequential", "Pipeline") and not self.custom_reason
        )

    @property
    def is_operation(self) -> bool:
        """One of `keras.ops`. Some share their names with layers, but have no `trainable`."""
        if self.module or self.custom_reason:
            return self.module.startswith(("keras.src.ops", "keras.ops"))
        is_layer = "trainable" in self.config or re.fullmatch(_LAYERS_WITHOUT_TRAINABLE, self.kind)
        return (
            any(node.is_keras_3 for node in self.nodes)
            and not is_layer
            and self.kind not in MODEL_CLASSES
        )

    @property
    def dtype(self) -> str:
        """The name of its dtype policy, such as float32, mixed_float16 or int8_from_float32."""
        match self.config.get("dtype"):
            case {"config": {"mode": mode}}:
                return f"{mode}_from_float32"
            case {"config": {"name": str(name)}} | str(name):
                return name
        return "float32"

    @property
    def compute_dtype(self) -> str:
        """Empty for an operation, which computes in the dtype of its operands."""
        if self.is_operation:
            return self.dtype if self.config.get("dtype") else ""
        is_tensorflow_op = self.kind in ("TFOpLambda", "SlicingOpLambda", "TensorFlowOpLayer")
        return "" if is_tensorflow_op else self.dtype

    @property
    def children(self) -> list[Spec]:
        return [*self.parts.values(), *self.layers]

    def set_option(self, key: str, value: Any) -> None:
        """Also for the check, which rebuilds the model from the stored config."""
        self.config[key] = self.stored_config[key] = value

    def walk(self) -> Iterator[Spec]:
        """Itself and everything inside it."""
        yield self
        for child in self.children:
            yield from child.walk()

    def all_weights(self) -> dict[str, np.ndarray]:
        """Its own weights, then each child's: the order of Keras 3's `get_weights`."""
        named = [*self.parts.items(), *((layer.name, layer) for layer in self.layers)]
        return self.weights | {
            name if label == "cell" else f"{label}/{name}": values
            for label, child in named
            for name, values in child.all_weights().items()
        }


def snake_case(name: str) -> str:
    """As Keras spells a class in the paths of an archive: PReLU is p_re_lu."""
    words = re.sub(r"(.)([A-Z][a-z]+)", r"\1_\2", re.sub(r"\W+", "", name))
    return re.sub(r"([a-z])([A-Z])", r"\1_\2", words).lower()


def read_spec(entry: Config, writer: Writer, is_known: IsKnown, depth: int = 0) -> Spec:
    """`entry` is Keras's {"class_name": ..., "config": ...}."""
    if depth > limits.NESTING:
        raise Refusal(f"its layers nest past the limit of {limits.NESTING} levels")
    config = dict(entry["config"])
    kind = str(entry["class_name"]).replace("GroupQueryAttention", "GroupedQueryAttention")
    spec = Spec(
        kind,
        str(entry.get("name") or config.get("name") or snake_case(kind)),
        config,
        str(entry.get("module") or ""),
        stored_config=entry["config"],
        is_shared="shared_object_id" in entry,
        built_for=(entry.get("build_config") or {}).get("input_shape"),
    )
    keeps_lists = kind in ("TFOpLambda", "SlicingOpLambda", "TensorFlowOpLayer")
    spec.nodes = [read_node(node, keeps_lists) for node in entry.get("inbound_nodes", ())]
    spec.custom_reason = explain_custom_class(entry, kind, writer, spec.is_operation)
    if spec.custom_reason:
        return spec
    if kind in MODEL_CLASSES and "input_layers" in config and "output_layers" in config:
        spec.inputs = read_ports(inputs := config.pop("input_layers"))
        if isinstance(inputs := decode(inputs), dict) and len(inputs) == len(spec.inputs):
            spec.input_keys = sorted(inputs)
        spec.outputs = read_ports(config.pop("output_layers"))
    if spec.is_model or kind == "StackedRNNCells":
        entries = config.pop("layers" if spec.is_model else "cells")
        spec.layers = [read_spec(inner, writer, is_known, depth + 1) for inner in entries]
        if spec.outputs and len({layer.name for layer in spec.layers}) < len(entries):
            raise Refusal(f"two layers of {spec.name!r} have the same name")
    elif is_known(spec):
        parts = _take_parts(spec).items()
        spec.parts = {role: read_spec(part, writer, is_known, depth + 1) for role, part in parts}
    return spec


def _take_parts(spec: Spec) -> dict[str, Config]:
    """Moves the layers that this one wraps out of its config."""
    config = spec.config
    if spec.kind in CELLS:
        cell = {key: config.pop(key) for key in list(config) if key not in _LOOP_KEYS}
        if shape := cell.pop("batch_input_shape", None):
            config["batch_input_shape"] = shape
        return {"cell": {"module": "keras", "class_name": CELLS[spec.kind], "config": cell}}
    if spec.kind in ATTENTIONS:
        roles = ["query", "key", *["gate"] * bool(config.get("use_gate")), "value", "output"]
        options = {"use_bias": config.get("use_bias", True)}
        dense = {"module": "keras", "class_name": "Dense", "config": options}
        return {f"{role}_dense": dense for role in roles}
    if spec.kind == "Bidirectional":
        forward = config.pop("layer")
        turned = {"go_backwards": not forward["config"].get("go_backwards")}
        mirror = forward | {"config": forward["config"] | turned}
        return {"forward_layer": forward, "backward_layer": config.pop("backward_layer", mirror)}
    wrapped = {"RNN": "cell", "TimeDistributed": "layer", "SpectralNormalization": "layer"}
    if role := wrapped.get(spec.kind):
        return {role: config.pop(role)}
    activation = config.get("activation")
    if isinstance(activation, dict) and isinstance(activation.get("config"), dict):
        return {"activation": activation}
    return {}
