"""A copy of a model's weights that holds plain arrays only, for Keras's own loader to read."""

from collections.abc import Container
from pathlib import Path

import h5py
import numpy as np

from core.hdf5.store import Store, open_store
from core.readers.keras.files.container import WEIGHTS_MEMBER, is_hdf5


def copy_weights(model: Path, folder: Path, without: Container[str]) -> Path:
    """Keras tells the two layouts apart by the file's suffix. `without` names top-level layers."""
    with open_store(model, None if is_hdf5(model) else WEIGHTS_MEMBER) as store:
        root = "model_weights" if "model_weights" in store else ""
        names = store.texts(root, "layer_names")
        path = folder / ("model.weights.h5" if names is None else "model.h5")
        with h5py.File(path, "w", libver="latest") as copy:
            if names is None:
                _copy_tree(store, "", copy)
            else:
                _copy_lists(store, root, [name for name in names if name not in without], copy)
    return path


def _copy_lists(store: Store, root: str, names: list[str], copy: h5py.File) -> None:
    """The loader goes by position, so numbers serve as names."""
    version = store.text("keras_version")  # the loader joins Keras 1's gates only for plain "1"
    copy.attrs["keras_version"] = version.partition(".")[0] or "1"
    copy.attrs["layer_names"] = _numbers(len(names))
    for position, name in enumerate(names):
        path = f"{root}/{name}".lstrip("/")
        weights = store.texts(path, "weight_names") or []
        group = copy.create_group(str(position))
        group.attrs["weight_names"] = _numbers(len(weights))
        for i, weight in enumerate(weights):
            group[str(i)] = store.array(f"{path}/{weight}")


def _numbers(count: int) -> np.ndarray:
    return np.arange(count).astype(bytes)


def _copy_tree(store: Store, path: str, copy: h5py.Group) -> None:
    for member in store.members(path):
        inner = f"{path}/{member}".lstrip("/")
        if path.rpartition("/")[2] == "vars":
            copy[member] = store.array(inner)
        elif inner != "optimizer":
            name = "layers" if member == "_layer_checkpoint_dependencies" else member
            _copy_tree(store, inner, copy.require_group(name))
