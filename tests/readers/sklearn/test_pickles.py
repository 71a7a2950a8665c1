"""The ways in which models are stored, and files that mean harm."""

import collections
import gzip
import os
import pickle
import random
import re
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing as pp
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import FeatureUnion
from sklearn.utils import Bunch

import core
from core.errors import InternalError, Refusal
from core.network import ReadOptions
from core.readers import compression, read
from core.readers.sklearn import pickles
from core.readers.sklearn.original import load_model
from core.readers.sklearn.transformers import FORWARD
from tests.readers.sklearn import fuzz, zoo
from tests.readers.sklearn.helpers import assert_gives, fit, saved

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def case():
    return zoo.fitted("columns by name")


@pytest.mark.parametrize("protocol", range(6))
def test_every_protocol(case, protocol, tmp_path):
    (path := tmp_path / "model").write_bytes(pickle.dumps(case[0], protocol))
    assert_gives(read(path), *case[1:])


@pytest.mark.parametrize("compressor", [None, "zlib", "gzip", "bz2", "xz", "lzma", "lz4"])
@pytest.mark.parametrize("level", [1, 3, 9])
def test_every_compressor(case, compressor, level, tmp_path):
    joblib.dump(case[0], path := tmp_path / "model.h5", (compressor, level) if compressor else 0)
    assert_gives(read(path), *case[1:])


@pytest.mark.parametrize("dump", [joblib.dump, lambda x, to: to.write_bytes(pickle.dumps(x, 5))])
def test_arrays_keep_their_order_and_byte_order(dump, tmp_path):
    ramp = np.arange(24.0).reshape(2, 3, 4)
    arrays = [ramp.T, ramp.astype(">f4"), ramp.transpose(1, 0, 2), ramp[:, ::2], np.zeros((0, 2))]
    dump(arrays, path := tmp_path / "arrays")
    for got, wanted in zip(pickles.load(path)[0], arrays, strict=True):
        assert (got.shape, got.tolist()) == (wanted.shape, wanted.tolist())


def test_dill_wraps_arrays_and_types(tmp_path):
    state = pickle.dumps(np.array([1.5]).__reduce__()[2], 2)[2:-1]
    (path := tmp_path / "dill").write_bytes(
        b"\x80\x02cdill._dill\n_create_array\n(cnumpy\n_reconstruct\n)" + state + b"NtR"
        b"cdill._dill\n_load_type\nVslice\n\x85RK\1K\3N\x87R\x86."
    )
    array, part = pickles.load(path)[0]
    assert (array.tolist(), part) == ([1.5], slice(1, 3))


def test_python_2_stored_bytes_as_text(tmp_path):
    (path := tmp_path / "old").write_bytes(
        b"cnumpy.core.multiarray\n_reconstruct\n(cnumpy\nndarray\n(I0\ntS'b'\ntR(I1\n(I1\nt"
        b"cnumpy\ndtype\n(S'f4'\nI0\nI1\ntR(I3\nS'<'\nNNNI-1\nI-1\nI0\ntbI00\nS'\\x00\\x00\\xc0?'\ntb."
    )
    assert pickles.load(path)[0].tolist() == [1.5]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda m: {"model": m, "again": m, "rows": pd.DataFrame(zoo.X), "score": os.getcwd},
        lambda m: (["a", "b"], m, 0.9),
        lambda m: collections.OrderedDict(best={"model": m, "first step": m[0]}),
        lambda m: Bunch(model=m, labels=pp.LabelEncoder().fit([1])),
    ],
)
def test_a_container_that_holds_one_model(case, wrap, tmp_path):
    assert_gives(read(saved(tmp_path, wrap(case[0]))), *case[1:])


def test_a_scaler_beside_the_model_is_neither_ignored_nor_guessed(tmp_path):
    x = zoo.X
    model = fit(zoo.chain(pp.StandardScaler(), zoo.classifier()), x, zoo.CLASSES)
    wanted = model.predict_proba(x)
    (path := tmp_path / "both").write_bytes(pickle.dumps(model[0]) + pickle.dumps(model[1]))
    (problem,) = read(path).problems
    assert f"--preprocess {path}" in problem.message
    assert_gives(read(path, ReadOptions(preprocess=path)), x, wanted)


def test_samplers_are_skipped_as_in_prediction(tmp_path):
    model, x, wanted = zoo.fitted("standard")
    model.steps.insert(0, ("smote", pp.LabelEncoder()))
    data = pickle.dumps(model, 2).replace(b"csklearn.pipeline\n", b"cimblearn.pipeline\n")
    data = data.replace(
        b"sklearn.preprocessing._label\nLabelEncoder", b"imblearn.combine\nSMOTEENN"
    )
    (path := tmp_path / "model").write_bytes(data)
    assert_gives(read(path), x, wanted)
    np.testing.assert_allclose(load_model(path)(x), wanted)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (lambda: RandomForestClassifier(2).fit(zoo.X, zoo.CLASSES), "holds RandomForestClassifier"),
        (lambda: zoo.chain(pp.Normalizer(), RandomForestClassifier()), "ending in RandomForest"),
        (lambda: {"a": zoo.classifier(), "b": zoo.regressor()}, r"several models.*\['b'\]"),
        (lambda: pp.StandardScaler().fit(zoo.X), "Give it as --preprocess"),
        (lambda: {"weights": np.ones(3)}, "only plain data"),
    ],
)
def test_other_contents_are_named(content, words, tmp_path):
    with pytest.raises(Refusal, match=words):
        read(saved(tmp_path, content()))


class Marker:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("dump", [joblib.dump, lambda x, to: to.write_bytes(pickle.dumps(x))])
def test_stored_code_never_runs(dump, tmp_path):
    model, x, wanted = zoo.fitted("k best")
    marker = Marker(tmp_path / "marker")
    model[0].score_func = model[-1].note = model.predict_proba = marker
    model[-1].history = np.array([marker], object)
    dump({"model": model, "extra": marker}, path := tmp_path / "model")
    assert_gives(read(path), x, wanted)
    np.testing.assert_allclose(load_model(path)(x), wanted)
    assert not marker.path.exists()


def test_reading_imports_no_framework(case, tmp_path):
    script = (
        "import pathlib, sys, core.readers; core.readers.read(pathlib.Path(sys.argv[1]));"
        "print({'sklearn', 'pandas', 'scipy', 'joblib'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, saved(tmp_path, case[0])]
    assert subprocess.check_output(command, text=True).strip() == "set()"


def test_a_compressed_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(compression, "_FREE_BYTES", 1 << 20)
    (path := tmp_path / "bomb").write_bytes(gzip.compress(pickle.dumps(bytes(20 << 20))))
    with pytest.raises(Refusal, match="unpacks to more than"):
        read(path)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"\x80\x05\x96" + (1 << 60).to_bytes(8, "little"), "damaged"),
        (b"\x80\x02}N" + b"2\x86" * 200 + b"Ns.", "only plain data"),  # a key with 2**200 leaves
        (b"\x80\x02" + b"]" * 50_000 + b"a" * 49_999 + b".", "only plain data"),
        (b"\x80\x02" + b"N0" * 150_000, "past the limit"),
        (b"\x80\x02Pother\n.", "outside itself"),
        (
            b"\x80\x02c_codecs\nencode\nq\0V"
            + b"x" * 9000
            + b"\nVlatin1\n\x86q\1"
            + b"h\0h\1R" * 99,
            "many times its own size",
        ),
    ],
    ids=["huge bytes", "hash", "deep", "long", "persistent id", "copies"],
)
def test_a_small_file_cannot_cost_much(data, words, tmp_path, monkeypatch):
    monkeypatch.setattr(pickles, "OPCODES", 200_000)
    (path := tmp_path / "bomb").write_bytes(data)
    with pytest.raises(Refusal, match=words):
        read(path)


@pytest.mark.parametrize("code_point", [0xD800, 0x110000])
def test_invalid_text_in_an_array_is_damage(code_point, tmp_path):
    model = zoo.fitted("binary")[0]
    model._label_binarizer.classes_ = np.array([65, code_point], np.uint32).view("U1")
    with pytest.raises(Refusal, match="damaged pickle"):
        read(saved(tmp_path, model))


def test_weights_that_are_no_list_are_refused(tmp_path):
    model = zoo.fitted("regressor")[0]
    model.n_features_in_, model.coefs_ = None, np.zeros(())
    assert "coefs_ must be a list" in read(saved(tmp_path, model)).problems[0].message


def test_steps_that_multiply_are_refused(tmp_path):
    model = zoo.fitted("standard")[0]
    union = model[0]
    for _ in range(25):
        union = FeatureUnion([("a", union), ("b", union)])
    model.steps[0] = ("union", union)
    with pytest.raises(Refusal, match="past the limit of 10,000 steps"):
        read(saved(tmp_path, model))


def run_fuzzer(tmp_path):
    rng, path = random.Random(0), tmp_path / "mutant"
    models = fuzz.seeds([*zoo.MODELS, *zoo.TRANSFORMERS][::5])
    outcomes = set()
    for _ in range(600):
        path.write_bytes(fuzz.mutant(rng, models))
        outcomes.add(fuzz.attempt(path))
    return outcomes


def test_damaged_files_are_ported_or_refused_cleanly(tmp_path):
    assert run_fuzzer(tmp_path) == {"ported", "problems", "refused"}


@pytest.mark.parametrize("error_type", [TypeError, KeyError, ValueError, AssertionError])
def test_fuzzer_fails_when_a_lowering_crashes(error_type, tmp_path, monkeypatch):
    def crash(step, x):
        raise error_type("planted")

    monkeypatch.setitem(FORWARD, "MaxAbsScaler", crash)
    with pytest.raises(InternalError, match=rf"\(MaxAbsScaler\): {error_type.__name__}"):
        run_fuzzer(tmp_path)


@pytest.mark.parametrize(
    ("name", "key", "value", "message"),
    [
        ("standard", "mean_", np.ones((7, 7)), "mean_ must be of shape (7,)"),
        ("standard", "with_std", np.ones(7), "with_std must be True or False"),
        ("k best", "scores_", np.ones(3), "scores_ must be of shape (7,)"),
        ("k best", "k", "three", "k must be a number from 0"),
        ("polynomial", "steps", [1], "an entry of steps must be a list of length 2"),
        ("indicator", "features_", np.array([9]), "features_ must be indices below 7"),
    ],
)
def test_malformed_attribute_is_refused_by_name(name, key, value, message, tmp_path):
    model = zoo.fitted(name)[0]
    setattr(model[0], key, value)
    with pytest.raises(Refusal, match=re.escape(message)):
        core.port(saved(tmp_path, model), tmp_path / "out", build=False)
