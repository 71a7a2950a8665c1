"""Compiles Java sources, or takes the classes that the same sources gave before.

The runtime does not depend on the model, so exporting again under one name needs no compiler run.
"""

import hashlib
import os
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from core.job import Job
from core.targets.base import Toolchain
from core.targets.java.toolchain import OLDEST, QUICK_START

type Classes = dict[str, bytes]  # by their path in a jar

# Inline string concatenation spares a cold JVM the start of its method handles.
_FLAGS = ("--release", str(OLDEST), "-proc:none", "-Xlint:-options", "-XDstringConcat=inline")
_ENTRIES_KEPT = 64
# An absent, unwritable or damaged cache only costs time. So does having no home folder.
_NO_CACHE = OSError, zipfile.BadZipFile, EOFError, RuntimeError


def compile_classes(sources: Sequence[Path], folder: Path, jdk: Toolchain, job: Job) -> Classes:
    """`sources` are relative to `folder`: javac garbles letters outside the system's code page."""
    texts = [(path.as_posix(), (folder / path).read_bytes()) for path in sources]
    key = hashlib.sha256(repr((jdk, _FLAGS, texts)).encode()).hexdigest()
    with suppress(*_NO_CACHE), zipfile.ZipFile(entry := cache_folder() / f"{key}.zip") as known:
        classes = {name: known.read(name) for name in known.namelist()}
        job.log(f"Compiled before: {entry}")
        return classes
    with tempfile.TemporaryDirectory(dir=folder) as name:
        out = Path(name)
        job.run([*javac(jdk), "-cp", out.name, "-d", out.name, *sources], folder)
        classes = {
            path.relative_to(out).as_posix(): path.read_bytes() for path in out.rglob("*.class")
        }
    with suppress(*_NO_CACHE):
        _remember(classes, cache_folder() / f"{key}.zip")
    return classes


def javac(jdk: Toolchain) -> list[str]:
    return [*jdk.command, *(f"-J{flag}" for flag in QUICK_START), *_FLAGS]


def cache_folder() -> Path:
    usual = {"win32": "AppData/Local", "darwin": "Library/Caches"}.get(sys.platform, ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / usual, "portgui", "java")


def _remember(classes: Classes, entry: Path) -> None:
    """An entry appears whole or not at all, so exports may run side by side."""
    entry.parent.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=entry.parent) as name:
        with zipfile.ZipFile(Path(name, "new"), "w") as new:
            for path, content in classes.items():
                new.writestr(path, content)
        Path(name, "new").replace(entry)
    entries = sorted(entry.parent.glob("*.zip"), key=lambda path: path.stat().st_mtime)
    for old in entries[:-_ENTRIES_KEPT]:
        old.unlink(missing_ok=True)
