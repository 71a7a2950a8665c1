"""Which of the user's samples can be compared."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.check.samples import graph_of
from core.check.survey import survey
from core.data import Samples
from core.errors import Refusal
from core.graph import evaluate
from core.graph.primitives import CheckRange
from core.network import Network, Precision, Signal
from core.passes.integers import insert_range_checks


def usable(samples: Samples, network: Network) -> tuple[Samples, np.ndarray]:
    """The samples without infinity, or NaN that the model does not impute; and their numbers."""
    graph = graph_of(network)
    keep = np.ones(len(samples.inputs[0]), bool)
    for given, source, signal in zip(samples.inputs, graph.inputs, network.inputs, strict=True):
        x = given.reshape(len(given), -1)
        fine = np.isfinite(x)
        _refuse_unknown_ids(x, fine, signal)
        if signal.imputed and not fine.all():
            fine |= np.isnan(x) & survey(graph, source).takes_nan
        keep &= fine.all(1)
    rows = np.flatnonzero(keep)
    if not rows.size:
        raise Refusal(
            "Every sample in --data holds NaN or infinity, which the model does not fill in. "
            "Give samples of numbers, or leave out --data."
        )
    if not keep.all():
        samples = replace(
            samples,
            inputs=tuple(x[rows] for x in samples.inputs),
            outputs=tuple(y[rows] for y in samples.outputs),
            truth=None if samples.truth is None else samples.truth[rows],
        )
    return samples, rows


def refuse_inexact_integers(
    network: Network, precision: Precision, inputs: Sequence[np.ndarray]
) -> None:
    """Raises the error that the port would return for these samples."""
    graph = insert_range_checks(network, precision)
    if checks := tuple(x for x in graph.tensors if isinstance(x.op, CheckRange)):
        evaluate(replace(graph, outputs=checks), inputs)


def _refuse_unknown_ids(x: np.ndarray, finite: np.ndarray, signal: Signal) -> None:
    if signal.vocabulary and (outside := finite & ((x < 0) | (x >= signal.vocabulary))).any():
        row, column = np.unravel_index(outside.argmax(), x.shape)
        raise Refusal(
            f"Sample {row} of --data (counting from 0) holds the token id {x[row, column]:g}, but "
            f"{signal.name!r} takes 0 to {signal.vocabulary - 1}. Encode the text as for training."
        )
