"""Matches a table's header with a model's feature names and input names.

header.hpp and Header.java apply the same rules in the exported programs.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from core.data.arrays import sizes
from core.data.table import folded
from core.network import Signal


@dataclass(frozen=True)
class HeaderMatch:
    columns: tuple[int, ...] = ()  # the header's index for each input value, if all are named
    name_count: int = 0  # the features and inputs that the header refers to
    error: str = ""  # why the columns can be taken neither by name nor in order


class NameIndex:
    def __init__(self, names: Sequence[str]) -> None:
        self.exact: dict[str, list[int]] = {}
        self.keys: dict[str, list[int]] = {}
        for index, name in enumerate(names):
            if name:
                self.exact.setdefault(name, []).append(index)
                self.keys.setdefault(folded(name), []).append(index)

    def find(self, name: str) -> list[int]:
        """The exact matches or, if there is none, those that differ in case or spacing."""
        return self.exact.get(name.strip()) or self.keys.get(folded(name), [])


def get_features(signal: Signal) -> tuple[str, ...]:
    """The input's feature names, if each of its values has one."""
    return signal.features if len(signal.features) == math.prod(sizes(signal)) else ()


def match_header(header: Sequence[str], inputs: Sequence[Signal]) -> HeaderMatch:
    index = NameIndex(header)
    scalar_keys = {folded(x.name) for x in inputs if math.prod(sizes(x)) == 1}
    scalar_keys |= {folded(name) for x in inputs for name in get_features(x)}
    columns: list[int] = []
    errors, name_count = [], 0
    for signal in inputs:
        features, size = get_features(signal), math.prod(sizes(signal))
        for name in features:
            columns += (matches := index.find(name))
            name_count += bool(matches)
            if len(matches) != 1:
                errors.append(_describe_mismatch(name, 1, len(matches)))
        if not features:
            matches, is_referenced = _find_input(index, signal.name, size, scalar_keys, len(inputs))
            columns += matches
            name_count += is_referenced
            if len(matches) != size:
                errors.append(_describe_mismatch(signal.name, size, len(matches)))
    errors += [
        f"column {header[column]!r} matches several of the model's names"
        for column, count in Counter(columns).items()
        if count > 1
    ]
    if not errors:
        return HeaderMatch(tuple(columns), name_count)
    requires_names = name_count or any(map(get_features, inputs))
    return HeaderMatch((), name_count, errors[0] if requires_names else "")


def _describe_mismatch(name: str, size: int, match_count: int) -> str:
    if size > 1:
        return f"input {name!r} requires the columns '{name}_0' to '{name}_{size - 1}', once each"
    if match_count:
        return f"several columns are named {name!r}"
    return f"the header has no column {name!r}, which the model requires"


def _find_input(
    index: NameIndex, name: str, size: int, scalar_keys: set[str], input_count: int
) -> tuple[list[int], bool]:
    """The input's columns, and whether any column refers to it."""
    if size == 1 and (matches := index.find(name)):
        return matches, True
    key = folded(name)
    numbered, prefixed = [], []
    for other, columns in index.keys.items():
        if not other.startswith(key) or other in scalar_keys:
            continue
        suffix = other[len(key) :]
        has_separator = not suffix or suffix[0] in " .:[(-"
        number = re.fullmatch(r"[ .:\[(-]?([0-9]{1,9})[\])]?", suffix)
        if number and (has_separator or not re.search(r"[0-9]\Z", key)):
            numbered += [(int(number[1]), column) for column in columns]
        elif has_separator and input_count > 1:  # a sole input "x" is not the x of x, y, z
            prefixed += columns
    if not numbered:
        return sorted(prefixed) if size > 1 else [], bool(prefixed)
    numbers, columns = map(list, zip(*sorted(numbered), strict=True))
    is_complete = numbers in (list(range(size)), list(range(1, size + 1)))
    return columns if is_complete else [], True
