"""Reads a data file and fits it to a network's inputs."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.data import arrays, columns
from core.data.answers import answers
from core.data.delimited import read_text
from core.data.layout import Schema
from core.data.samples import Preview, Samples
from core.data.table import Table, from_array
from core.errors import Refusal
from core.graph import evaluate
from core.network import Network
from core.readers.formats import Format

_PREVIEW_ROWS = 20
_PREVIEW_COLUMNS = 5000


def load(path: Path, kind: Format, network: Network, label: str | None) -> Samples:
    content = _read(path, kind, Schema(network.inputs, label), head_only=False)
    if isinstance(content, Table):
        samples = _from_table(content, network, label, gaps_allowed=False)
    elif (table := _as_table(content, network, label)) is not None:
        samples = _from_table(table, network, label, gaps_allowed=True)
    else:
        samples = _from_arrays(content, network, label)
    for x, signal in zip(samples.inputs, network.inputs, strict=True):
        if signal.vocabulary:
            for sample, *place in np.argwhere(~((x > -1) & (x < signal.vocabulary)))[:1]:
                raise Refusal(
                    f"sample {sample + 1} holds {x[sample, *place]:g}, but {signal.name!r} takes "
                    f"token ids from 0 to {signal.vocabulary - 1}. Use the model's own tokenizer."
                )
    return samples


def preview(path: Path, kind: Format, network: Network | None) -> Preview:
    content = _read(path, kind, Schema(network.inputs if network else ()), head_only=True)
    if isinstance(content, dict) and (len(content) > 1 or next(iter(content.values())).ndim != 2):
        return _preview_arrays(content)
    table = content if isinstance(content, Table) else from_array(*content.values())
    table = replace(table, cells=table.cells.head(1000))
    has_label = len(columns.trimmed(table, network, labelled=False).columns) > (
        columns.input_width(network) if network else 1
    )
    table = columns.trimmed(table, network, labelled=has_label)
    shown = table.columns[: _PREVIEW_COLUMNS - 1] + table.columns[_PREVIEW_COLUMNS - 1 :][-1:]
    cells = table.cells.head(_PREVIEW_ROWS)[shown].astype(object).fillna("").to_numpy().tolist()
    rows = tuple(tuple(map(str, row)) for row in cells)
    return Preview(tuple(map(table.title, shown)), rows, columns.suggested_label(table, network))


def _preview_arrays(named: dict[str, np.ndarray]) -> Preview:
    """One column for each array, with the start of each sample."""

    def cell(x: np.ndarray, row: int) -> str:
        values = np.ravel(x[row]) if row < len(x) else ()
        return " ".join(map(str, values[:4])) + " ..." * (len(values) > 4)

    count = min(_PREVIEW_ROWS, max(map(len, named.values())))
    rows = tuple(tuple(cell(x, row) for x in named.values()) for row in range(count))
    label = next((name for name in named if name.lower() in ("y", "label", "labels")), None)
    return Preview(tuple(named), rows, label)


def _read(
    path: Path, kind: Format, schema: Schema, head_only: bool
) -> Table | dict[str, np.ndarray]:
    if kind == "table":
        return read_text(path, schema, head_only)
    if kind == "workbook":
        from core.data.workbook import read_workbook

        return read_workbook(path, schema, head_only)
    return arrays.read_arrays(path, kind)


def _as_table(named: dict[str, np.ndarray], network: Network, label: str | None) -> Table | None:
    """A lone matrix is a table if it holds more than the features."""
    (name, matrix), *others = named.items()
    if others or matrix.ndim != 2 or label == name:
        return None
    extra = matrix.shape[1] > columns.input_width(network) != len(matrix)
    return from_array(matrix) if label or extra or len(network.inputs) > 1 else None


def _from_table(table: Table, network: Network, label: str | None, gaps_allowed: bool) -> Samples:
    table = columns.trimmed(table, network, labelled=bool(label))
    features, labels = columns.split(table, network, label)
    values = table.numbers(features)
    inputs = _split_inputs(values, network)
    if not gaps_allowed:
        _refuse_gaps(table, features, values, network)
    truth, classifier = (
        answers(table, labels, network, inputs) if labels else (None, network.classifier)
    )
    notes = list(table.notes)
    if unused := sorted(set(table.columns) - {*features, *labels}):
        more = f" and {len(unused) - 5:,} more" * (len(unused) > 5)
        notes.append(
            f"Not used: column {', '.join(repr(table.title(c)) for c in unused[:5])}{more}."
        )
    if len(inputs) > 1 and not columns.is_matched_by_name(table, network):
        names = ", ".join(repr(signal.name) for signal in network.inputs)
        notes.append(f"No header names the inputs, so each row was read in the order {names}.")
    if any(sum(size > 1 for size in x.shape[1:]) > 1 for x in inputs):
        notes.append("Each sample was read with its last axis fastest.")
    return Samples(inputs, (), truth, classifier, tuple(notes))


def _split_inputs(values: np.ndarray, network: Network) -> tuple[np.ndarray, ...]:
    shapes = [arrays.sizes(signal) for signal in network.inputs]
    parts = np.split(values, np.cumsum([math.prod(shape) for shape in shapes])[:-1], axis=1)
    return tuple(x.reshape(-1, *shape) for x, shape in zip(parts, shapes, strict=True))


def _refuse_gaps(
    table: Table, features: Sequence[int], values: np.ndarray, network: Network
) -> None:
    """A model may impute only some of its columns, so each column with a gap is tried."""
    gaps = np.isnan(values)
    holed = np.flatnonzero(gaps.any(0))
    if len(holed) and network.graph and any(signal.imputed for signal in network.inputs):
        typical = values[(~gaps).argmax(0), np.arange(len(features))]
        trials = np.tile(np.nan_to_num(typical), (len(holed) + 1, 1))
        trials[np.arange(len(holed)), holed] = np.nan
        outputs = evaluate(network.graph, _split_inputs(trials, network))
        failed = np.any([np.isnan(y.reshape(len(y), -1)).any(1) for y in outputs], axis=0)
        holed = holed[failed[:-1] & ~failed[-1]]
    for row, at in np.argwhere(gaps[:, holed])[:1]:
        raise table.missing(row, features[holed[at]])


def _from_arrays(named: dict[str, np.ndarray], network: Network, label: str | None) -> Samples:
    if label and label not in named:
        raise Refusal(f"it has no array {label!r} for --label, only {', '.join(named)}. Name one.")
    names = arrays.input_names({k: x for k, x in named.items() if k != label}, network.inputs)
    recorded = [name for name in arrays.numbered(named, "y") if name not in (label, *names)]
    if recorded and len(recorded) != len(network.outputs):
        raise Refusal(
            f"it holds {', '.join(recorded)}, but the model has {len(network.outputs)} outputs. "
            "Save the original's outputs as y0, y1, ..., all of them or none."
        )
    pairs = [
        *zip(names, network.inputs, strict=True),
        *zip(recorded, network.outputs, strict=False),
    ]
    found = {name: arrays.shaped(name, named[name], signal) for name, signal in pairs}
    count = len(found[names[0]])
    if label:
        found[label] = named[label].T if named[label].shape == (1, count) else named[label]
    for name, x in found.items():
        if len(x) != count:
            raise Refusal(f"{name} has {len(x)} samples, but {names[0]} has {count}. Save as many.")
    inputs, outputs = (tuple(found[name] for name in group) for group in (names, recorded))
    truth, classifier = None, network.classifier
    if label:
        table = from_array(found[label])
        truth, classifier = answers(table, table.columns, network, inputs)
    unused = [repr(name) for name in named if name not in found]
    notes = (f"Not used: array {', '.join(unused[:10])}.",) if unused else ()
    return Samples(inputs, outputs, truth, classifier, notes)
