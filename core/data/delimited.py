"""Tables saved as text, with any of the usual separators and decimal marks.

csv.hpp and Csv.java apply the same rules in the exported programs.
"""

import csv
import io
import math
import re
import statistics
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import charset_normalizer
import pandas as pd

from core.data.arrays import sizes
from core.data.header import get_features
from core.data.layout import Body, Schema, layout_of
from core.data.numbers import Row, detect_number_marks
from core.data.table import Table, folded
from core.errors import Refusal
from core.readers.compression import unpack

_SEPARATORS = ("\t", ";", "|", ",", " ")  # of two that yield as many numbers, the earlier wins
# The layout is decided by _MAX_LINES lines or, if they are long, by _MAX_BYTES but _MIN_LINES.
_MIN_LINES = 20
_MAX_LINES = 200
_MAX_BYTES = 1 << 15
_HEAD_BYTES = 4 << 20


def read_text(path: Path, schema: Schema, head_only: bool) -> Table:
    data = unpack(path, _HEAD_BYTES if head_only else None)
    if head_only and len(data) == _HEAD_BYTES:
        end = data.rfind(b"\n") + 1
        data = data[: end + data.startswith(b"\0", end)]  # UTF-16 ends a line with two bytes
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1e9
    )
    # The library may rank Windows-1252 above valid UTF-8.
    best = max(matches, key=lambda match: "utf_8" in match.could_be_from_charset, default=None)
    if best is None:
        raise Refusal("its text cannot be decoded. Save it as UTF-8.")
    data = re.sub(rb"\r\n?", b"\n", str(best).encode())
    lines = _first_lines(data)
    try:
        separator = _detect_separator(lines, schema)
        rows, ends = zip(*_records(lines, separator), strict=True) if lines else ((), ())
        starts = (0, *ends)
        last = max((index for index, row in enumerate(rows) if any(row)), default=None)
        is_quoted = last is not None and lines[starts[last]].lstrip(" ").startswith('"')
        layout = layout_of(rows, schema, is_quoted)
        samples = rows[layout.start :]
        decimal, grouping = _detect_marks(samples, data, len("".join(lines).encode()), separator)
        width = max(map(len, samples), default=0) or len(layout.header) or 1
        body = io.BytesIO(data)
        body.seek(len("".join(lines[: starts[layout.start]]).encode()))
        if not head_only:
            _check_quotes(data, body.tell(), separator)
        cells = _parse(body, separator, decimal, width, layout.start)
        empty_samples = []
        if schema.allows_empty_samples and cells.isna().all(axis=1).any():
            empty_samples = _find_empty_samples(cells, data, separator, bool(layout.header))
        table = replace(layout.table(cells, empty_samples), decimal=decimal, grouping=grouping)
        _refuse_short_rows(table, data, separator)
    except csv.Error as error:
        raise Refusal(f"it is not a table ({error}). Check its quotes.") from None
    return table


def _first_lines(data: bytes, offset: int = 0) -> list[str]:
    stream = io.BytesIO(data)
    stream.seek(offset)
    lines = stream.readlines(_MAX_BYTES)[:_MAX_LINES]
    lines += filter(None, (stream.readline() for _ in range(_MIN_LINES - len(lines))))
    return [line.decode() for line in lines]


def _records(lines: Iterable[str], separator: str) -> Iterator[tuple[Row, int]]:
    """Each row, and the number of lines read so far: a quoted cell may span several.

    A blank line has no cells.
    """
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    blanks = " \t\n".replace(separator, "")
    lines = (line if line.strip(blanks) else "" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return (([cell.strip() for cell in row], reader.line_num) for row in reader)


def _detect_separator(lines: Sequence[str], schema: Schema) -> str:
    if [math.prod(sizes(signal)) for signal in schema.inputs] == [1]:
        [name] = get_features(schema.inputs[0]) or [schema.inputs[0].name]
        if not schema.label and lines and folded(lines[0]) == folded(name):
            return ";"  # the header shows one column, so any comma is a decimal mark
    fractions = {}
    for separator in _SEPARATORS:
        if any(separator in line or (separator == " " and "\t" in line) for line in lines):
            with suppress(csv.Error):  # one enormous cell
                body = Body([row for row, _ in _records(lines, separator)])
                if body.width > 1:
                    fractions[separator] = body.number_fraction
    return max(fractions, key=fractions.__getitem__, default=";")


def _check_quotes(data: bytes, offset: int, separator: str) -> None:
    """pandas lets a stray quotation mark join all rows up to the next one."""
    if b'"' not in data:
        return
    ends = r" \t\n" if separator == " " else rf"{separator}\n"
    blanks = " \t".replace(separator, "")
    quoted = r'"(?:[^"]++|"")*+"' + ("" if separator == " " else f"[{blanks}]*+")
    cell = rf' *+(?:{quoted}|(?!")[^{ends}]*+)(?:[{ends}]|\Z)'
    valid = re.compile(f"(?:{cell})*+".encode()).match(data, offset)
    if valid and valid.end() < len(data):
        line = data.count(b"\n", 0, valid.end()) + 1
        raise Refusal(
            f"line {line}: a quotation mark is never closed at the end of its cell. Correct it."
        )


def _detect_marks(
    samples: Sequence[Row], data: bytes, offset: int, separator: str
) -> tuple[str, str]:
    """`offset` is where `data` goes on after `samples`, which may all be integers."""
    decimal, grouping = detect_number_marks(samples, separator == ";")
    if not decimal and separator != ",":
        start = data.find(b",", offset)
        if start >= 0:
            lines = _first_lines(data, data.rfind(b"\n", 0, start) + 1)
            rows = [row for row, _ in _records(lines, separator)]
            decimal, grouping = detect_number_marks(rows, separator == ";")
    return decimal or ".", grouping


def _count_cells(data: bytes, separator: str) -> pd.Series:
    """By row number."""
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")
    return pd.Series([0, *(len(row) for row, _ in _records(lines, separator))])


def _find_empty_samples(
    cells: pd.DataFrame, data: bytes, separator: str, has_header: bool
) -> list[int]:
    """The rows that are samples even if every value is missing.

    They have all their separators. In one column, a blank line above a further sample is one too.
    """
    counts = _count_cells(data, separator).reindex(cells.index)
    rows = counts.index[counts >= len(cells.columns)]
    if len(cells.columns) == 1 and len(rows):
        return list(range(cells.index[0] if has_header else rows[0], rows[-1] + 1))
    return list(rows)


def _parse(body: io.BytesIO, separator: str, decimal: str, width: int, above: int) -> pd.DataFrame:
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            cells = pd.read_csv(
                body,
                sep=r"\s+" if separator == " " else separator,
                decimal=decimal,
                header=None,
                names=range(width),
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=[""],
            )
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+), saw (\d+)", str(error)):
            raise _ragged(int(found[1]) + above, int(found[2]), width) from None
        raise Refusal("a quote is opened and never closed. Correct that cell.") from None
    if not isinstance(cells.index, pd.RangeIndex):
        raise Refusal("its rows differ in length. Give every row the same columns.")
    return cells.set_axis(cells.index + above + 1)


def _refuse_short_rows(table: Table, data: bytes, separator: str) -> None:
    """pandas pads a short row, which would pass for missing values in the wrong columns."""
    filled = table.cells.dropna(axis=1, how="all")
    last = (table.cells if filled.empty else filled).iloc[:, -1]
    if not table.cells.iloc[:, -1].isna().any() or len(table.columns) == 1:
        return
    counts = _count_cells(data, separator).reindex(table.cells.index)
    usual = statistics.median_high(counts)
    odd = (counts < min(usual, last.name + 1)) | table.cells.iloc[:, usual:].notna().any(axis=1)
    for row in counts.index[odd][:1]:
        raise _ragged(row, int(counts[row]), int(usual))


def _ragged(row: int, count: int, width: int) -> Refusal:
    return Refusal(
        f"row {row} has {count} cells, but the others have {width}. Correct or delete it."
    )
