"""The Java port beside the C++ port, OpenCV's gemm, and Gson's load of the same weights.

The peers come from Debian's libopencv-java and libgoogle-gson-java.
"""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.case import Case, Row
from benchmarks.cpp import port_times
from core.check.tolerance import compute_max_error
from core.graph import Graph
from core.job import Job
from core.targets.base import Missing, Port, Toolchain
from core.targets.java import JavaTarget, runtime
from core.targets.java.measure import TIMING_FLAGS
from core.targets.java.measure import measure as run_port
from core.targets.java.plain_weights import Stack, find_stack
from core.targets.java.toolchain import java_of

_CLASS_PATH = os.pathsep.join(
    [".", "portgui.jar", "/usr/share/java/opencv.jar", "/usr/share/java/gson.jar"]
)
_LARGE_BATCH_SECONDS = 0.05
_LARGE_BATCH_VALUES = 1 << 24


def measure(case: Case) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        bench = _Bench.build(case, Path(name))
        result = run_port(bench.port, bench.folder, bench.jdk, [case.x], case.batches, Job())
        case.check(result.outputs[0], "the Java port")
        times = result.seconds_per_sample
        for batch in case.batches:
            yield Row(batch, times[batch], "C++ port", port_times(case)[batch])
        if stack := find_stack(case.graph):
            for batch in case.batches:
                for precision in "float64", "float32":
                    peer = bench.gemm(stack, precision, batch)
                    yield Row(batch, times[batch], f"OpenCV gemm, {precision}", peer)
            yield Row(1, bench.cold_load("port"), "Gson (cold load)", bench.cold_load("gson"))
        if not case.graph.states:
            batch = int(_LARGE_BATCH_SECONDS / times[case.batches[-1]])
            batch = max(2, min(batch, _LARGE_BATCH_VALUES // case.x[0].size))
            one, two = (
                bench.seconds(*TIMING_FLAGS, "Threads", len(case.x), batch, n) for n in (1, 2)
            )
            yield Row(batch, two, "itself on one thread, not two", one)


@dataclass(frozen=True)
class _Bench:
    """A built port, with this benchmark's own classes beside it."""

    case: Case
    port: Port
    folder: Path
    jdk: Toolchain

    @classmethod
    def build(cls, case: Case, folder: Path) -> _Bench:
        port, target = case.port("portgui"), JavaTarget()
        jdk, precision = target.find_toolchain(port.options), port.precision
        if isinstance(jdk, Missing):
            raise RuntimeError(jdk.advice)
        target.generate(port, folder)
        target.build(port, folder, jdk, Job())

        sources = runtime.sources(Path(__file__).with_name("java_sources"), port.name, precision)
        sources |= runtime.sources(runtime.MEASURE, port.name, precision)
        runtime.write(sources, folder)
        Job().run([*jdk.command, "-cp", _CLASS_PATH, *sources], folder)
        case.x.astype(precision).tofile(folder / "x0")
        return cls(case, port, folder, jdk)

    def seconds(self, *arguments: object) -> float:
        """OpenBLAS gets one thread, and picks its kernels for this processor."""
        env = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
        java = [str(java_of(self.jdk)), "-cp", _CLASS_PATH, "-Djava.library.path=/usr/lib/jni"]
        env["OPENBLAS_NUM_THREADS"] = "1"
        command = [*java, *map(str, arguments)]
        return float(subprocess.check_output(command, cwd=self.folder, env=env))

    def gemm(self, stack: Stack, precision: str, batch: int) -> float:
        seconds = self.seconds(*TIMING_FLAGS, "Gemm", precision, batch)
        logits = Graph(self.case.graph.inputs, (stack.layers[-1],))
        outputs = [np.loadtxt(self.folder / "logits.txt")]
        if compute_max_error(logits, [self.case.x[:batch]], outputs) > 1e-4:
            raise ValueError(f"OpenCV gives other answers on {self.case.name}")
        return seconds

    def cold_load(self, loader: str) -> float:
        return min(self.seconds("Load", loader) for _ in range(5))
