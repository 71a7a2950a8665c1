"""Which version of Keras wrote a file, and on which backend: recorded, inferred or given."""

import json
import re
from dataclasses import dataclass
from typing import Any

from core.errors import Refusal
from core.hdf5.store import Store
from core.network import KERAS_BACKENDS, ReadOptions

# TensorFlow 1.13 to 2.1 all record this version, but up-sample differently before 1.15.
_SHARED_VERSION = "2.2.4-tf"
_BEFORE_1_15, _SINCE_1_15 = "2.2.4-tf1.14", "2.2.4-tf1.15"
_VERSION_PATTERN = r"[123](\.\d{1,3}){0,2}(-tf)?|2\.2\.4-tf(1\.1[345]|2\.[01])"
_LATEST_MINOR = 16
# One release for each behaviour that a lowering tells apart.
_KERAS_1 = ("1.0.8", "1.2.2")
_KERAS_2 = ("2.2.4", "2.3.1", _BEFORE_1_15, _SINCE_1_15, "2.4.0", "2.9.0", "2.15.0")
# A pattern in the JSON of Keras 3, and the first and last minor version that write it.
_KERAS_3_MARKERS = (
    (r'"DTypePolicy"', 4, _LATEST_MINOR),
    (r'"trainable": \w+, "dtype": "float32"', 0, 3),
    (r'"OrthogonalInitializer"', 0, 6),
    (r'"Orthogonal"', 7, _LATEST_MINOR),
    (r'"dtype": "\w+", "sparse": \w+, "name"', 0, 8),
    (r'"ragged": ', 9, _LATEST_MINOR),
    (r'"input_layers": \["', 11, _LATEST_MINOR),
    (r'"ragged": \w+, "name": "[^"]*"\}', 0, 12),
    (r'"optional": ', 13, _LATEST_MINOR),
    (r'"GlorotUniform", "config": \{"seed": \w+\}', 0, 14),
    (r'"input_axes": ', 15, _LATEST_MINOR),
)
_WITH_TRAINING_ARGUMENT = r"(Spatial)?Dropout(\dD)?|SimpleRNN|LSTM|GRU|Random(Flip|Crop)"


@dataclass(frozen=True)
class Writer:
    version: str
    backend: str  # empty if neither the file nor the user tells

    @property
    def release(self) -> tuple[int, ...]:
        return parse_release(self.version)

    @property
    def generation(self) -> int:
        return self.release[0]

    @property
    def is_standalone(self) -> bool:
        """The multi-backend Keras up to 2.3, as opposed to tf.keras and all that followed."""
        return not self.since(2, 4) and "-tf" not in self.version

    @property
    def has_half_pixels(self) -> bool:
        """Whether bilinear UpSampling2D samples at the centres of pixels."""
        return not self.is_standalone and self.version != _BEFORE_1_15

    def since(self, *release: int) -> bool:
        return (*self.release, 0, 0) >= release


def parse_release(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,4}", version.partition("-")[0])[:3]))


def check_options(options: ReadOptions) -> None:
    version, backend = options.keras_version, options.keras_backend
    if version is not None and not re.fullmatch(_VERSION_PATTERN, str(version)):
        raise Refusal(
            f"--keras-version {version!r} is not a version of Keras 1 to 3. Give the value of "
            "keras.__version__, such as 3.12.0."
        )
    if backend is not None and backend not in KERAS_BACKENDS:
        raise Refusal(f"--keras-backend {backend!r} is not one of {', '.join(KERAS_BACKENDS)}.")


def identify_versions(
    config: dict[str, Any], store: Store, archive_version: str, option: str | None
) -> tuple[str, list[str]]:
    """The version to show, and the versions that may have written the config, oldest first."""
    recorded = _find_recorded_version(config, archive_version or store.text("keras_version"))
    if parse_release(recorded)[0] > 3:
        raise Refusal(f"Keras {recorded} is newer than this portgui knows; upgrade portgui")
    if recorded == "3":
        versions = [f"3.{minor}" for minor in _infer_keras_3_minors(config)]
    elif recorded == _SHARED_VERSION:
        versions = _infer_tensorflow_versions(config, store)
    else:
        versions = [*{"1": _KERAS_1, "2": _KERAS_2}.get(recorded, [recorded])]
    if option is None:
        return recorded, versions
    if remaining := _narrow_versions(recorded, versions, option):
        return max(recorded, option, key=len), remaining
    raise Refusal(
        f"--keras-version {option} contradicts the file, which Keras "
        f"{format_versions(versions)} wrote. Correct the option or leave it out"
    )


def format_versions(versions: list[str]) -> str:
    return " to ".join(dict.fromkeys([versions[0], versions[-1]]))


def _narrow_versions(recorded: str, versions: list[str], option: str) -> list[str]:
    if option.startswith(_SHARED_VERSION) and option != _SHARED_VERSION:
        option = _BEFORE_1_15 if option.endswith(("1.13", "1.14")) else _SINCE_1_15
        return [option] if option in versions else []
    given = parse_release(option)
    if recorded in ("1", "2") and len(given) > 1 and option != _SHARED_VERSION:
        return [option] if given[0] == int(recorded) else []
    if recorded == "3" and given[:2] > (3, _LATEST_MINOR):
        return [option] if versions[-1] == f"3.{_LATEST_MINOR}" else []
    return [
        version
        for version in versions
        if all(a == b for a, b in zip(parse_release(version), given, strict=False))
        if "-tf" in version or "-tf" not in option
    ]


def _find_recorded_version(config: dict[str, Any], weights_version: str) -> str:
    """That of the architecture, whose words change their meaning between versions.

    Without a record, this is the generation alone: "1", "2" or "3".
    """
    if parse_release(stated := str(config.get("keras_version", ""))):
        return stated
    text, release = json.dumps(config), parse_release(weights_version)
    is_keras_3 = '"batch_shape"' in text or '"DTypePolicy"' in text
    if release and (not is_keras_3 or release >= (3,)):
        return weights_version
    return "3" if is_keras_3 else "1" if '"init"' in text else "2"


def _infer_keras_3_minors(config: dict[str, Any]) -> range:
    """Keras 3 records no version in a JSON, but each release writes slightly different keys."""
    text = json.dumps(config)
    bounds = [(first, last) for key, first, last in _KERAS_3_MARKERS if re.search(key, text)]
    if config["class_name"] == "Sequential" and "module" in config:
        is_older = "build_input_shape" in config["config"]
        if is_older or config["config"]["layers"][0]["class_name"] == "InputLayer":
            bounds.append((0, 15) if is_older else (16, _LATEST_MINOR))
    if any(map(_omits_default_training, config["config"].get("layers", ()))):
        bounds.append((16, _LATEST_MINOR))
    first = max((bound[0] for bound in bounds), default=0)
    last = min((bound[1] for bound in bounds), default=_LATEST_MINOR)
    return range(first, last + 1) or range(_LATEST_MINOR + 1)  # an edited file may fit none


def _omits_default_training(entry: dict[str, Any]) -> bool:
    """Up to 3.15, a call with just one tensor of the layer's own dtype records `training` too."""
    match entry:
        case {
            "module": "keras.layers",
            "class_name": str(kind),
            "config": {"dtype": {"config": {"name": "float32"}}},
            "inbound_nodes": [{"args": [{"config": {"dtype": "float32"}}], "kwargs": kwargs}, *_],
        }:
            return not kwargs and bool(re.fullmatch(_WITH_TRAINING_ARGUMENT, kind))
    return False


def _infer_tensorflow_versions(config: dict[str, Any], store: Store) -> list[str]:
    text = json.dumps(config)
    initializers = re.findall(r'"kernel_initializer": \{[^{}]*\{([^{}]*)\}', text)
    is_tensorflow_2 = bool(initializers) and not any('"dtype"' in x for x in initializers)
    is_whole_model = "model_weights" in store and store.text("keras_version") == _SHARED_VERSION
    # model.save() stores the version as bytes up to 1.14, and as str from 1.15. On Python 2 both
    # are bytes, and dictionaries lose their order.
    if is_tensorflow_2 or '"ragged"' in text or (is_whole_model and store.is_utf8("keras_version")):
        return [_SINCE_1_15]
    is_python_3 = next(iter(config["config"])) == "name"
    if '"InputLayer"' in text or (is_whole_model and is_python_3):
        return [_BEFORE_1_15]
    return [_BEFORE_1_15, _SINCE_1_15]


def resolve_backend(recorded: str, version: str, option: str | None) -> str:
    """`recorded` is empty if the file does not tell."""
    writer = Writer(version, "")
    if writer.generation == 3:
        possible = [backend for backend in KERAS_BACKENDS if backend != "theano"]
    else:
        possible = ["tensorflow", "theano"] if writer.is_standalone else ["tensorflow"]
    possible = [recorded] if recorded else possible
    if option and option not in possible:
        raise Refusal(
            f"--keras-backend {option} contradicts the file, whose backend is "
            f"{' or '.join(possible)}. Correct the option or leave it out"
        )
    return option or (possible[0] if len(possible) == 1 else "")
