"""A weight tensor, cut down to what a heat map and a histogram can show."""

from dataclasses import dataclass

import numpy as np

from core.report.figures import COLOURS, Axis, Chart, Series

_MOST_CELLS = 256  # along each side of the heat map
_MOST_COUNTED = 1_000_000
_BINS = 40


@dataclass(frozen=True)
class WeightPicture:
    """The last axis runs along the columns of `cells`, and all the others along its rows."""

    name: str
    shape: tuple[int, ...]
    cells: np.ndarray
    steps: tuple[int, int]  # every how-manyth row and column `cells` holds
    edges: np.ndarray
    counts: np.ndarray
    sampled: bool  # the histogram counts a random sample of the values

    @property
    def reach(self) -> float:
        """The largest magnitude."""
        return float(np.abs(self.edges).max())

    def histogram(self) -> Chart:
        x = np.repeat(self.edges, 2).tolist()
        y = [0, *np.repeat(self.counts, 2).tolist(), 0]
        series = Series(self.name, COLOURS["reference"], tuple(x), tuple(y))
        title = "Histogram of a sample" if self.sampled else "Histogram"
        return Chart(title, "steps", Axis("Value"), Axis("Count"), (series,))


def picture(name: str, values: np.ndarray) -> WeightPicture:
    matrix = values.reshape(-1, values.shape[-1] if values.ndim else 1)
    down, across = (-(-size // _MOST_CELLS) for size in matrix.shape)
    counted = matrix.ravel()
    if sampled := counted.size > _MOST_COUNTED:
        counted = np.random.default_rng(0).choice(counted, _MOST_COUNTED)
    counted = counted.astype(float)
    counted = counted[np.abs(counted) < 1e100]
    low, high = (counted.min(), counted.max()) if counted.size else (0.0, 0.0)
    margin = 0 if high - low > 1e-9 * abs(high) else max(abs(high), 1) / 2
    counts, edges = np.histogram(counted, _BINS, (low - margin, high + margin))
    cells = matrix[::down, ::across].astype(float)
    return WeightPicture(name, values.shape, cells, (down, across), edges, counts, sampled)
