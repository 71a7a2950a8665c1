"""What a network's first operations tell about the values that it expects."""

from dataclasses import dataclass

import numpy as np

from core.graph import Graph, Tensor
from core.graph import primitives as p
from core.graph.evaluate import compute

_FLOAT = np.dtype(float)


@dataclass(frozen=True)
class Survey:
    """One entry per value of a sample, flat."""

    centre: np.ndarray  # the network's own scalers turn centre ± spread into 0 ± 1
    spread: np.ndarray
    special: np.ndarray  # the value that stands for padding or "missing", NaN included
    has_special: np.ndarray

    @property
    def takes_nan(self) -> np.ndarray:
        return np.asarray(self.has_special & np.isnan(self.special))


def survey(graph: Graph, source: Tensor) -> Survey:
    """Follows one input for as long as its values are only moved, scaled and shifted.

    A followed tensor is three rows: its values for inputs of 0, its slopes, and the position
    of the input value behind each (NaN if there is no single one).
    """
    size = source.size
    found = Survey(np.zeros(size), np.ones(size), np.zeros(size), np.zeros(size, bool))
    start = np.stack([np.zeros(size), np.ones(size), np.arange(size)])
    followed = {source: start.reshape(3, *source.shape)}
    for tensor in graph.tensors:
        if not any(x in followed for x in tensor.inputs):
            continue
        if (rows := _follow(tensor, followed)) is not None:
            followed[tensor] = rows
            if isinstance(tensor.op, p.Map):
                at, centre, spread = _solve(rows, 0)
                found.centre[at], found.spread[at] = centre, spread
            continue
        match tensor.op, tensor.inputs:
            case p.Map("isnan"), [x]:
                at, _, _ = _solve(followed[x], 0)
                found.special[at], found.has_special[at] = np.nan, True
            case p.Map("equal"), [x, mark] if mark.is_constant and mark.size == 1:
                _note_mark(found, followed[x], mark.values.item())
    return found


def _follow(tensor: Tensor, followed: dict[Tensor, np.ndarray]) -> np.ndarray | None:
    first, last = tensor.inputs[0], tensor.inputs[-1]
    match tensor.op:
        case p.Reshape() | p.View() | p.Assemble():
            parts = [followed.get(x, np.broadcast_to(np.nan, (3, *x.shape))) for x in tensor.inputs]
            return compute(tensor, parts, _FLOAT)
        case p.Gather() if last.is_constant:
            return compute(tensor, [followed[first], last.values[None]], _FLOAT)
        case p.Map("add" | "sub" | "mul" | "div" as function) if last.is_constant:
            if first.shape != tensor.shape:
                return None
            row_count = 1 if function in ("add", "sub") else 2  # a shift leaves the slopes
            values = compute(tensor, [followed[first][:row_count], last.values[None]], _FLOAT)
            return np.concatenate([values, followed[first][row_count:]])
        case p.Map("select") if tensor.inputs[1].is_constant and last.shape == tensor.shape:
            return followed.get(last)  # an imputer
    return None


def _solve(rows: np.ndarray, value: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Input positions, the inputs that give `value` there, and the steps that add 1 to it."""
    at_zero, slopes, positions = rows.reshape(3, -1)
    with np.errstate(all="ignore"):
        steps = 1 / slopes
    known = np.isfinite(steps) & np.isfinite(positions)
    return positions[known].astype(np.intp), (value - at_zero[known]) * steps[known], steps[known]


def _note_mark(found: Survey, rows: np.ndarray, mark: float) -> None:
    """Notes a padding value only where rounding cannot decide whether it is recognised."""
    at, values, steps = _solve(rows, mark)
    exact = ((values == 0) | (steps == 1)) & (values == mark) & (np.float32(values) == values)
    found.special[at[exact]], found.has_special[at[exact]] = mark, True
