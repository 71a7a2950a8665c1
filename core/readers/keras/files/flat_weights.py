"""The weights of an .h5 file: a flat list for each top-level layer, whatever it holds."""

import numpy as np

from core.errors import Refusal
from core.hdf5.store import Store
from core.readers.keras.files.roles import UNTRAINED, mismatch, roles
from core.readers.keras.files.spec import IsKnown, Spec

type Slot = tuple[Spec, str]
type Stored = list[tuple[str, np.ndarray]]

_GATES = {"LSTMCell": (0, 2, 1, 3), "ConvLSTMCell": (0, 2, 1, 3), "GRUCell": (0, 1, 2)}
_TELLING_NAMES = {"kernel", "bias", "gamma", "beta", "moving_mean", "moving_variance"}


def from_groups(model: Spec, store: Store, root: str, generation: int, is_known: IsKnown) -> str:
    """Hands each layer its weights, and returns all their stored names."""
    paths = {name: f"{root}/{name}".lstrip("/") for name in store.texts(root, "layer_names") or ()}
    weight_names = store.read_texts([*paths.values()], "weight_names")
    listed = {name: names for name, names in zip(paths, weight_names, strict=True) if names}
    store.prefetch_arrays(f"{paths[name]}/{x}" for name, names in listed.items() for x in names)
    groups = {
        name: [(weight, store.array(f"{paths[name]}/{weight}")) for weight in names]
        for name, names in listed.items()
    }
    layers = {layer.name: layer for layer in model.layers}
    weighted = [layer for layer in model.layers if _slots(layer, is_known)]
    if {layer.name for layer in weighted} <= groups.keys() <= layers.keys():
        weighted = [layers[name] for name in groups]
    elif len(weighted) != len(groups):  # the names differ, and so only the order can tell
        weighted = [
            x for x in model.layers if _slots(x, is_known) or not all(map(is_known, x.walk()))
        ]
    if len(weighted) != len(groups):
        raise Refusal(
            f"the architecture has {len(weighted)} layers with weights, but weights are stored for "
            f"{len(groups)}; both must come from the same model"
        )
    for layer, stored in zip(weighted, groups.values(), strict=True):
        _distribute(layer, stored, generation, is_known)
    return " ".join(name for stored in groups.values() for name, _ in stored)


def _slots(spec: Spec, is_known: IsKnown) -> list[Slot]:
    return [(inner, role) for inner in spec.walk() if is_known(inner) for role in roles(inner)]


def _trained_first(spec: Spec, is_known: IsKnown) -> tuple[list[Slot], list[Slot]]:
    """Keras 2's `trainable_weights` and `non_trainable_weights`."""
    own = roles(spec) if is_known(spec) else []
    trained = [(spec, role) for role in own if role not in UNTRAINED]
    others = [(spec, role) for role in own if role in UNTRAINED]
    for child in spec.children:
        more_trained, more_others = _trained_first(child, is_known)
        trained += more_trained
        others += more_others
    return (trained, others) if spec.config.get("trainable", True) else ([], trained + others)


def _flagged(spec: Spec, is_known: IsKnown, inherited: bool = True) -> list[tuple[Slot, bool]]:
    """Keras 3's `weights`. Each is trainable if its own layer is, whatever lies around that."""
    is_trained = bool(spec.config.get("trainable", inherited))
    own = [((spec, r), is_trained and r not in UNTRAINED) for r in roles(spec) if is_known(spec)]
    inner = [pair for child in spec.children for pair in _flagged(child, is_known, is_trained)]
    at = int(spec.kind == "SpectralNormalization")  # it holds its layer's kernel as its own, too
    return inner[:at] + own + inner[at:]


def _stored_order(layer: Spec, generation: int, is_known: IsKnown) -> list[Slot]:
    if generation < 3:
        trained, others = _trained_first(layer, is_known)
        return trained + others
    pairs = _flagged(layer, is_known)
    if layer.config.get("trainable", True):
        pairs.sort(key=lambda pair: not pair[1])
    return [slot for slot, _ in pairs]


def _distribute(layer: Spec, stored: Stored, generation: int, is_known: IsKnown) -> None:
    stored = _after_custom_layers(layer, stored, is_known)
    slots = _stored_order(layer, generation, is_known)
    if len(stored) > len(slots) and generation < 3:
        stored = _joined_gates(slots, stored)
    if len(stored) < len(slots):  # a layer that occurs twice is stored once
        first = {(spec.kind, spec.name, role): spec for spec, role in reversed(slots)}
        slots = [slot for slot in slots if first[slot[0].kind, slot[0].name, slot[1]] is slot[0]]
    if len(stored) != len(slots):
        has_lora = any("/lora_" in name for name, _ in stored)
        layer.fault = mismatch(layer, len(slots), len(stored), has_lora)
        return
    leaves = [name.removesuffix(":0").rpartition("/")[2] for name, _ in stored]
    kept = set(slots)  # TensorFlow 1.14 stored them layer by layer
    for order in slots, [slot for slot in _slots(layer, is_known) if slot in kept]:
        pairs = zip(leaves, order, strict=True)
        if all(leaf == role for leaf, (_, role) in pairs if leaf in _TELLING_NAMES):
            break
    else:
        raise Refusal(f"the weights of layer {layer.name!r} are not in an order that Keras writes")
    found = {slot: values for slot, (_, values) in zip(order, stored, strict=True)}
    twins = {(spec.kind, spec.name, role): values for (spec, role), values in found.items()}
    for spec, role in _slots(layer, is_known):
        spec.weights[role] = found.get((spec, role), twins[spec.kind, spec.name, role])


def _after_custom_layers(layer: Spec, stored: Stored, is_known: IsKnown) -> Stored:
    """Only their names tell which weights are a custom layer's. Returns the others."""
    custom = {inner.name: inner for inner in layer.walk() if not is_known(inner)}
    alone = list(custom) if len(custom) == 1 and not _slots(layer, is_known) else []
    others = []
    for name, values in stored:
        if owner := next((part for part in name.split("/") + alone if part in custom), None):
            weights = custom[owner].weights
            key = name.removesuffix(":0").rpartition(f"{owner}/")[2]
            weights[f"{key}_{len(weights)}" if key in weights else key] = values
        else:
            others.append((name, values))
    return others


def _joined_gates(slots: list[Slot], stored: Stored) -> Stored:
    """Keras 1 stores a kernel, a recurrent kernel and a bias for each gate."""
    rest, joined = list(stored), []
    for spec, role in slots:
        gates = _GATES.get(spec.kind)
        if not gates or (len(rest) < 3 * len(gates) and role == "kernel"):
            joined += rest[:1]
            del rest[:1]
        elif role == "kernel":
            for part in range(3):
                arrays = [rest[3 * gate + part][1] for gate in gates]
                is_first = spec.config.get("data_format") == "channels_first" and part < 2
                joined.append(("", np.concatenate(arrays, 0 if is_first else -1)))
            del rest[: 3 * len(gates)]
    return joined + rest
