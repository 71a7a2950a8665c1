"""What both sets of benchmark models are built and saved with."""

from pathlib import Path

import keras
import numpy as np

from benchmarks.case import Case


def chain(shape: tuple[int, ...], *layers: keras.Layer, batch: int | None = None) -> keras.Model:
    dtype = layers[0].dtype
    return keras.Sequential([keras.Input(shape, batch_size=batch, dtype=dtype), *layers])


def mlp(sizes: tuple[int, ...], hidden: str, last: str, dtype: str = "float32") -> keras.Model:
    inner = [keras.layers.Dense(units, hidden, dtype=dtype) for units in sizes[1:-1]]
    return chain(sizes[:1], *inner, keras.layers.Dense(sizes[-1], last, dtype=dtype))


def perturb(model: keras.Model, x: np.ndarray, rng: np.random.Generator) -> None:
    """Moves biases and scales off their defaults, and fits BatchNormalization to x."""
    for weight in model.weights:
        if weight.name in ("bias", "beta", "gamma"):
            weight.assign_add(rng.normal(0, 0.1, weight.shape).astype(weight.dtype))
    norms = [layer for layer in model.layers if isinstance(layer, keras.layers.BatchNormalization)]
    for layer in norms:
        layer.momentum = 0.0
    if norms:
        model(x, training=True)


def save(model: keras.Model, x: np.ndarray, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    case = Case(folder)
    model.save(case.model)
    stateful = model.input_shape[0] == 1
    # `predict` would round float64 samples to float32.
    y = model.predict(x, batch_size=1, verbose=0) if stateful else np.asarray(model(x))
    case.save(x, y, stateful)
