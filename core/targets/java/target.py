"""Writes and builds the java folder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from core.job import Job
from core.targets import templates
from core.targets.base import (
    BuildOptions,
    Footprint,
    Measurement,
    Missing,
    Port,
    Toolchain,
    is_multilabel,
)
from core.targets.java import model_json, runtime
from core.targets.java.classes import compile_classes
from core.targets.java.footprint import footprint
from core.targets.java.jar import write_jar
from core.targets.java.measure import measure
from core.targets.java.plain_weights import find_stack
from core.targets.java.toolchain import find_jdk


class JavaTarget:
    key = "java"
    title = "Java JSON"

    def find_toolchain(self, options: BuildOptions) -> Toolchain | Missing:
        return find_jdk(options)

    def generate(self, port: Port, folder: Path) -> Footprint:
        package = runtime.package_of(port)
        sources = runtime.sources(runtime.EXPORTED, package, port.precision)
        runtime.write(sources, folder.joinpath("src", *package.split(".")))
        model_json.write_model(port, folder / "model.json")
        model_json.write_self_test(port, folder / "selftest.json")
        stack = port.network.graph and find_stack(port.network.graph)
        if stack:
            stack.write(folder, port.precision)
        for name in "pom.xml", "README.md":
            templates.write(folder / name, f"java/{name}.j2", **_context(port), stack=stack)
        return footprint(port)

    def build(self, port: Port, folder: Path, toolchain: Toolchain, job: Job) -> None:
        sources = sorted(path.relative_to(folder) for path in (folder / "src").rglob("*.java"))
        classes = compile_classes(sources, folder, toolchain, job)
        resources = [folder / "model.json", folder / "selftest.json"]
        write_jar(folder / f"{port.name}.jar", runtime.package_of(port), classes, resources)

    def run(
        self,
        port: Port,
        folder: Path,
        toolchain: Toolchain,
        inputs: Sequence[np.ndarray],
        batches: Sequence[int],
        job: Job,
    ) -> Measurement | Missing:
        return measure(port, folder, toolchain, inputs, batches, job)

    def snippet(self, port: Port) -> str:
        return templates.render("java/Example.java.j2", **_context(port))


def _context(port: Port) -> dict[str, object]:
    package, scalar = runtime.package_of(port), "float" if port.precision == "float32" else "double"
    return {
        "port": port,
        "name": port.name,
        "package": package,
        "real": scalar,
        "multilabel": is_multilabel(port),
    }
