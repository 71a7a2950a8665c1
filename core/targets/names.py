"""A port's name: at once a C prefix, a C++ namespace, a MATLAB function and a Java package."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files
from pathlib import Path

from core.errors import Refusal

_LONGEST = 63 - len("build_")  # MATLAB's names end at 63 characters


def default_name(model: Path) -> str:
    """STEM_net, which no language reserves."""
    plain = unicodedata.normalize("NFKD", model.stem).encode("ascii", "ignore").decode()
    stem = "_".join(re.findall("[A-Za-z0-9]+", plain))
    if not stem[:1].isalpha():
        stem = f"model_{stem}"
    return stem[: _LONGEST - len("_net")].rstrip("_") + "_net"


def check_name(name: str) -> None:
    if not re.fullmatch("[A-Za-z](_?[A-Za-z0-9])*", name):
        cause = "must be ASCII letters, digits and single underscores between them, a letter first"
    elif len(name) > _LONGEST:
        cause = f"is longer than the {_LONGEST} characters that MATLAB leaves room for"
    elif owner := _owner(name):
        cause = f"is taken by {owner}"
    else:
        return
    suggestion = default_name(Path(f"{name}.h5"))
    raise Refusal(f"The name {name!r} {cause}. Choose another with --name, such as {suggestion}.")


def check_java_package(package: str) -> None:
    parts = package.split(".")
    valid = all(re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", part) for part in parts)
    if not valid or parts[0] in _reserved()["the JDK"] or set(parts) & set(_reserved()["Java"]):
        raise Refusal(
            f"{package!r} cannot be a Java package. Give --java-package ASCII words joined by"
            " dots, none a keyword and outside the JDK's own, such as com.example.model."
        )


def _owner(name: str) -> str | None:
    for owner, words in _reserved().items():
        # Windows and macOS ignore case in file names.
        if (name.lower() if "file" in owner else name) in words:
            return owner
    return None


@cache
def _reserved() -> dict[str, list[str]]:
    table = tomllib.loads((files("resources") / "reserved_names.toml").read_text("utf-8"))
    return {owner: words.split() for owner, words in table.items()}
