"""Saves models whose own classes and functions have the names of Keras's, in every format.

python -m tests.readers.keras.namesakes DIRECTORY
"""

import sys
import warnings
from pathlib import Path


def create_models(keras):
    layers = keras.layers

    def chain(*chained):
        return keras.Sequential([keras.Input((3, 2)), *chained])

    def define(name, base=layers.Layer, **members):
        return type(name, (base,), {"call": lambda self, x: x * 2} | members)

    def get_dense_config(self):
        return layers.Layer.get_config(self) | {"units": 2, "activation": "linear"}

    def connect(model_class):
        x = keras.Input((3, 2))
        return model_class(x, layers.Dense(2)(x))

    step = {"state_size": 2, "call": lambda self, x, states: (x, [x])}
    x = keras.Input((3, 2))
    return {
        "Softmax": chain(define("Softmax")()),
        "Dense": chain(define("Dense", get_config=get_dense_config)()),
        "LeakyReLU": chain(layers.TimeDistributed(define("LeakyReLU")())),
        "ReLU": chain(layers.Dense(2, define("ReLU")())),
        "GRUCell": chain(layers.RNN(define("GRUCell", **step)())),
        "TimeDistributed": chain(define("TimeDistributed")()),
        "Square": keras.Model(x, define("Square")()(x)),
        "Block": chain(connect(define("Block", keras.Model))),
        "Doubled": connect(define("Doubled", keras.Model)),
        "Chain": define("Chain", keras.Sequential)([keras.Input((2,)), layers.Dense(2)]),
    }


def main(directory):
    import keras
    import tf_keras

    def sin(x):
        return 30 * x

    warnings.simplefilter("ignore")
    for package in keras, tf_keras:
        models = create_models(package)
        models["sin"] = package.Sequential([package.Input((2,)), package.layers.Dense(2, sin)])
        for name, model in models.items():
            stem = f"{directory}/{package.__name__}-{name}"
            model.save(f"{stem}.h5")
            model.save(f"{stem}.keras")
            model.save_weights(f"{stem}.weights.h5")
            Path(f"{stem}.json").write_text(model.to_json())


if __name__ == "__main__":
    main(sys.argv[1])
