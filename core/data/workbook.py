"""Tables saved by a spreadsheet as .xlsx."""

import re
import zipfile
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError

from core.data.layout import NoSamples, Schema, layout_of
from core.data.numbers import detect_number_marks
from core.data.table import Table
from core.errors import Refusal
from core.readers.compression import unpacked_limit

CELLS = 50_000_000  # of the rectangle that a sheet's cells span
_FIRST_ROWS = 100


def read_workbook(path: Path, schema: Schema, head_only: bool) -> Table:
    """The first sheet that has rows of numbers."""
    count = _FIRST_ROWS if head_only else None
    try:
        _check_size(path)
        with pd.ExcelFile(path, engine="calamine") as book:
            for sheet in book.sheet_names:
                cells = pd.read_excel(
                    book, sheet, header=None, dtype=object, na_filter=False, nrows=count
                )
                with suppress(NoSamples):
                    table = _table(cells, schema)
                    notes = [f"Only sheet {sheet!r} was read."] * (len(book.sheet_names) > 1)
                    return replace(table, notes=(*notes, *table.notes))
    except (CalamineError, zipfile.BadZipFile, zlib.error, ValueError, RuntimeError) as error:
        raise Refusal(
            f"it is not a sound .xlsx workbook ({error}). Save it as .xlsx or CSV."
        ) from None
    raise NoSamples


def _table(cells: pd.DataFrame, schema: Schema) -> Table:
    first = cells.head(_FIRST_ROWS).to_numpy().tolist()
    layout = layout_of([[str(cell).strip() for cell in row] for row in first], schema)
    texts = [[cell for cell in row if isinstance(cell, str)] for row in first[layout.start :]]
    decimal, grouping = detect_number_marks(texts, prefers_comma=False)
    cells = cells.set_axis(cells.index + 1).iloc[layout.start :]
    table = layout.table(cells.mask(cells == "").infer_objects())
    return replace(table, decimal=decimal or ".", grouping=grouping)


def _check_size(path: Path) -> None:
    """The parser fills the whole rectangle, even if only its far corner holds a cell."""
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise ValueError("it has another spreadsheet format")
        if sum(member.file_size for member in archive.infolist()) > unpacked_limit(path):
            raise Refusal("it unpacks past the limit for a file of its size. Save it as CSV.")
        for name in archive.namelist():
            content = archive.read(name)
            letters = set(re.findall(rb"""c\s[^<>]*?\br=["']([A-Za-z]{1,9})""", content))
            rows = set(re.findall(rb"""\br=["'][A-Za-z]{0,9}(\d{1,18})""", content))
            width = max((_column_number(column.upper()) for column in letters), default=1)
            if width * max(map(int, rows), default=1) > CELLS:
                raise Refusal(f"a sheet spans more than {CELLS:,} cells. Save the table as CSV.")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
