"""The weights of a .keras archive: groups that mirror the objects, named after their classes."""

import re
from collections import Counter
from itertools import product

import numpy as np

from core.hdf5.store import Store
from core.readers.keras.files.roles import mismatch, roles
from core.readers.keras.files.spec import IsKnown, Spec, snake_case

_LISTS = ("layers", "_layer_checkpoint_dependencies", "cells")


def from_tree(model: Spec, store: Store, release: tuple[int, ...], is_known: IsKnown) -> None:
    # Groups are numbered per class. Before 2.14, each layer with weights takes up two numbers;
    # from then until Keras 3, a layer that is already stored takes up none.
    counts_twice = (2, 0) <= release < (2, 14)
    skips_shared = release < (3,) and not counts_twice
    visited: dict[tuple[str, str], Spec] = {}

    def visit(spec: Spec, path: str) -> None:
        if (
            path not in store
            and (twin := visited.get((spec.kind, spec.name)))
            and twin.all_weights()
        ):
            for own, stored in zip(spec.walk(), twin.walk(), strict=True):
                own.weights = stored.weights
            return
        if not is_known(spec):
            spec.weights = _everything(store, path)
        elif spec.kind == "SpectralNormalization":  # it may repeat its layer's kernel first
            last = len(store.members(f"{path}/vars")) - 1
            spec.weights["vector_u"] = store.array(f"{path}/vars/{last}")
        elif (found := len(store.members(f"{path}/vars"))) != len(names := roles(spec)):
            spec.fault = mismatch(spec, len(names), found)
        else:
            spec.weights = {name: store.array(f"{path}/vars/{i}") for i, name in enumerate(names)}
        for role, part in spec.parts.items():
            places = (f"{path}/{prefix}{role}" for prefix in ("", "_"))
            visit(part, next((place for place in places if place in store), f"{path}/{role}"))
        lists = (f"{path}/{a}{b}".lstrip("/") for a, b in product(("", "_functional/"), _LISTS))
        folder = next((place for place in lists if place in store), f"{path}/layers")
        seen: Counter[str] = Counter()
        for layer in spec.layers:
            if skips_shared and layer.is_shared and (layer.kind, layer.name) in visited:
                visit(layer, f"{folder}/")
            elif not layer.is_operation:
                name = snake_case(layer.kind.rpartition(">")[2])
                visit(layer, f"{folder}/{name}_{seen[name]}" if seen[name] else f"{folder}/{name}")
                visited[layer.kind, layer.name] = layer
                seen[name] += 2 if counts_twice and layer.all_weights() else 1

    pattern = rf"(_functional/)?({'|'.join(_LISTS)})/(?!.*/optimizer/).*/vars/\d+"
    store.prefetch_arrays(path for path in store.list_paths() if re.fullmatch(pattern, path))
    visit(model, "")


def _everything(store: Store, path: str) -> dict[str, np.ndarray]:
    """All that lies under a custom layer: its own weights, then those of the layers it holds."""
    count = len(store.members(f"{path}/vars"))
    own = {str(i): store.array(f"{path}/vars/{i}") for i in range(count)}
    return own | {
        f"{member}/{name}": values
        for member in store.members(path)
        if member != "vars"
        for name, values in _everything(store, f"{path}/{member}").items()
    }
