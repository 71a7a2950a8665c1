"""Model files in, a `Network` out. Every file is read as data: nothing stored in it is run."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Literal

from core.errors import Refusal
from core.hdf5.store import open_store, start_worker
from core.network import Classifier, Network, ReadOptions
from core.readers import sklearn
from core.readers.formats import DATA_FORMATS, Format, detect
from core.readers.front import Front
from core.readers.sklearn.contents import contents_of

type Role = Literal["model", "architecture", "weights", "preprocessor", "data", "report"]

_DATA = "a data file, not a model. Give it as --data, beside the model."
_GIVE = "Give a Keras .h5 or .keras file, or a pickled scikit-learn MLP."
_NOT_MODELS: dict[Format, str] = {
    "table": f"text, not a model. {_GIVE} A table of samples goes in --data.",
    "workbook": _DATA,
    "npy": _DATA,
    "npz": _DATA,
    "mat": _DATA,
    "empty": "empty. Copy or save the model again.",
    "lfs": "a Git LFS pointer, not the model itself. Fetch the real file with `git lfs pull`.",
    "web page": "a web page, not a model. Download the raw file instead of the page about it.",
    "saved model": "a TensorFlow SavedModel. If Keras wrote it, convert it with "
    "`tf_keras.models.load_model(FOLDER).save('model.h5')` and port model.h5.",
    "folder": f"a folder. {_GIVE}",
    "onnx": f"an ONNX model. Port the model that it was converted from. {_GIVE}",
    "tflite": f"a TensorFlow Lite model. Port the model that it was converted from. {_GIVE}",
    "pytorch": f"a PyTorch file, which portgui does not read. {_GIVE}",
    "skops": "a skops file. Load it with skops and save it with `joblib.dump(model, FILE)`.",
    "zip": "a zip archive, but not a Keras one. Unpack it and give the model file inside.",
    "unknown": f"not a model file that portgui knows. {_GIVE}",
}
_NO_OPTIONS = ReadOptions()


def read(path: Path, options: ReadOptions = _NO_OPTIONS) -> Network:
    """Raises `Refusal` for a file that holds no model; unportable layers become `problems`."""
    kind = detect(path)
    if kind in _NOT_MODELS:
        raise Refusal(f"{path} is {_NOT_MODELS[kind]}")
    front = Front(options)
    if kind == "pickle":
        network = sklearn.read(path, options, front)
    else:
        start_worker()
        from core.readers import keras

        network = keras.read(path, options, front)
    network = front.finish(network)
    return _with_classes(network) if options.classes and network.graph else network


def _with_classes(network: Network) -> Network:
    names, known = network.options.classes, network.classifier
    if len(set(names)) < len(names) or not all(names):
        raise Refusal(f"--classes {','.join(names)} has an empty or repeated name.")
    shape = network.outputs[0].shape
    if known is None and (network.framework == "sklearn" or len(shape) != 1 or shape == (1,)):
        raise Refusal(
            f"{network.path} is not a classifier: its output of shape {shape} holds no score for "
            "each class. Leave out --classes."
        )
    count = len(known.labels) if known else shape[0]
    if len(names) != count:
        raise Refusal(
            f"{network.path} has {count} classes, but --classes names {len(names)}. "
            "Give one name for each, in the model's order."
        )
    if known and known.labels not in (names, tuple(range(count))):
        raise Refusal(
            f"{network.path} names its own classes: {', '.join(map(str, known.labels))}. "
            "Leave out --classes."
        )
    return replace(network, classifier=Classifier(known.rule if known else "largest", names))


def role_of(path: Path) -> Role:
    """What a dropped file is for. Anything unknown is a "model", and `read` says what is wrong."""
    try:
        match detect(path):
            case "hdf5":
                with open_store(path) as store:
                    return "model" if store.text("model_config") else "weights"
            case "json":
                content = json.loads(path.read_bytes())
                is_report = isinstance(content, dict) and {"format", "targets"} <= content.keys()
                return "report" if is_report else "architecture"
            case "pickle" if contents_of(path).is_preprocessor:
                return "preprocessor"
            case kind if kind in DATA_FORMATS:
                return "data"
    except Refusal, OSError, ValueError, RecursionError:
        pass
    return "model"
