"""The default precision keeps a feature's digits, and large integers are exact or an error."""

import pickle
import warnings

import keras
import numpy as np
import pytest
from keras import layers
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline

from core.check import Sampler
from core.data import Samples
from core.errors import BuildFailure, Refusal
from core.graph import evaluate
from core.job import Job
from core.network import ReadOptions
from core.pipeline import create_port
from core.precision import choose_precision
from core.readers import read
from core.targets import TARGETS
from core.targets.base import BuildOptions
from tests.check.helpers import checked
from tests.targets.cpp.ports import export

RANDOM = np.random.default_rng(0)
FLOW = RANDOM.normal(1, 0.1, 200)
TABLES = {
    "timestamp": np.column_stack([1.7e9 + np.arange(200), FLOW]),
    "coordinate": np.column_stack([RANDOM.normal(48.85, 0.002, 200), FLOW]),
    "ordinary": np.column_stack([RANDOM.normal(120, 30, 200), FLOW]),
}
TRANSFORMERS = {
    "standard": preprocessing.StandardScaler,
    "min-max": preprocessing.MinMaxScaler,
    "robust": preprocessing.RobustScaler,
    "whitening": lambda: PCA(whiten=True),
    "log": lambda: make_pipeline(
        preprocessing.FunctionTransformer(np.log), preprocessing.StandardScaler()
    ),
    "columns": lambda: ColumnTransformer(
        [("time", preprocessing.StandardScaler(), [0])], remainder="passthrough"
    ),
}


def save_model(path, function, dtype="float32", width=2):
    keras.utils.set_random_seed(0)
    x = keras.Input((width,), dtype=dtype)
    keras.Model(x, layers.Dense(1)(layers.Dense(8, "tanh")(function(x)))).save(path)
    return path


def save_pickle(path, value):
    path.write_bytes(pickle.dumps(value))
    return path


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("model") / "model.keras", lambda x: x)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("transformer", TRANSFORMERS)
def test_a_large_offset_in_front_of_a_scaler_asks_for_float64(
    model_path, tmp_path, transformer, table
):
    path = save_pickle(tmp_path / "step.pkl", TRANSFORMERS[transformer]().fit(TABLES[table]))
    network = read(model_path, ReadOptions(preprocess=path))
    assert choose_precision(network) == ("float32" if table == "ordinary" else "float64")


def test_the_default_port_agrees_and_a_float32_port_does_not(model_path, tmp_path):
    x = TABLES["timestamp"]
    path = save_pickle(tmp_path / "scaler.pkl", preprocessing.StandardScaler().fit(x))
    network = read(model_path, ReadOptions(preprocess=path))
    for data in None, Samples((np.vstack([x, [1.7e9, -9999]]),)):
        assert checked(network, data)[1].status == "agrees"
        _, result = checked(network, data, precision="float32")
        assert result.status == "disagrees"
        assert "--precision float64" in result.reason


@pytest.mark.parametrize(
    ("scale", "offset", "precision"),
    [(1 / 255, 0, "float32"), (1 / 127.5, -1, "float32"), (0.01, -1.7e7, "float64")],
)
def test_input_scaling(model_path, scale, offset, precision):
    options = ReadOptions(input_scale=scale, input_offset=offset)
    assert choose_precision(read(model_path, options)) == precision


def test_categories_that_float32_cannot_tell_apart(model_path, tmp_path):
    encoder = preprocessing.OneHotEncoder(sparse_output=False).fit([[20_000_000], [20_000_001]])
    network = read(model_path, ReadOptions(preprocess=save_pickle(tmp_path / "ids.pkl", encoder)))
    assert choose_precision(network) == "float64"


def test_a_pipeline_that_was_fitted_in_float32(tmp_path):
    model = make_pipeline(preprocessing.StandardScaler(), MLPRegressor(max_iter=3, random_state=0))
    for table, precision in ("ordinary", "float32"), ("coordinate", "float64"):
        with warnings.catch_warnings(action="ignore"):
            model.fit(TABLES[table].astype(np.float32), FLOW.astype(np.float32))
        network = read(save_pickle(tmp_path / "model.pkl", model))
        assert (network.precision, choose_precision(network)) == ("float32", precision)
        assert checked(network, Samples((TABLES[table],)))[1].status == "agrees"


@pytest.mark.parametrize(
    ("dtype", "function", "precision"),
    [
        ("float64", lambda x: (x - 1.7e9) / 100, "float64"),
        ("float64", lambda x: layers.Rescaling(0.01, -1.7e7, dtype="float64")(x), "float64"),
        ("float64", lambda x: layers.Normalization(mean=1.7e9, variance=1e4)(x), "float32"),
        ("int64", lambda x: keras.ops.cast(x - 1_700_000_000, "float32") / 100, "float64"),
        ("int64", lambda x: layers.Normalization(mean=1.7e9, variance=1e4)(x), "float32"),
        ("int64", lambda x: keras.ops.cast(x * 31 % 7, "float32"), "float64"),
    ],
)
def test_a_keras_model_keeps_the_digits_that_keras_keeps(tmp_path, dtype, function, precision):
    network = read(save_model(tmp_path / "model.keras", function, dtype, width=1))
    assert choose_precision(network) == precision
    assert checked(network, Samples((TABLES["timestamp"][:, :1],)))[1].status == "agrees"


@pytest.fixture(scope="module")
def hashing_network(tmp_path_factory):
    def embed(x):
        return layers.Flatten()(layers.Embedding(1000, 4)(keras.ops.mod(x, 1000)))

    return read(save_model(tmp_path_factory.mktemp("ids") / "model.keras", embed, "int32", 1))


@pytest.mark.parametrize("key", TARGETS)
def test_an_integer_past_float32_is_an_error(hashing_network, key, tmp_path):
    port = create_port("net", Sampler(hashing_network), "float32", BuildOptions())
    built = export(port, key, tmp_path / key)

    def predict(x):
        return TARGETS[key].run(port, built.folder, built.toolchain, [x], (), Job()).outputs[0]

    x = np.float32([[2**24 - 1], [1234567], [-1234567]])
    np.testing.assert_allclose(predict(x), evaluate(hashing_network.graph, [x])[0], atol=1e-6)
    with pytest.raises(BuildFailure, match="integer"):
        predict(np.float32([[2**24 + 1]]))


def test_samples_with_large_integers_are_refused_or_exact(hashing_network):
    data = Samples((np.array([[1234567.0], [20000001], [987654321], [2**31 - 1]]),))
    with pytest.raises(Refusal, match=r"20,000,001.*--precision float64"):
        checked(hashing_network, data)
    assert checked(hashing_network, data, precision="float64")[1].status == "agrees"
