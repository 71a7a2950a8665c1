"""Writes, builds and runs the mex folder."""

import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from core.job import Job
from core.network import Label
from core.targets import templates
from core.targets.base import BuildOptions, Footprint, Measurement, Missing, Port, Toolchain
from core.targets.cpp import sources
from core.targets.cpp.measure import read_outputs, read_times, write_arrays
from core.targets.cpp.toolchain import compile_model, find_compiler, find_zig, is_zig, workspace
from core.targets.mex.toolchain import find_host, mkoctfile_of

_FILES = ("NAME_mex.cpp", "NAME.m", "build_NAME.m", "test_NAME.m", "README.md")
_HEADERS = ("threads", "mex/gateway", "mex/arguments", "mex/session", "mex/layout", "mex/staleness")


class MexTarget:
    key = "mex"
    title = "MEX"

    def find_toolchain(self, options: BuildOptions) -> Toolchain | Missing:
        return find_host(options)

    def generate(self, port: Port, folder: Path) -> Footprint:
        footprint = sources.write_model(port, folder)
        sources.write_templates(folder, "mex", _FILES, _context(port))
        sources.copy_runtime([f"{name}.hpp" for name in _HEADERS], folder)
        write_arrays(folder / f"{port.name}_test.bin", port.self_test.arrays, port, "F")
        return footprint

    def build(self, port: Port, folder: Path, toolchain: Toolchain, job: Job) -> None:
        """mkoctfile links the C++ target's object. In other cases the folder builds itself."""
        mkoctfile = mkoctfile_of(toolchain)
        compiler = find_compiler(replace(port.options, platform=None))
        if not mkoctfile or isinstance(compiler, Missing) or is_zig(compiler):
            zig = find_zig(None)
            found = {"PORTGUI_ZIG": zig.command[0]} if isinstance(zig, Toolchain) else {}
            _evaluate(f"build_{port.name}", folder, toolchain, job, **found)
            return
        # XTRA_CXXFLAGS would ask for OpenMP, which the user's compiler may lack.
        settings = {
            "CXX": _shell_words(compiler.command),
            "CXXLD": _shell_words(compiler.command),
            "CXXFLAGS": "-std=c++17 -O2",
            "XTRA_CXXFLAGS": "-pthread",
        }
        with workspace(folder) as work:
            gateway, model = work / "gateway.o", work / "model.o"
            command = [mkoctfile, "--mex"]
            job.run([*command, "-c", f"{port.name}_mex.cpp", "-o", gateway], folder, settings)
            compile_model(port, folder, model, compiler, job)
            job.run([*command, "-s", gateway, model, "-o", f"{port.name}.mex"], folder, settings)

    def run(
        self,
        port: Port,
        folder: Path,
        toolchain: Toolchain,
        inputs: Sequence[np.ndarray],
        batches: Sequence[int],
        job: Job,
    ) -> Measurement | Missing:
        count = len(inputs[0])
        shaped = [
            np.reshape(values, (count, *x.shape))
            for values, x in zip(inputs, port.graph.inputs, strict=True)
        ]
        with workspace(folder) as work:
            write_arrays(folder / work / "in.bin", shaped, port, "F")
            values = _context(port) | {"count": count, "batches": batches}
            templates.write(folder / work / "portgui_measure.m", "mex/measure.m.j2", **values)
            printed = _evaluate(f"addpath('{work}'); portgui_measure", folder, toolchain, job)
            outputs = read_outputs(folder / work / "out.bin", count, port, "F")
        return Measurement([np.ascontiguousarray(y) for y in outputs], read_times(printed))

    def snippet(self, port: Port) -> str:
        return templates.render("mex/snippet.m.j2", **_context(port))


def _evaluate(code: str, folder: Path, toolchain: Toolchain, job: Job, **env: str) -> str:
    """MATLAB's preferences and startup.m may take it to another folder first."""
    command = [*toolchain.command, f"cd(getenv('PORTGUI_FOLDER')); {code}"]
    return job.run(command, folder, env | {"PORTGUI_FOLDER": str(folder.absolute())})


def _context(port: Port) -> dict[str, Any]:
    values = sources.context(port)
    labels = port.network.classifier.labels if port.network.classifier else ()
    state = ["state"] if port.graph.states else []
    arguments = [x.variable for x in values["inputs"]] + state
    results = [y.variable for y in values["outputs"]] + state + (["label"] if labels else [])
    results += ["label_set"] if values["multilabel"] else []
    assigned = f"[{', '.join(results)}]" if len(results) > 1 else results[0]
    is_numeric = all(map(_fits_a_double, labels))
    return values | {
        "usage": f"{assigned} = {port.name}({', '.join(arguments)})",
        "label_numbers": [float(label) for label in labels] if is_numeric else [],
        "wide_labels": [_utf16_literal(str(label)) for label in labels],
    }


def _fits_a_double(label: Label) -> bool:
    return not isinstance(label, str) and abs(label) <= 2**53


def _utf16_literal(text: str) -> str:
    units = np.frombuffer(text.encode("utf-16-le", "surrogatepass"), "<u2")
    return 'u"' + "".join(f"\\x{unit:x}" for unit in units) + '"'


def _shell_words(command: Sequence[str]) -> str:
    """mkoctfile puts its settings into a shell command as they are."""
    return subprocess.list2cmdline(command) if sys.platform == "win32" else shlex.join(command)
