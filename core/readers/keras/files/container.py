"""Opens what Keras saves: HDF5, a .keras archive, or an architecture with a weights file."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core import limits
from core.errors import Refusal
from core.hdf5.store import DamagedFileError, Store, open_store
from core.network import ReadOptions
from core.readers.keras.files.custom import MODEL_CLASSES, is_foreign_module
from core.readers.keras.files.flat_weights import from_groups
from core.readers.keras.files.kernels import modernise
from core.readers.keras.files.output_padding import recover_output_padding
from core.readers.keras.files.spec import Config, IsKnown, Spec, read_spec
from core.readers.keras.files.tree_weights import from_tree
from core.readers.keras.files.upgrade import upgrade
from core.readers.keras.files.writer import (
    Writer,
    check_options,
    identify_versions,
    parse_release,
    resolve_backend,
)

# What Python raises when a value in a file is not of the kind that Keras writes there.
MALFORMED = (
    ArithmeticError, AttributeError, LookupError, RecursionError, StopIteration, TypeError,
    ValueError,
)  # fmt: skip
_DAMAGED = (*MALFORMED, OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
_SHARDED = (
    "it is a part of sharded weights (max_shard_size), which portgui does not read. Load them in "
    "Keras and save the whole model with model.save()"
)
WEIGHTS_MEMBER = "model.weights.h5"
_CONFIG_BYTES = 64 << 20
_RATIO = 200  # weights hardly compress, so a large member that does is a bomb


@dataclass(frozen=True)
class SavedModel:
    """Older configs and kernels are upgraded to the form of late Keras 2."""

    config: Config
    model: Spec
    version: str  # as far as the file and the options tell it
    writer: Writer  # the one to follow
    possible_writers: tuple[Writer, ...]  # oldest first

    @property
    def generation(self) -> int:
        return self.writer.generation


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"{path}: {str(refusal).rstrip('.')}.") from None


@contextmanager
def refusing(path: Path) -> Iterator[None]:
    """For parsing only: a lowering gets validated values, so its exceptions are defects."""
    with naming_file(path):
        try:
            yield
        except DamagedFileError as error:
            raise Refusal(f"it is damaged ({error}). Copy or save the model again") from None
        except _DAMAGED as error:
            raise Refusal(
                f"it is damaged, or not as Keras writes it ({type(error).__name__}: "
                f"{str(error)[:200]}). Save the model again with model.save()"
            ) from None


def open_model(path: Path, options: ReadOptions, is_known: IsKnown) -> SavedModel:
    check_options(options)
    config = None
    if architecture := options.architecture:
        with refusing(architecture):
            config = _architecture(architecture.read_bytes())
    with refusing(path):
        member, version = None, ""
        if not is_hdf5(path):
            if not zipfile.is_zipfile(path):
                _architecture(path.read_bytes())
                raise Refusal(
                    "it holds an architecture without weights. Give the weights file as the "
                    f"model, with --architecture {path.name}"
                )
            stored, version = _unpack(path)
            member, config = WEIGHTS_MEMBER, config or stored
        with open_store(path, member) as store:
            if not config and (text := store.text("model_config")):
                config = _architecture(text)
            is_tree = "vars" in store or "layers" in store
            if not (is_tree or "model_weights" in store or store.texts("", "layer_names")):
                raise Refusal("it is an HDF5 file, but holds no Keras model or weights")
            is_shard = bool(re.search(r"_\d{5}\.weights\.h5$", path.name))
            if not config:
                raise Refusal(_SHARDED if is_shard else _weights_only(path))
            saved = assemble(config, store, version, options, is_known)
            if is_shard and any(spec.fault for spec in saved.model.walk()):
                raise Refusal(_SHARDED)
            return saved


def assemble(
    config: Config, store: Store, archive_version: str, options: ReadOptions, is_known: IsKnown
) -> SavedModel:
    version, versions = identify_versions(config, store, archive_version, options.keras_version)
    writer = Writer(versions[-1], "")
    generation = writer.generation
    _refuse_subclassed_model(config)
    config = upgrade(config, generation < 2) if generation < 3 else config
    model = read_spec(config, writer, is_known)
    if sum(len(spec.layers) for spec in model.walk()) > limits.LAYERS:
        raise Refusal(f"it is past the limit of {limits.LAYERS:,} layers")
    root = "model_weights" if "model_weights" in store else ""
    backend = store.text("backend") or str(config.get("backend", ""))
    is_keras_1 = False
    if root or store.texts("", "layer_names") is not None:
        names = from_groups(model, store, root, generation, is_known)
        is_keras_1 = parse_release(store.text("keras_version")) < (2,) and not store.text("backend")
        if is_keras_1 and ":0" in names:  # only TensorFlow ends its names so
            backend = backend or "tensorflow"
        elif is_keras_1 and generation < 2 and names and "param_0" not in names:
            backend = "theano"
    else:
        from_tree(model, store, writer.release, is_known)
    backend = resolve_backend(backend, writer.version, options.keras_backend)
    for spec in model.walk():
        if spec.weights and is_known(spec) and generation < 3:
            modernise(spec, is_keras_1, backend)
    if generation == 3:
        recover_output_padding(model)
    writers = tuple(Writer(each, backend) for each in versions)
    return SavedModel(config, model, version, writers[-1], writers)


def _refuse_subclassed_model(config: Config) -> None:
    kind, has_graph = config["class_name"], "input_layers" in config["config"]
    is_custom = kind not in MODEL_CLASSES or is_foreign_module(config.get("module", "keras"))
    if is_custom or not (has_graph or kind == "Sequential"):
        hint = (
            "If it does not override call(), save keras.Model(model.inputs, model.outputs)"
            if has_graph
            else "Rebuild it as a Sequential or functional model and save that"
        )
        raise Refusal(f"{kind!r} is a subclassed model, whose code is not in the file. {hint}")


def is_hdf5(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x89HDF"


def _architecture(text: bytes | str) -> Config:
    if len(text) > _CONFIG_BYTES:
        raise Refusal(f"its architecture is past the limit of {_CONFIG_BYTES:,} bytes")
    config: Any = json.loads(text)
    if isinstance(config, str):  # json.dump(model.to_json()) encodes twice
        config = json.loads(config)
    if isinstance(config, dict) and "weight_map" in config:
        raise Refusal(_SHARDED)
    if not isinstance(config, dict) or not {"class_name", "config"} <= config.keys():
        raise Refusal("it is JSON, but not the architecture that Keras's model.to_json() writes")
    return config


def _unpack(path: Path) -> tuple[Config, str]:
    with zipfile.ZipFile(path) as archive:
        if not {"config.json", WEIGHTS_MEMBER} <= set(archive.namelist()):
            raise Refusal("it is a zip archive without Keras's config.json and model.weights.h5")

        def check_member(name: str, limit: int) -> zipfile.ZipInfo:
            member = archive.getinfo(name)
            limit = min(limit, _CONFIG_BYTES + _RATIO * path.stat().st_size)
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Refusal(f"its {name} is compressed in a way that Keras does not use")
            if member.file_size > limit:
                raise Refusal(f"its {name} is past the limit of {limit:,} bytes")
            return member

        def read_member(name: str) -> bytes:
            with archive.open(member := check_member(name, _CONFIG_BYTES)) as stream:
                return stream.read(member.file_size)

        version = ""
        if "metadata.json" in archive.namelist():
            version = str(json.loads(read_member("metadata.json"))["keras_version"])
        config = _architecture(read_member("config.json"))
        check_member(WEIGHTS_MEMBER, limits.UNPACKED_BYTES)
        return config, version


def _weights_only(path: Path) -> str:
    beside = sorted(path.parent.glob("*.json"), key=lambda file: (file.stem != path.stem, file))
    found = f" (beside it: {', '.join(file.name for file in beside[:3])})" if beside else ""
    return (
        "it holds weights only. Give the JSON from model.to_json() with --architecture FILE"
        f"{found}, or save the whole model with model.save()"
    )
