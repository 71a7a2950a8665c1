"""Model files for end-to-end tests, made without importing TensorFlow."""

import hashlib
import json
import pickle
import shutil
import warnings

import h5py
import numpy as np

from resources.examples import EXAMPLES

KERAS_EXAMPLE = next(example for example in EXAMPLES if example.model.suffix == ".h5")


def mlp(seed=0, labels=("a", "b", "c"), features=("w", "x", "y", "z"), step="mlp"):
    import pandas as pd
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import Pipeline

    x = np.random.default_rng(seed).normal(size=(5 * len(labels), len(features)))
    model = Pipeline([(step, MLPClassifier((6,), max_iter=5, random_state=seed))])
    with warnings.catch_warnings(action="ignore"):
        return model.fit(pd.DataFrame(x, columns=features), 5 * list(labels))


def saved_mlp(path, **options):
    path.write_bytes(pickle.dumps(mlp(**options)))
    return path


def save_scaler(path, offset=0, width=4):
    from sklearn.preprocessing import StandardScaler

    path.write_bytes(pickle.dumps(StandardScaler().fit(np.eye(width) + offset)))
    return path


def remove_optional_report_keys(directory):
    """Leaves report.json and its digest as the first release wrote them."""
    report_path, manifest_path = directory / "report.json", directory / ".portgui/manifest.json"
    report, manifest = (json.loads(path.read_text()) for path in (report_path, manifest_path))
    del report["arguments"], report["digests"], report["model"]["label_rule"]
    report_path.write_text(json.dumps(report))
    manifest["files"]["report.json"] = hashlib.sha256(report_path.read_bytes()).hexdigest()
    manifest_path.write_text(json.dumps(manifest))


def edited_keras_example(path, edit):
    """`edit` gets the list of layer configs and the group of weights."""
    shutil.copyfile(KERAS_EXAMPLE.model, path)
    with h5py.File(path, "r+") as file:
        config = json.loads(file.attrs["model_config"])
        edit(config["config"]["layers"], file["model_weights"])
        file.attrs["model_config"] = json.dumps(config)
    return path
