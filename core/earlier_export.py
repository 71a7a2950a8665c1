"""Finds an earlier export of a model, and recovers the options that it was made with."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from core import command
from core.delivery import FAILED
from core.delivery.workspace import HOME
from core.errors import Refusal
from core.report import Report, load
from core.request import Request

REPORT_FILE = "report.json"
MAX_SCANNED_ENTRIES = 500  # of one directory
SEARCH_DEPTH = 2


@dataclass(frozen=True)
class EarlierExport:
    directory: Path
    report: Report
    request: Request  # with the paths as recorded
    has_all_options: bool  # False if only the report's notes record them

    def resolve_request(self, model: Path) -> Request:
        """The same export of `model`, with absolute paths. They need not exist."""
        request = self.request.map_paths(lambda path: self._resolve_path(path, model))
        return replace(request, model=model, output=self.directory, name=self.report.name)

    def is_export_of(self, model: Path) -> bool:
        """False for a renamed copy of an export, such as a backup."""
        recorded_model, recorded_output = self.request.model, self.request.folder
        if recorded_output.name not in (self.directory.name, "", ".."):
            return False
        candidates = [*_relocate(recorded_model, recorded_output, self.directory)]
        if recorded_model.is_absolute():
            candidates.append(recorded_model)
        elif not candidates:  # the working directory is unknown
            return model.parts[-len(recorded_model.parts) :] == recorded_model.parts
        return any(os.path.realpath(path) == os.path.realpath(model) for path in candidates)

    def _resolve_path(self, path: Path, model: Path) -> Path:
        """The project may have moved, and an old report's paths may be relative."""
        candidates = [*_relocate(path, self.request.folder, self.directory)]
        if model.name == self.request.model.name:
            candidates += _relocate(path, self.request.model, model)
        if path.is_absolute() and self._is_in_recorded_location():
            candidates.insert(0, path)
        elif path.is_absolute():
            candidates.append(path)
        elif not candidates:
            candidates = [model.parent / path, self.directory.parent / path]
        return next(filter(Path.exists, candidates), candidates[0])

    def _is_in_recorded_location(self) -> bool:
        return os.path.realpath(self.request.folder) == os.path.realpath(self.directory)


def _relocate(path: Path, recorded_anchor: Path, actual_anchor: Path) -> Iterator[Path]:
    """Where `path` is if it has kept its position relative to the anchor, if that is known."""
    path, recorded_anchor = (Path(os.path.normpath(x)) for x in (path, recorded_anchor))
    with suppress(ValueError):
        relative_path = path.relative_to(recorded_anchor, walk_up=True)
        yield Path(os.path.normpath(actual_anchor / relative_path))


def read_earlier_export(directory: Path) -> EarlierExport | None:
    """None if `directory` has no readable report."""
    try:
        report = load(directory / REPORT_FILE)
    except Refusal:
        return None
    if directory.name == FAILED and not (directory / HOME).exists():
        directory = directory.parent  # which that attempt was meant for
    with suppress(Refusal):
        request = command.parse_recorded(report.arguments or command.split_command(report.command))
        if _is_usable(request):
            return EarlierExport(directory.absolute(), report, request, True)
    request = _infer_request(report)
    return (
        EarlierExport(directory.absolute(), report, request, False) if _is_usable(request) else None
    )


def _is_usable(request: Request) -> bool:
    """False for values that only a damaged report holds."""
    is_finite = math.isfinite(request.input_scale) and math.isfinite(request.input_offset)
    return is_finite and not any("\0" in argument for argument in command.arguments(request))


def _infer_request(report: Report) -> Request:
    """For a live object, a report without `arguments` has no `command` either."""
    request = Request(Path(report.model.path), Path(report.output), stateful=report.model.stateful)
    for note in report.model.notes:
        if match := re.match(r"The port itself computes x \* (\S+) \+ (\S+) on ", note):
            with suppress(ValueError):
                request = replace(
                    request, input_scale=float(match[1]), input_offset=float(match[2])
                )
        elif match := re.match(r"The port itself applies (.+?) to '", note):
            request = replace(request, preprocess=(Path(match[1]),))
    return request


def find_earlier_export(model: Path, directories: Sequence[Path]) -> EarlierExport | None:
    """The latest export in `directories`; without one, the latest export of `model` near it."""
    if export := next(_read_latest_first(directories), None):
        return export
    nearby_directories = {
        directory
        for root in {model.parent, model.parent.parent, Path.cwd()}
        for directory in _walk_directories(root, SEARCH_DEPTH)
        if (directory / HOME).is_dir()
    }
    return next(
        (x for x in _read_latest_first([*nearby_directories]) if x.is_export_of(model)), None
    )


def _read_latest_first(directories: Sequence[Path]) -> Iterator[EarlierExport]:
    latest_first = sorted(directories, key=lambda x: get_mtime(x / REPORT_FILE), reverse=True)
    return filter(None, map(read_earlier_export, latest_first))


def _walk_directories(root: Path, depth: int) -> Iterator[Path]:
    yield root
    children = []
    if depth:
        with suppress(OSError), os.scandir(root) as entries:
            children = [
                x for x in islice(entries, MAX_SCANNED_ENTRIES) if x.is_dir(follow_symlinks=False)
            ]
    for child in children:
        yield from _walk_directories(Path(child.path), depth - 1)


def get_mtime(path: Path) -> float:
    """0 for a file that cannot be reached."""
    return path.stat().st_mtime if path.exists() else 0
