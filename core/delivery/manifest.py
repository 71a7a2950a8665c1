"""Which files of a folder portgui wrote, and what they held."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from core.delivery.moves import is_inside
from core.errors import Refusal

_FORMAT = 1


@dataclass(frozen=True)
class Manifest:
    FILE: ClassVar[str] = "manifest.json"

    files: dict[str, str]  # each one's digest, by its path within the folder
    broken: list[str]  # the targets that failed

    @classmethod
    def read(cls, path: Path, folder: Path) -> Manifest:
        """Lists the files that still exist. Without a readable manifest, all are the user's."""
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > _FORMAT:
                raise Refusal(
                    f"A newer portgui wrote {folder}. Update portgui, or choose another folder."
                )
            files = {
                name: str(mark)
                for name, mark in stored["files"].items()
                if is_inside(folder, name) and (folder / name).is_file()
            }
            return cls(files, list(map(str, stored["broken"])))
        except FileNotFoundError, ValueError, LookupError, TypeError, AttributeError:
            return cls({}, [])

    def write(self, path: Path) -> None:
        path.write_text(json.dumps({"format": _FORMAT, **vars(self)}, indent=1, sort_keys=True))

    def within(self, parts: Collection[str]) -> dict[str, str]:
        """The files in these subfolders."""
        prefixes = tuple(f"{part}/" for part in parts)
        return {name: mark for name, mark in self.files.items() if name.startswith(prefixes)}


def digest(path: Path) -> str | None:
    """None for anything but a plain file."""
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digests(folder: Path, prefix: str = "") -> dict[str, str]:
    return {
        prefix + path.relative_to(folder).as_posix(): mark
        for path in sorted(folder.rglob("*"))
        if (mark := digest(path))
    }
