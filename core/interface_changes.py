"""How an export changes what the inputs and outputs of the earlier export mean."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.command import format_number
from core.earlier_export import REPORT_FILE, EarlierExport, get_mtime
from core.graph import Graph, primitives
from core.network import Network, Signal
from core.readers.sklearn.preprocessor import PREPROCESS
from core.report import Report
from core.request import Request
from core.text import shape_text

MAX_LISTED_ITEMS = 8


def compute_digests(network: Network) -> dict[str, str]:
    """For `Report.digests`. A transformer's digest covers what it computes, not its file."""
    preprocess, plugins = hashlib.sha256(), hashlib.sha256()
    layers = [layer for layer in network.layers if layer.name.startswith(PREPROCESS)]
    graph = Graph((), tuple(tensor for layer in layers for tensor in layer.outputs))
    chain = [tensor for tensor in graph.tensors if tensor.layer.startswith(PREPROCESS)]
    chain_indices = {tensor: index for index, tensor in enumerate(chain)}
    for tensor in chain:
        operands = [chain_indices.get(operand) for operand in tensor.inputs]
        if isinstance(tensor.op, primitives.Weight):
            preprocess.update(np.asarray(tensor.op.values, float).tobytes())
        else:
            preprocess.update(repr((tensor.op, operands, tensor.shape)).encode())
    for path in network.options.plugins:
        plugins.update(path.read_bytes())
    return {"preprocess": preprocess.hexdigest(), "plugins": plugins.hexdigest()}


@dataclass(frozen=True)
class _Property:
    title: str
    old: object
    new: object


def list_changes(earlier: EarlierExport, report: Report, request: Request) -> list[str]:
    """One sentence for each change. New weights alone are no change."""
    old_request = earlier.resolve_request(request.model.absolute())
    properties = [
        *_compare_reports(earlier.report, report),
        *_compare_signals("input", earlier.report.model.inputs, report.model.inputs),
        *_compare_signals("output", earlier.report.model.outputs, report.model.outputs),
        *_compare_scaling(old_request, request, is_exact=earlier.has_all_options),
    ]
    if earlier.has_all_options:
        properties += _compare_options(old_request, request)
    changes = [_format_change(each) for each in properties if each.old != each.new]
    changes += _compare_files(earlier, report, "preprocess", old_request, request)
    if earlier.has_all_options:
        changes += _compare_files(earlier, report, "plugins", old_request, request)
    return changes


def _compare_reports(old: Report, new: Report) -> Iterator[_Property]:
    yield _Property("The port's name", old.name, new.name)
    yield _Property("The precision", old.precision, new.precision)
    yield _Property("Keeping state between calls", old.model.stateful, new.model.stateful)
    yield _Property("The list of classes", old.model.classes, new.model.classes)
    if old.model.label_rule and new.model.label_rule:
        yield _Property("The rule for the label", old.model.label_rule, new.model.label_rule)


def _compare_signals(
    role: str, old_signals: Sequence[Signal], new_signals: Sequence[Signal]
) -> Iterator[_Property]:
    yield _Property(f"The number of {role}s", len(old_signals), len(new_signals))
    old_names, new_names = (tuple(x.name for x in each) for each in (old_signals, new_signals))
    is_permuted = sorted(old_names) == sorted(new_names)
    is_renamed = _strip_counters(old_names) != _strip_counters(new_names)
    if len(old_names) == len(new_names) > 1 and (is_permuted or is_renamed):
        yield _Property(f"The list of {role}s", old_names, new_names)
    for old, new in zip(old_signals, new_signals, strict=False):
        subject = f"{role} {new.name!r}"
        yield _Property(f"The shape of {subject}", shape_text(old.shape), shape_text(new.shape))
        yield _Property(f"The feature order of {subject}", old.features, new.features)
        yield _Property(f"The vocabulary size of {subject}", old.vocabulary, new.vocabulary)
        yield _Property(f"Imputing NaN in {subject}", old.imputed, new.imputed)
        for index in sorted(old.categories.keys() | new.categories.keys()):
            yield _Property(
                f"The list of categories of feature {index} of {subject}",
                old.categories.get(index, ()),
                new.categories.get(index, ()),
            )


def _strip_counters(names: Iterable[str]) -> list[str]:
    """Keras numbers its layers anew whenever a script builds the model again."""
    return [re.sub(r"_\d+\b", "", name) for name in names]


def _compare_scaling(old: Request, new: Request, is_exact: bool) -> Iterator[_Property]:
    """A report's notes have the values to nine digits."""
    format_value = format_number if is_exact else "{:.9g}".format
    for title, old_value, new_value in (
        ("The input scale", old.input_scale, new.input_scale),
        ("The input offset", old.input_offset, new.input_offset),
    ):
        yield _Property(title, format_value(float(old_value)), format_value(float(new_value)))


def _compare_options(old: Request, new: Request) -> Iterator[_Property]:
    yield _Property("The Keras version", old.keras_version, new.keras_version)
    yield _Property("The Keras backend", old.keras_backend, new.keras_backend)
    if (old.java_package or new.java_package) and "java" in new.target_keys:
        packages = (each.java_package or each.port_name for each in (old, new))
        yield _Property("The Java package", *packages)
    old_formulas, new_formulas = (
        ["".join(formula.split()) for formula in each.lambdas.values()] for each in (old, new)
    )
    is_renumbered = old.lambdas.keys().isdisjoint(new.lambdas) and (
        _strip_counters(old.lambdas) == _strip_counters(new.lambdas)
    )
    if is_renumbered and old_formulas == new_formulas:
        return
    for layer in {**old.lambdas, **new.lambdas}:
        formulas = ("".join(each.lambdas.get(layer, "").split()) for each in (old, new))
        yield _Property(f"The formula given for layer {layer!r}", *formulas)


def _compare_files(
    earlier: EarlierExport, report: Report, field: str, old: Request, new: Request
) -> Iterator[str]:
    """`field` names both the request's paths and the report's digest of them."""
    old_paths: tuple[Path, ...] = getattr(old, field)
    new_paths: tuple[Path, ...] = getattr(new, field)
    title = {"preprocess": "The preprocessing", "plugins": "The plugin code"}[field]
    old_names, new_names = (tuple(x.name for x in paths) for paths in (old_paths, new_paths))
    old_digest = earlier.report.digests.get(field)
    if old_digest == report.digests[field]:
        return
    if old_names != new_names:
        yield _format_change(_Property(title, old_names, new_names))
    elif old_digest:
        yield f"{title} in {_format_value(new_names)} differs from that of the earlier export."
    elif any(
        old_path.resolve() != new_path.resolve()
        or get_mtime(new_path) > get_mtime(earlier.directory / REPORT_FILE)
        for old_path, new_path in zip(old_paths, new_paths, strict=True)
    ):
        yield (
            f"{title} in {_format_value(new_names)} may differ: the earlier export read it "
            "from another path, or before it was last saved."
        )


def _format_change(change: _Property) -> str:
    title, old, new = change.title, change.old, change.new
    if isinstance(old, tuple) and isinstance(new, tuple):
        pairs = enumerate(zip(old, new, strict=False))
        start = next((index for index, (a, b) in pairs if a != b), min(len(old), len(new)))
        if start >= MAX_LISTED_ITEMS:
            title, old, new = f"{title}, from index {start} on,", old[start:], new[start:]
    return f"{title} changes from {_format_value(old)} to {_format_value(new)}."


def _format_value(value: object) -> str:
    match value:
        case bool():
            return "on" if value else "off"
        case None | "" | ():
            return "none"
        case tuple():
            items = [
                *map(str, value[:MAX_LISTED_ITEMS]),
                *["..."] * (len(value) > MAX_LISTED_ITEMS),
            ]
            return items[0] if len(items) == 1 else f"({', '.join(items)})"
    return str(value)
