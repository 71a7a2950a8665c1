"""The runtime's sources for one package and precision. They are the same for every model."""

import re
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from core.network import Precision
from core.targets.base import Port

EXPORTED = files("java_runtime") / "portgui"
MEASURE = files("java_runtime") / "measure"
_FOR_DOUBLE = files("java_runtime") / "float64"  # replaces the files that cannot be derived


def package_of(port: Port) -> str:
    return port.options.java_package or port.name


def sources(folder: Traversable, package: str, precision: Precision) -> dict[str, str]:
    """The text of each file in the folder, by file name."""
    texts = _read(folder)
    if precision == "float64":
        texts = {name: as_double(text) for name, text in texts.items()}
        texts |= {name: text for name, text in _read(_FOR_DOUBLE).items() if name in texts}
    own_package = re.compile(r"^(package|import(?: static)?) portgui\b", re.MULTILINE)
    return {name: own_package.sub(rf"\1 {package}", text) for name, text in texts.items()}


def write(texts: dict[str, str], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_bytes(text.encode("ascii"))


def as_double(source: str) -> str:
    """The same code on doubles. Casts to float go, since javac would call them redundant."""
    source = source.replace("(float) ", "").replace("Float", "Double")
    return re.sub(r'\bfloat\b(?!")', "double", source)


def _read(folder: Traversable) -> dict[str, str]:
    paths = sorted(folder.iterdir(), key=lambda path: path.name)
    return {path.name: path.read_text("ascii") for path in paths if path.name.endswith(".java")}
