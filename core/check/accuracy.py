"""How often a model is right: its first output against the true answers."""

import math
from dataclasses import dataclass

import numpy as np

from core.check.differences import points
from core.data import Samples
from core.network import Classifier
from core.report.records import MOST_CLASSES, Confusion, Fit

_MAX_SCORE_LOSS = 0.01  # of accuracy, or of R²


@dataclass(frozen=True)
class Score:
    accuracy: float | None = None
    confusion: Confusion | None = None
    fit: Fit | None = None


def score(output: np.ndarray, samples: Samples) -> Score:
    truth, classifier = samples.truth, samples.classifier
    if truth is None:
        return Score()
    if classifier is None:
        return Score(fit=_fit(output.reshape(len(output), -1), truth.reshape(len(truth), -1)))
    accuracy = float(_find_correct_rows(output, truth, classifier).mean())
    if truth.ndim > 1:
        return Score(accuracy)
    return Score(accuracy, _confusion(truth, classifier.choose(output), classifier))


def labels_changed(got: np.ndarray, wanted: np.ndarray, classifier: Classifier) -> int:
    is_changed = classifier.choose(got) != classifier.choose(wanted)
    if classifier.rule == "multilabel":
        is_changed |= ((got > 0.5) != (wanted > 0.5)).any(1)
    return int(is_changed.sum())


def describe_score_loss(actual: np.ndarray, expected: np.ndarray, samples: Samples) -> str:
    """How the port is clearly worse on the true labels than the reference; empty if it is not."""
    truth = samples.truth
    if truth is None:
        return ""
    if samples.classifier is None:
        rows = (np.reshape(x, (len(x), -1)).astype(float) for x in (actual, expected, truth))
        return _describe_fit_loss(*rows)
    port, reference = (_find_correct_rows(y, truth, samples.classifier) for y in (actual, expected))
    lost, gained = int((reference & ~port).sum()), int((port & ~reference).sum())
    # McNemar's test, so that near ties which fall either way do not count.
    if lost - gained <= max(_MAX_SCORE_LOSS * len(truth), 3 * math.sqrt(lost + gained)):
        return ""
    return f"The port's accuracy is {port.mean():.1%}, the reference's {reference.mean():.1%}."


def _describe_fit_loss(actual: np.ndarray, expected: np.ndarray, truth: np.ndarray) -> str:
    """Each column is scored on its own."""
    is_known = np.isfinite(truth).all(1) & np.isfinite(expected).all(1)
    if not is_known.any():
        return ""
    with np.errstate(all="ignore"):
        variance = truth[is_known].var(0)
        port, reference = (
            np.mean((y - truth)[is_known] ** 2, 0) / variance for y in (actual, expected)
        )
        is_worse = (variance > 0) & (port - reference > _MAX_SCORE_LOSS * np.maximum(1, reference))
    if not is_worse.any():
        return ""
    column = int(is_worse.argmax())
    return (
        f"In output column {column} the port's R² is {1 - port[column]:.3f}, "
        f"the reference's {1 - reference[column]:.3f}."
    )


def _find_correct_rows(output: np.ndarray, truth: np.ndarray, classifier: Classifier) -> np.ndarray:
    if truth.ndim > 1:
        return np.asarray(((output > 0.5) == truth).all(1))
    return np.asarray(classifier.choose(output) == truth)


def _confusion(truth: np.ndarray, chosen: np.ndarray, classifier: Classifier) -> Confusion:
    """Of many classes, the commonest are shown."""
    labels = classifier.labels
    uses = np.bincount(np.concatenate([truth, chosen]), minlength=len(labels))
    shown = np.sort(np.argsort(-uses, kind="stable")[:MOST_CLASSES])
    place = np.full(len(labels), len(shown))
    place[shown] = range(len(shown))
    side = len(shown) + 1
    counts = np.bincount(place[truth] * side + place[chosen], minlength=side**2).reshape(side, side)
    rows = tuple(map(tuple, counts[:-1, :-1].tolist()))
    return Confusion(tuple(str(labels[i]) for i in shown), rows)


def _fit(output: np.ndarray, truth: np.ndarray) -> Fit | None:
    """As scikit-learn scores a regressor: R² is the mean over the columns that vary."""
    known = np.isfinite(truth).all(1)
    if not known.any():
        return None
    output, truth = output[known], truth[known].astype(np.float64)
    with np.errstate(all="ignore"):
        misses = output - truth
        squares, variances = np.mean(misses**2, 0), truth.var(0)
    varying = variances > 0
    r2 = float(np.mean(1 - squares[varying] / variances[varying])) if varying.any() else None
    rmse = float(np.sqrt(squares.mean()))
    return Fit(float(np.abs(misses).mean()), rmse, r2, points([truth], [output]))
