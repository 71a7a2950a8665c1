"""Layouts of Keras 1, Theano and cuDNN, against the same model in today's layout."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose

from core.errors import Refusal
from tests.readers.keras.build import (
    dense,
    layer,
    numbers,
    opened,
    predict,
    recurrent,
    save,
    sequential,
)

KERAS_1 = {"version": "1.2.2", "backend": None}


@pytest.fixture
def same(file, tmp_path):
    def compare(shape, old, new, **writer):
        x = numbers(2, *shape)
        wanted = predict(sequential(tmp_path / "new.h5", shape, *new), x)
        assert_allclose(predict(sequential(file, shape, *old, **writer), x), wanted, atol=1e-6)

    return compare


@pytest.mark.parametrize(("kind", "order"), [("LSTM", (0, 2, 1, 3)), ("GRU", (0, 1, 2))])
def test_keras_1_stores_each_gate_apart(same, kind, order):
    new = recurrent(kind, 2, 3, recurrent_activation="hard_sigmoid")
    split = [np.split(whole, len(order), -1) for whole in new["weights"]]
    arrays = [parts[gate] for gate in order for parts in split]
    old = layer(kind, *arrays, output_dim=3, inner_activation="hard_sigmoid", init="orthogonal")
    same([4, 2], [old], [new], **KERAS_1)


@pytest.mark.parametrize("suffix", [":0", ""])
def test_keras_1_channels_first_and_its_backend(same, suffix):
    """Only the names of its weights show the backend, and only a neighbour the padding's order."""
    kernel, bias = numbers(3, 2, 2, 4), numbers(4)
    stored = (kernel if suffix else kernel[::-1, ::-1]).transpose(3, 2, 0, 1)
    first = {"data_format": "channels_first"}
    old = [
        layer("ZeroPadding2D", padding=[1, 0, 0, 2]),
        layer("Convolution2D", stored, bias, nb_filter=4, nb_row=3, nb_col=2, dim_ordering="th"),
    ]
    new = [
        layer("ZeroPadding2D", padding=[[1, 0], [0, 2]], **first),
        layer("Conv2D", kernel, bias, filters=4, kernel_size=[3, 2], **first),
    ]
    same([2, 5, 4], old, new, suffix=suffix, **KERAS_1)


def test_a_convolution_of_an_unknown_backend_is_refused(file):
    old = layer("Convolution1D", numbers(2, 1, 1, 1), nb_filter=1, filter_length=2, bias=False)
    with h5py.File(sequential(file, [4, 1], old, suffix="", **KERAS_1), "r+") as stored:
        group = stored["model_weights/a"]
        group["param_0"], group.attrs["weight_names"] = group["a/w0"][()], ["param_0"]
    with pytest.raises(Refusal, match="whether Theano or TensorFlow"):
        opened(file)


def test_theano_pads_in_front(file):
    options = {"filters": 1, "kernel_size": [2], "padding": "same", "use_bias": False}
    theano = {"version": "2.2.4", "backend": "theano"}
    sequential(file, [3, 1], layer("Conv1D", np.reshape([1.0, 10], (2, 1, 1)), **options), **theano)
    assert_allclose(predict(file, [[1, 2, 3]]).ravel(), [1, 12, 23])
    sequential(file, [4, 1], layer("MaxPooling1D", pool_size=[2], padding="same"), **theano)
    assert_allclose(predict(file, [[1, 2, 3, 4]]).ravel(), [1, 3])


@pytest.mark.parametrize(("kind", "gates"), [("LSTM", 4), ("GRU", 3)])
def test_cudnn_stores_each_gate_transposed(same, kind, gates):
    kernel, loop, _ = recurrent(kind, 2, 3)["weights"]
    biases = numbers(2, 3 * gates)
    blocks = [[b.T.reshape(b.shape) for b in np.hsplit(whole, gates)] for whole in (kernel, loop)]
    old = layer(f"CuDNN{kind}", *map(np.hstack, blocks), biases.ravel(), units=3)
    options = {"reset_after": True} if kind == "GRU" else {}
    new = layer(kind, kernel, loop, biases if options else biases.sum(0), units=3, **options)
    same([4, 2], [old], [new], version="2.2.4")


def test_a_sequential_that_merges_branches(file):
    def entry(name, shape=None):
        config = {"name": name, "output_dim": 2, "init": "zero", "batch_input_shape": shape}
        return {"class_name": "Dense", "config": config}

    sizes = {"left": 3, "right": 1}
    branches = [
        {"class_name": "Sequential", "config": [entry(k, [None, n])]} for k, n in sizes.items()
    ]
    merge = {"name": "merge", "mode": "concat", "concat_axis": -1, "layers": branches}
    config = [{"class_name": "Merge", "config": merge}, entry("last")]
    weights = {name: dense(n, 2)["weights"] for name, n in (sizes | {"last": 4}).items()}
    save(file, {"class_name": "Sequential", "config": config}, weights, **KERAS_1)

    def apply(name, x):
        return x @ weights[name][0] + weights[name][1]

    a, b = numbers(2, 3), numbers(2, 1)
    wanted = apply("last", np.hstack([apply("left", a), apply("right", b)]))
    assert_allclose(predict(file, a, b), wanted, atol=1e-6)


def test_layers_that_only_keras_1_had(file):
    x = numbers(3, 2)
    kernel, bias = numbers(4, 2, 2), numbers(4, 2)
    sequential(file, [2], layer("MaxoutDense", kernel, bias, output_dim=2, nb_feature=4), **KERAS_1)
    assert_allclose(predict(file, x), (np.dot(x, kernel) + bias).max(1), atol=1e-6)
    sequential(file, [2], layer("Highway", *kernel[:2], *bias[:2], activation="tanh"), **KERAS_1)
    gate = 1 / (1 + np.exp(-(x @ kernel[1] + bias[1])))
    wanted = np.tanh(x @ kernel[0] + bias[0]) * gate + (1 - gate) * x
    assert_allclose(predict(file, x), wanted, atol=1e-6)
    sequential(file, [1], layer("SReLU", *np.float32([[-1], [0.5], [-3], [2]])), **KERAS_1)
    assert_allclose(predict(file, [[-3], [1], [4]]).ravel(), [-2, 1, 6])
