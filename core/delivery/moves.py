"""Renames that take place all together or not at all. None of them overwrites anything."""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePath

from core.errors import Refusal

_JOURNAL = "moves.json"


def move_all(moves: Sequence[tuple[Path, Path]], folder: Path, scratch: Path) -> None:
    """Until this returns, `undo` can take every move back."""
    journal = [
        [*(path.relative_to(folder).as_posix() for path in move), move[0].lstat().st_mtime_ns]
        for move in moves
    ]
    (scratch / _JOURNAL).write_text(json.dumps(journal))
    for source, destination in moves:
        try:
            _move(source, destination)
        except PermissionError as error:
            if not source.suffix.startswith(".mex"):
                raise
            advice = f"If MATLAB holds it open, run `clear {source.stem}` there and export again."
            raise Refusal(f"Cannot replace {source.name}. {advice}") from error
    (scratch / _JOURNAL).unlink()
    _prune((source for source, _ in moves if not source.is_relative_to(scratch)), folder)


def undo(folder: Path, scratch: Path) -> None:
    """Takes back the moves that were made, except those of files that have changed since."""
    try:
        journal = [
            (folder / source, folder / destination, modified)
            for source, destination, modified in json.loads((scratch / _JOURNAL).read_bytes())
            if is_inside(folder, source) and is_inside(folder, destination)
        ]
    except FileNotFoundError, ValueError, TypeError:
        return  # no move starts before the journal is complete
    for source, destination, modified in reversed(journal):
        was_made = os.path.lexists(destination) and not os.path.lexists(source)
        if was_made and destination.lstat().st_mtime_ns == modified:
            _move(destination, source)
    _prune((destination for _, destination, _ in journal), folder)
    (scratch / _JOURNAL).unlink()


def is_inside(folder: Path, name: str) -> bool:
    """Whether a stored path stays within the resolved `folder`, and passes through no link."""
    relative = PurePath(name)
    is_plain = name == relative.as_posix() and not relative.anchor and ".." not in relative.parts
    parent = (folder / relative).parent
    return is_plain and bool(relative.name) and parent.resolve() == parent


def _move(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    source.rename(destination)


def _prune(paths: Iterable[Path], folder: Path) -> None:
    """Removes the folders that these paths have left empty."""
    for path in paths:
        for parent in path.relative_to(folder).parents[:-1]:
            with suppress(OSError):
                (folder / parent).rmdir()
