"""What cannot be ported is named, all of it at once, and the rest of the model stays visible."""

import json

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose

from core.errors import Refusal
from core.network import Classifier
from tests.readers.keras.build import (
    dense,
    functional,
    layer,
    numbers,
    opened,
    predict,
    problems,
    recurrent,
    sequential,
)


def test_every_problem_is_listed_and_every_layer_keeps_its_row(file):
    layers = dense(2, 3), layer("Mine"), dense(3, 3, spin=2), layer("StringLookup")
    network = opened(sequential(file, [2], *layers, dense(3, 1, activation="wobble")))
    assert network.graph is None
    found = {problem.layer: problem.message for problem in network.problems}
    assert list(found) == ["b", "c", "d", "e"]
    assert "--plugin FILE.py or with --lambda 'b=EXPRESSION'" in found["b"]
    assert "spin=2" in found["c"]
    assert "'wobble'" in found["e"]
    assert [row.parameters for row in network.layers] == [0, 9, 0, 12, 0, 4]
    assert network.layers[1].outputs[0].shape == (3,)


@pytest.mark.parametrize(
    ("only", "arguments", "cause"),
    [
        (recurrent("GRU", 2, 2, time_major=True), {}, "time_major=True"),
        (recurrent("LSTM", 2, 2, dropout=0.5), {"training": True}, "training=True"),
        (layer("Dropout", rate=0.5), {"training": True}, "training=True"),
        (layer("BatchNormalization", *np.ones((4, 2))), {"training": True}, "training=True"),
        (layer("BatchNormalization", *np.ones((4, 2)), mode=2), {}, "mode=2"),
        (layer("MaxPooling1D", pool_size=[10**8], padding="same"), {}, "past the limit"),
        (
            layer(
                "Conv1D",
                numbers(2, 2, 1),
                numbers(1),
                filters=1,
                kernel_size=[2],
                dilation_rate=[10**8],
            ),
            {},
            "past the limit",
        ),
        (layer("Softmax", axis=0), {}, "mixes the rows"),
        (layer("ReLU"), {"constants": 1}, "call argument 'constants'"),
        (dense(2, 2, dtype="int8_from_float32"), {}, "quantized"),
        (dense(3, 2), {}, "its kernel has the shape (3, 2)"),
        (layer("Attention", numbers(2, 1), numbers(3)), {}, "custom class with that name"),
        (layer("Dense", np.full((2, 1), np.nan), units=1, use_bias=False), {}, "NaN"),
    ],
)
def test_causes(file, only, arguments, cause):
    (message,) = problems(functional(file, [[3, 2]], (only, ["x0"], arguments)))
    assert message.startswith("Layer 'a'")
    assert cause in message


@pytest.mark.parametrize(
    "only",
    [
        layer("Activation", activation="sparsemax"),
        layer("EinsumDense", numbers(3, 3), numbers(3, 1), equation="abc,bd->adc", bias_axes="d"),
    ],
)
def test_what_its_writer_computed_faultily(file, only):
    assert (
        "a later Keras" in problems(functional(file, [[3, 3]], (only, ["x0"]), version="3.13.0"))[0]
    )
    assert opened(functional(file, [[3, 3]], (only, ["x0"]), version="3.16.0")).graph
    unrecorded = functional(file, [[3, 3]], (only, ["x0"]), version="3")
    with h5py.File(unrecorded, "r+") as stored:  # keys that only 3.13 and later write
        config = json.loads(stored.attrs["model_config"])
        config["config"]["layers"][0]["config"] |= {"ragged": False, "optional": False}
        config["config"]["dtype"] = {"class_name": "DTypePolicy", "config": {"name": "float32"}}
        stored.attrs["model_config"] = json.dumps(config)
    assert "--keras-version" in problems(unrecorded)[0]
    assert "a later Keras" in problems(unrecorded, keras_version="3.15.1")[0]
    assert opened(unrecorded, keras_version="3.16").graph


def test_open_sizes(file):
    network = opened(sequential(file, [None, 2], recurrent("GRU", 2, 3)))
    assert network.inputs[0].shape == (None, 2)
    assert [row.name for row in network.layers] == ["a_input", "a"]
    assert "--shape ?,2" in network.problems[0].message
    assert "does not fit" in problems(file, shapes=((5, 3),))[0]
    assert "once for each input" in problems(file, shapes=((5, 2), (5, 2)))[0]
    assert "Padding a shorter sequence" in opened(file, shapes=((5, 2),)).notes[0]


def test_an_adapted_normalization_fixes_an_open_width(file):
    statistics = np.ones(3, "f"), np.ones(3, "f"), np.int64(1)
    sequential(file, [None], layer("Normalization", *statistics, axis=[-1]))
    assert opened(file).inputs[0].shape == (3,)


@pytest.mark.parametrize(
    "last",
    [
        recurrent("GRU", 2, 2, go_backwards=True),
        layer("Conv1D", numbers(3, 2, 1), numbers(1), filters=1, kernel_size=[3], padding="same"),
        layer("GlobalMaxPooling1D"),
        layer("Flatten"),
        layer("Softmax", axis=1),
    ],
)
def test_a_stream_refuses_what_works_across_steps(file, last):
    sequential(file, [4, 2], recurrent("GRU", 2, 2, return_sequences=True), last)
    (message,) = problems(file, stateful=True)
    assert message.startswith("Layer 'b'")
    assert "without --stateful" in message


@pytest.mark.parametrize("steps", [1, 4])
@pytest.mark.parametrize(
    ("formula", "streams"),
    [
        ("x * 2 - K.mean(x, -1, keepdims=True)", True),
        ("x[:, -1, :]", True),
        ("x[:, 0, :]", False),
        ("K.max(x, 1)", False),
        ("x - K.mean(x, 1, keepdims=True)", False),
        ("x[:, ::-1]", False),
    ],
)
def test_a_stream_refuses_a_formula_that_mixes_steps(file, steps, formula, streams):
    sequential(file, [steps, 2], recurrent("GRU", 2, 2, return_sequences=True), layer("Dropout"))
    found = opened(file, stateful=True, lambdas={"b": formula}).problems
    assert ["without --stateful" in str(problem) for problem in found] == [True] * (not streams)


def test_options_that_find_nothing_to_act_on(file):
    sequential(file, [2], dense(2, 1))
    assert "--stateful needs a recurrent layer" in problems(file, stateful=True)[0]
    assert "'absent'" in problems(file, lambdas={"absent": "x"})[0]
    assert "has weights" in problems(file, lambdas={"a": "x"})[0]


def test_token_ids_are_recognised_and_never_scaled(file):
    embedding = layer("Embedding", numbers(7, 2), input_dim=7, output_dim=2)
    flat, joined = layer("Flatten"), layer("Concatenate")
    functional(file, [[3], [1]], (embedding, ["x0"]), (flat, ["a"]), (joined, ["b", "x1"]))
    assert [signal.vocabulary for signal in opened(file).inputs] == [7, None]
    y = predict(file, [[6, 0, 1]], [[8]], input_scale=0.5)
    assert_allclose(y[0], [*numbers(7, 2)[[6, 0, 1]].ravel(), 4])


@pytest.mark.parametrize(
    ("shape", "units", "activation", "wanted"),
    [
        ([2], 3, "softmax", Classifier("largest", (0, 1, 2))),
        ([2], 1, "sigmoid", Classifier("threshold", (0, 1))),
        ([2], 2, "sigmoid", Classifier("multilabel", (0, 1))),
        ([2], 3, "linear", None),
        ([4, 2], 3, "softmax", None),
    ],
)
def test_classifiers(file, shape, units, activation, wanted):
    sequential(file, shape, dense(2, units, activation=activation), layer("Dropout", rate=0.1))
    assert opened(file).classifier == wanted


PLUGIN = """
from core.graph import ops
from core.readers.keras import lowering

@lowering("Gain")
def gain(layer, x, *, power):
    (weight,) = layer.weights.values()
    return x**power * weight

@lowering("ramp")
def ramp(layer, x):
    return ops.clip(x, 0.0, 5.0)
"""


def test_a_plugin_adds_a_layer_and_an_activation_for_one_read(file, tmp_path):
    (plugin := tmp_path / "plugin.py").write_text(PLUGIN)
    gain = layer("Custom>Gain", np.float32([1, 2]), power=2)
    sequential(file, [2], gain, layer("Activation", activation="ramp"))
    assert_allclose(predict(file, [[-2, 3]], plugins=(plugin,)), [[4, 5]])
    assert len(problems(file)) == 2
    sequential(file, [2], layer("Gain", np.float32([1, 2]), power=2, extra=1))
    assert "extra=1" in problems(file, plugins=(plugin,))[0]


def test_a_faulty_plugin_is_named(file, tmp_path):
    plugin = tmp_path / "plugin.py"
    sequential(file, [2], layer("Gain", np.float32([1, 2]), power=2))
    plugin.write_text(PLUGIN.replace("* weight", "* missing"))
    assert "its plugin failed (NameError" in problems(file, plugins=(plugin,))[0]
    plugin.write_text("def")
    with pytest.raises(Refusal, match=r"plugin\.py: the plugin failed with SyntaxError"):
        opened(file, plugins=(plugin,))
