"""Writes random models as cases, and lists Keras's layer classes. Run in a process of its own:

python -m tests.readers.keras.writer FOLDER keras,tf_keras FIRST_SEED COUNT
"""

import importlib
import inspect
import json
import shutil
import sys
import warnings
from pathlib import Path

import numpy as np

from tests.readers.keras.recipes import RECIPES, Draw, grow

_SEQUENCE_RECIPES = (
    "recurrent", "bidirectional", "merge", "concatenate", "dense", "attention", "global_pooling",
    "multi_head_attention", "time_distributed", "normalization",
)  # fmt: skip


def _start(d, rank, numbers):
    """An input and its samples. Half of the sequences are masked."""
    shape = [d.randint(3, 7) for _ in range(rank - 1)] + [d.one(2, 3, 4)]
    values = numbers.normal(size=(3, *shape)).astype("float32")
    if rank != 2 or d.flag():
        return (x := d.keras.Input(shape)), x, values
    is_padding = numbers.random(values.shape[:2]) < 0.4
    is_padding[:, 1] = False
    if d.flag():
        x = d.keras.Input(shape[:1])
        ids = np.where(is_padding, 0, numbers.integers(1, 9, is_padding.shape))
        return x, d.layers.Embedding(9, shape[1], mask_zero=True)(x), ids.astype("float32")
    x = d.keras.Input(shape)
    return x, d.layers.Masking(2.0)(x), np.where(is_padding[..., None], np.float32(2), values)


def _model(d, name, numbers):
    rank = d.choice(RECIPES[name][1])
    x, first, values = _start(d, rank, numbers)
    d.tensors = [first]
    if rank == 2:  # a second mask of the same shape
        d.tensors.append(d.layers.Masking()(d.layers.ReLU(threshold=0.5)(first)))
    if not grow(d, name, first):
        raise ValueError("no draw suits Keras")
    for _ in range(3):
        source = d.choice(d.tensors[-2:])
        grow(d, d.choice(_SEQUENCE_RECIPES if rank == 2 and d.flag() else list(RECIPES)), source)
    model = d.keras.Model(x, list({id(t): t for t in d.tensors[1:]}.values()))
    for weight in model.weights:
        if "float" in str(weight.dtype):
            random = np.asarray(numbers.normal(0, 0.5, tuple(weight.shape)), "float32")
            weight.assign(np.abs(random) + 0.3 if "variance" in weight.name else random)
    for layer in model._flatten_layers():
        if isinstance(layer, d.layers.Normalization):
            layer.finalize_state()
    return model, values


def write(folder, keras, seed):
    """Seeds take the recipes in turn, so that every one of them occurs."""
    name = list(RECIPES)[seed % len(RECIPES)]
    d, numbers = Draw(seed, keras), np.random.default_rng(seed)
    for _ in range(12):
        shutil.rmtree(folder, ignore_errors=True)
        try:
            model, values = _model(d, name, numbers)
            outputs = model(values, training=False)
            outputs = [np.asarray(y) for y in (outputs if isinstance(outputs, list) else [outputs])]
            if not all(y.size and np.abs(y).max() < 1e4 for y in outputs):
                continue
            folder.mkdir(parents=True)
            form = d.one("model.h5", "model.keras", "model.weights.h5")
            if "sparsemax" in model.to_json():  # refused unless the file records its version
                form = "model.keras"
            if form == "model.weights.h5":
                (folder / "model.json").write_text(model.to_json())
                model.save_weights(folder / form)
            else:
                model.save(folder / form)
        except Exception:  # Keras builds models that it then cannot run or save
            continue
        np.savez(folder / "expected.npz", x0=values, **{f"y{i}": y for i, y in enumerate(outputs)})
        (folder / "case.json").write_text(
            json.dumps({"recipe": name, "version": keras.__version__})
        )
        return
    shutil.rmtree(folder, ignore_errors=True)


def main(folder, packages, first, count):
    warnings.simplefilter("ignore")
    for package in packages.split(","):
        keras = importlib.import_module(package)
        for seed in range(int(first), int(first) + int(count)):
            write(Path(folder, f"{package}-{seed}"), keras, seed)
        classes = {c.__name__ for _, c in inspect.getmembers(keras.layers, inspect.isclass)}
        Path(folder, f"{package}.json").write_text(json.dumps(sorted(classes)))


if __name__ == "__main__":
    main(*sys.argv[1:])
