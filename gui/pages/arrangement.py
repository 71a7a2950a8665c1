"""Where each layer stands in the diagram."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.report import LayerRow


@dataclass(frozen=True)
class Node:
    row: int
    column: int
    sources: tuple[int, ...]  # positions among the layers


def arrange(layers: Sequence[LayerRow]) -> list[Node]:
    """Each layer is below its sources, and keeps its column free down to its last reader.

    So an edge runs straight down and turns only in the last gap, and never crosses a box.
    """
    known: dict[str, int] = {}
    sources: list[tuple[int, ...]] = []
    rows: list[int] = []
    readers: list[list[int]] = [[] for _ in layers]
    for index, layer in enumerate(layers):
        sources.append(tuple(dict.fromkeys(known[name] for name in layer.sources if name in known)))
        rows.append(max((rows[source] + 1 for source in sources[index]), default=0))
        known[layer.name] = index
        for source in sources[index]:
            readers[source].append(rows[index])
    for index, below in enumerate(readers):
        if below and not sources[index]:  # an input waits just above its first reader
            rows[index] = min(below) - 1

    free_from: list[int] = []  # for each column, the first row that nothing uses
    columns = [0] * len(layers)
    for index in sorted(range(len(layers)), key=rows.__getitem__):
        wanted = min((columns[source] for source in sources[index]), default=0)
        free = [column for column, row in enumerate(free_from) if row <= rows[index]]
        columns[index] = min(free, key=lambda c: abs(c - wanted), default=len(free_from))
        free_from[columns[index] : columns[index] + 1] = [
            max(readers[index], default=rows[index] + 1)
        ]
    return [Node(*each) for each in zip(rows, columns, sources, strict=True)]
