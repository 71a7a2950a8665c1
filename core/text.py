"""How values are spelled for people, wherever they are shown."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence

type Cell = str | int | float | None


def visible(value: object) -> str:
    """One line, in which control characters are spelled out instead of obeyed."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))


def visible_lines(value: object) -> str:
    return "\n".join(visible(line.expandtabs()) for line in str(value).split("\n"))


def shape_text(shape: Sequence[int | None]) -> str:
    """One sample's shape, such as 28 × 28 × 1."""
    return " × ".join("?" if size is None else str(size) for size in shape) or "scalar"


def number_text(value: float) -> str:
    """Three digits, or the whole number where it has more."""
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e12 else f"{value:.3g}"


def error_text(error: float) -> str:
    return f"{error:.1e}" if error and math.isfinite(error) else f"{error:g}"


def share_text(share: float) -> str:
    return f"{share:.1%}"


def seconds_text(seconds: float) -> str:
    return _with_unit(seconds * 1e9, ("ns", "µs", "ms", "s"))


def bytes_text(count: float) -> str:
    return _with_unit(count, ("B", "kB", "MB", "GB"))


def _with_unit(value: float, units: Sequence[str]) -> str:
    step = sum(value >= 999.5 * 1000**power for power in range(len(units) - 1))
    return f"{number_text(value / 1000**step)} {units[step]}"


def csv_text(rows: Iterable[Sequence[Cell]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_STRINGS, lineterminator="\n").writerows(
        map(_inert, row) for row in rows
    )
    return text.getvalue()


def _inert(cell: Cell) -> Cell:
    """Spreadsheets take text that starts like a formula for one, unless an apostrophe leads."""
    is_formula = isinstance(cell, str) and re.match(r"\s*[=+@-](?![\d.]*\Z)", cell)
    return f"'{cell}" if is_formula else cell
