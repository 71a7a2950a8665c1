"""Finds a C++ compiler, and calls it."""

import importlib.metadata
import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakKeyDictionary

from core.job import Job
from core.targets.base import BuildOptions, Missing, Port, Toolchain
from core.targets.cpp.platforms import Platform
from core.targets.cpp.sources import optimization

FLAGS = ("-std=c++17", "-fPIC", "-fno-exceptions", "-fno-rtti")


def find_compiler(options: BuildOptions) -> Toolchain | Missing:
    """The user's choice, CXX, PATH, then zig. Only zig builds for a named platform."""
    if options.platform:
        return find_zig(Platform.named(options.platform))
    if chosen := options.toolchains.get("cpp"):
        return _named([str(chosen)], "the preferences")
    if chosen_text := os.environ.get("CXX", "").strip():
        is_path = shutil.which(chosen_text)
        return _named([chosen_text] if is_path else shlex.split(chosen_text), "CXX")
    # On Windows, clang++ usually stands in for MSVC, whose linker takes other flags.
    for name in ("g++",) if sys.platform == "win32" else ("g++", "clang++", "c++"):
        # A Mac without its command line tools has programs of these names that only fail.
        if (path := shutil.which(name)) and (version := version_of([path])):
            return Toolchain(f"{name} {version}", (str(Path(path).absolute()),))
    return find_zig(None)


def find_zig(platform: Platform | None) -> Toolchain | Missing:
    package = importlib.util.find_spec("ziglang")
    if not package or not package.origin:
        return Missing("Install g++ or clang++, or the Python package ziglang.")
    zig = Path(package.origin).with_name(Platform.named(None).program("zig"))
    target = ("-target", platform.zig_target()) if platform else ()
    description = f"zig {importlib.metadata.version('ziglang')}"
    return Toolchain(description, (str(zig), "cc", *target, "-mcpu=baseline", "-g0"))


def is_zig(toolchain: Toolchain) -> bool:
    return Path(toolchain.command[0]).stem == "zig"


def version_of(command: Sequence[str]) -> str | None:
    """The number that `--version` prints, or None if the program fails."""
    try:
        done = subprocess.run(
            [*command, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=10,
            check=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError, subprocess.SubprocessError:
        return None
    found = re.search(r"\d+(\.\d+)+", done.stdout + done.stderr)
    return found[0] if found else None


def _named(command: list[str], source: str) -> Toolchain | Missing:
    path = shutil.which(command[0])
    if not path:
        return Missing(f"There is no compiler {command[0]}, as named in {source}. Correct that.")
    if Path(path).stem.lower() in ("cl", "clang-cl"):
        return Missing(
            f"portgui does not drive MSVC, as named in {source}. Remove that to use zig,"
            " or build the folder with CMake."
        )
    words = (str(Path(path).absolute()), *command[1:])
    return Toolchain(f"{Path(path).name} {version_of(words) or ''}".strip(), words)


@contextmanager
def workspace(folder: Path) -> Iterator[Path]:
    """A temporary folder inside `folder`, as a relative path: plain ASCII, for any tool."""
    with tempfile.TemporaryDirectory(dir=folder) as name:
        yield Path(Path(name).name)


@dataclass
class _Object:
    lock: threading.Lock = field(default_factory=threading.Lock)
    code: bytes = b""


_objects: WeakKeyDictionary[Port, dict[Toolchain, _Object]] = WeakKeyDictionary()
_objects_lock = threading.Lock()


def compile_model(port: Port, folder: Path, result: Path, toolchain: Toolchain, job: Job) -> None:
    """Compiles NAME.cpp into folder/result. Only the first target to ask does the work."""
    with _objects_lock:
        shared = _objects.setdefault(port, {}).setdefault(toolchain, _Object())
    with shared.lock:
        if shared.code:
            (folder / result).write_bytes(shared.code)
        else:
            source = f"{port.name}.cpp"
            flags = [*FLAGS, optimization(port), "-pipe"]
            job.run([*toolchain.command, *flags, "-c", source, "-o", result], folder)
            shared.code = (folder / result).read_bytes()
