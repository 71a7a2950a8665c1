"""What a data file gives, once it is fitted to a network."""

from dataclasses import dataclass

import numpy as np

from core.network import Classifier


@dataclass(frozen=True)
class Samples:
    """`truth` holds the true answers, if the file has them.

    With a `classifier`, it is each sample's index into its labels; but where a multilabel row
    holds no label or several, it is booleans of shape (samples, labels). Without a classifier it
    holds the targets, shaped like the first output.
    """

    inputs: tuple[np.ndarray, ...]  # floating point, (samples, *shape) for each of Network.inputs
    outputs: tuple[np.ndarray, ...] = ()  # y0, y1, ...: what the original gave, if recorded
    truth: np.ndarray | None = None
    classifier: Classifier | None = None  # the network's, or one for logits that truth reveals
    notes: tuple[str, ...] = ()  # how the file was read, where there was a choice


@dataclass(frozen=True)
class Preview:
    """The start of a data file as text. Each of `columns` is a valid `label` for `load`."""

    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    label: str | None = None  # the column that seems to hold the true answers
