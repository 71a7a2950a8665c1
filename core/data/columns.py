"""Decides which columns of a table are features and which are the true answers."""

import itertools
import math
import re
from collections.abc import Sequence

import numpy as np

from core.data.answers import answer_width
from core.data.arrays import sizes
from core.data.header import HeaderMatch, NameIndex, match_header
from core.data.table import Table, folded
from core.errors import Refusal
from core.network import Network

_LABEL_NAMES = r"(?i)y|labels?|class|target|outcome|category|answer"
_INDEX_NAMES = r"|index|idx|id|row|row ?(id|names?|number)|no\.?|nr\.?"


def input_width(network: Network) -> int:
    return sum(math.prod(sizes(signal)) for signal in network.inputs)


def trimmed(table: Table, network: Network | None, labelled: bool) -> Table:
    """Without blank margins, and without the row names that pandas and R write first."""
    expected_count = input_width(network) + labelled if network else 1
    table = table.without(_find_blank_columns(table, network, expected_count))
    while len(table.columns) > expected_count and _is_index(table, network, labelled):
        note = f"Column {table.columns[0] + 1} only names the rows, so it was left out."
        table = table.without(table.columns[:1], note)
    return table


def _find_blank_columns(table: Table, network: Network | None, expected_count: int) -> list[int]:
    """Without a header, only surplus columns at the margins: others may be missing values."""
    is_blank = table.cells.isna().all()
    if any(map(bool, _get_names(table)[1:])):
        return [c for c in table.columns if is_blank[c] and not table.header.get(c)]
    is_blank &= np.array([not name for name in _get_names(table)])
    margins = list(itertools.takewhile(is_blank.get, reversed(table.columns)))
    if not (network and any(signal.imputed for signal in network.inputs)):
        margins += itertools.takewhile(is_blank.get, table.columns)
    return list(dict.fromkeys(margins))[: max(0, len(table.columns) - expected_count)]


def _is_index(table: Table, network: Network | None, labelled: bool) -> bool:
    first, (name, *other_names) = table.columns[0], _get_names(table)
    features = _match_columns(table, network).columns
    if 0 in features:
        return False
    if re.fullmatch(r"Unnamed: \d+(\.\d+)?", name) or (all(other_names) and not name):
        return True
    # A column that counts may be a feature. Without --label, the surplus may be the labels.
    if not (network and labelled and re.fullmatch(_INDEX_NAMES, folded(name))):
        return False
    if not _counts_rows(table, first):
        return False
    count = answer_width(network)
    if features or len(table.columns) - input_width(network) != count:
        return True
    return not _could_be_answers(table, table.columns[-count:], network)


def _counts_rows(table: Table, column: int) -> bool:
    values, _ = table.parsed(column)
    return len(values) > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _get_names(table: Table) -> list[str]:
    return [table.header.get(column, "") for column in table.columns]


def _match_columns(table: Table, network: Network | None) -> HeaderMatch:
    return match_header(_get_names(table), network.inputs) if network else HeaderMatch()


def is_matched_by_name(table: Table, network: Network) -> bool:
    return bool(_match_columns(table, network).columns)


def split(table: Table, network: Network, label: str | None) -> tuple[list[int], list[int]]:
    """The columns of the features, in the model's order, and those of the answers."""
    width, labels = input_width(network), _label_columns(table, label) if label else []
    features = _by_name(table, network)
    count = answer_width(network)
    if len(labels) == 1 and count > 1:  # one column may stand for its block of one-hot columns
        blocks = [table.columns[-count:], table.columns[:count]]
        if features:
            blocks = [[column for column in table.columns if column not in features]]
        for block in blocks:
            fills = len(block) == count == len(table.columns) - width
            if fills and labels[0] in block and _could_be_answers(table, block, network):
                if not (features or network.classifier) and _counts_rows(table, table.columns[0]):
                    raise Refusal(
                        "its first column counts the rows, so it is ambiguous whether that is a "
                        f"feature. Delete it, or give --label all {count} columns of the targets."
                    )
                labels = block
    if len(set(labels)) < len(labels):
        raise Refusal(f"--label {label} names a column twice. Name each once.")
    if set(features) & set(labels):
        raise Refusal(f"--label {label} is one of the model's features. Name the true answers.")
    features = features or [column for column in table.columns if column not in labels]
    if len(features) != width:
        raise _wrong_width(table, network, len(features), bool(labels))
    return features, labels


def _could_be_answers(table: Table, block: Sequence[int], network: Network) -> bool:
    return not network.classifier or all(np.isin(table.parsed(c)[0], (0, 1)).all() for c in block)


def _wrong_width(table: Table, network: Network, found: int, labelled: bool) -> Refusal:
    width = input_width(network)
    way_out = "Give a table with exactly the model's features, one sample a row."
    if not labelled and found - width in (1, answer_width(network)):
        guess = suggested_label(table, network)
        way_out = f"If the rest are the true answers, name them: --label {guess!r}."
    if found > width and _counts_rows(table, table.columns[0]):
        way_out += " If the first column only numbers the rows, delete it."
    return Refusal(
        f"it has {found} column{'s' * (found != 1)}{' besides the label' * labelled}, but the "
        f"model takes {width} values for each sample. {way_out}"
    )


def _named(table: Table, names: Sequence[str]) -> list[int | None]:
    """Exact names first; then loosely."""
    index = NameIndex(_get_names(table))
    matches = list(map(index.find, names))
    for name, found in zip(names, matches, strict=True):
        if len(found) > 1:
            raise Refusal(f"several columns are named {name!r}. Rename or delete all but one.")
    return [table.columns[found[0]] if found else None for found in matches]


def _by_name(table: Table, network: Network) -> list[int]:
    """Empty unless the header names the model's features or inputs."""
    match, names = _match_columns(table, network), _get_names(table)
    if match.error and (match.name_count or sum(map(bool, names)) >= min(len(names), 2)):
        raise Refusal(
            f"{match.error}; the columns are {_some(list(map(table.title, table.columns)))}. "
            "Rename them, or delete the header to take them in order."
        )
    return [table.columns[index] for index in match.columns]


def _label_columns(table: Table, label: str) -> list[int]:
    """A name or a position, several of them with commas, or the prefix of one-hot columns."""
    parts = [label] if _named(table, [label])[0] is not None else label.split(",")
    columns = []
    for part, column in zip(parts, _named(table, parts), strict=True):
        prefix = f"{part.casefold()}_"
        prefixed = [
            c for c in table.columns if table.header.get(c, "").casefold().startswith(prefix)
        ]
        if column is not None:
            columns.append(column)
        elif re.fullmatch(r"\s*-?\d{1,9}\s*", part) and int(part) in range(
            -len(table.columns), len(table.columns)
        ):
            columns.append(table.columns[int(part)])
        elif len(prefixed) > 1:
            columns += prefixed
        else:
            raise Refusal(
                f"it has no column {part!r} for --label; its columns are "
                f"{_some(list(map(table.title, table.columns)))}. Give a name, or a position from "
                f"0 to {len(table.columns) - 1} (-1 is the last)."
            )
    return columns


def suggested_label(table: Table, network: Network | None) -> str | None:
    """The column that most looks like true answers, unless the model needs them all."""
    if network and len(table.columns) <= input_width(network):
        return None
    features = {table.columns[index] for index in _match_columns(table, network).columns}
    spare = [column for column in table.columns if column not in features]
    if not spare:
        return None
    named = [c for c in spare if re.fullmatch(_LABEL_NAMES, table.header.get(c, ""))]
    labels = network.classifier.labels if network and network.classifier else ()

    def holds_classes(column: int) -> bool:
        cells = table.cells[column].head(1000)
        is_text = cells.dtype.kind not in "biuf" and not labels
        known = set(cells) <= set(labels) or set(cells) <= set(range(len(labels)))
        return cells.nunique() > 1 and (is_text or known)

    classes = [column for column in (spare[-1], spare[0]) if holds_classes(column)]
    return table.title([*named, *classes, spare[-1]][0])


def _some(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:10]) + ", ..." * (len(names) > 10)
