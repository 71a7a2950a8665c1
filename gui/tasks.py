"""What the window asks of `core`. Each task runs in a worker, and returns something small.

The window imports this file too, so what only a worker needs is imported where it is used.
"""

import importlib
import itertools
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from core.errors import Refusal
from core.job import Job, Stage
from core.network import Network, Problem, ReadOptions
from core.report import ModelSummary, Report, load, summarise
from core.request import Request
from core.targets import TARGETS
from core.targets.base import BuildOptions, Missing, Toolchain
from core.text import visible
from gui.weights import WeightPicture, picture

if TYPE_CHECKING:
    from core.data import Preview
    from core.readers import Role

_MOST_FILES = 1000
_BRIEF = reprlib.Repr(maxlist=12, maxtuple=12, maxdict=8, maxstring=80, maxother=80)
_last_read: list[Network] = []


@dataclass(frozen=True)
class Inspection:
    summary: ModelSummary
    expressions: dict[str, str]  # of the layers that take one; empty where it is unknown
    assumptions: tuple[str, ...] = ()
    is_keras: bool = False


@dataclass(frozen=True)
class LayerDetails:
    settings: tuple[tuple[str, str], ...]
    weights: tuple[WeightPicture, ...]


def warm_up(job: Job) -> None:
    importlib.import_module("core.readers.keras")


def sort_files(job: Job, paths: Sequence[Path]) -> dict[Role, list[Path]]:
    from core.readers import role_of

    files: dict[Role, list[Path]] = {}
    for path in dict.fromkeys(paths):
        files.setdefault(role_of(path), []).append(path)
    return files


def inspect(job: Job, request: Request) -> Inspection:
    _last_read.clear()
    network = _network(request)
    asking = {problem.layer for problem in network.problems if "--lambda" in problem.message}
    expressions = {
        layer.name: str(layer.settings.get("expression", ""))
        for layer in network.layers
        if "expression" in layer.settings or layer.name in asking or layer.name in request.lambdas
    }
    return Inspection(
        summarise(network), expressions, network.assumptions, network.framework == "keras"
    )


def layer_details(job: Job, request: Request, name: str) -> LayerDetails:
    layer = next((layer for layer in _network(request).layers if layer.name == name), None)
    if layer is None:  # the file has changed since
        return LayerDetails((), ())
    return LayerDetails(
        tuple(
            (key, visible(value[:200]) if isinstance(value, str) else _BRIEF.repr(value))
            for key, value in layer.settings.items()
            if key != "expression"  # it has an editor of its own
        ),
        tuple(picture(key, values) for key, values in layer.weights.items() if values.size),
    )


def preview_data(job: Job, request: Request, path: Path) -> Preview:
    from core.data import preview

    return preview(path, _network(request))


def load_report(job: Job, path: Path) -> Report:
    return load(path)


def find_toolchains(job: Job, options: BuildOptions) -> dict[str, Toolchain | Missing]:
    return {key: target.find_toolchain(options) for key, target in TARGETS.items()}


def plan(job: Job, request: Request) -> list[tuple[Stage, str]]:
    from core.pipeline import steps

    return steps(request)


def export(job: Job, request: Request, accepted_changes: Sequence[str]) -> Report:
    from core.pipeline import port

    return port(request, job, accepted_changes=accepted_changes)


def list_files(job: Job, folder: Path) -> list[Path]:
    """What an export holds, relative to its folder, which may hold other things too."""
    found = itertools.chain(folder.glob("report.*"), *(folder.glob(f"{k}/**") for k in TARGETS))
    files = itertools.islice(filter(Path.is_file, found), _MOST_FILES)
    return sorted((file.relative_to(folder) for file in files), key=lambda f: (f.parent, f.name))


def _network(request: Request) -> Network:
    key = (request.model, request.read_options)
    if [(network.path, network.options) for network in _last_read] != [key]:
        _last_read[:] = [_read_network(*key)]
    return _last_read[0]


def _read_network(path: Path, options: ReadOptions) -> Network:
    """A refused option is a problem of the open model, so that the user can correct it."""
    from core.readers import read

    try:
        return read(path, options)
    except Refusal as refusal:
        if options == (file_options := ReadOptions(architecture=options.architecture)):
            raise
        problems = (Problem("", str(refusal)),)
    return replace(read(path, file_options), options=options, graph=None, problems=problems)
