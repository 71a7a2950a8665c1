"""The arithmetic behind the diagram and the pictures of weights."""

import random

import numpy as np
import pytest

from core.report import LayerRow
from gui.pages.arrangement import arrange
from gui.weights import picture


def rows(sources):
    return [
        LayerRow(str(index), "Add", "", tuple(map(str, each)), (), 0, 0, 0, "")
        for index, each in enumerate(sources)
    ]


def test_a_long_residual_network_needs_two_columns():
    blocks = [each for i in range(0, 300, 3) for each in ([i], [i + 1], [i, i + 2])]
    assert {node.column for node in arrange(rows([[], *blocks]))} == {0, 1}


@pytest.mark.parametrize("seed", range(20))
def test_no_edge_crosses_a_box(seed):
    rng = random.Random(seed)
    nodes = arrange(rows(rng.sample(range(i), min(i, rng.randrange(4))) for i in range(40)))
    boxes = {(node.row, node.column) for node in nodes}
    assert len(boxes) == len(nodes)
    for node in nodes:
        for source in (nodes[index] for index in node.sources):
            assert source.row < node.row
            assert not boxes & {(row, source.column) for row in range(source.row + 1, node.row)}


@pytest.mark.parametrize(
    ("values", "counted"),
    [(0.0, 1), ([5.0] * 3, 3), ([np.nan, np.inf, 1, 2], 2), ([np.nan], 0), ([1e30, 1e30], 2)],
)
def test_any_weights_have_a_picture(values, counted):
    shown = picture("w", np.array(values, np.float32))
    assert shown.counts.sum() == counted
    assert 0 < shown.reach < np.inf


def test_large_weights_are_thinned():
    shown = picture("w", np.arange(3 * 3 * 500 * 300.0).reshape(3, 3, 500, 300))
    assert (shown.cells.shape, shown.steps, shown.sampled) == ((250, 150), (18, 2), True)
    assert shown.cells[1, 1] == 18 * 300 + 2
