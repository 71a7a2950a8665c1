"""Small networks that cover every kind of interface, each exported and built at most once."""

import atexit
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from core.check import Sampler
from core.check.tolerance import compute_max_error
from core.graph import Graph, State, evaluate, ops
from core.job import Job
from core.network import Classifier, Network, ReadOptions, Signal
from core.pipeline import create_port
from core.targets import TARGETS
from core.targets.base import BuildOptions, Footprint, Port, Toolchain

AWKWARD = ['=1+"*/\\u0041', "naïve,\n模型 😀", "%s ??/ 'x'"]
FEATURES = tuple("abcdefgh")


def weights(random, *shape):
    return (random.normal(size=shape) / np.sqrt(np.prod(shape[:-1]))).astype(np.float32)


def layer(random, x, units):
    return ops.dense(x, weights(random, x.shape[-1], units), weights(random, units) / 4)


def dense(random):
    """The Pima network, with named features."""
    x = ops.placeholder((8,))
    hidden = ops.relu(layer(random, ops.relu(layer(random, x, 12)), 8))
    graph = Graph((x,), (ops.apply("sigmoid", layer(random, hidden, 1)),))
    return graph, [Signal("x", x.shape, FEATURES)], Classifier("threshold", (2, 5))


def convolutional(random):
    """Too large to work inside the Model, with names that try to escape."""
    x = ops.placeholder((22, 19, 3))
    hidden = ops.relu(ops.conv(x, weights(random, 3, 3, 3, 16), weights(random, 16)))
    hidden = ops.conv(hidden, weights(random, 3, 3, 16, 16), padding="same")
    pooled = ops.reshape(ops.pool("max", hidden, 4, 4, "valid"), (-1,))
    graph = Graph((x,), (ops.softmax(layer(random, pooled, 3)),))
    return graph, [Signal("".join(AWKWARD), x.shape)], Classifier("largest", tuple(AWKWARD))


def recurrent(random):
    """Stateful, with a loop over the steps of each call."""
    x, state = ops.placeholder((3, 2)), ops.placeholder((5,))

    def step(slices, carried):
        return [ops.apply("tanh", layer(random, ops.concatenate([*slices, *carried], 0), 5))], []

    [last], _ = ops.scan(step, [x], [state])
    graph = Graph((x,), (layer(random, last, 2),), (State(state, last),))
    return graph, [Signal("x", x.shape)], None


def branched(random):
    """In float64, with token ids, two inputs and two outputs, one of them a mere copy."""
    ids, x = ops.placeholder((4,)), ops.placeholder((2, 3, 5))
    embedded = ops.take(weights(random, 10, 3), ids)
    graph = Graph((ids, x), (embedded + ops.reduce("sum", x, [0, 2]), ops.moveaxis(x, 0, -1)))
    return graph, [Signal("ids", ids.shape, vocabulary=10), Signal("x", x.shape)], None


def port_of(kind, seed=0, name=None, **options):
    graph, inputs, classifier = kind(np.random.default_rng(seed))
    precision = "float64" if kind is branched else "float32"
    network = Network(
        path=Path("".join(AWKWARD).replace("/", "") + ".h5"),
        options=ReadOptions(),
        framework="keras",
        version="3",
        precision=precision,
        inputs=tuple(inputs),
        outputs=tuple(Signal(f"y{i}", y.shape) for i, y in enumerate(graph.outputs)),
        layers=(),
        graph=graph,
        classifier=classifier,
    )
    name = name or f"{kind.__name__}_net"
    return create_port(name, Sampler(network), precision, BuildOptions(**options))


@dataclass(frozen=True)
class Export:
    port: Port
    folder: Path
    toolchain: Toolchain
    footprint: Footprint

    @property
    def name(self):
        return self.port.name

    def samples(self, count):
        """Inputs, and the evaluator's outputs for them."""
        random = np.random.default_rng(1)
        inputs = [
            random.integers(x.vocabulary, size=(count, *x.shape))
            if x.vocabulary
            else random.normal(size=(count, *x.shape))
            for x in self.port.network.inputs
        ]
        inputs = [x.astype(self.port.precision) for x in inputs]
        return inputs, evaluate(self.port.graph, inputs)

    def measure_error(self, inputs, outputs):
        return compute_max_error(self.port.network.graph, inputs, outputs)


def export(port, target, folder, build=True):
    folder.mkdir(parents=True)
    toolchain = TARGETS[target].find_toolchain(port.options)
    assert isinstance(toolchain, Toolchain), toolchain
    footprint = TARGETS[target].generate(port, folder)
    if build:
        TARGETS[target].build(port, folder, toolchain, Job())
    return Export(port, folder, toolchain, footprint)


_shared_port = cache(port_of)


@cache
def exported(kind, target="cpp", build=True, **options):
    """Shared between tests: do not change its folder."""
    root = tempfile.mkdtemp(prefix="portgui é ")
    atexit.register(shutil.rmtree, root)
    return export(_shared_port(kind, **options), target, Path(root, target), build)


def run(*command, cwd=None, status=0, **options):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def against_library(source, folder, *exports, flags=()):
    """Builds a program against the exports' shared libraries, and returns its path."""
    (folder / "user.cpp").write_text(source, encoding="utf-8")
    words = []
    for item in exports:
        words += ["-I", item.folder, "-L", item.folder, f"-l{item.name}", "-Xlinker", "-rpath"]
        words += ["-Xlinker", item.folder]
    run("g++", "-std=c++17", *WARNINGS, *flags, "user.cpp", *words, "-o", "user", cwd=folder)
    return folder / "user"


WARNINGS = ("-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror")
KINDS = (dense, convolutional, recurrent, branched)
