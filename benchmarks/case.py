"""A model to time, and a line of the result."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from core.check import Sampler
from core.graph import Graph
from core.pipeline import create_port
from core.readers import read
from core.targets.base import BuildOptions, Port

SAMPLES = 256


@dataclass(frozen=True)
class Case:
    """A folder with model.h5, case.json, and expected.npz: samples x0 and Keras' answers y0."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def model(self) -> Path:
        return self.folder / "model.h5"

    @cached_property
    def x(self) -> np.ndarray:
        return np.asarray(np.load(self.folder / "expected.npz")["x0"])

    @cached_property
    def y(self) -> np.ndarray:
        return np.asarray(np.load(self.folder / "expected.npz")["y0"])

    @cached_property
    def graph(self) -> Graph:
        graph = read(self.model).graph
        assert graph is not None
        return graph

    def port(self, name: str) -> Port:
        """For calling a target directly."""
        network = read(self.model)
        return create_port(name, Sampler(network), network.precision, BuildOptions())

    @property
    def batches(self) -> list[int]:
        return [1] if self.graph.states else [1, len(self.x)]

    def save(self, x: np.ndarray, y: np.ndarray, stateful: bool) -> None:
        np.savez(self.folder / "expected.npz", x0=x, y0=y)
        (self.folder / "case.json").write_text(json.dumps({"stateful": stateful}))

    def check(self, got: np.ndarray, who: str) -> None:
        """`got` answers the first samples. Nothing is timed that gives other answers."""
        wanted = self.y[: len(got)]
        error = np.abs(got.reshape(wanted.shape) - wanted).max() / np.abs(self.y).max()
        if not error <= (1e-9 if self.y.dtype == np.float64 else 1e-4):
            raise ValueError(f"{who} is {error:.1e} away from Keras on {self.name}")


@dataclass(frozen=True)
class Row:
    """Seconds per sample of a port, and of what it is compared with."""

    batch: int
    seconds: float
    peer: str
    peer_seconds: float
