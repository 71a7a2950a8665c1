"""The tables of a report."""

from pathlib import PurePath

from core.network import Signal
from core.report.figures import TITLES, Column, Table
from core.report.records import Fit, Report, Speed
from core.report.summary import ModelSummary
from core.report.verdicts import speed_up, speed_up_text
from core.text import (
    Cell,
    bytes_text,
    error_text,
    number_text,
    seconds_text,
    shape_text,
    share_text,
)

_COUNT = "{:,}".format
_ALL_DIGITS = {"float32": "{:#.9g}".format, "float64": "{:#.17g}".format}
_MOST_NAMES = 20


def model_table(model: ModelSummary) -> Table:
    rows = [
        ("File", PurePath(model.path).name),
        ("Written by", model.writer),
        *(("Input", _signal_text(signal)) for signal in model.inputs),
        *(("Features", _names(signal.features)) for signal in model.inputs),
        *(("Output", _signal_text(signal)) for signal in model.outputs),
        ("Classes", _names(model.classes)),
        ("State", "kept between calls" if model.stateful else ""),
        (
            "Parameters",
            f"{model.parameters:,} ({bytes_text(model.weight_bytes)}, {model.precision})",
        ),
        ("Multiply-adds", f"{model.multiply_adds:,} per sample" if model.multiply_adds else ""),
        *(("Note", note) for note in model.notes),
    ]
    return Table("Model", (Column(""), Column("")), tuple(row for row in rows if row[1]))


def layer_table(model: ModelSummary) -> Table:
    columns = (
        Column("Layer"),
        Column("Type"),
        Column("Activation"),
        Column("Output shape"),
        Column("Parameters", _COUNT),
        Column("Multiply-adds", _COUNT),
        Column("Share", share_text),
    )
    rows = tuple(
        (
            row.name,
            row.kind,
            row.activation,
            ", ".join(map(shape_text, row.shapes)),
            row.parameters,
            row.multiply_adds if row.shapes else None,
            row.share if row.shapes else None,
        )
        for row in model.layers
    )
    return Table("Layers", columns, rows).without_empty_columns()


def accuracy_table(report: Report) -> Table:
    columns = (
        Column(""),
        Column("Error", error_text),
        Column("Labels changed", _COUNT),
        Column("Right answers", share_text),
        Column("MAE", number_text),
        Column("RMSE", number_text),
        Column("R²", "{:.4f}".format),
    )
    rows: list[tuple[Cell, ...]] = [
        (TITLES[key], target.error, target.labels_changed, target.accuracy, *_scores(target.fit))
        for key, target in report.targets.items()
        if target.error is not None
    ]
    if (
        rows
        and (reference := report.reference)
        and (reference.accuracy, reference.fit) != (None,) * 2
    ):
        rows.insert(0, (reference.name, None, None, reference.accuracy, *_scores(reference.fit)))
    caption = f"{report.samples:,} samples: {report.data}."
    if report.samples_left_out:
        caption += f" Left out for holding NaN or infinity: {report.samples_left_out:,}."
    return Table("Accuracy", columns, tuple(rows), caption).without_empty_columns()


def worst_table(report: Report) -> Table:
    columns = (
        Column("Target"),
        Column("Sample", str),
        Column("Output", str),
        Column("Position", str),
        Column("Reference", _ALL_DIGITS[report.precision]),
        Column("Port", _ALL_DIGITS[report.precision]),
        Column("Error", error_text),
    )
    rows = tuple(
        (TITLES[key], w.sample, w.output, w.position, w.reference, w.port, w.error)
        for key, target in report.targets.items()
        for w in target.worst
    )
    return Table("Worst samples", columns, rows, "Samples, outputs and positions count from 0.")


def timed(report: Report) -> dict[str, tuple[str, tuple[Speed, ...]]]:
    """The name and the timings of everything that was timed, by the key of its colour."""
    runs = {key: (TITLES[key], target.speed) for key, target in report.targets.items()}
    if reference := report.reference:
        runs = {
            "predict": ("Original, predict", reference.predict_speed),
            "reference": ("Original, at its best", reference.speed),
        } | runs
    return {key: run for key, run in runs.items() if run[1]}


def shown_batches(report: Report) -> list[int]:
    """The smallest and the largest batch size that a port was timed at."""
    batches = sorted(speed.batch for target in report.targets.values() for speed in target.speed)
    return sorted({*batches[:1], *batches[-1:]})


def speed_table(report: Report) -> Table:
    batches = shown_batches(report)
    columns = [Column("")]
    for batch in batches:
        columns += [
            Column(f"Batch of {batch:,}", seconds_text, "s"),
            Column("Speed-up", speed_up_text),
        ]
    rows = []
    for key, (name, speeds) in timed(report).items():
        row: list[Cell] = [name]
        for batch in batches:
            speed = next((speed for speed in speeds if speed.batch == batch), None)
            ratio = speed_up(report, speed) if speed and key in report.targets else None
            row += [speed.seconds_per_sample if speed else None, ratio]
        rows.append(tuple(row))
    caption = machine_text(report)
    if report.reference and report.reference.speed:
        caption += " Speed-ups are against the original at its best."
    return Table("Time per sample", tuple(columns), tuple(rows), caption).without_empty_columns()


def machine_text(report: Report) -> str:
    if not (machine := report.machine):
        return ""
    threads = "one thread" if machine.threads == 1 else f"{machine.threads} threads"
    tools = [target.toolchain for target in report.targets.values() if target.speed]
    return ", ".join([machine.cpu, machine.system, threads, *tools]) + "."


def build_table(report: Report) -> Table:
    columns = (
        Column(""),
        Column("Toolchain"),
        Column("Weights", bytes_text, "bytes"),
        Column("Scratch", bytes_text, "bytes"),
    )
    rows = tuple(
        (TITLES[key], target.toolchain, target.weight_bytes, target.scratch_bytes)
        for key, target in report.targets.items()
    )
    caption = f"In {report.precision}" + (f", for {report.platform}." if report.platform else ".")
    return Table("Toolchains and memory", columns, rows, caption).without_empty_columns()


def _scores(fit: Fit | None) -> tuple[float | None, ...]:
    return (fit.mae, fit.rmse, fit.r2) if fit else (None, None, None)


def _signal_text(signal: Signal) -> str:
    ids = f", token ids below {signal.vocabulary:,}" if signal.vocabulary else ""
    return f"{signal.name}: {shape_text(signal.shape)}{ids}"


def _names(names: tuple[str, ...]) -> str:
    rest = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {rest:,} more" if rest > 0 else "")
