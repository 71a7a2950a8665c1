"""Small Keras 2 files, written without TensorFlow."""

import json

import h5py
import numpy as np

KERNEL = np.linspace(-1, 2, 12, dtype=np.float32).reshape(4, 3)
WEIGHTS = {
    "Dense": {"kernel:0": KERNEL, "bias:0": KERNEL[0]},
    "SimpleRNN": {"kernel:0": KERNEL, "recurrent_kernel:0": KERNEL[1:], "bias:0": KERNEL[0]},
}
DENSE_CONFIG = {
    "use_bias": True,
    "kernel_initializer": "glorot_uniform",
    "bias_initializer": "zeros",
}
DEFAULT_CONFIGS = {  # without these keys, a layer is taken for a custom one
    "Dense": DENSE_CONFIG,
    "SimpleRNN": {
        **DENSE_CONFIG,
        "recurrent_initializer": "orthogonal",
        **dict.fromkeys(["dropout", "recurrent_dropout"], 0.0),
        **dict.fromkeys(["return_sequences", "go_backwards", "stateful"], False),
    },
}


def layer(kind, name, *sources, **config):
    nodes = [[[source, 0, 0, {}] for source in sources]] if sources else []
    return {
        "class_name": kind,
        "name": name,
        "config": {"name": name, **DEFAULT_CONFIGS.get(kind, {}), **config},
        "inbound_nodes": nodes,
    }


def dense(name, source, activation="relu"):
    return layer("Dense", name, source, units=3, activation=activation)


def architecture(*layers, shape=(4,)):
    """The input is called x, and the last layer is the output."""
    first = layer("InputLayer", "x", batch_input_shape=[None, *shape], dtype="float32")
    config = {
        "name": "model",
        "layers": [first, *layers],
        "input_layers": [["x", 0, 0]],
        "output_layers": [[layers[-1]["name"], 0, 0]],
    }
    return {
        "class_name": "Functional",
        "config": config,
        "keras_version": "2.15.0",
        "backend": "tensorflow",
    }


def write(path, *layers, shape=(4,), weights_only=False):
    with h5py.File(path, "w") as file:
        group = file if weights_only else file.create_group("model_weights")
        if not weights_only:
            file.attrs["model_config"] = json.dumps(architecture(*layers, shape=shape))
        for holder in (file, group):
            holder.attrs.update(keras_version="2.15.0", backend="tensorflow")
        group.attrs["layer_names"] = [each["name"] for each in layers]
        for each in layers:
            weights = WEIGHTS.get(each["class_name"], {})
            holder = group.create_group(each["name"])
            holder.attrs["weight_names"] = list(weights)
            holder.update(weights)
    return path
