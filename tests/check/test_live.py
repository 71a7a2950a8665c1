"""A live model is the reference, whatever its saved config says."""

import pickle

import keras
import numpy as np
import pytest
import tf_keras

import core
from core.data import Samples
from core.network import ReadOptions
from core.readers import read
from tests.check.helpers import checked
from tests.models import mlp

both_libraries = pytest.mark.parametrize("k", [keras, tf_keras], ids=["keras", "tf-keras"])


def check_live(model, directory, **options):
    model.save(directory / "model.keras")
    return checked(read(directory / "model.keras", ReadOptions(**options)), live_model=model)


def double_output(layer):
    """A change that no config records."""
    call = layer.call
    layer.call = lambda *args, **kwargs: 2 * call(*args, **kwargs)


@both_libraries
def test_named_inputs_and_input_scaling(k, tmp_path):
    inputs = {name: k.Input((2,), name=name) for name in ("b", "a")}
    model = k.Model(inputs, k.layers.Dense(2)(k.layers.Concatenate()([*inputs.values()])))
    report, result = check_live(model, tmp_path, input_scale=0.5)
    assert (result.status, report.reference.name) == ("agrees", "the live model")


@both_libraries
def test_a_change_that_the_config_does_not_record_disagrees(k, tmp_path):
    model = k.Sequential([k.Input((3,), batch_size=100), k.layers.Dense(2)])
    assert check_live(model, tmp_path)[1].status == "agrees"
    model.layers[-1].activation = lambda x: 2 * x
    model.layers[-1].get_config = k.layers.Dense(2, name=model.layers[-1].name).get_config
    _, result = check_live(model, tmp_path)
    assert result.status == "disagrees"
    assert "not the live model" in result.reason


@pytest.mark.parametrize(("formula", "status"), [("x * x", "agrees"), ("x * 2", "disagrees")])
def test_a_typed_formula_is_checked(formula, status, tmp_path):
    square = keras.layers.Lambda(lambda x: x * x, name="square")
    model = keras.Sequential([keras.Input((3,)), square, keras.layers.Dense(2)])
    assert check_live(model, tmp_path, lambdas={"square": formula})[1].status == status


@both_libraries
def test_a_stateful_model_keeps_its_state(k, tmp_path):
    layer = k.layers.GRU(3, stateful=True)
    model = k.Sequential([k.Input((1, 2), batch_size=2), layer])
    model(np.ones((2, 1, 2), np.float32))
    state = np.array(layer.states[0])
    model.save(tmp_path / "model.keras")
    data = Samples((np.random.default_rng(0).normal(size=(9, 1, 2)),))
    report, result = checked(read(tmp_path / "model.keras"), data, live_model=model)
    assert (result.status, report.reference.name) == ("agrees", "the live model")
    assert np.array_equal(np.array(layer.states[0]), state)


def test_a_stream_is_confirmed_on_the_steps_that_the_model_takes(tmp_path):
    model = keras.Sequential([keras.Input((6, 2)), keras.layers.GRU(3), keras.layers.Dense(2)])
    options = {"stateful": True, "shapes": ((2, 2),)}
    report, result = check_live(model, tmp_path, **options)
    assert (result.status, report.reference.name[:18]) == ("agrees", "the live model and")
    double_output(model.layers[-1])
    assert check_live(model, tmp_path, **options)[1].status == "disagrees"


def test_a_live_model_that_raises_confirms_nothing(tmp_path):
    estimator = mlp()
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(estimator))
    network = read(tmp_path / "model.pkl")
    assert checked(network, live_model=estimator)[1].status == "agrees"
    assert checked(network, live_model=mlp(seed=1))[1].status == "disagrees"
    estimator[-1].coefs_ = None
    _, result = checked(network, live_model=estimator)
    assert result.status == "consistent"
    assert "The live model raised" in result.reason


def test_core_port_checks_against_the_object_that_it_was_given(tmp_path):
    report = core.port(mlp(), tmp_path, "java")
    assert (report.reference.name, report.targets["java"].status) == ("the live model", "agrees")
    assert report.reference.speed
