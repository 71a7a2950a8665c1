"""Tables and charts, free of any toolkit. Every string in them is plain text, never markup."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from core.text import Cell, csv_text, number_text, visible

# Okabe and Ito's palette, which every common kind of colour blindness tells apart.
COLOURS = {
    "cpp": "#1f88cc",
    "mex": "#e69f00",
    "java": "#009e73",
    "reference": "#8a8f98",
    "predict": "#cc79a7",
    "limit": "#d55e00",
}
TITLES = {"cpp": "C++", "mex": "MEX", "java": "Java"}


@dataclass(frozen=True)
class Column:
    title: str
    spell: Callable[[Any], str] | None = None  # given for numbers, which are aligned right
    unit: str = ""  # of the raw figures, for the CSV


@dataclass(frozen=True)
class Table:
    title: str
    columns: tuple[Column, ...]
    rows: tuple[tuple[Cell, ...], ...]
    caption: str = ""

    def texts(self) -> list[list[str]]:
        """The cells as they are shown."""
        spellers = [column.spell or visible for column in self.columns]
        return [
            ["" if cell is None else spell(cell) for spell, cell in zip(spellers, row, strict=True)]
            for row in self.rows
        ]

    def without_empty_columns(self) -> Table:
        kept = [
            i for i in range(len(self.columns)) if any(r[i] not in (None, "") for r in self.rows)
        ]
        rows = tuple(tuple(row[i] for i in kept) for row in self.rows)
        return Table(self.title, tuple(self.columns[i] for i in kept), rows, self.caption)

    def csv(self) -> str:
        return csv_text([[_with_unit(c.title, c.unit) for c in self.columns], *self.rows])


@dataclass(frozen=True)
class Axis:
    title: str
    unit: str = ""  # of the raw figures; `spell` already shows it on ticks and hover values
    spell: Callable[[float], str] = number_text
    log: bool = False
    categories: tuple[str, ...] = ()  # if given, values are positions in it, the first on top


@dataclass(frozen=True)
class Series:
    """Its values are finite, and positive on a logarithmic axis."""

    name: str
    colour: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    texts: tuple[str, ...] = ()  # one per point: at the end of a bar, else shown on hover


@dataclass(frozen=True)
class Limit:
    """A dashed line across the chart, at `value` on one axis."""

    axis: Literal["x", "y"]
    value: float
    text: str


@dataclass(frozen=True)
class Chart:
    """`bars` run along x, one group per category of y; `steps` are lines that outline bins."""

    title: str
    kind: Literal["bars", "points", "lines", "steps"]
    x: Axis
    y: Axis
    series: tuple[Series, ...]
    limit: Limit | None = None
    diagonal: bool = False  # draw y = x
    caption: str = ""

    def csv(self) -> str:
        header = ["Series", *(_with_unit(axis.title, axis.unit) for axis in (self.x, self.y))]
        rows: list[Sequence[Cell]] = [
            [series.name, x, self.y.categories[int(y)] if self.y.categories else y]
            for series in self.series
            for x, y in zip(series.x, series.y, strict=True)
        ]
        return csv_text([header, *rows])


@dataclass(frozen=True)
class Matrix:
    """A heat map of counts[true][predicted]."""

    title: str
    colour: str
    labels: tuple[str, ...]
    counts: tuple[tuple[int, ...], ...]
    caption: str = ""
    row_title: str = "True"
    column_title: str = "Predicted"

    def csv(self) -> str:
        rows: list[list[Cell]] = [[f"{self.row_title} / {self.column_title}", *self.labels]]
        rows += ([label, *row] for label, row in zip(self.labels, self.counts, strict=True))
        return csv_text(rows)


type Figure = Table | Chart | Matrix


def _with_unit(title: str, unit: str) -> str:
    return f"{title} ({unit})" if unit else title
