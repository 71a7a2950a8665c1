"""Containers: what opens, what is refused, and that no file reaches beyond itself."""

import json
import zipfile

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose

from core import limits
from core.errors import Refusal
from tests.readers.keras.build import dense, layer, numbers, opened, predict, save, sequential
from tests.readers.keras.cases import CORPUS, Case

KERNEL = "model_weights/a/a/w0:0"
ARCHIVE = Case(CORPUS / "cnn-classifier--keras-2.15-keras")
PAIR = Case(CORPUS / "thesis-pima--keras-2.2.4-json")


def repacked(path, **members):
    with (
        zipfile.ZipFile(ARCHIVE.model) as old,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name, content in ({n: old.read(n) for n in old.namelist()} | members).items():
            new.writestr(name, content)
    return path


def test_content_decides_and_not_the_extension(tmp_path):
    for name in "model.keras", "model.hdf5", "model":
        assert opened(sequential(tmp_path / name, [2], dense(2, 1))).graph
    assert opened(repacked(tmp_path / "archive.h5")).graph


def test_an_archive_is_never_unpacked(tmp_path):
    path = repacked(tmp_path / "model.keras", **{"../outside": "text"})
    assert opened(path).graph
    assert list(tmp_path.iterdir()) == [path]
    assert not (tmp_path.parent / "outside").exists()


@pytest.mark.parametrize(
    ("version", "folder", "second"),
    [("2.15.0", "layers", "_1"), ("2.13.1", "_layer_checkpoint_dependencies", "_2")],
)
def test_groups_as_windows_and_each_version_name_them(tmp_path, version, folder, second):
    with zipfile.ZipFile(ARCHIVE.model) as archive:
        weights = archive.extract("model.weights.h5", tmp_path)
    with h5py.File(weights, "r+") as file:
        assert "layers/dense_1" in file
        for name in list(file["layers"]):
            file.move(f"layers/{name}", f"{folder}\\{name.replace('_1', second)}")
        del file["layers"]
    members = {
        "model.weights.h5": (tmp_path / "model.weights.h5").read_bytes(),
        "metadata.json": json.dumps({"keras_version": version}),
    }
    path = repacked(tmp_path / "model.keras", **members)
    assert_allclose(predict(path, *ARCHIVE.arrays("x")), *ARCHIVE.arrays("y"), atol=1e-5)


def test_an_architecture_encoded_twice_with_other_names(tmp_path):
    text = (PAIR.folder / "model.json").read_text().replace("dense_", "renamed_")
    (architecture := tmp_path / "twice.json").write_text(json.dumps(text))
    y = predict(PAIR.model, *PAIR.arrays("x"), architecture=architecture)
    assert_allclose(y, *PAIR.arrays("y"), atol=1e-5)


def test_each_half_of_a_pair_asks_for_the_other():
    with pytest.raises(Refusal, match=r"weights only.*--architecture.*beside it: model\.json"):
        opened(PAIR.model)
    with pytest.raises(Refusal, match=r"without weights.*--architecture model\.json"):
        opened(PAIR.folder / "model.json")


def test_the_weights_of_another_model(file):
    with pytest.raises(Refusal, match="3 layers with weights, but weights are stored for 1"):
        opened(sequential(file, [8], dense(8, 1)), architecture=PAIR.folder / "model.json")


def test_files_that_hold_no_portable_model(file):
    with h5py.File(file, "w") as other:
        other["table"] = np.zeros(3)
    with pytest.raises(Refusal, match="holds no Keras model"):
        opened(file)
    with pytest.raises(Refusal, match="'Net' is a subclassed model"):
        opened(save(file, {"class_name": "Net", "config": {}}, {}))
    with pytest.raises(Refusal, match=r"Keras 4\.0\.0 is newer"):
        opened(sequential(file, [2], dense(2, 1), version="4.0.0"))
    file.write_bytes(sequential(file, [2], dense(2, 1)).read_bytes()[:3000])
    with pytest.raises(Refusal, match="damaged"):
        opened(file)


def _virtual(file, other):
    layout = h5py.VirtualLayout((2, 1), "f")
    layout[:] = h5py.VirtualSource(other, KERNEL, (2, 1))
    file.create_virtual_dataset(KERNEL, layout)


@pytest.mark.parametrize(
    ("replace", "cause"),
    [
        (lambda f, other: f.update({KERNEL: h5py.ExternalLink(other, KERNEL)}), "external link"),
        (lambda f, other: f.update({KERNEL: h5py.SoftLink("/elsewhere")}), "soft or external"),
        (
            lambda f, other: f.create_dataset(KERNEL, (2, 1), "f", external=[(other, 0, 8)]),
            "storage",
        ),
        (_virtual, "virtual storage"),
        (
            lambda f, _: f.create_dataset(KERNEL, (1 << 20, 1 << 20), "f", chunks=(1, 1)),
            "the limit",
        ),
        (
            lambda f, _: f.create_dataset(KERNEL, (1 << 14, 1 << 14), "f"),
            "does not hold its values",
        ),
    ],
)
def test_a_weight_must_lie_in_the_file(file, tmp_path, replace, cause):
    other = sequential(tmp_path / "other.h5", [2], dense(2, 1))
    with h5py.File(sequential(file, [2], dense(2, 1)), "r+") as stored:
        del stored[KERNEL]
        replace(stored, str(other))
    with pytest.raises(Refusal, match=cause):
        opened(file)


def test_an_archive_that_unpacks_to_far_more(tmp_path):
    path = repacked(tmp_path / "model.keras", **{"config.json": b" " * (65 << 20)})
    with pytest.raises(Refusal, match=r"config\.json is past the limit"):
        opened(path)


def test_too_many_layers_or_levels(file):
    relu = {"class_name": "ReLU", "config": {"name": "a", "batch_input_shape": [None, 1]}}
    with pytest.raises(Refusal, match="limit of 10,000 layers"):
        opened(save(file, {"class_name": "Sequential", "config": [relu] * (limits.LAYERS + 1)}, {}))
    for _ in range(limits.NESTING + 1):
        relu = {"class_name": "Sequential", "config": [relu]}
    with pytest.raises(Refusal, match="limit of 32 levels"):
        opened(save(file, relu, {}))


def test_half_precision_is_widened(file):
    kernel = np.float32([[1.5], [-0.25]])
    bfloat16 = (kernel.view(np.uint32) >> 16).astype("<u2").view("V2")
    x = numbers(3, 2)
    for stored in kernel.astype(np.float16), bfloat16:
        sequential(file, [2], layer("Dense", stored, units=1, use_bias=False))
        assert_allclose(predict(file, x), x @ kernel, atol=1e-6)
        assert opened(file).precision == "float32"
