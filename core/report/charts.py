"""The charts of a report. One that has nothing to show has no series."""

import math
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import TypeGuard

from core.report.figures import COLOURS, TITLES, Axis, Chart, Limit, Matrix, Series
from core.report.records import Confusion, Reference, Report, TargetReport
from core.report.tables import machine_text, timed
from core.report.verdicts import first_diverging_layer, speed_up, speed_up_text
from core.text import error_text, seconds_text, share_text, visible

type _Point = tuple[float, float, str]
type _Points = Mapping[tuple[str, str], Iterable[_Point]]  # by the key of a colour, and a name

_ERROR = Axis("Error", spell=error_text, log=True)
_MOST_LAYERS = 12


def right_answers(report: Report) -> Chart:
    scores = {who: run.accuracy for who, run in _runs(report).items() if run.accuracy is not None}
    x = Axis("Right answers", "share", share_text)
    y = Axis("Model", categories=tuple(name for _, name in scores))
    points = {who: [(a, i, share_text(a))] for i, (who, a) in enumerate(scores.items())}
    return Chart("Right answers", "bars", x, y, _series(x, y, points))


def port_against_reference(report: Report) -> Chart:
    x, y = Axis(_reference_name(report)), Axis("Port")
    points = {
        who: _pairs(target.scatter.x, target.scatter.y)
        for who, target in _ports(report).items()
        if target.scatter
    }
    title = f"Port against {x.title.lower()}"
    caption = "Output values. Equal answers lie on the diagonal."
    return Chart(title, "points", x, y, _series(x, y, points), diagonal=True, caption=caption)


def error_distribution(report: Report) -> Chart:
    y = Axis("Samples")
    points, exact = {}, []
    for who, target in _ports(report).items():
        if histogram := target.histogram:
            bins = list(zip(pairwise(histogram.edges), histogram.counts, strict=True))
            used = [i for i, (_, count) in enumerate(bins) if count] or [0]
            outline = [(e, count, "") for ends, count in bins[used[0] : used[-1] + 1] for e in ends]
            points[who] = [
                *((edge, 0, "") for edge, _, _ in outline[:1]),
                *outline,
                *((edge, 0, "") for edge, _, _ in outline[-1:]),
            ]
            exact += [f"{who[1]} {histogram.exact:,}"] if histogram.exact else []
    caption = f"Samples with no error at all: {', '.join(exact)}." if exact else ""
    limit = Limit("x", report.tolerance, "tolerance") if _positive(report.tolerance) else None
    series = _series(_ERROR, y, points)
    return Chart("Distribution of errors", "steps", _ERROR, y, series, limit, caption=caption)


def confusion_matrices(report: Report) -> list[Matrix]:
    """One for all the models that have the same."""
    groups: dict[Confusion, list[tuple[str, str]]] = {}
    for who, run in _runs(report).items():
        if run.confusion and run.confusion.labels:
            groups.setdefault(run.confusion, []).append(who)
    return [
        Matrix(
            f"Confusion matrix: {', '.join(name for _, name in group)}",
            COLOURS[group[0][0]],
            tuple(map(visible, confusion.labels)),
            confusion.counts,
        )
        for confusion, group in groups.items()
    ]


def predicted_against_true(report: Report) -> Chart:
    x, y = Axis("True"), Axis("Predicted")
    points = {
        who: _pairs(run.fit.points.x, run.fit.points.y)
        for who, run in _runs(report).items()
        if run.fit
    }
    return Chart("Predicted against true", "points", x, y, _series(x, y, points), diagonal=True)


def error_by_layer(report: Report) -> Chart:
    x = Axis("Layer number")
    points, firsts = {}, []
    for who, target in _ports(report).items():
        points[who] = [(i, e.error, visible(e.layer)) for i, e in enumerate(target.layer_errors, 1)]
        if (layer := first_diverging_layer(report, target)) is not None:
            firsts.append(f"{who[1]} first diverges at {visible(layer)}.")
    limit = Limit("y", report.tolerance, "tolerance") if _positive(report.tolerance) else None
    series = _series(x, _ERROR, points)
    return Chart("Error by layer", "lines", x, _ERROR, series, limit, caption=" ".join(firsts))


def time_per_sample(report: Report, batch: int) -> Chart:
    points: dict[tuple[str, str], list[_Point]] = {}
    for key, (name, speeds) in timed(report).items():
        if speed := next((speed for speed in speeds if speed.batch == batch), None):
            text = seconds_text(speed.seconds_per_sample)
            if key in report.targets and (ratio := speed_up(report, speed)):
                text += f", {speed_up_text(ratio)}"
            points[key, name] = [(speed.seconds_per_sample, len(points), text)]
    x = Axis("Time per sample", "s", seconds_text, log=True)
    y = Axis("Model", categories=tuple(name for _, name in points))
    title = "Time for one sample" if batch == 1 else f"Time per sample in batches of {batch:,}"
    return Chart(title, "bars", x, y, _series(x, y, points), caption=machine_text(report))


def throughput(report: Report) -> Chart:
    x, y = Axis("Batch size", log=True), Axis("Samples per second", log=True)
    points = {
        (key, name): [
            (s.batch, 1 / s.seconds_per_sample, "") for s in speeds if s.seconds_per_sample
        ]
        for key, (name, speeds) in timed(report).items()
    }
    series = _series(x, y, points)
    return Chart("Throughput", "lines", x, y, series, caption=machine_text(report))


def time_by_layer(report: Report) -> Chart:
    shares = {who: target.layer_shares for who, target in _ports(report).items()}
    largest: dict[str, float] = {}
    for layer, share in (item for each in shares.values() for item in each.items()):
        largest[layer] = max(share, largest.get(layer, 0))
    costly = sorted(largest, key=lambda layer: -largest[layer])[:_MOST_LAYERS]
    layers = [layer for layer in largest if layer in costly]
    points = {
        who: [
            (each[name], i, share_text(each[name])) for i, name in enumerate(layers) if name in each
        ]
        for who, each in shares.items()
    }
    x = Axis("Share of the time", spell=share_text)
    y = Axis("Layer", categories=tuple(map(visible, layers)))
    caption = (
        f"The {len(layers)} costliest of {len(largest):,}." if len(largest) > len(layers) else ""
    )
    return Chart("Time by layer", "bars", x, y, _series(x, y, points), caption=caption)


def _reference_name(report: Report) -> str:
    return "Original" if report.reference and report.reference.is_original else "Reference"


def _ports(report: Report) -> dict[tuple[str, str], TargetReport]:
    return {(key, TITLES[key]): target for key, target in report.targets.items()}


def _runs(report: Report) -> Mapping[tuple[str, str], Reference | TargetReport]:
    if report.reference is None:
        return _ports(report)
    return {("reference", _reference_name(report)): report.reference, **_ports(report)}


def _pairs(xs: Iterable[float], ys: Iterable[float]) -> list[_Point]:
    return [(x, y, "") for x, y in zip(xs, ys, strict=True)]


def _positive(value: float | None) -> TypeGuard[float]:
    return value is not None and 0 < value < math.inf


def _series(x: Axis, y: Axis, points: _Points) -> tuple[Series, ...]:
    """Leaves out what the axes cannot show."""

    def fits(axis: Axis, value: float) -> bool:
        return 1e-100 < value < 1e100 if axis.log else abs(value) < 1e100

    series = []
    for (key, name), given in points.items():
        if kept := [point for point in given if fits(x, point[0]) and fits(y, point[1])]:
            xs, ys, texts = zip(*kept, strict=True)
            series.append(Series(name, COLOURS[key], xs, ys, texts if any(texts) else ()))
    return tuple(series)
