"""Values that other porting tools have been reported to get wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from core.graph import evaluate
from core.readers.keras import activations
from tests.readers.keras.build import (
    functional,
    layer,
    numbers,
    opened,
    predict,
    recurrent,
    sequential,
)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


@pytest.mark.parametrize(("version", "value"), [("2.15.0", 0.7), ("3.16.0", 2 / 3)])
def test_hard_sigmoid_has_its_writers_slope(file, version, value):
    def saved(shape, only):
        return functional(file, [shape], (only, ["x0"]), version=version)

    assert_allclose(
        predict(saved([1], layer("Activation", activation="hard_sigmoid")), [[1]]), value
    )
    weights = np.ones((1, 4), "f"), np.zeros((1, 4), "f"), np.zeros(4, "f")
    gates = {"activation": "linear", "recurrent_activation": "hard_sigmoid"}
    assert_allclose(
        predict(saved([1, 1], layer("LSTM", *weights, units=1, **gates)), [[1]]), value**2
    )


@pytest.mark.parametrize(
    ("only", "version", "value"),
    [
        (layer("Activation", activation="leaky_relu"), "2.15.0", -0.2),
        (layer("LeakyReLU", alpha=0.07), "2.15.0", -0.07),
        (layer("LeakyReLU", negative_slope=0.07), "3.16.0", -0.07),
    ],
)
def test_leaky_slopes(file, only, version, value):
    functional(file, [[1]], (only, ["x0"]), version=version)
    assert_allclose(predict(file, [[-1]]), value)


def test_zero_variance_divides_by_epsilon(file):
    statistics = np.float32([3, 1]), np.float32([0, 4]), np.int64(9)
    sequential(file, [2], layer("Normalization", *statistics, axis=[-1]))
    assert_allclose(predict(file, [[3, 5], [4, 1]]), [[0, 2], [1e7, 0]])


def test_softmax_shifts_each_row_by_its_own_maximum(file):
    y = predict(sequential(file, [2, 2], layer("Softmax")), [[[1000, 999], [-1000, -999]]])
    assert_allclose(y, sigmoid(np.array([[[1, -1], [-1, 1]]])))


@pytest.mark.parametrize("name", [*activations.ALWAYS, *activations.SINCE_KERAS_3, "gelu"])
def test_activations_pass_nan_on_and_do_not_overflow(file, name):
    functional(file, [[2]], (layer("Activation", activation=name), ["x0"]), version="3.16.0")
    x = np.array([[np.nan, np.nan], [1e30, -1e30], [-1e30, 1e30]])
    (y,) = evaluate(opened(file).graph, [x], np.float32)
    assert np.isnan(y[0]).all()
    assert np.isfinite(y[1:]).all() or name == "exponential"


def test_recurrent_layers_use_their_recorded_activations(file):
    gru = recurrent("GRU", 2, 3, activation="relu", recurrent_activation="softsign")
    kernel, loop, bias = gru["weights"]
    x, h = numbers(1, 4, 2), np.zeros(3)
    for step in x[0]:
        given = step @ kernel + bias
        gates = given[:6] + h @ loop[:, :6]
        update, reset = np.split(gates / (1 + abs(gates)), 2)
        h = update * h + (1 - update) * np.maximum(0, given[6:] + (reset * h) @ loop[:, 6:])
    assert_allclose(predict(sequential(file, [4, 2], gru), x)[0], h, atol=1e-6)


def test_a_long_stride_with_same_padding(file):
    options = {"filters": 1, "kernel_size": [12], "strides": [12], "padding": "same"}
    sequential(file, [50, 1], layer("Conv1D", np.ones((12, 1, 1)), np.zeros(1), **options))
    assert_allclose(predict(file, np.ones((1, 50))).ravel(), [7, 12, 12, 12, 7])


@pytest.mark.parametrize(("size", "taps"), [(8, [5, 7, 6, 4]), (9, [4, 6, 7, 6, 4])])
def test_same_padding_puts_the_odd_pixel_last(file, size, taps):
    options = {"filters": 1, "kernel_size": [7, 7], "strides": [2, 2], "padding": "same"}
    sequential(
        file, [size, size, 1], layer("Conv2D", np.ones((7, 7, 1, 1)), np.zeros(1), **options)
    )
    assert_allclose(predict(file, np.ones((1, size, size)))[0, ..., 0], np.outer(taps, taps))


@pytest.mark.parametrize(("groups", "sums"), [(2, [3, 3, 12, 12]), (4, [1, 2, 4, 8])])
def test_groups_keep_their_channels_apart(file, groups, sums):
    weights = np.ones((1, 4 // groups, 4)), np.zeros(4)
    sequential(file, [1, 4], layer("Conv1D", *weights, filters=4, kernel_size=[1], groups=groups))
    assert_allclose(predict(file, [[1, 2, 4, 8]]).ravel(), sums)


def test_masked_steps_leave_no_trace_despite_biases(file, tmp_path):
    table = numbers(5, 2)
    embedding = layer("Embedding", table, input_dim=5, output_dim=2, mask_zero=True)
    lstm = recurrent("LSTM", 2, 3)
    plain = predict(sequential(tmp_path / "plain.h5", [2, 2], lstm), [table[[3, 1]]])[0]
    ids = np.array([[0, 0, 3, 1], [3, 1, 0, 0], [0, 0, 0, 0]])
    wanted = [plain, plain, np.zeros(3)]
    assert_allclose(predict(sequential(file, [4], embedding, lstm), ids), wanted)
    steps = np.where(ids[..., None], table[ids], -1)
    sequential(file, [4, 2], layer("Masking", mask_value=-1), lstm)
    assert_allclose(predict(file, steps), wanted)


def test_reshape_and_flatten_keep_the_order_of_a_ramp(file):
    kernel = np.eye(5)[None, :, ::-1]
    mirror = layer("Conv1D", kernel, filters=5, kernel_size=[1], use_bias=False)
    sequential(file, [15], layer("Reshape", target_shape=[3, 5]), mirror, layer("Flatten"))
    ramp = np.arange(15)
    assert_allclose(predict(file, [ramp])[0], ramp.reshape(3, 5)[:, ::-1].ravel())


@pytest.mark.parametrize("steps", [1, 4])
def test_a_stream_equals_the_whole_sequence(file, steps):
    options = {"filters": 3, "kernel_size": [3], "dilation_rate": [2], "padding": "causal"}
    causal = layer("Conv1D", numbers(3, 2, 3), numbers(3), **options)
    sequential(file, [12, 2], causal, recurrent("LSTM", 3, 2, return_sequences=True))
    x = numbers(1, 12, 2)
    streamed = predict(file, x.reshape(-1, steps, 2), stateful=True, shapes=((steps, 2),))
    assert_allclose(streamed.reshape(1, 12, 2), predict(file, x))
