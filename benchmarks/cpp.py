"""The C++ port beside the inference engines, its own AVX2 build, and the core's peak rate."""

import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

import core
from benchmarks import peers
from benchmarks.case import Case, Row
from core.job import Job
from core.targets.base import Toolchain
from core.targets.cpp import CppTarget

_HERE = Path(__file__).parent
_COMPILER = Toolchain("g++", ("g++",))
_LARGE_BATCH_SECONDS, _LARGE_BATCH_VALUES = 0.05, 1 << 24
_TURNS = 3
_work = tempfile.TemporaryDirectory()


def measure(case: Case) -> Iterator[Row]:
    """The two sides take turns, so that a busy spell of the machine does not hit one alone."""
    best: list[tuple[float, str]] = []
    times = port_times(case)
    for batch in case.batches:
        for _ in range(_TURNS):
            best.append(peers.fastest(case, batch))
            times[batch] = min(times[batch], _time(case, batch))
        seconds, peer = min(best)
        yield Row(batch, times[batch], f"best engine: {peer}", seconds)


def measure_variants(case: Case) -> Iterator[Row]:
    for batch, seconds in port_times(case).items():
        yield Row(
            batch, seconds, "itself capped at AVX2", _time(case, batch, "-DPORTGUI_MAX_ISA=1")
        )
    if not case.graph.states:
        most = min(_LARGE_BATCH_SECONDS / seconds, _LARGE_BATCH_VALUES / case.x[0].size)
        batch = max(len(case.x), int(most))
        one, two = (_time(case, batch, threads=count) for count in (1, 2))
        yield Row(batch, two, "itself on one thread, not two", one)


def measure_layers(case: Case) -> Iterator[Row]:
    """Each layer's time beside its floor: its multiply-adds at the core's peak rate."""
    batch, work = case.batches[-1], Counter[str]()
    for tensor in case.graph.tensors:
        work[tensor.layer] += tensor.multiply_adds
    folder, target = Path(tempfile.mkdtemp(dir=_work.name)), CppTarget()
    port = case.port("ported")
    target.generate(port, folder)
    target.build(port, folder, _COMPILER, Job())
    result = target.run(port, folder, _COMPILER, [case.x], [batch], Job())
    for layer, share in getattr(result, "layer_shares", {}).items():
        if work[layer]:
            floor = work[layer] * case.x.itemsize / 4 / _peak()
            yield Row(batch, share * port_times(case)[batch], f"floor of {layer}", floor)


@cache
def port_times(case: Case) -> dict[int, float]:
    """Seconds per sample, by batch size."""
    return {batch: _time(case, batch) for batch in case.batches}


@cache
def _built(case: Case, *flags: str) -> Path:
    """As a user builds it: plain g++ -O2, which is also what portgui runs."""
    output = Path(tempfile.mkdtemp(dir=_work.name))
    core.port(case.model, output, "cpp", name="ported", build=False)
    sizes = f"-DINPUT_SIZE={case.x[0].size}", f"-DOUTPUT_SIZE={case.y[0].size}"
    sources = "-I.", _HERE / "spin.cpp", "ported.cpp"
    _run(
        output / "cpp",
        "g++",
        "-std=c++17",
        "-O2",
        "-pthread",
        *flags,
        *sizes,
        *sources,
        "-o",
        "spin",
    )
    case.x.tofile(output / "cpp/x")
    return output / "cpp"


def _time(case: Case, batch: int, *flags: str, threads: int = 1) -> float:
    folder = _built(case, *flags)
    seconds = float(_run(folder, "./spin", batch, threads, len(case.x)))
    case.check(np.fromfile(folder / "y", case.x.dtype).reshape(case.y.shape), "the C++ port")
    return seconds


@cache
def _peak() -> float:
    folder = Path(_work.name)
    _run(folder, "g++", "-O3", "-march=native", _HERE / "peak.cpp", "-o", "peak")
    return float(_run(folder, "./peak"))


def _run(folder: Path, *words: object) -> str:
    return subprocess.check_output(list(map(str, words)), cwd=folder, text=True)
