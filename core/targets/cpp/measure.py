"""Runs the built program on samples, and measures where the time goes."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from core.job import Job
from core.targets.base import Measurement, Missing, Port, Toolchain
from core.targets.cpp import sources
from core.targets.cpp.platforms import Platform
from core.targets.cpp.toolchain import FLAGS, workspace

type Order = Literal["C", "F"]

_PROFILE_HEADERS = ("support.hpp", "rows.hpp", "clock.hpp", "profile.hpp")
_WIDTHS = {"AVX-512": 2, "AVX2": 1}  # the engine's numbers for its instruction sets


def measure(
    port: Port,
    folder: Path,
    toolchain: Toolchain,
    inputs: Sequence[np.ndarray],
    batches: Sequence[int],
    job: Job,
) -> Measurement | Missing:
    platform = Platform.named(port.options.platform)
    launcher = platform.launcher()
    if isinstance(launcher, Missing):
        return launcher
    if launcher:
        batches = ()  # an emulator's speed says nothing
    with workspace(folder) as work:
        given, result = work / "in.bin", work / "out.bin"
        write_arrays(folder / given, inputs, port, "C")
        program = folder.absolute() / platform.program(port.name)
        arguments = map(str, ["--raw", given, result, *batches])
        printed = job.run([*launcher, program, *arguments], folder, {"WINEDEBUG": "-all"})
        shares = {}
        if batches:
            width = next((number for name, number in _WIDTHS.items() if name in printed), 0)
            shares = _layer_shares(port, folder, given, max(batches), width, toolchain, job)
        outputs = read_outputs(folder / result, len(inputs[0]), port, "C")
    return Measurement(outputs, read_times(printed), shares)


def write_arrays(path: Path, arrays: Sequence[np.ndarray], port: Port, order: Order) -> None:
    with path.open("wb") as file, np.errstate(over="ignore"):
        for values in arrays:
            file.write(np.asarray(values, port.precision).ravel(order).data)


def read_outputs(path: Path, count: int, port: Port, order: Order) -> list[np.ndarray]:
    with path.open("rb") as file:
        return [
            np.fromfile(file, port.precision, count * y.size).reshape(count, *y.shape, order=order)
            for y in port.graph.outputs
        ]


def read_times(printed: str) -> dict[int, float]:
    found = re.findall(r"^batch (\d+): (\S+) seconds", printed, re.MULTILINE)
    return {int(batch): float(seconds) for batch, seconds in found}


def _layer_shares(
    port: Port, folder: Path, given: Path, batch: int, width: int, toolchain: Toolchain, job: Job
) -> dict[str, float]:
    """From a second build that reads a clock at each step: one width, and no embedded weights."""
    steps = sources.program_of(port).steps
    if len(set(steps)) < 2:
        return dict.fromkeys(steps, 1.0)
    work = given.parent
    sources.copy_runtime([f"program/{name}" for name in _PROFILE_HEADERS], folder / work)
    sources.write_templates(folder / work, "cpp", ["profile.cpp"], sources.context(port))
    program = work / Platform.named(None).program("profile")
    flags = [*FLAGS, sources.optimization(port), f"-DPORTGUI_ONLY_ISA={width}", "-iquote", "."]
    job.run([*toolchain.command, *flags, work / "profile.cpp", "-o", program], folder)
    printed = job.run(
        [folder.absolute() / program, f"{port.name}.weights", given, str(batch)], folder
    )
    spent: dict[str, float] = dict.fromkeys(steps, 0.0)
    for layer, seconds in zip(steps, printed.split(), strict=True):
        spent[layer] += max(float(seconds), 0)
    total = sum(spent.values())
    return {layer: seconds / total for layer, seconds in spent.items()} if total else {}
