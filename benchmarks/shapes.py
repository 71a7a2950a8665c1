"""Models of random shapes, named KIND-SEED, so that no slow corner hides."""

import random
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
from keras import layers

from benchmarks.models import chain, mlp, perturb, save

SAMPLES = 64


def _width(rng: random.Random, low: int, high: int) -> int:
    """Spread evenly on a log scale; round half of the time, as people choose them."""
    width = round(low * (high / low) ** rng.random())
    return rng.choice([width, max(8, width // 8 * 8)])


def dense(rng: random.Random, dtype: str = "float32") -> keras.Model:
    hidden = (_width(rng, 10, 500) for _ in range(rng.randint(1, 3)))
    sizes = _width(rng, 4, 600), *hidden, rng.choice([1, 3, 10, 26])
    last = "softmax" if sizes[-1] > 1 else "sigmoid"
    return mlp(sizes, rng.choice(["relu", "relu", "tanh", "sigmoid"]), last, dtype)


def _head(rng: random.Random, rank: int) -> list[keras.Layer]:
    pool = layers.GlobalAveragePooling1D if rank == 1 else layers.GlobalAveragePooling2D
    return [rng.choice([layers.Flatten, pool])(), layers.Dense(rng.randint(2, 12), "softmax")]


def conv1d(rng: random.Random) -> keras.Model:
    body = []
    for depth in range(rng.randint(2, 4)):
        spacing = rng.choice([{}, {}, {"strides": 2}, {"dilation_rate": 2 ** (depth + 1)}])
        size, padding = rng.choice([3, 3, 5, 7]), rng.choice(["same", "causal"])
        body += [layers.Conv1D(_width(rng, 10, 100), size, padding=padding, **spacing)]
        body += [layers.ReLU(), *rng.choice([[], [layers.MaxPooling1D(2)]])]
    return chain((rng.randint(256, 400), rng.randint(1, 12)), *body, *_head(rng, 1))


def _image(rng: random.Random) -> tuple[int, ...]:
    return rng.randint(24, 48), rng.randint(24, 48), rng.choice([1, 3])


def conv2d(rng: random.Random) -> keras.Model:
    body = []
    for depth in range(rng.randint(2, 4)):
        spacing = rng.choice([{}, {}, {}, {"strides": 2}, {"dilation_rate": 2}])
        filters, size = _width(rng, 8 + 6 * depth, 40 + 20 * depth), rng.choice([3, 3, 3, 5])
        body += [layers.Conv2D(filters, size, padding="same", **spacing)]
        body += [layers.BatchNormalization(), layers.ReLU()]
        body += rng.choice([[], [layers.MaxPooling2D(2, padding="same")]])
    return chain(_image(rng), *body, *_head(rng, 2))


def separable(rng: random.Random) -> keras.Model:
    body = [layers.Conv2D(_width(rng, 8, 32), 3, 2, "same", activation="relu")]
    for _ in range(rng.randint(2, 4)):
        size, strides = rng.choice([3, 3, 5]), rng.choice([1, 1, 2])
        body += [layers.DepthwiseConv2D(size, strides, "same", activation="relu")]
        body += [layers.Conv2D(_width(rng, 16, 128), 1, activation=rng.choice(["relu", "silu"]))]
    return chain(_image(rng), *body, *_head(rng, 2))


def transposed(rng: random.Random) -> keras.Model:
    body = [
        layers.Conv2DTranspose(_width(rng, 8, 48), rng.randint(2, 4), 2, "same", activation="relu")
        for _ in range(2)
    ]
    last = layers.Conv2D(rng.choice([1, 3]), 3, padding="same", activation="sigmoid")
    return chain((rng.randint(4, 9), rng.randint(4, 9), _width(rng, 8, 64)), *body, last)


def recurrent(rng: random.Random) -> keras.Model:
    cell = rng.choice([layers.LSTM, layers.GRU])(_width(rng, 12, 150))
    return chain((rng.randint(10, 60), _width(rng, 2, 60)), cell, layers.Dense(1))


def attention(rng: random.Random) -> keras.Model:
    width, heads = _width(rng, 16, 96), rng.choice([1, 2, 4])
    tokens = keras.Input((rng.randint(10, 70), width))
    mixed = layers.MultiHeadAttention(heads, _width(rng, 8, 40))(tokens, tokens)
    x = layers.LayerNormalization()(layers.Add()([tokens, mixed]))
    wide = layers.Dense(2 * width, rng.choice(["relu", "gelu"]))(x)
    x = layers.LayerNormalization()(layers.Add()([x, layers.Dense(width)(wide)]))
    return keras.Model(tokens, layers.Dense(4, "softmax")(layers.GlobalAveragePooling1D()(x)))


KINDS: dict[str, Callable[[random.Random], keras.Model]] = {
    "dense": dense,
    "float64": lambda rng: dense(rng, "float64"),
    "conv1d": conv1d,
    "conv2d": conv2d,
    "separable": separable,
    "transposed": transposed,
    "recurrent": recurrent,
    "attention": attention,
}


def build(name: str, folder: Path) -> None:
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    model = KINDS[name.partition("-")[0]](random.Random(name))
    x = rng.standard_normal((SAMPLES, *model.input_shape[1:]), dtype=model.inputs[0].dtype)
    perturb(model, x, rng)
    save(model, x, folder)
