"""Finds out whether a formula gives the same answers when its sequence comes in parts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from core.errors import Refusal
from core.graph import Graph, Tensor, evaluate, ops
from core.readers.keras.files.nodes import leaves, mapped

_LEVELS = 2, 0, 1  # of three calls: the last holds neither the largest value nor the smallest


def keeps_steps_apart(lower: Callable[[Any], Any], arguments: Any) -> bool:
    """Tries it on three calls' worth of steps. Its results must be those of the three calls joined,
    or those of the last call alone, as with `x[:, -1]`."""
    given = [x for x in leaves(arguments) if isinstance(x, Tensor) and not x.is_constant]
    random = np.random.default_rng(0)
    parts = {x: np.stack([level + random.random(x.shape) for level in _LEVELS]) for x in given}
    if all(x.rank < 2 for x in parts):
        return True

    def results(values: dict[Tensor, np.ndarray]) -> list[np.ndarray]:
        new = {x: ops.placeholder(array.shape[1:]) for x, array in values.items()}
        fed = mapped(lambda x: new.get(x, x) if isinstance(x, Tensor) else x, arguments)
        outputs = [y for y in leaves(lower(fed)) if isinstance(y, Tensor)]
        graph = Graph(tuple(new.values()), tuple(outputs))
        return evaluate(graph, list(values.values())) if outputs else []

    for x, array in parts.items():
        if x.rank < 2:
            array[:] = array[0]
    apart = results(parts)
    try:
        whole = results({x: _joined(a) if x.rank > 1 else a[:1] for x, a in parts.items()})
    except Refusal:
        return False
    return len(whole) == len(apart) and all(
        _same(y, calls[-1:]) or (calls.ndim > 2 and _same(y, _joined(calls)))
        for y, calls in zip(whole, apart, strict=True)
    )


def _joined(calls: np.ndarray) -> np.ndarray:
    return calls.reshape(1, -1, *calls.shape[2:])


def _same(a: np.ndarray, b: np.ndarray) -> bool:
    return a.shape == b.shape and np.allclose(a, b, rtol=1e-9, atol=0, equal_nan=True)
