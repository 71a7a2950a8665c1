"""Runs a built jar on given samples in a JVM of its own, and times it there."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from core.job import Job
from core.targets.base import Measurement, Port, Toolchain
from core.targets.java import runtime
from core.targets.java.classes import javac
from core.targets.java.toolchain import java_of

TIMING_FLAGS = ("-XX:+IgnoreUnrecognizedVMOptions", "-Xbatch")  # see Measure.secondsPerCall


def measure(
    port: Port,
    folder: Path,
    toolchain: Toolchain,
    inputs: Sequence[np.ndarray],
    batches: Sequence[int],
    job: Job,
) -> Measurement:
    package, count = runtime.package_of(port), len(inputs[0])
    dtype = np.dtype(port.precision).newbyteorder("<")
    # Inside the folder, so that the class path is relative and plain.
    with tempfile.TemporaryDirectory(dir=folder) as name:
        work = Path(name)
        runtime.write(runtime.sources(runtime.MEASURE, package, port.precision), work)
        for at, x in enumerate(inputs):
            np.asarray(x, dtype).tofile(work / f"x{at}")
        class_path = ["-cp", f".{os.pathsep}../{port.name}.jar"]
        job.run([*javac(toolchain), *class_path, "Measure.java"], work)
        arguments = ["Measure", *map(str, [count, *batches])]
        printed = job.run([java_of(toolchain), *TIMING_FLAGS, *class_path, *arguments], work)
        outputs = [
            np.fromfile(work / f"y{at}", dtype).reshape(count, *y.shape)
            for at, y in enumerate(port.graph.outputs)
        ]
    rows = (line.split() for line in printed.splitlines() if line.startswith("batch "))
    return Measurement(outputs, {int(batch): float(seconds) for _, batch, seconds in rows})
