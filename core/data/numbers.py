"""How a table writes numbers. numbers.hpp and Numbers.java apply the same rules."""

import re
from collections.abc import Sequence

from core.errors import Refusal

type Row = Sequence[str]

MISSING = ("", "na", "n/a", "nan", "-nan", "null", "none", "?", "#n/a", "<na>", "-")
GROUP_SPACES = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"


def get_number_pattern(decimal: str, grouping: str) -> str:
    """For lower-case text."""
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{grouping}{GROUP_SPACES}][0-9]{{3}})+(?:[{decimal}][0-9]*)?"
    plain = rf"(?:[0-9]+(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:e[+-]?[0-9]+)?"
    return f"[+\\-\N{MINUS SIGN}]?(?:{plain}|{grouped}|inf|infinity)|true|false"


_WITH_POINT = re.compile(get_number_pattern(".", ","), re.IGNORECASE | re.ASCII)
_WITH_COMMA = re.compile(get_number_pattern(",", "."), re.IGNORECASE | re.ASCII)


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return bool(_WITH_POINT.fullmatch(cell) or _WITH_COMMA.fullmatch(cell))


def is_integer(cell: str) -> bool:
    return bool(re.fullmatch("-?[0-9]+", cell))


def detect_number_marks(rows: Sequence[Row], prefers_comma: bool) -> tuple[str, str]:
    """The decimal mark, and the thousands separator if some number rules out the other reading.

    The decimal mark is empty if no number has a point or a comma.
    """
    marked = {cell for row in rows for cell in row if "." in cell or "," in cell}
    point = set(filter(_WITH_POINT.fullmatch, marked))
    comma = set(filter(_WITH_COMMA.fullmatch, marked))
    if point != comma:
        return (".", ",") if point > comma else (",", ".") if comma > point else (".", "")
    if not prefers_comma or not point:
        return "." if point else "", ""
    if any("," in cell for cell in point):
        return ",", ""
    integer_columns = {index for row in rows for index, cell in enumerate(row) if is_integer(cell)}
    for row in rows:
        for index, cell in enumerate(row):
            if cell in point and index in integer_columns:
                raise Refusal(
                    f"{cell!r} in column {index + 1} is ambiguous: the point may be a decimal mark "
                    "or a thousands separator. Save the table without thousands separators and "
                    "with decimal commas, or separate its cells with commas."
                )
    return ".", ""
