"""What the main process and the original's process leave for each other in a private folder."""

import pickle
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from core.network import Precision, ReadOptions

GO = "go"  # this file appears once nothing else of the export is running


@dataclass(frozen=True)
class Question:
    path: Path
    options: ReadOptions
    inputs: list[np.ndarray]
    batches: tuple[int, ...] = ()  # to time
    by_layer: bool = False


@dataclass(frozen=True)
class Answer:
    """`outputs` is None if the framework cannot tell what the file's writer computed."""

    name: str  # such as "tf-keras 2.22.0"
    outputs: list[np.ndarray] | None = None
    doubt: str = ""  # why the outputs are missing, or not quite the original's
    precision: Precision = "float32"  # the lowest that it computes in
    half_precision: str = ""  # "float16" or "bfloat16", if the model was widened from that
    notes: tuple[str, ...] = ()
    layers: dict[str, list[np.ndarray]] = field(default_factory=dict)


@dataclass(frozen=True)
class Timing:
    """Seconds per sample, by batch size."""

    as_called: dict[int, float] = field(default_factory=dict)
    best: dict[int, float] = field(default_factory=dict)


def leave(message: Question | Answer | Timing, folder: Path) -> None:
    draft = folder / "draft"
    with draft.open("wb") as file:
        pickle.dump(message, file)
    draft.replace(folder / type(message).__name__)


def collect[M: (Question, Answer, Timing)](kind: type[M], folder: Path) -> M | None:
    if not (path := folder / kind.__name__).exists():
        return None
    with path.open("rb") as file:
        message: M = pickle.load(file)
    return message
