"""Chains of --preprocess files, in the port and in the reference."""

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing as pp
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer

import core
from core.check.original.preprocessing import create_preprocessing
from core.errors import Refusal
from core.network import ReadOptions
from core.readers import read
from core.readers.sklearn.contents import contents_of
from core.readers.sklearn.feature_names import create_default_names, get_output_names, match_columns
from core.readers.sklearn.steps import Step
from core.request import Request
from tests.readers.sklearn import zoo
from tests.readers.sklearn.helpers import assert_gives, fit, saved

pytestmark = pytest.mark.filterwarnings("ignore")
TABLE = pd.DataFrame(
    np.random.default_rng(0).normal([1, 20, 300], [1, 5, 50], (40, 3)), columns=list("abc")
)


def save_chain(directory, *steps):
    """Each step is a transformer, or a function that the training script applied to the table."""
    table, paths = TABLE, []
    for step in steps:
        if callable(step):
            table = step(table)
        else:
            table = step.set_output(transform="pandas").fit_transform(table)
            paths.append(saved(directory, step, f"step{len(paths)}.pkl"))
    model = fit(zoo.regressor(), table, TABLE.a)
    network = read(saved(directory, model), ReadOptions(preprocess=paths))
    return network, np.asarray(table), model.predict(table)


def rename(*names):
    return lambda table: table.set_axis(names, axis=1)


def select(*names):
    return lambda table: table[list(names)]


def create_reordering():
    return ColumnTransformer([("scale", pp.StandardScaler(), ["c"])], remainder="passthrough")


CHAINS = {
    "in order": [pp.StandardScaler(), PCA(2), pp.MinMaxScaler()],
    "arrays": [pp.StandardScaler(), np.asarray, PCA(2), np.asarray],
    "permuted for a transformer": [pp.StandardScaler(), select("c", "a", "b"), pp.MinMaxScaler()],
    "permuted for the model": [pp.StandardScaler(), select("c", "a", "b")],
    "permuted twice": [pp.StandardScaler(), select(*"cab"), pp.MinMaxScaler(), select(*"bac")],
    "subset": [pp.StandardScaler(), select("c", "a"), PCA(2)],
    "permuted components": [PCA(2), select("pca1", "pca0"), pp.StandardScaler()],
    "numbered components": [PCA(2), rename("PC1", "PC2"), pp.StandardScaler()],
    "suffix": [pp.StandardScaler(), rename("a_scaled", "b_scaled", "c_scaled")],
    "prefixed": [create_reordering(), select("remainder__b", "scale__c", "remainder__a")],
    "prefix removed": [create_reordering(), rename(*"cab"), pp.MinMaxScaler()],
    "unnamed first step": [np.asarray, pp.StandardScaler(), rename(*"abc"), PCA(2)],
    "unnamed middle step": [
        *(pp.StandardScaler(), np.asarray, pp.MinMaxScaler()),
        *(rename(*"abc"), select(*"bca")),
    ],
}


@pytest.mark.parametrize("name", CHAINS)
def test_chain_computes_what_the_training_script_did(name, tmp_path):
    network, features, expected = save_chain(tmp_path, *CHAINS[name])
    assert_gives(network, TABLE.to_numpy(), expected)
    assert network.inputs[0].features == ("a", "b", "c")
    (actual,) = create_preprocessing(network)([TABLE.to_numpy()])
    np.testing.assert_allclose(actual, features, atol=1e-11)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([pp.StandardScaler(), rename(*"abd"), PCA(2)], "step1.pkl takes 'a', 'b', 'd'"),
        ([pp.StandardScaler(), rename("b_z", "a_z", "c_z")], "the model takes 'b_z'"),
        ([PCA(2), rename("PC2", "PC1")], "gives the columns 'pca0', 'pca1'"),
        ([create_reordering(), rename(*"abc")], "gives the columns 'scale__c'"),
        ([PCA(2), lambda _: TABLE.to_numpy(), PCA(1)], "2 features, but step1.pkl takes 3"),
    ],
)
def test_columns_that_do_not_match_are_a_problem(steps, message, tmp_path):
    network, _, _ = save_chain(tmp_path, *steps)
    (problem,) = network.problems
    assert message in problem.message


def test_one_affix_must_rename_every_column():
    assert match_columns(("a", "s"), ("s_scaled", "a_scaled")) is None
    assert match_columns(("x1", "x0"), ("X0", "X1")) is None


def test_missing_values_and_categories_pass_through_the_chain(tmp_path):
    x = np.array([[1.0], [2.0], [2.0], [np.nan]])
    steps = zoo.chain(SimpleImputer(strategy="most_frequent"), pp.OneHotEncoder(), zoo.regressor())
    fit(steps, x, range(4))
    paths = [saved(tmp_path, step, f"{index}.pkl") for index, step in enumerate(steps)]
    (signal,) = read(paths[2], ReadOptions(preprocess=paths[:2])).inputs
    assert (signal.imputed, signal.categories) == (True, {0: (1, 2)})


@pytest.mark.parametrize("name", zoo.TRANSFORMERS)
def test_output_names_are_those_of_scikit_learn(name, tmp_path):
    model, x, _ = zoo.fitted(name)
    transformer = model[:-1]
    is_named = zoo.TRANSFORMERS[name][0] == "frame"
    names = tuple(zoo.NAMES) if is_named else create_default_names(x.shape[1])
    step = Step("", contents_of(saved(tmp_path, transformer)).preprocessor())
    actual = get_output_names(step, names)
    try:
        assert actual == tuple(transformer.get_feature_names_out(names))
    except AttributeError:  # a FunctionTransformer does not name its output
        assert len(actual) == model[-1].n_features_in_


def test_api_takes_paths_and_live_objects(tmp_path):
    steps = fit(zoo.chain(pp.StandardScaler(), PCA(2), zoo.regressor()), TABLE, TABLE.a)
    chain = [str(saved(tmp_path, steps[0], "scaler.pkl")), steps[1]]
    for index, preprocess in enumerate([chain, steps[:2]]):
        report = core.port(steps[2], tmp_path / str(index), preprocess=preprocess, build=False)
        assert [row.kind for row in report.model.layers[1:3]] == ["StandardScaler", "PCA"]
    assert Request(tmp_path, preprocess=tmp_path).preprocess == (tmp_path,)
    assert Request(tmp_path, preprocess=None).preprocess == ()
    with pytest.raises(Refusal, match="classes is a dict"):
        core.port(steps, tmp_path / "unused", classes={"cat": 1, "dog": 0})


@pytest.mark.parametrize(
    ("options", "flag"),
    [
        ({"keras_version": "2.15"}, "--keras-version"),
        ({"keras_backend": "jax"}, "--keras-backend"),
        ({"plugins": ("layers.py",)}, "--plugin"),
    ],
)
def test_keras_options_are_refused_for_a_pickle(options, flag, tmp_path):
    with pytest.raises(Refusal, match=flag):
        read(saved(tmp_path, zoo.fitted("standard")[0]), ReadOptions(**options))
