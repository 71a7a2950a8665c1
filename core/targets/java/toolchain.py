"""Finds a JDK: the user's choice, JAVA_HOME, PATH, then where this system installs them."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from core.errors import BuildFailure
from core.job import Job
from core.targets.base import BuildOptions, Missing, Toolchain

OLDEST = 11
# For a short run: the quick compiler only, and the simplest collector.
QUICK_START = ("-XX:+IgnoreUnrecognizedVMOptions", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")

_INSTALL = {
    "win32": "winget install EclipseAdoptium.Temurin.21.JDK",
    "darwin": "brew install --cask temurin",
}


def find_jdk(options: BuildOptions) -> Toolchain | Missing:
    if chosen := options.toolchains.get("java"):
        inside = chosen, chosen / "bin", chosen / "Contents/Home/bin"
        return _first_jdk([chosen.parent] if chosen.is_file() else inside) or Missing(
            f"There is no JDK {OLDEST} or newer at {chosen}, as named in the preferences. "
            "Correct that."
        )
    how = _INSTALL.get(sys.platform, "sudo apt install default-jdk-headless")
    return _first_jdk(_program_folders()) or Missing(
        f"Install a JDK, version {OLDEST} or newer ({how}), or set JAVA_HOME to one."
    )


def java_of(toolchain: Toolchain) -> Path:
    """The launcher beside the toolchain's compiler."""
    return Path(toolchain.command[0]).with_stem("java")


def _program_folders() -> Iterator[Path]:
    if home := os.environ.get("JAVA_HOME", "").strip('" '):
        yield Path(home, "bin")
    if javac := shutil.which("javac"):
        yield Path(javac).resolve().parent
    for root, pattern in _install_places():
        yield from sorted(root.glob(f"{pattern}/bin"), key=_numbers_in, reverse=True)


def _install_places() -> list[tuple[Path, str]]:
    """Where installers leave a JDK that is not on PATH, as a folder and a pattern in it."""
    if sys.platform == "win32":
        programs = Path(os.environ.get("PROGRAMFILES", "C:/Program Files"))
        return [(programs, "*/*jdk*"), (programs, "Zulu/*"), (Path.home(), ".jdks/*")]
    if sys.platform == "darwin":
        bundles = "Library/Java/JavaVirtualMachines/*/Contents/Home"
        brewed = [(Path(prefix), "opt/openjdk*") for prefix in ("/opt/homebrew", "/usr/local")]
        return [(Path("/"), bundles), (Path.home(), bundles), *brewed]
    return []


def _numbers_in(path: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", str(path))]


def _first_jdk(folders: Iterable[Path]) -> Toolchain | None:
    return next(filter(None, map(_jdk_in, folders)), None)


def _jdk_in(folder: Path) -> Toolchain | None:
    javac, java = (shutil.which(name, path=folder) for name in ("javac", "java"))
    version = java and javac and _version(Path(javac).absolute())
    if not javac or not version or int(version.partition(".")[0]) < OLDEST:
        return None
    return Toolchain(f"JDK {version}", (str(Path(javac).absolute()),))


def _version(javac: Path) -> str | None:
    """From the JDK's release file, which saves starting a JVM; else from javac itself.

    A Mac without a JDK has a javac that only fails.
    """
    release = javac.resolve().parent.parent / "release"
    try:
        text = release.read_text("utf-8", "replace")
    except OSError:
        try:
            text = Job().run([javac, "-version"], javac.parent, timeout=20)
        except BuildFailure:
            return None
    found = re.search(r'^(?:JAVA_VERSION="|javac )(\d+(\.\d+)*)', text, re.MULTILINE)
    return found[1] if found else None
