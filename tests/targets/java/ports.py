"""Ports of hand-made graphs, and Java programs run against them."""

import subprocess
from pathlib import Path

import numpy as np

from core.check.self_test import record_self_test
from core.graph import Graph, ops
from core.job import Job
from core.network import Network, ReadOptions, Signal
from core.targets.base import BuildOptions, Port
from core.targets.java import JavaTarget, runtime
from core.targets.java.toolchain import QUICK_START, java_of

TARGET = JavaTarget()
JDK = TARGET.find_toolchain(BuildOptions())


def samples(graph, count, seed=0):
    """Below 3 in size, so that their absolute values serve as ids too."""
    rng = np.random.default_rng(seed)
    shapes = ((count, *x.shape) for x in graph.inputs)
    return [rng.normal(size=shape).clip(-2.9, 2.9).astype(np.float32) for shape in shapes]


def make_port(graph, name="net", precision="float32", package=None, signal=(), inputs=(), **facts):
    def signals(letter, tensors, **more):
        return tuple(Signal(f"{letter}{at}", x.shape, **more) for at, x in enumerate(tensors))

    ends = signals("x", graph.inputs, **dict(signal)), signals("y", graph.outputs)
    about = Path("model.h5"), ReadOptions(), "keras", "3", precision
    network = Network(*about, *ends, (), graph, **facts)
    x = inputs or samples(graph, 3)
    options = BuildOptions(java_package=package)
    return Port(name, network, graph, precision, options, record_self_test(graph, x, precision))


def export(port, folder, log=print):
    """Returns the jar."""
    folder.mkdir(parents=True, exist_ok=True)
    TARGET.generate(port, folder)
    TARGET.build(port, folder, JDK, Job(log))
    return folder / f"{port.name}.jar"


def mlp(*sizes, last=ops.softmax):
    rng = np.random.default_rng(1)
    y = x = ops.placeholder(sizes[:1])
    for at, size in enumerate(sizes[1:], 2):
        kernel = rng.normal(size=(y.size, size)) / np.sqrt(y.size)
        y = ops.dense(y, kernel.astype(np.float32), rng.normal(0, 0.1, size).astype(np.float32))
        y = last(y) if at == len(sizes) else ops.relu(y)
    return Graph((x,), (y,))


def run(*command, **more):
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", timeout=900, check=False, **more
    )


def java(*arguments, quick=True, **more):
    return run(java_of(JDK), *(QUICK_START if quick else ()), *arguments, **more)


def output_of(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def program(name, folder, precision="float32"):
    """Copies a Java file of this folder, for a port named `net`."""
    source = Path(__file__).with_name(name).read_text()
    (folder / name).write_text(source if precision == "float32" else runtime.as_double(source))
    return folder / name
