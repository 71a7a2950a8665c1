"""Faults planted in built ports: the check and the self-test catch each, on every target."""

from dataclasses import replace

import numpy as np
import pytest

from core.check import Sampler
from core.check.original.messages import Answer
from core.data import Samples
from core.graph import evaluate, ops
from core.job import Job
from core.pipeline import create_port
from core.targets import TARGETS
from core.targets.base import BuildOptions
from tests.check.helpers import Evaluating, checked, network_of, weights
from tests.targets.cpp.ports import export, run

COLUMN_SCALES = np.float32([1e5, 1, 1e-6])
X = weights(400, 6, seed=9)
X[:, 5] = np.arange(len(X)) % 100 == 37  # one row in a hundred
X[0] *= 9999


def compute(x, fault=""):
    first, last = weights(6, 32) / 2, weights(32, 3, seed=1) / 4
    first[2, 11] *= 1.02 if fault == "weight" else 1
    hidden = ops.dense(x, first, weights(32, seed=2))
    hidden = ops.maximum(hidden, hidden * (0.201 if fault == "activation" else 0.2))
    y = ops.dense(hidden, last, weights(3, seed=3)) * COLUMN_SCALES
    if fault == "small column":
        y = y * np.float32([1, 1, 1.002])
    return y * (ops.apply("equal", x[5:], 1.0) * 0.002 + 1.0) if fault == "rare row" else y


NETWORK = network_of(compute, (6,))
FAULTS = ["weight", "activation", "small column", "rare row"]


class FaultyTarget(Evaluating):
    """Runs the port of a network with a fault, whatever port it is asked to run."""

    def __init__(self, target, fault, directory):
        network = network_of(lambda x: compute(x, fault), (6,))
        port = create_port("net", Sampler(network), "float32", BuildOptions())
        self.target, self.built = TARGETS[target], export(port, target, directory)

    def run(self, port, folder, toolchain, inputs, batches, job):
        built = self.built
        return self.target.run(built.port, built.folder, built.toolchain, inputs, (), Job())


def answer(question):
    return Answer("Original", evaluate(NETWORK.graph, question.inputs, np.float32)), None


@pytest.mark.parametrize("fault", ["", *FAULTS])
@pytest.mark.parametrize("target", TARGETS)
def test_the_check_catches_a_fault(target, fault, tmp_path):
    faulty = FaultyTarget(target, fault, tmp_path / target)
    expected_status = "disagrees" if fault else "agrees"
    _, result = checked(NETWORK, Samples((X,)), faulty, reply=answer)
    assert result.status == expected_status
    if fault == "rare row":
        assert {x.sample for x in result.worst[:4]} == {37, 137, 237, 337}
    else:
        assert checked(NETWORK, None, faulty, reply=answer)[1].status == expected_status


@pytest.mark.parametrize(
    ("target", "command"),
    [
        ("cpp", ["./net"]),
        ("java", ["java", "-jar", "net.jar"]),
        ("mex", ["octave", "--no-gui", "--no-init-file", "-q", "--eval", "test_net"]),
    ],
)
def test_the_self_test_fails_with_other_weights_in_a_small_column(target, command, tmp_path):
    """The network is ill conditioned in float32 too, which must not blunt the self-test."""

    def compute_untrained(x):
        y = compute((x - 1.7e9) / 100.0)
        return ops.concatenate([y[:2], ops.dense(x - 1.7e9, weights(6, 1, seed=5) * 1e-8)])

    network = network_of(lambda x: compute((x - 1.7e9) / 100.0), (6,), "float64")
    own = create_port("net", Sampler(network), "float32", BuildOptions())
    run(*command, cwd=export(own, target, tmp_path / "own").folder)
    other = replace(own, graph=network_of(compute_untrained, (6,)).graph)
    result = run(*command, cwd=export(other, target, tmp_path / "other").folder, status=1)
    assert "failed" in (result.stdout + result.stderr).lower()
