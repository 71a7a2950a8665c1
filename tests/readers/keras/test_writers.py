"""A port follows the version and the backend that wrote the file, or says what it cannot know."""

import json
import shutil
import zipfile
from contextlib import nullcontext

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose

from core.check.original.keras.meanings import other_meaning
from core.errors import Refusal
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
from tests.readers.keras.cases import CORPUS, Case

FLIP = Case(CORPUS / "random-flip--keras-3.15-json")
OUTPUT_PADDING = Case(CORPUS / "output-padding--keras-3.12")
TENSORFLOW_1 = Case(CORPUS / "upsampling-bilinear-sequential--tf-1.15")


def create_transposed(size, stride, **options):
    window = {"kernel_size": [size], "strides": [stride], "dilation_rate": [1], "padding": "same"}
    kernel = np.float32([1, 10, 100, 1000])[:size, None, None]
    return layer("Conv1DTranspose", kernel, filters=1, use_bias=False, **window, **options)


def create_pooling(size, stride, kind="AveragePooling1D"):
    return layer(kind, pool_size=[size], strides=[stride], padding="same")


def edit_archive(source, path, edit):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
        config = json.loads(old.read("config.json"))
        edit(config)
        for name in old.namelist():
            new.writestr(name, json.dumps(config) if name == "config.json" else old.read(name))
    return path


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keras_version": "three"}, "not a version of Keras"),
        ({"keras_version": "2.14"}, "2.14 contradicts the file, which Keras 2.15.0 wrote"),
        ({"keras_backend": "pytorch"}, "not one of tensorflow, jax, torch"),
        ({"keras_backend": "jax"}, "jax contradicts the file, whose backend is tensorflow"),
    ],
)
def test_invalid_and_contradicting_options(file, options, message):
    sequential(file, [2], dense(2, 1))
    assert opened(file, keras_version="2.15", keras_backend="tensorflow").graph
    with pytest.raises(Refusal, match=message):
        opened(file, **options)


def test_the_version_option_settles_what_a_json_leaves_open():
    assert FLIP.error(keras_version="3.15.1") == 0
    options = {"architecture": FLIP.options.architecture}
    assert "training=True" in problems(FLIP.model, keras_version="3.16.0", **options)[0]
    assert "--keras-version" in problems(FLIP.model, keras_version="3", **options)[0]
    with pytest.raises(Refusal, match=r"contradicts the file, which Keras 3\.13 to 3\.16 wrote"):
        opened(FLIP.model, keras_version="3.5", **options)


@pytest.mark.parametrize(("dtype", "is_open"), [("float32", False), ("uint8", True)])
def test_call_arguments_that_only_keras_3_16_omits(tmp_path, dtype, is_open):
    config = json.loads(FLIP.options.architecture.read_text())
    (node,) = config["config"]["layers"][1]["inbound_nodes"]
    node["kwargs"], node["args"][0]["config"]["dtype"] = {}, dtype
    (architecture := tmp_path / "model.json").write_text(json.dumps(config))
    refusal = nullcontext() if is_open else pytest.raises(Refusal, match=r"Keras 3\.16 wrote")
    with refusal:
        assert opened(FLIP.model, architecture=architecture, keras_version="3.15").graph


def test_tensorflow_1_14_and_1_15_record_the_same_version(file, tmp_path):
    (x,), (y,) = TENSORFLOW_1.arrays("x"), TENSORFLOW_1.arrays("y")
    with h5py.File(shutil.copyfile(TENSORFLOW_1.model, file), "r+") as stored:
        stored.attrs["keras_version"] = b"2.2.4-tf"  # as 1.14 stores it
        config = json.loads(stored.attrs["model_config"]) | {"keras_version": "2.2.4-tf"}
    earlier = predict(file, x)
    assert_allclose(earlier[:, 0, 0], y[:, 0, 0], atol=1e-6)
    assert_allclose(earlier[:, 0, 1], (earlier[:, 0, 0] + earlier[:, 0, 2]) / 2, atol=1e-6)
    with h5py.File(file) as whole, h5py.File(weights := tmp_path / "weights.h5", "w") as part:
        part.attrs.update(whole["model_weights"].attrs)
        for name in whole["model_weights"]:
            whole.copy(f"model_weights/{name}", part)
    (architecture := tmp_path / "model.json").write_text(json.dumps(config))
    assert "2.2.4-tf1.14 to 2.2.4-tf1.15" in problems(weights, architecture=architecture)[0]
    for version, expected in ("2.2.4-tf1.14", earlier), ("2.2.4-tf1.15", y):
        actual = predict(weights, x, architecture=architecture, keras_version=version)
        assert_allclose(actual, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("only", "length", "version", "depends"),
    [
        (create_transposed(3, 2, output_padding=None), 4, "3.14.0", True),
        (create_transposed(3, 2, output_padding=None), 4, "3.15.0", False),
        (create_transposed(4, 2, output_padding=None), 4, "3.14.0", False),
        (create_pooling(3, 2), 4, "3.15.1", True),
        (create_pooling(3, 2), 4, "3.16.0", False),
        (create_pooling(3, 1), 4, "3.15.1", False),
        (create_pooling(2, 2), 5, "3.15.1", False),
        (create_pooling(2, 2), 5, "3.4.1", True),
        (layer("LayerNormalization", *np.ones((2, 1)), axis=[1]), 1, "3.12.0", True),
        (layer("LayerNormalization", *np.ones((2, 1)), axis=[-1]), 1, "3.12.0", False),
        (create_pooling(1, 2, "MaxPooling1D"), 4, "3.8.0", True),
        (create_pooling(1, 2, "MaxPooling1D"), 4, "3.9.0", False),
    ],
)
def test_only_differing_layers_depend_on_an_unrecorded_backend(
    file, only, length, version, depends
):
    functional(file, [[length, 1]], (only, ["x0"]), version=version, backend=None)
    assumptions = opened(file).assumptions
    assert ["layer 'a'" in x and "--keras-backend" in x for x in assumptions] == [True] * depends
    assert opened(file, keras_backend="tensorflow").assumptions == ()


@pytest.mark.parametrize(
    ("backend", "expected"), [("jax", [1, 10, 102, 20]), ("torch", [10, 102, 20, 200])]
)
def test_the_backend_option_selects_the_crop_of_a_transposed_convolution(file, backend, expected):
    only = create_transposed(3, 2, output_padding=None)
    functional(file, [[2, 1]], (only, ["x0"]), version="3.12.0", backend=None)
    assert_allclose(predict(file, [[1, 2]], keras_backend=backend).ravel(), expected)


def test_jax_does_not_zero_the_masked_steps_of_an_unrolled_layer(file):
    options = {"unroll": True, "zero_output_for_mask": True, "return_sequences": True}
    layers = (layer("Masking", mask_value=0), ["x0"]), (recurrent("LSTM", 1, 2, **options), ["a"])
    functional(file, [[2, 1]], *layers, version="3.16.0", backend=None)
    (first, second), *_ = predict(file, [[1, 0]], keras_backend="jax")
    assert_allclose(second, first)
    assert_allclose(predict(file, [[1, 0]])[0], [first, [0, 0]])


def test_torch_masks_a_shared_input_in_place(file):
    masking, pooling = (layer("Masking", mask_value=2), ["x0"]), layer("GlobalAveragePooling1D")
    writer = {"version": "3.12.0", "backend": "torch"}
    assert opened(functional(file, [[2, 1]], masking, (pooling, ["a"]), **writer)).graph
    others = (layer("GlobalMaxPooling1D"), ["a"]), (layer("Add"), ["b", "c"])
    functional(file, [[2, 1]], masking, (pooling, ["a"]), *others, **writer)
    assert "torch backend overwrites" in problems(file)[0]


def test_an_unknown_backend_is_refused_only_where_backends_differ(file):
    writer = {"version": "2.2.4", "backend": "cntk"}
    assert opened(sequential(file, [2], dense(2, 1), **writer)).graph
    assert "'cntk'" in problems(sequential(file, [4, 1], create_pooling(2, 2), **writer))[0]


@pytest.mark.parametrize(
    "name", ["conv2d-transpose-same--torch-3.12", "average-pooling-same--theano-2.1.2"]
)
def test_the_installed_keras_is_no_reference_for_another_backend(name):
    case = Case(CORPUS / name)
    version = "3.16.0" if "torch" in name else "2.22.0"
    reason = other_meaning(opened(case.model), case.arrays("x"), version, "Keras")
    assert "computes the model differently" in reason


def test_an_output_padding_that_no_shape_shows_is_an_assumption(file):
    functional(file, [[2, 1]], (create_transposed(2, 2), ["x0"]), version="3.12.0")
    (assumption,) = opened(file).assumptions
    assert "output_padding" in assumption
    assert opened(OUTPUT_PADDING.model, keras_backend="tensorflow").assumptions == ()


def test_a_sequential_model_records_shapes_too(tmp_path):
    def make_sequential(config):
        config["class_name"] = "Sequential"
        del config["config"]["input_layers"], config["config"]["output_layers"]
        for entry in config["config"]["layers"]:
            del entry["inbound_nodes"]

    def change_strides(config):
        config["config"]["layers"][1]["config"]["strides"] = [4, 4]

    def change_record(config):
        config["config"]["layers"][2]["build_config"]["input_shape"][1:3] = 15, 11

    path = edit_archive(OUTPUT_PADDING.model, tmp_path / "sequential.keras", make_sequential)
    shapes = [row.outputs[0].shape for row in opened(path).layers]
    assert shapes[1] == (16, 12, 2)
    recovered = opened(edit_archive(path, tmp_path / "recovered.keras", change_record))
    assert recovered.layers[1].outputs[0].shape == (15, 11, 2)
    for source in OUTPUT_PADDING.model, path:
        (message,) = problems(edit_archive(source, tmp_path / "edited.keras", change_strides))
        assert message.startswith("Layer 'conv2d_transpose_3'")
        assert "shape (32, 24, 2), but the file records (16, 12, 2)" in message


def test_sharded_weights_are_named(tmp_path):
    case = Case(CORPUS / "multi-input-output--keras-3.16-json")
    (index := tmp_path / "model.weights.json").write_text('{"metadata": {}, "weight_map": {}}')
    with h5py.File(shard := tmp_path / "model_00000.weights.h5", "w") as file:
        file["layers/dense/vars/0"] = numbers(2, 2)
    for path in index, shard:
        for architecture in None, case.options.architecture:
            with pytest.raises(Refusal, match="sharded weights"):
                opened(path, architecture=architecture)
