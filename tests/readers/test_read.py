"""Telling files apart, --classes, --input-scale and --preprocess."""

import io
import pickle
import zipfile
from dataclasses import replace

import h5py
import numpy as np
import pytest
from sklearn import preprocessing as pp
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer

from core.errors import Refusal
from core.graph import Graph, evaluate
from core.network import Network, ReadOptions, Signal
from core.readers import read, role_of
from core.readers.front import Front, preprocessed_input
from core.readers.sklearn.original import load_preprocessor
from resources.examples import EXAMPLES
from tests.readers.sklearn import zoo
from tests.readers.sklearn.helpers import assert_gives, saved

pytestmark = pytest.mark.filterwarnings("ignore")
DIGITS, CANCER = EXAMPLES


def zipped(*names):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
        (b"\n<!DOCTYPE html><html>", "web page"),
        (b"x0,x1\n1,2\n", "text, not a model"),
        (b"x^2,y\n1,2\n", "text, not a model"),
        (b"\x1c\0\0\0TFL3\0\0", "TensorFlow Lite"),
        (b"\x08\x07\x12\x07pytorch\x1a", "ONNX"),
        (zipped("archive/data.pkl"), "PyTorch"),
        (zipped("photos/cat.png"), "not a Keras one"),
        (zipped("config.json")[:40], "damaged archive"),
        (b"\x80\x02ckeras.src.models.sequential\nSequential\n)\x81.", "pickled Keras model"),
        (pickle.dumps(zoo.classifier())[:200], "damaged pickle"),
        (b"\x89PNG\r\n\x1a\n\0", "not a model file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_model_is_named(content, words, tmp_path):
    (path := tmp_path / "model.h5").write_bytes(content)
    with pytest.raises(Refusal, match=words) as refusal:
        read(path)
    assert str(path) in str(refusal.value)


def test_folders_and_absent_files_are_named(tmp_path):
    with pytest.raises(Refusal, match="No such file"):
        read(tmp_path / "absent")
    (tmp_path / "saved_model.pb").touch()
    with pytest.raises(Refusal, match="SavedModel"):
        read(tmp_path)


def test_the_role_of_a_dropped_file(tmp_path):
    h5py.File(tmp_path / "weights", "w").close()
    (tmp_path / "architecture").write_text('{"class_name": "Sequential"}')
    (tmp_path / "report").write_text('{"format": 1, "targets": {}}')
    (tmp_path / "data").write_bytes(zipped("x0.npy"))
    (tmp_path / "model").write_bytes(b"\0\1\2")
    saved(tmp_path, pp.StandardScaler().fit(zoo.X), "preprocessor")
    assert all(role_of(path) == path.name for path in tmp_path.iterdir())
    assert [role_of(x) for x in (DIGITS.model, CANCER.model, CANCER.data)] == [
        "model",
        "model",
        "data",
    ]


def test_classes_name_a_models_numbers(tmp_path):
    names = tuple("abcdefghij")
    assert read(DIGITS.model, ReadOptions(classes=names)).classifier.labels == names
    for path, classes, words in [
        (DIGITS.model, ("a", "b"), "has 10 classes, but --classes names 2"),
        (DIGITS.model, ("a",) * 10, "repeated"),
        (CANCER.model, ("a", "b"), "names its own classes: benign, malignant"),
        (saved(tmp_path, zoo.fitted("two targets")[0]), ("a", "b"), "not a classifier"),
    ]:
        with pytest.raises(Refusal, match=words):
            read(path, ReadOptions(classes=classes))


def test_classes_make_logits_a_classifier(tmp_path):
    (path := tmp_path / "logits.h5").write_bytes(DIGITS.model.read_bytes())
    with h5py.File(path, "r+") as file:
        file.attrs["model_config"] = file.attrs["model_config"].replace("softmax", "linear")
    assert read(path).classifier is None
    assert read(path, ReadOptions(classes=tuple("abcdefghij"))).classifier.rule == "largest"


def test_scaling_then_the_preprocessor_then_a_keras_model(tmp_path):
    x = np.random.default_rng(0).normal(size=(80, 70))
    pca = PCA(64).fit(x)
    options = ReadOptions(input_scale=3, input_offset=1, preprocess=saved(tmp_path, pca))
    network = read(DIGITS.model, options)
    assert network.inputs[0].shape == (70,)
    assert_gives(network, x, evaluate(read(DIGITS.model).graph, [pca.transform(x * 3 + 1)])[0])


def fronted(options, *signals):
    """A network that only passes its inputs on."""
    front = Front(options)
    entries = [front.enter(signal) for signal in signals]
    graph = Graph(tuple(e.placeholder for e in entries), tuple(e.tensor for e in entries))
    layers = tuple(layer for entry in entries for layer in entry.layers)
    inputs = tuple(entry.signal for entry in entries)
    return front.finish(
        Network(None, options, "keras", "", "float32", inputs, signals, layers, graph)
    )


@pytest.mark.parametrize("shape", [(7,), (5, 7), (7, 1)])
@pytest.mark.parametrize("name", ["standard", "quantile normal", "l2"])
def test_a_preprocessor_follows_the_shape(name, shape, tmp_path):
    transformer = zoo.TRANSFORMERS[name][1]().fit(zoo.X[:77])
    path, x = saved(tmp_path, transformer), zoo.X.reshape(-1, *shape)
    wanted = transformer.transform(zoo.X).reshape(x.shape)
    assert_gives(fronted(ReadOptions(preprocess=path), Signal("x", shape)), x, wanted)
    np.testing.assert_allclose(load_preprocessor(path)(x), wanted)


def test_a_preprocessor_must_fit_exactly_one_input(tmp_path):
    options = ReadOptions(preprocess=saved(tmp_path, pp.StandardScaler().fit(zoo.X)))
    wide, narrow = Signal("wide", (7,)), Signal("narrow", (3,))
    assert preprocessed_input(fronted(options, narrow, wide)) == 1
    assert "gives 7 features" in fronted(options, narrow).problems[0].message
    assert "unclear" in fronted(options, wide, replace(wide, name="twin")).problems[0].message
    with pytest.raises(Refusal, match="KNNImputer"):
        Front(ReadOptions(preprocess=saved(tmp_path, zoo.chain(KNNImputer(), pp.Normalizer()))))


def test_token_ids_are_never_scaled():
    options, ids = ReadOptions(input_scale=0.5), Signal("ids", (2,), vocabulary=9)
    assert "token ids" in fronted(options, ids).problems[0].message
    network = fronted(options, ids, Signal("x", (2,)))
    assert np.ravel(evaluate(network.graph, [[[2, 4]], [[2, 4]]])).tolist() == [2, 4, 1, 2]
    assert "Token ids are not scaled." in network.notes
