"""A port's outputs beside the reference's, cut down to what a chart or a table can show."""

import math
from collections.abc import Sequence

import numpy as np

from core.report.records import MOST_POINTS, MOST_WORST, Histogram, Points, WorstSample

_BINS_PER_DECADE = 4
_RANGE = (1e-20, 1e6)  # errors beyond it, infinite ones too, count in the outermost bins


def points(xs: Sequence[np.ndarray], ys: Sequence[np.ndarray]) -> Points:
    """A seeded choice of finite pairs. The pair that lies furthest apart is always among them."""
    random = np.random.default_rng(0)
    share = max(2, MOST_POINTS // len(xs))
    pairs: list[tuple[float, float]] = []
    for x, y in zip(xs, ys, strict=True):
        x, y = x.ravel(), y.ravel()
        with np.errstate(all="ignore"):
            furthest = np.nan_to_num(np.abs(x - y), copy=False, posinf=0).argmax()
        chosen = np.union1d(random.choice(x.size, min(x.size, share - 1), replace=False), furthest)
        pairs += zip(x[chosen].tolist(), y[chosen].tolist(), strict=True)
    kept = [pair for pair in pairs if all(map(math.isfinite, pair))][:MOST_POINTS]
    return Points(tuple(x for x, _ in kept), tuple(y for _, y in kept))


def histogram(by_sample: np.ndarray) -> Histogram:
    inexact = by_sample[by_sample > 0]
    if not inexact.size:
        return Histogram((1e-17, 1e-16), (0,), len(by_sample))
    bins = np.floor(np.log10(inexact.clip(*_RANGE)) * _BINS_PER_DECADE).astype(np.intp)
    counts = np.bincount(bins - bins.min())
    edges = 10 ** (np.arange(bins.min(), bins.max() + 2) / _BINS_PER_DECADE)
    return Histogram(tuple(edges.tolist()), tuple(counts.tolist()), len(by_sample) - inexact.size)


def worst_samples(
    got: Sequence[np.ndarray],
    wanted: Sequence[np.ndarray],
    errors: Sequence[np.ndarray],
    rows: np.ndarray,
) -> tuple[WorstSample, ...]:
    """`rows` holds each sample's number among those that were given."""
    found: dict[int, WorstSample] = {}
    for output, (port, reference, each) in enumerate(zip(got, wanted, errors, strict=True)):
        by_sample = each.max(1)
        count = min(MOST_WORST, len(each))
        for i in np.argpartition(by_sample, -count)[-count:].tolist():
            if by_sample[i] > (found[i].error if i in found else 0):
                at = int(each[i].argmax())
                values = float(np.ravel(reference[i])[at]), float(np.ravel(port[i])[at])
                found[i] = WorstSample(int(rows[i]), output, at, *values, float(by_sample[i]))
    return tuple(sorted(found.values(), key=lambda w: (-w.error, w.sample))[:MOST_WORST])
