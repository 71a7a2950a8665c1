"""Finds MATLAB or Octave."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from core.targets.base import BuildOptions, Missing, Toolchain
from core.targets.cpp.platforms import Platform
from core.targets.cpp.toolchain import version_of

_INSTALL = {
    "linux": "Install MATLAB, or Octave with its headers: sudo apt install octave octave-dev",
    "macos": "Install MATLAB, or Octave: brew install octave",
    "windows": "Install MATLAB, or Octave from octave.org.",
}
_OCTAVE_PROGRAMS = ("octave-cli", "octave")


def find_host(options: BuildOptions) -> Toolchain | Missing:
    """MATLAB, else Octave. The command runs the code that is given as one more word."""
    if chosen := options.toolchains.get("mex"):
        return _first(_around(chosen)) or Missing(
            f"There is no MATLAB, and no Octave with mkoctfile, at {chosen}. Correct that path."
        )
    return _first(_installed()) or Missing(_INSTALL[Platform.named(None).system])


def mkoctfile_of(toolchain: Toolchain) -> str | None:
    """None for MATLAB."""
    program = Path(toolchain.command[0])
    is_octave = program.stem.lower() in _OCTAVE_PROGRAMS
    return shutil.which("mkoctfile", path=program.parent) if is_octave else None


def _first(folders: Iterator[Path]) -> Toolchain | None:
    searched = list(folders)
    for folder in searched:
        if matlab := shutil.which("matlab", path=folder):
            release = re.search(r"R20\d\d[ab]", str(Path(matlab).resolve()))
            return Toolchain(f"MATLAB {release[0]}" if release else "MATLAB", (matlab, "-batch"))
    for folder in searched:
        programs = (shutil.which(name, path=folder) for name in _OCTAVE_PROGRAMS)
        octave = next(filter(None, programs), None)
        mkoctfile = shutil.which("mkoctfile", path=folder)
        # Debian has a mkoctfile that only asks for octave-dev, and fails.
        if octave and mkoctfile and (version := version_of([mkoctfile])):
            flags = ("--no-window-system", "--norc", "--no-history", "--quiet", "--eval")
            return Toolchain(f"Octave {version}", (octave, *flags))
    return None


def _around(chosen: Path) -> Iterator[Path]:
    """The user may name a program, or the folder of an installation."""
    path = chosen.absolute()
    yield from [path.parent] if path.is_file() else (path, path / "bin", path / "mingw64" / "bin")


def _installed() -> Iterator[Path]:
    """PATH, then the usual places, newest version first."""
    yield from (Path(folder).absolute() for folder in os.get_exec_path() if folder)
    if sys.platform == "win32":
        roots = [Path(os.environ.get("PROGRAMFILES", "C:/Program Files")), Path("C:/")]
        patterns = ["MATLAB/R20*/bin", "*Octave/Octave-*/mingw64/bin"]
    elif sys.platform == "darwin":
        roots = [Path("/")]
        patterns = ["Applications/MATLAB_R20*.app/bin", "opt/homebrew/bin", "usr/local/bin"]
    else:
        roots, patterns = [Path("/usr/local"), Path("/opt")], ["MATLAB/R20*/bin"]
    for root in roots:
        for pattern in patterns:
            yield from sorted(root.glob(pattern), key=_version_order, reverse=True)


def _version_order(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(8), str(path))
