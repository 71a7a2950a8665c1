"""Writes and builds the cpp folder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from core.job import Job
from core.targets import templates
from core.targets.base import BuildOptions, Footprint, Measurement, Missing, Port, Toolchain
from core.targets.cpp import embed, sources, weights_file
from core.targets.cpp.measure import measure
from core.targets.cpp.platforms import Platform
from core.targets.cpp.toolchain import FLAGS, compile_model, find_compiler, is_zig, workspace
from core.text import csv_text

_PROGRAM_HEADERS = (
    "support", "rows", "clock", "csv", "numbers", "header", "layout", "table", "predict_csv",
    "predict_raw",
)  # fmt: skip


class CppTarget:
    key = "cpp"
    title = "C++"

    def find_toolchain(self, options: BuildOptions) -> Toolchain | Missing:
        return find_compiler(options)

    def generate(self, port: Port, folder: Path) -> Footprint:
        footprint = sources.write_model(port, folder)
        weights_file.write(folder / f"{port.name}.weights", port, sources.program_of(port))
        names = ["main.cpp", "NAME_test.hpp", "CMakeLists.txt", "README.md"]
        headers = [f"program/{name}.hpp" for name in _PROGRAM_HEADERS]
        if not port.graph.states:
            names.append("NAME_threads.hpp")
            headers.append("threads.hpp")
        if len(port.graph.inputs) == len(port.graph.outputs) == 1:
            names.append("keras_model.hpp")
        sources.write_templates(folder, "cpp", names, sources.context(port) | _program_values(port))
        sources.copy_runtime(headers, folder)
        return footprint

    def build(self, port: Port, folder: Path, toolchain: Toolchain, job: Job) -> None:
        platform = Platform.named(port.options.platform)
        library, program = platform.library(port.name), platform.program(port.name)
        link = {
            "linux": ["-Wl,--as-needed"],
            "windows": [] if is_zig(toolchain) else ["-static"],  # so that no MinGW DLL is needed
            "macos": [],
        }[platform.system]
        named = {
            "linux": [f"-Wl,-soname,{library}"],
            "windows": [f"-Wl,--out-implib,{library}.a"],
            "macos": [f"-Wl,-install_name,@rpath/{library}"],
        }[platform.system]
        # zig builds its C library once for each choice of these flags, so both links share them.
        command = [*toolchain.command, "-O1", "-s", *link]
        with workspace(folder) as work:
            model = work / "model.o"
            compile_model(port, folder, model, toolchain, job)
            job.run([*command, "-shared", *named, model, "-o", library], folder)
            if port.options.platform:
                command[command.index("-target") + 1] = platform.zig_target(for_program=True)
            job.run([*command, *FLAGS, "main.cpp", model, "-o", program], folder)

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
        return templates.render("cpp/snippet.cpp.j2", **sources.context(port))


def _program_values(port: Port) -> dict[str, object]:
    """What main.cpp and the self-test need to know."""
    network = port.network
    labels = network.classifier.labels if network.classifier else ()
    arrays = (np.asarray(x, port.precision) for x in port.self_test.arrays)
    vectors = embed.definition("vectors", b"".join(x.tobytes() for x in arrays) + b"\0", 8)
    return {
        "imputes": any(signal.imputed for signal in network.inputs),
        "label_cells": [csv_text([[label]]).removesuffix("\n") for label in labels],
        "vectors": b"".join(vectors).decode(),
    }
