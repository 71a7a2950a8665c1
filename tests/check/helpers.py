"""Hand-made networks, a target that needs no compiler, and the original run in this process."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from core.check import Check, Sampler, comparison
from core.check.original.answers import answer
from core.check.original.messages import Timing
from core.graph import Graph, evaluate, in_layer, ops
from core.job import Job
from core.network import Layer, Network, ReadOptions, Signal
from core.pipeline import create_port
from core.precision import choose_precision
from core.report import Report, summarise
from core.targets.base import BuildOptions, Measurement, Toolchain


def network_of(function, shape=(4,), precision="float32", classifier=None, **signal):
    x = ops.placeholder(shape)
    with in_layer("only"):
        y = function(x)
    return Network(
        Path("made.h5"), ReadOptions(), "keras", "3.16.0", precision,
        (Signal("x", shape, **signal),), (Signal("y", y.shape),),
        (Layer("only", "Made", outputs=(y,)),), Graph((x,), (y,)), classifier=classifier,
    )  # fmt: skip


def weights(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


@dataclass
class Evaluating:
    """Runs the port's graph in NumPy; `spoil` may change each of its outputs."""

    spoil: object = None

    def generate(self, port, folder):
        pass

    def build(self, port, folder, toolchain, job):
        pass

    def run(self, port, folder, toolchain, inputs, batches, job):
        outputs = evaluate(port.graph, inputs, port.precision)
        spoilt = [self.spoil(y) for y in outputs] if self.spoil else outputs
        return Measurement(spoilt, dict.fromkeys(batches, 1e-6))


def checked(network, data=None, target=None, precision=None, reply=answer, live_model=None):
    """The report of a check in which `reply` takes the place of the original's process."""

    class InProcess:
        def __init__(self, question, job):
            self.finish = lambda: (reply(question)[0], Timing())

        def __enter__(self):
            return self

        def __exit__(self, *exception):
            pass

    precision, sampler = precision or choose_precision(network), Sampler(network)
    port = create_port("net", sampler, precision, BuildOptions())
    real, comparison.OriginalProcess = comparison.OriginalProcess, InProcess
    try:
        with Check(sampler, precision, data, Job(), live_model) as check:
            result = check.target(target or Evaluating(), port, Path(), Toolchain("", ()))
            model = summarise(network)
            empty = Report(
                name="", output="", command="", precision=precision, targets={}, model=model
            )
            return replace(check.completed(empty), targets={"cpp": result}), result
    finally:
        comparison.OriginalProcess = real
