"""Rewrites the configs of Keras 1 and early Keras 2 as late Keras 2 would have written them."""

import json
from typing import Any

from core.readers.keras.files.spec import Config

_CLASSES = {
    "Convolution1D": "Conv1D", "Convolution2D": "Conv2D", "Convolution3D": "Conv3D",
    "AtrousConvolution1D": "Conv1D", "AtrousConvolution2D": "Conv2D",
    "SeparableConvolution2D": "SeparableConv2D", "Deconvolution2D": "Conv2DTranspose",
    "TimeDistributedDense": "Dense",
}  # fmt: skip
_KEYS = {
    "bias": "use_bias", "border_mode": "padding", "nb_filter": "filters", "subsample": "strides",
    "subsample_length": "strides", "stride": "strides", "filter_length": "kernel_size",
    "atrous_rate": "dilation_rate", "pool_length": "pool_size", "length": "size", "p": "rate",
    "sigma": "stddev", "inner_activation": "recurrent_activation", "input_dtype": "dtype",
}  # fmt: skip
_TRAINING_ONLY = ("init", "_regularizer", "_constraint", "consume_less", "dropout_W", "dropout_U")
_MERGES = {"sum": "Add", "mul": "Multiply", "ave": "Average", "max": "Maximum"}
_FORMATS = {"th": "channels_first", "tf": "channels_last"}
_UNRECORDED_FORMAT = ("UpSampling", "ZeroPadding", "Cropping")


def upgrade(entry: Config, is_keras_1: bool) -> Config:
    # Keras 1's resizing layers do not record the axis order: they follow the rest of the model.
    ordering = "th" if is_keras_1 and '"dim_ordering": "th"' in json.dumps(entry) else "tf"

    def visit(entry: Config) -> Config:
        kind, config = entry["class_name"], entry["config"]
        config = {"layers": config} if isinstance(config, list) else dict(config)
        if kind == "Sequential" and "layers" in config["layers"][0]["config"]:
            kind, config = _merged_branches(config) or (kind, config)
        if kind in ("Sequential", "Model", "Functional"):
            config["layers"] = [visit(layer) for layer in config["layers"]]
        elif kind in ("Bidirectional", "TimeDistributed"):
            config |= {key: visit(config[key]) for key in {"layer", "backward_layer"} & {*config}}
        if is_keras_1:
            kind, config = _keras_1(kind, config, ordering)
        kind, config = _retired(kind, config)
        is_renamed = kind != entry["class_name"] and not kind.endswith("BatchNormalization")
        module = {"module": "keras"} if is_renamed else {}  # its keys are not the new class's
        return module | entry | {"class_name": kind, "config": config}

    return visit(entry)


def _keras_1(kind: str, old: Config, ordering: str) -> tuple[str, Config]:
    kind = _CLASSES.get(kind, kind)
    if kind not in ("InputLayer", "Embedding"):
        old.pop("input_length", None)
        old.pop("input_dim", None)
    keys = _KEYS if kind == "Embedding" else _KEYS | {"output_dim": "units"}
    config = {keys.get(k, k): v for k, v in old.items() if not k.endswith(_TRAINING_ONLY)}
    sizes = ("nb_row", "nb_col", "kernel_dim1", "kernel_dim2", "kernel_dim3")
    if size := [config.pop(key) for key in sizes if key in config]:
        config["kernel_size"] = size
    is_spatial = kind.startswith(_UNRECORDED_FORMAT) and not kind.endswith("1D")
    if "dim_ordering" in config or is_spatial:
        config["data_format"] = _FORMATS[config.pop("dim_ordering", ordering)]
    match kind, config:
        case "BatchNormalization", {"mode": 0}:
            del config["mode"]
        case "Embedding", {"dropout": _}:
            del config["dropout"]
        case "ZeroPadding1D", {"padding": dict(pads)}:
            config["padding"] = [pads.get("left_pad", 0), pads.get("right_pad", 0)]
        case "ZeroPadding2D", {"padding": dict(pads)}:
            sides = ("top", "bottom"), ("left", "right")
            config["padding"] = [[pads.get(f"{side}_pad", 0) for side in pair] for pair in sides]
        case "ZeroPadding2D", {"padding": [top, bottom, left, right]}:
            config["padding"] = [[top, bottom], [left, right]]
    return kind, config


def _retired(kind: str, config: Config) -> tuple[str, Config]:
    """Classes that are gone, and a default that changed."""
    match kind, config:
        case "GRU" | "GRUCell", _:
            config.setdefault("reset_after", False)
        case "BatchNormalizationV1" | "BatchNormalizationV2", _:  # TensorFlow 1.13
            return "BatchNormalization", config
        case "CuDNNLSTM" | "CuDNNGRU", _:
            config |= {"activation": "tanh", "recurrent_activation": "sigmoid"}
            return kind[5:], config | ({"reset_after": True} if kind == "CuDNNGRU" else {})
        case "Merge", {"mode": str(mode)}:
            kept = {key: config[key] for key in ("name",) if key in config}
            if mode == "concat":
                return "Concatenate", kept | {"axis": config["concat_axis"]}
            if mode == "dot":
                return "Dot", kept | {"axes": config["dot_axes"]}
            if mode in _MERGES:
                return _MERGES[mode], kept
    return kind, config


def _merged_branches(config: Config) -> tuple[str, Config] | None:
    """A Sequential that starts by merging other Sequentials, as one functional model."""
    if config["layers"][0]["class_name"] != "Merge":
        return None
    layers: dict[str, Config] = {}
    inputs: list[Any] = []

    def call(kind: str, settings: Config, sources: list[Any]) -> list[Any]:
        name = settings["name"]
        entry = {"class_name": kind, "name": name, "config": settings, "inbound_nodes": []}
        nodes = layers.setdefault(name, entry)["inbound_nodes"]
        if sources and sources not in nodes:
            nodes.append(sources)
        return [name, nodes.index(sources) if sources else 0, 0]

    def chain(entries: list[Config]) -> list[Any]:
        first = dict(entries[0]["config"])
        if entries[0]["class_name"] == "Merge":
            inner = [branch["config"] for branch in first.pop("layers")]
            sources = [chain(b if isinstance(b, list) else b["layers"]) for b in inner]
        else:
            shape = {"batch_input_shape": first["batch_input_shape"]}
            sources = [call("InputLayer", {"name": f"{first['name']}_input"} | shape, [])]
            inputs.extend(source for source in sources if source not in inputs)
        last = call(entries[0]["class_name"], first, sources)
        for entry in entries[1:]:
            last = call(entry["class_name"], entry["config"], [last])
        return last

    outputs = [chain(config["layers"])]
    wiring = {"layers": list(layers.values()), "input_layers": inputs, "output_layers": outputs}
    return "Model", {"name": "model"} | wiring
