"""Finds the files that a user built from a target's sources, by the steps in its README.

They embed the weights, so they go on answering for the old model after the sources change.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath

_CPP_PRODUCTS = (
    "{}", "{}.exe", "{}.o", "{}.obj", "{}.lib", "{}.dll",
    "lib{}.a", "lib{}.so", "lib{}.dylib", "lib{}.dll", "lib{}.dll.a",
)  # fmt: skip
_CMAKE_CONFIGURATIONS = ("", "Debug", "Release", "RelWithDebInfo", "MinSizeRel")
_JAVA_RESOURCES = ("model.json", "selftest.json")
_LAYERS_SUFFIX = "_layers.hpp"


def is_build_input(name: str) -> bool:
    """Whether a change to this exported file makes earlier builds stale."""
    path = PurePath(name)
    return path.suffix in (".cpp", ".hpp", ".h", ".java") or path.name in _JAVA_RESOURCES


def find_port_names(sources: Iterable[Path]) -> set[str]:
    """The port names that these exported files belong to."""
    names = set()
    for path in sources:
        if path.name.endswith(_LAYERS_SUFFIX):
            names.add(path.name.removesuffix(_LAYERS_SUFFIX))
        elif path.name == "pom.xml":
            matches = re.findall(rb"<finalName>(\w+)</finalName>", path.read_bytes())
            names |= {match.decode() for match in matches}
    return names


def find_builds(directory: Path, port_names: set[str]) -> list[Path]:
    """The build products of these ports in `directory`, which is named after its target."""
    finder = {"cpp": _list_cpp_builds, "mex": _list_mex_builds, "java": _list_java_builds}
    if directory.name not in finder or not port_names:
        return []
    return sorted(
        {path for path in finder[directory.name](directory, port_names) if path.is_file()}
    )


def _list_mex_builds(directory: Path, port_names: set[str]) -> Iterator[Path]:
    for path in directory.glob("*.mex*"):
        if path.stem in port_names:
            yield path


def _list_cpp_builds(directory: Path, port_names: set[str]) -> Iterator[Path]:
    """A CMake build directory keeps its configuration and objects, which its next build updates."""
    yield from (directory / "a.out", directory / "a.exe")
    build_directories = [
        cache.parent / configuration
        for cache in directory.rglob("CMakeCache.txt")
        for configuration in _CMAKE_CONFIGURATIONS
    ]
    for parent in directory, *build_directories:
        for name in port_names:
            yield from (parent / product.format(name) for product in _CPP_PRODUCTS)


def _list_java_builds(directory: Path, port_names: set[str]) -> Iterator[Path]:
    """The class files hold no weights; the resources beside them do."""
    for name in port_names:
        yield from (directory / f"{name}.jar", directory / "target" / f"{name}.jar")
    for classes in directory / "classes", directory / "target" / "classes":
        for resource in _JAVA_RESOURCES:
            yield from classes.rglob(resource)
