"""Behind `core.port`: takes Python's values as people pass them, live models included."""

import pickle
import sys
import tempfile
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from core import pipeline
from core.command import parse_list, parse_number
from core.errors import Refusal
from core.network import KERAS_BACKENDS
from core.report import Report
from core.request import Request


def port(model: object, options: dict[str, Any]) -> Report:
    with tempfile.TemporaryDirectory(prefix="portgui-") as scratch:
        live_paths: list[Path] = []

        def get_path(value: object, stem: str) -> Path:
            if isinstance(value, str | PathLike):
                return Path(value)
            live_paths.append(_save(value, Path(scratch, stem)))
            return live_paths[-1]

        fields = {key: _field(key, value) for key, value in options.items() if value is not None}
        fields["preprocess"] = tuple(
            get_path(transformer, f"preprocess_{index + 1}" if index else "preprocess")
            for index, transformer in enumerate(fields.get("preprocess", ()))
        )
        if backend := _get_keras_backend(model):
            fields.setdefault("keras_backend", backend)
        request = Request(get_path(model, "model"), **fields)
        live_model = None if isinstance(model, str | PathLike) else model
        return pipeline.port(request, repeatable=not live_paths, live_model=live_model)


def _get_keras_backend(model: object) -> str | None:
    """The backend that runs a live Keras 3 model. The archive that it saves does not record it."""
    keras = sys.modules.get("keras")
    if keras and hasattr(keras, "ops") and isinstance(model, keras.Model):
        backend: str = keras.backend.backend()
        return backend if backend in KERAS_BACKENDS else None
    return None


def _save(model: Any, stem: Path) -> Path:
    """Saves with the model's own framework, which the caller has imported already."""
    packages = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    try:
        if packages & {"keras", "tf_keras"} and hasattr(model, "save"):
            model.save(path := stem.with_suffix(".keras"))
            return path
        if "sklearn" in packages:
            (path := stem.with_suffix(".pkl")).write_bytes(pickle.dumps(model))
            return path
    except (pickle.PicklingError, NotImplementedError, TypeError, ValueError) as error:
        raise Refusal(
            f"The {stem.name} cannot be saved, so it cannot be ported: {error}"
        ) from error
    raise Refusal(
        f"The {stem.name} is a {type(model).__name__}."
        " Give a path, or a Keras or scikit-learn object."
    )


def _field(key: str, value: Any) -> Any:
    match key:
        case "output" | "data" | "architecture":
            return Path(value)
        case "preprocess":
            return value if isinstance(value, list | tuple) else [value]
        case "classes" if isinstance(value, Mapping | set | frozenset):
            raise Refusal(
                f"classes is a {type(value).__name__}. Give a list of names in the model's order."
            )
        case "targets" | "classes":
            return parse_list(value) if isinstance(value, str) else tuple(map(str, value))
        case "plugins":
            return tuple(map(Path, [value] if isinstance(value, str | PathLike) else value))
        case "shapes" if not all(isinstance(shape, Iterable) for shape in value):
            raise Refusal("shapes takes one shape per input, such as [(100, 8)].")
        case "shapes":
            return tuple(tuple(map(int, shape)) for shape in value)
        case "toolchains":
            return {target: Path(path) for target, path in value.items()}
        case "input_scale" | "input_offset":
            return parse_number(value) if isinstance(value, str) else float(value)
        case "label" if isinstance(value, list | tuple):
            return ",".join(map(str, value))
        case "label" | "keras_version":
            return str(value)
    return value
