"""A user's class or function is never taken for the one of Keras that has the same name."""

import json
import subprocess
import sys

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose

from core.errors import Refusal
from tests.readers.keras.build import functional, layer, opened, predict, problems, sequential
from tests.readers.keras.cases import CORPUS, Case


def get_refusal(path, **options):
    try:
        return " ".join(problems(path, **options))
    except Refusal as refusal:
        return str(refusal).removeprefix(str(path))


def test_namesakes_that_keras_saved(tmp_path):
    command = [sys.executable, "-m", "tests.readers.keras.namesakes", tmp_path]
    subprocess.run(command, cwd=CORPUS.parents[1], check=True, capture_output=True)
    paths = [path for path in tmp_path.iterdir() if path.suffix != ".json"]
    assert len(paths) == 66
    for path in paths:
        stem = path.name.partition(".")[0]
        architecture = tmp_path / f"{stem}.json" if ".weights" in path.name else None
        message = get_refusal(path, architecture=architecture)
        assert stem.partition("-")[2] in message, path.name
        assert "code is not in the file" in message, path.name


@pytest.mark.parametrize(
    ("only", "without", "first"),
    [
        (layer("Identity"), "2.11.0", "2.12.0"),
        (layer("Rescaling", scale=2, offset=0), "2.3.1", "2.3.0-tf"),
        (layer("UnitNormalization"), "2.8.0", "2.9.0"),
        (layer("AdaptiveMaxPooling1D", output_size=1), "3.12.0", "3.13.0"),
        (layer("Activation", activation="swish"), "2.3.1", "2.3.0-tf"),
        (layer("Activation", activation="leaky_relu"), "2.2.4", "2.4.0"),
        (layer("Activation", activation="mish"), "2.12.0", "2.13.1"),
        (layer("Activation", activation="celu"), "3.6.0", "3.7.0"),
    ],
)
def test_a_name_that_the_writer_lacked(file, only, without, first):
    assert "custom" in problems(functional(file, [[3, 2]], (only, ["x0"]), version=without))[0]
    assert opened(functional(file, [[3, 2]], (only, ["x0"]), version=first)).graph


@pytest.mark.parametrize("module", [None, "my_layers", "keras_contrib.layers"])
@pytest.mark.parametrize("index", [None, -1])
def test_a_foreign_module(tmp_path, module, index):
    case = Case(CORPUS / "multi-input-output--keras-3.16-json")
    config = json.loads(case.options.architecture.read_text())
    entry = config if index is None else config["config"]["layers"][index]
    entry["module"] = module
    (architecture := tmp_path / "model.json").write_text(json.dumps(config))
    message = get_refusal(case.model, architecture=architecture)
    assert entry["class_name"] in message
    assert "code is not in the file" in message


def test_a_plugin_or_a_formula_describes_a_namesake(file, tmp_path):
    with h5py.File(sequential(file, [2], layer("Softmax")), "r+") as stored:
        stored.attrs["model_config"] = stored.attrs["model_config"].replace('"axis": -1, ', "")
    assert "lacks 'axis'" in problems(file)[0]
    (plugin := tmp_path / "plugin.py").write_text(
        "from core.readers.keras import lowering\nlowering('Softmax')(lambda layer, x: x * 3)"
    )
    assert_allclose(predict(file, [[1, 2]], plugins=(plugin,)), [[3, 6]])
    assert_allclose(predict(file, [[1, 2]], lambdas={"a": "x * 3"}), [[3, 6]])


def test_the_gelu_of_keras_ops_is_the_approximate_one(file):
    function = {"module": "keras.ops", "class_name": "function", "config": "gelu"}
    functional(file, [[1]], (layer("Activation", activation=function), ["x0"]), version="3.16.0")
    expected = 1 + np.tanh(np.sqrt(2 / np.pi) * (2 + 0.044715 * 8))
    assert_allclose(predict(file, [[2]]), expected)
