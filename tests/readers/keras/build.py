"""Keras files written by hand, so that a test needs no TensorFlow and can hold anything."""

import json

import h5py
import numpy as np

from core.graph import evaluate
from core.network import ReadOptions
from core.readers import read
from core.readers.keras.files.custom import list_required_keys
from core.readers.keras.files.writer import Writer

# For the keys that Keras always writes and a test leaves out. Any other one is None.
DEFAULTS = {
    "activation": "linear", "use_bias": True, "padding": "valid", "strides": 1, "dilation_rate": 1,
    "axis": -1, "epsilon": 1e-3, "center": True, "scale": True, "alpha": 0.3, "rate": 0.0,
    "recurrent_activation": "sigmoid", "interpolation": "nearest", "threshold": 0.0,
    "depth_multiplier": 1, "score_mode": "dot", "dropout": 0.0, "negative_slope": 0.0,
}  # fmt: skip


def numbers(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(0, 0.6, shape).astype(np.float32)


def layer(kind, *weights, **config):
    return {"class_name": kind, "config": config, "weights": weights}


def dense(inputs, units, **config):
    return layer("Dense", numbers(inputs, units), numbers(units), units=units, **config)


def recurrent(kind, inputs, units, **config):
    width = units * {"SimpleRNN": 1, "GRU": 3, "LSTM": 4}[kind]
    weights = numbers(inputs, width), numbers(units, width, seed=1), numbers(width)
    return layer(kind, *weights, units=units, **config)


def complete_config(each, version="2.15.0", **_):
    kind = each["class_name"]
    defaults = DEFAULTS | (
        {"activation": "tanh"} if "units" in each["config"] and kind != "Dense" else {}
    )
    defaults |= {"strides": None} if "Pooling" in kind else {}
    keys = list_required_keys(Writer(version, ""), kind)
    return {key: defaults.get(key) for key in keys if key != "name"} | each["config"]


def save(path, config, weights, version="2.15.0", backend="tensorflow", suffix=":0"):
    """`weights` holds a list of arrays for each layer's name."""
    with h5py.File(path, "w") as file:
        file.attrs.update(model_config=json.dumps(config), keras_version=version)
        if backend:
            file.attrs["backend"] = backend
        root = file.create_group("model_weights")
        root.attrs["layer_names"] = list(weights)
        for name, arrays in weights.items():
            group = root.create_group(name)
            named = {f"{name}/w{i}{suffix}": array for i, array in enumerate(arrays)}
            group.attrs["weight_names"] = list(named)
            group.update(named)
    return path


def sequential(path, shape, *layers, **writer):
    """Layers without a name are called a, b, c..."""
    entries = [
        {
            "class_name": each["class_name"],
            "config": {"name": chr(97 + i % 26)} | complete_config(each, **writer),
        }
        for i, each in enumerate(layers)
    ]
    entries[0]["config"]["batch_input_shape"] = [None, *shape]
    pairs = zip(entries, layers, strict=True)
    weights = {entry["config"]["name"]: each["weights"] for entry, each in pairs}
    return save(path, {"class_name": "Sequential", "config": entries}, weights, **writer)


def functional(path, shapes, *layers, **writer):
    """Each layer is (layer, sources) or (layer, sources, call arguments). Inputs are x0, x1..."""
    entries = [
        {"class_name": "InputLayer", "name": f"x{i}", "config": {"batch_input_shape": [None, *s]}}
        for i, s in enumerate(shapes)
    ]
    weights = {}
    for i, (each, sources, *arguments) in enumerate(layers):
        weights[name := chr(97 + i)] = each["weights"]
        node = [[source, 0, 0, *arguments] for source in sources]
        own = {
            "class_name": each["class_name"],
            "config": complete_config(each, **writer) | {"name": name},
        }
        entries.append(own | {"name": name, "inbound_nodes": [node]})
    inputs = [[f"x{i}", 0, 0] for i in range(len(shapes))]
    config = {"layers": entries, "input_layers": inputs, "output_layers": [[name, 0, 0]]}
    return save(path, {"class_name": "Functional", "config": config}, weights, **writer)


def opened(path, **options):
    return read(path, ReadOptions(**options))


def predict(path, *inputs, **options):
    network = opened(path, **options)
    assert network.problems == ()
    return evaluate(network.graph, [np.asarray(x, float) for x in inputs])[0]


def problems(path, **options):
    network = opened(path, **options)
    assert network.graph is None
    return [str(problem) for problem in network.problems]
