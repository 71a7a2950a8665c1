"""Finds the titles, the header and the first sample among the first rows of a table.

layout.hpp and TableLayout.java apply the same rules in the exported programs.
"""

import re
import statistics
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from core.data.header import HeaderMatch, NameIndex, match_header
from core.data.numbers import MISSING, Row, is_integer, is_number
from core.data.table import Table
from core.errors import Refusal
from core.network import Signal


class NoSamples(Refusal):
    def __str__(self) -> str:
        return "it has no rows of numbers. Give a table with one row for each sample."


@dataclass(frozen=True)
class Schema:
    """What a table is expected to hold."""

    inputs: Sequence[Signal] = ()
    label: str | None = None

    @property
    def imputes(self) -> bool:
        return any(signal.imputed for signal in self.inputs)

    @property
    def allows_empty_samples(self) -> bool:
        return self.imputes and not self.label

    def has_label(self, row: Row) -> bool:
        if not self.label:
            return False
        index = NameIndex(row)
        names = self.label, *self.label.split(",")
        return any(index.find(name) for name in names if not is_number(name.strip()))


@dataclass(frozen=True)
class Layout:
    start: int  # the number of rows above the samples
    header: Row
    notes: tuple[str, ...]

    def table(self, cells: pd.DataFrame, empty_samples: Collection[int] = ()) -> Table:
        """`cells` holds the rows from `start` on, labelled from `start` + 1.

        Empty rows are skipped, except for those labelled in `empty_samples`.
        """
        has_no_value = cells.isna().all(axis=1)
        empty = has_no_value & ~cells.index.isin(empty_samples)
        if empty.all():
            raise NoSamples
        used = empty.index[~empty]
        skipped = empty.index[empty & (empty.index > used[0]) & (empty.index < used[-1])]
        notes = self.notes + _note(list(skipped), "Empty, so skipped")
        notes += _note(list(empty.index[has_no_value & ~empty]), "Empty, so imputed")
        return Table(cells[~empty] if empty.any() else cells, dict(enumerate(self.header)), notes)


class Body:
    """What the samples look like, judged by the later half of the rows."""

    def __init__(self, all_rows: Sequence[Row]) -> None:
        filled = [row for row in all_rows if any(row) and not _is_comment(row)]
        self.rows = filled[len(filled) // 2 :]
        odd_count = len(self.rows) | 1  # one more row breaks a tie
        self.width = statistics.median_high(map(len, filled[-odd_count:])) if filled else 0
        self.filled_count = max((sum(map(bool, row)) for row in self.rows), default=0)
        kinds = Counter(
            (column, is_number(cell))
            for row in self.rows
            for column, cell in enumerate(row)
            if cell.lower() not in MISSING
        )
        self.text_columns = {c for c, _ in kinds if kinds[c, False] > kinds[c, True]}
        number_count = sum(count for (_, is_numeric), count in kinds.items() if is_numeric)
        self.number_fraction = number_count / max(1, kinds.total())

    def counts_rows(self) -> bool:
        """Whether the first column rises by 1 from row to row."""
        first = [int(row[0]) for row in self.rows if len(row[0]) < 10 and is_integer(row[0])]
        return len(first) > 1 and first == list(range(first[0], first[0] + len(self.rows)))


class _RowProfile:
    """A row's cells by kind. Text counts only in the columns that otherwise hold numbers."""

    def __init__(self, index: int, row: Row, body: Body, schema: Schema) -> None:
        self.index, self.is_comment = index, _is_comment(row)
        numbers = words = malformed = missing = 0
        for column, cell in enumerate(row):
            if is_number(cell) or re.fullmatch(r"#[A-Z].*[!?]", cell):  # such as #DIV/0!
                numbers += 1
            elif not cell or column in body.text_columns:
                continue
            elif cell.lower() in MISSING:
                missing += 1
            elif re.match(r"[-+.,($<>~]*[0-9]", cell):  # such as 5kg
                malformed += 1
            else:
                words += 1
        text, filled = words + malformed, sum(map(bool, row))
        is_full = filled >= max(body.filled_count - 1, min(body.filled_count, 2))
        lacks_values = not text and (missing or (schema.imputes and not row[0]))
        self.is_sample = not self.is_comment and bool(numbers > text or lacks_values)
        self.may_be_sample = not self.is_comment and (
            (is_full or is_number(row[0])) and 2 * (numbers + malformed) >= words
            if numbers
            else is_full and not words and 0 < malformed <= 2
        )
        self.may_follow_header = self.is_comment or (  # such as a row of units
            not numbers
            and (text > 1 or len(row) < body.width or (text == filled and body.filled_count > 1))
        )
        self.names, self.match = _match_uncommented(row, body.width, schema)
        self.has_label = schema.has_label(self.names)
        name_count = self.match.name_count + self.has_label
        self.rank = name_count, len(self.names) == body.width
        if name_count:
            self.may_be_header = is_full or name_count >= filled
        elif self.is_comment:
            self.may_be_header = is_full and len(self.names) == body.width
        else:
            self.may_be_header = is_full and not self.may_be_sample


def layout_of(rows: Sequence[Row], schema: Schema, quotes_first_cell: bool = False) -> Layout:
    """`quotes_first_cell` is whether the samples start with a quoted cell, as R's row names do."""
    if not (body := Body(rows)).rows:
        raise NoSamples
    above, header, first_sample = _scan_rows(rows, body, schema)
    names: Row = ()
    if header:
        names = header.names
        if len(names) == body.width - 1 and body.rows[-1][-1]:
            if quotes_first_cell or 0 in body.text_columns or body.counts_rows():
                names = ["", *names]  # R writes no name above the row names
            elif not header.rank[0]:
                header, names = None, ()
    for row in above:
        if (
            (row.index > header.index and not row.may_follow_header)
            if header
            else row.may_be_sample
        ):
            first_sample = row.index
            break
    skipped = [row.index for row in above if row.index < first_sample]
    notes = _note([i + 1 for i in skipped if not header or i != header.index], "Read as a title")
    layout = Layout(skipped[-1] + 1 if skipped else 0, names, notes)
    if header and header.rank[0]:
        _check_header_width(header.index, names, body.rows[-1], body.width)
        if all(map(is_number, filter(None, names))):
            notes += (f"Row {header.index + 1} holds the feature names, so it is the header.",)
        return replace(layout, notes=notes)
    return layout if header else _read_column_numbers(layout, rows, first_sample, body)


def _scan_rows(
    rows: Sequence[Row], body: Body, schema: Schema
) -> tuple[list[_RowProfile], _RowProfile | None, int]:
    """The rows above the first that is clearly a sample, the header among them, and its index."""
    above: list[_RowProfile] = []
    header = None
    for index, cells in enumerate(rows):
        if not any(cells):
            continue
        row = _RowProfile(index, cells, body, schema)
        # Names may be numbers. But a label may equal its column's name, so only one row is taken.
        is_named = row.match.columns and not (header and header.match.columns)
        if is_named or (row.has_label and row.is_sample and not header):
            if not row.match.name_count and _numbers_the_columns(cells):
                return above, header, index
            header = row
        elif row.is_sample:
            return above, header, index
        elif row.may_be_header and (not header or row.rank > header.rank):
            header = row
        above.append(row)
    return above, header, len(rows)


def _is_comment(row: Row) -> bool:
    return row[0] == "#" or row[0].startswith("# ")


def _match_uncommented(row: Row, width: int, schema: Schema) -> tuple[Row, HeaderMatch]:
    """numpy.savetxt writes a # before the header, but a name may also start with one."""
    forms = [row]
    if row[0].startswith("#"):
        is_own_cell = row[0] == "#" and len(row) > width
        forms.insert(0, row[1:] if is_own_cell else [row[0][1:].strip(), *row[1:]])
    matches = [(names, match_header(names, schema.inputs)) for names in forms]
    return max(matches, key=lambda pair: pair[1].name_count)


def _check_header_width(index: int, names: Row, sample: Row, width: int) -> None:
    """Names cannot be trusted if either the header or the samples have a further column."""
    if any(names[width:]) or any(sample[len(names) : width]):
        raise Refusal(
            f"the header in row {index + 1} has {len(names)} cells, but the samples have {width}. "
            "Name every column."
        )


def _numbers_the_columns(row: Row) -> int:
    """The length of 0, 1, 2, ... if the row's numbers are just that, as pandas' default header."""
    numbers = list(filter(is_number, row))
    return len(numbers) if numbers == list(map(str, range(len(numbers)))) else 0


def _read_column_numbers(layout: Layout, rows: Sequence[Row], index: int, body: Body) -> Layout:
    """Takes a first row of 0, 1, 2, ... for a header only if it is unlike the samples."""
    samples = [row for row in rows[index + 1 :] if any(row)]
    if not samples or not (count := _numbers_the_columns(first := rows[index])):
        return layout
    fraction_counts = []  # of the numbered columns that hold no integer
    has_name = False
    for column, name in enumerate(first):
        cells = [row[column] for row in samples if column < len(row)]
        if is_number(name) and not any(map(is_integer, cells)):
            fraction_counts.append(sum(cell.lower() not in MISSING for cell in cells))
        has_name |= not (is_number(name) or name.lower() in MISSING or column in body.text_columns)
    has_index = not first[0] and all(row[0] for row in samples)
    continues = samples[0][0] == str(count) or samples[0] == first
    is_unlike = has_name or sum(fraction_counts) > 2
    if has_index or (count > 2 and is_unlike) or (count > 5 and not continues):
        names = ["" if is_number(cell) else cell for cell in first]
        names[0] = "Unnamed: 0" if has_index else names[0]
        note = f"Row {index + 1} only numbers the columns, so it was read as the header."
        return Layout(index + 1, names if any(names) else (), (*layout.notes, note))
    if count == len(first) == len(fraction_counts) == 2 and is_unlike:
        raise Refusal(
            f"row {index + 1} is ambiguous: 0, 1 may be a header or a sample. Delete it, or write "
            "the sample as 0.0, 1.0."
        )
    if count < 3 and not is_unlike:
        return layout
    note = f"Row {index + 1} was read as a sample. Delete it if it only numbers the columns."
    return replace(layout, notes=(*layout.notes, note))


def _note(rows: Sequence[int], what: str) -> tuple[str, ...]:
    if not rows:
        return ()
    more = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
    return (f"{what}: row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:5]))}{more}.",)
