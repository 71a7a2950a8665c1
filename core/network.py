"""What a reader makes of a model file: the graph, and what a person wants to know about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np

from core.graph import Graph, Tensor
from core.text import visible

type Precision = Literal["float32", "float64"]
type OpenShape = tuple[int | None, ...]
type Label = str | int | float | bool

KERAS_BACKENDS = ("tensorflow", "jax", "torch", "numpy", "theano")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What the user adds to the model file."""

    architecture: Path | None = None
    shapes: tuple[tuple[int, ...], ...] = ()
    lambdas: Mapping[str, str] = field(default_factory=dict)
    plugins: tuple[Path, ...] = ()
    preprocess: tuple[Path, ...] = ()  # applied in order; a single path is accepted too
    stateful: bool = False
    input_scale: float = 1.0
    input_offset: float = 0.0
    classes: tuple[str, ...] = ()
    keras_version: str | None = None  # of the writer, where the file does not record it
    keras_backend: str | None = None  # likewise

    def __post_init__(self) -> None:
        value: Any = self.preprocess
        paths = [value] if isinstance(value, str | PathLike) else value or ()
        object.__setattr__(self, "preprocess", tuple(map(Path, paths)))


@dataclass(frozen=True)
class Problem:
    """Why something cannot be ported, with the way out. `layer` is empty for the whole model."""

    layer: str
    message: str

    def __str__(self) -> str:
        return visible(f"Layer {self.layer!r}: {self.message}" if self.layer else self.message)


@dataclass(frozen=True)
class Layer:
    """One row of the layer table. Its name is unique, and is the `layer` of its tensors."""

    name: str
    kind: str
    sources: tuple[str, ...] = ()
    activation: str = ""
    settings: Mapping[str, object] = field(default_factory=dict)
    weights: Mapping[str, np.ndarray] = field(default_factory=dict)
    outputs: tuple[Tensor, ...] = ()  # empty if it could not be lowered
    dtype: str = ""  # that the original computes in; empty if that follows from its inputs

    @property
    def parameters(self) -> int:
        return sum(values.size for values in self.weights.values())


@dataclass(frozen=True)
class Signal:
    """An input or an output. A size is None while the file leaves it open."""

    name: str
    shape: OpenShape
    features: tuple[str, ...] = ()  # the names along the last axis, where the model knows them
    vocabulary: int | None = None  # for token ids: they lie in range(vocabulary)
    imputed: bool = False  # NaN stands for a missing value, which the model fills in
    # By position on the last axis: the only values that a categorical feature takes.
    categories: Mapping[int, tuple[float, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Classifier:
    """How the first output turns into a label.

    `threshold` is one sigmoid unit: labels[1] above 0.5, else labels[0]. The other rules take the
    largest column; under `multilabel`, a true row may hold several labels.
    """

    rule: Literal["largest", "threshold", "multilabel"]
    labels: tuple[Label, ...]

    def choose(self, output: np.ndarray) -> np.ndarray:
        """Each sample's index into `labels`."""
        rows = output.reshape(len(output), -1)
        return (rows[:, 0] > 0.5).astype(np.intp) if self.rule == "threshold" else rows.argmax(1)


@dataclass(frozen=True)
class Network:
    """`graph` is None exactly when there are problems; an open size is one of them."""

    path: Path
    options: ReadOptions
    framework: Literal["keras", "sklearn"]
    version: str  # of the framework that wrote the file
    precision: Precision  # of the original's weights; half precision is widened
    inputs: tuple[Signal, ...]
    outputs: tuple[Signal, ...]
    layers: tuple[Layer, ...]
    graph: Graph | None
    problems: tuple[Problem, ...] = ()
    classifier: Classifier | None = None
    notes: tuple[str, ...] = ()  # what every export's README must tell its reader
    # What the port assumes and a reference rebuilt from the same file cannot confirm. Each entry
    # is a full sentence that names the layers and the option that settles it.
    assumptions: tuple[str, ...] = ()

    @property
    def writer(self) -> str:
        """Such as "Keras 2.15.0"."""
        framework = {"keras": "Keras", "sklearn": "scikit-learn"}[self.framework]
        return f"{framework} {self.version}".strip()
