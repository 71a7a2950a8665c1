"""Each step and option against scikit-learn itself, and files from earlier versions."""

import importlib
import inspect
from pathlib import Path

import numpy as np
import pytest
from sklearn import preprocessing as pp
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import KNNImputer
from sklearn.neural_network import MLPClassifier

from core.errors import Refusal
from core.graph import evaluate
from core.readers import read
from core.readers.sklearn import catalog
from core.readers.sklearn.original import load_model
from tests.readers.sklearn import zoo
from tests.readers.sklearn.helpers import assert_gives, fit, saved

pytestmark = pytest.mark.filterwarnings("ignore")
CORPUS = sorted((Path(__file__).parents[2] / "corpus").glob("*--sklearn-*"))


def problems(folder, model):
    network = read(saved(folder, model))
    assert network.graph is None
    return {problem.layer: problem.message for problem in network.problems}, network


@pytest.mark.parametrize("name", [*zoo.MODELS, *zoo.TRANSFORMERS])
def test_gives_what_scikit_learn_gives(name, tmp_path):
    model, x, wanted = zoo.fitted(name)
    network = read(path := saved(tmp_path, model))
    assert_gives(network, x, wanted)
    names = [layer.name for layer in network.layers]
    assert len(set(names)) == len(names)
    assert {source for layer in network.layers for source in layer.sources} <= set(names)
    assert {t.layer for t in network.graph.tensors} <= set(names)
    if name in ("forest", "boosting"):  # trees are never rebuilt, so their ranking is unknown
        with pytest.raises(Refusal, match="cannot run it"):
            load_model(path)(x)
    else:
        np.testing.assert_allclose(load_model(path)(x), wanted, rtol=1e-12)


@pytest.mark.parametrize("case", CORPUS, ids=lambda case: case.name)
def test_gives_what_an_earlier_version_gave(case):
    recorded = np.load(case / "expected.npz")
    path, x, y = next(case.glob("model.*")), recorded["x0"], recorded["y0"]
    network = read(path)
    assert network.precision == y.dtype
    assert network.version.startswith(case.name.rpartition("-")[2])
    assert_gives(network, x, y, 1e-11 if y.dtype == float else 1e-5)
    if "labels" in recorded and recorded["labels"].ndim == 1:
        chosen = [network.classifier.labels[at] for at in network.classifier.choose(y)]
        assert chosen == recorded["labels"].tolist()
    if case.name == "pipeline-normalizer-max--sklearn-0.20":
        with pytest.raises(Refusal, match="no longer computes Normalizer"):
            load_model(path)
    else:
        np.testing.assert_allclose(load_model(path)(x), y.reshape(len(x), -1), rtol=1e-5)


@pytest.mark.parametrize("name", ["binary", "text labels", "gaps in labels"])
def test_labels_are_those_of_predict(name, tmp_path):
    model, x, wanted = zoo.fitted(name)
    classifier = read(saved(tmp_path, model)).classifier
    chosen = [classifier.labels[at] for at in classifier.choose(wanted)]
    assert list(map(repr, chosen)) == list(map(repr, model.predict(x).tolist()))


def test_labels_given_as_columns_end_in_logistic_units(tmp_path):
    network = read(saved(tmp_path, zoo.fitted("multilabel")[0]))
    assert (network.classifier.rule, network.layers[-1].activation) == ("multilabel", "logistic")


def test_the_input_tells_what_the_model_knows(tmp_path):
    def signal(name):
        return read(saved(tmp_path, zoo.fitted(name)[0])).inputs[0]

    assert signal("columns by name").features == tuple(zoo.NAMES)
    assert signal("imputer").imputed
    assert not signal("imputer of zeros").imputed
    assert signal("one-hot").categories == {0: (2, 5, 9), 1: (0, 1)}


def test_timestamps_keep_their_digits_in_float32(tmp_path):
    x = 2.0**30 + 128 * np.arange(40.0)[:, None]
    model = fit(zoo.chain(pp.StandardScaler(), zoo.regressor()), x, np.arange(40))
    (got,) = evaluate(read(saved(tmp_path, model)).graph, [x], np.float32)
    model[0].mean_ = model[0].mean_.astype(np.float32)
    np.testing.assert_allclose(got[:, 0], model.predict(x), atol=1e-5)


@pytest.mark.parametrize("name", ["one-hot", "ordinal", "binarizer", "quantile normal"])
def test_a_rejected_value_gives_nan(name, tmp_path):
    model, x, _ = zoo.fitted(name)
    rows = x[:2].copy()
    rows[0, 0] = 3 if name.startswith("o") else np.nan
    (got,) = evaluate(read(saved(tmp_path, model)).graph, [rows])
    assert np.isnan(got).tolist() == [[True] * 3, [False] * 3]


def test_all_unportable_steps_are_named_at_once(tmp_path):
    steps = KNNImputer(), pp.StandardScaler(), pp.FunctionTransformer(np.cbrt), zoo.classifier()
    found, network = problems(tmp_path, fit(zoo.chain(*steps), zoo.X, zoo.CLASSES))
    assert list(found) == ["step0", "step2"]
    assert "KNNImputer" in found["step0"]
    assert "cbrt" in found["step2"]
    kinds = ["Input", "KNNImputer", "StandardScaler", "FunctionTransformer", "Dense", "Dense"]
    assert [layer.kind for layer in network.layers] == kinds


def test_text_is_refused_by_step(tmp_path):
    model = fit(zoo.chain(TfidfVectorizer(), zoo.classifier()), ["one two", "three"], [0, 1])
    assert list(problems(tmp_path, model)[0]) == ["step0"]
    model = fit(zoo.chain(pp.OneHotEncoder(), zoo.classifier()), [["a"], ["b"]], [0, 1])
    assert "numbers only" in problems(tmp_path, model)[0]["step0"]


def test_an_unfitted_model_is_named_as_such(tmp_path):
    assert "not been fitted" in problems(tmp_path, MLPClassifier())[0]["MLPClassifier"]


def test_a_new_option_is_refused_but_a_users_note_is_not(tmp_path, monkeypatch):
    model, x, wanted = zoo.fitted("standard")
    model[0].sharpen = True
    assert_gives(read(saved(tmp_path, model)), x, wanted)
    monkeypatch.setattr("sklearn.base.__version__", "9.0.0")
    found, _ = problems(tmp_path, model)
    assert list(found) == ["step0"]
    assert "'sharpen'" in found["step0"]


@pytest.mark.parametrize("kind", sorted(set(catalog.MODULES) - {"Imputer"}))
def test_the_catalog_lists_the_installed_options_and_the_manual_the_class(kind):
    real = getattr(importlib.import_module(catalog.MODULES[kind]), kind)
    assert set(inspect.signature(real).parameters) <= set(catalog.OPTIONS[kind])
    manual = Path(__file__).parents[3] / "docs" / "scikit-learn.md"
    assert f"`{kind}`" in manual.read_text(encoding="utf-8")
