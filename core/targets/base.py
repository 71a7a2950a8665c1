"""What every target is given, and what it must be able to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

import numpy as np

from core.graph import Graph
from core.job import Job
from core.network import Network, Precision


@dataclass(frozen=True, kw_only=True)
class BuildOptions:
    platform: str | None = None  # None is this machine
    optimize: Literal["speed", "size"] = "speed"
    java_package: str | None = None  # None is the port's name
    toolchains: Mapping[str, Path] = field(default_factory=dict)  # the user's choice, by target


@dataclass(frozen=True, eq=False)
class SelfTest:
    """A few samples, batch first. Each output value may differ by `tolerance` times its scale."""

    inputs: Sequence[np.ndarray]
    outputs: Sequence[np.ndarray]
    scales: Sequence[np.ndarray]
    tolerance: float

    @property
    def sample_count(self) -> int:
        return len(self.inputs[0])

    @property
    def arrays(self) -> list[np.ndarray]:
        return [*self.inputs, *self.outputs, *self.scales]


@dataclass(frozen=True, eq=False)
class Port:
    """One network, ready for any target."""

    name: str  # valid in C++, MATLAB and Java
    network: Network
    graph: Graph  # the network's, after the passes that suit every target
    precision: Precision
    options: BuildOptions
    self_test: SelfTest


def is_multilabel(port: Port) -> bool:
    """Whether the port also gives a label set: the labels with a probability above 0.5."""
    classifier = port.network.classifier
    return classifier is not None and classifier.rule == "multilabel"


@dataclass(frozen=True)
class Toolchain:
    description: str  # such as "g++ 12.2.0"
    command: tuple[str, ...]


@dataclass(frozen=True)
class Missing:
    advice: str  # what to install on this system


@dataclass(frozen=True)
class Footprint:
    weight_bytes: int
    scratch_bytes: int


@dataclass(frozen=True)
class Measurement:
    outputs: list[np.ndarray]  # batch first
    seconds_per_sample: dict[int, float]  # by batch size, timed inside the target's own process
    layer_shares: dict[str, float] = field(default_factory=dict)  # of the time, where measured


class Target(Protocol):
    key: str  # as in --targets, and the name of its folder
    title: str

    def find_toolchain(self, options: BuildOptions) -> Toolchain | Missing: ...

    def generate(self, port: Port, folder: Path) -> Footprint:
        """Writes the sources into an empty folder. The same port gives the same bytes."""

    def build(self, port: Port, folder: Path, toolchain: Toolchain, job: Job) -> None: ...

    def run(
        self,
        port: Port,
        folder: Path,
        toolchain: Toolchain,
        inputs: Sequence[np.ndarray],
        batches: Sequence[int],
        job: Job,
    ) -> Measurement | Missing:
        """Runs the built port in a child process, and times it at each batch size.

        A stateful port takes the rows as one stream. `Missing`: this machine cannot run it.
        """

    def snippet(self, port: Port) -> str:
        """A whole, short program that calls this very model."""
