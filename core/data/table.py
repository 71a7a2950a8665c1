"""A table of cells, whatever file it came from, and the reading of its cells as numbers."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from core.data.numbers import GROUP_SPACES, MISSING, get_number_pattern
from core.errors import Refusal


def folded(text: str) -> str:
    """Without regard to case, to spaces and underscores, or to how accents are encoded."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", text)).strip().casefold()


@dataclass(frozen=True)
class Table:
    cells: pd.DataFrame  # labelled with the file's own row numbers and column positions
    header: dict[int, str]  # by column position; empty if there is none
    notes: tuple[str, ...] = ()
    decimal: str = "."
    grouping: str = ""  # the thousands separator, where the file shows which it is

    @cached_property
    def columns(self) -> list[int]:
        return list(self.cells.columns)

    def without(self, columns: Sequence[int], *notes: str) -> Table:
        return replace(self, cells=self.cells.drop(columns=columns), notes=self.notes + notes)

    def title(self, column: int) -> str:
        """Its name, or its position as --label counts it."""
        return self.header.get(column) or str(self.columns.index(column))

    def place(self, row: int, column: int) -> str:
        """A cell, as a spreadsheet counts rows and columns."""
        name = f" ({self.header[column]!r})" if self.header.get(column) else ""
        return f"row {self.cells.index[row]}, column {column + 1}{name}"

    def text(self, column: int) -> pd.Series:
        return self.cells[column].astype("str").fillna("").str.strip()

    def parsed(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """The values, NaN where a cell is no number; and which cells hold other text."""
        cells = self.cells[column]
        if cells.dtype.kind in "biuf":
            return cells.to_numpy(float), np.zeros(len(cells), bool)
        if cells.dtype == object:  # a mixture, whose numbers must not be read again as text
            is_text = cells.map(type).eq(str).to_numpy()
            only_text = replace(self, cells=cells.where(is_text).astype("str").to_frame())
            values, refused = only_text.parsed(column)
            others = pd.to_numeric(cells.mask(is_text), errors="coerce").to_numpy(float)
            refused = refused | (~is_text & np.isnan(others) & cells.notna().to_numpy())
            return np.where(is_text, values, others), refused
        text = self.text(column).str.lower()
        is_number = text.str.fullmatch(get_number_pattern(self.decimal, self.grouping))
        replacements = {"\N{MINUS SIGN}": "-", self.decimal: "."}
        replacements |= dict.fromkeys(self.grouping + GROUP_SPACES, "")
        spelled = text.replace({"true": "1", "false": "0"})
        spelled = spelled.str.translate(str.maketrans(replacements))
        values = spelled.where(is_number).to_numpy(object).astype(float)  # to the last digit
        return values, (~is_number & ~text.isin(MISSING)).to_numpy()

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """One row for each sample. A missing cell is NaN, and any other text is refused."""
        values = np.empty((len(self.cells), len(columns)))
        for at, column in enumerate(columns):
            values[:, at], is_text = self.parsed(column)
            for row in np.flatnonzero(is_text)[:1]:
                raise Refusal(
                    f"{self.place(row, column)} holds {self.text(column).iloc[row][:60]!r}, which "
                    f"is not a number (the decimal mark is {self.decimal!r}). Correct the cell or "
                    "delete the row."
                )
        return values

    def missing(self, row: int, column: int) -> Refusal:
        return Refusal(f"{self.place(row, column)} has no value. Fill it in or delete the row.")


def from_array(array: np.ndarray) -> Table:
    flat = array.reshape(len(array), -1)
    return Table(pd.DataFrame(flat, index=pd.RangeIndex(1, len(flat) + 1), copy=False), {})
