"""One line per target: whether it agrees, with what, by how much, and how much faster it is."""

from dataclasses import dataclass
from typing import Literal

from core.report.figures import COLOURS, TITLES
from core.report.records import Report, Speed, Status, TargetReport
from core.text import error_text, number_text, visible

type Tone = Literal["good", "unsure", "bad"]

_TONES: dict[Status, Tone] = {"agrees": "good", "disagrees": "bad", "failed": "bad"}


@dataclass(frozen=True)
class Verdict:
    target: str
    title: str
    colour: str
    status: Status
    tone: Tone
    text: str  # one line, to follow the title
    detail: str  # the reason or the tool's own words; any number of lines


def verdicts(report: Report) -> list[Verdict]:
    return [
        Verdict(
            target=key,
            title=TITLES[key],
            colour=COLOURS[key],
            status=target.status,
            tone=_TONES.get(target.status, "unsure"),
            text=_text(report, target),
            detail=target.reason,
        )
        for key, target in report.targets.items()
    ]


def speed_up(report: Report, speed: Speed) -> float | None:
    """Against the original at its best, at the same batch size."""
    for original in report.reference.speed if report.reference else ():
        if original.batch == speed.batch and speed.seconds_per_sample > 0:
            return original.seconds_per_sample / speed.seconds_per_sample
    return None


def speed_up_text(ratio: float) -> str:
    slower = 0 < ratio < 1
    return f"{number_text(1 / ratio)}× slower" if slower else f"{number_text(ratio)}× faster"


def first_diverging_layer(report: Report, target: TargetReport) -> str | None:
    limit = report.tolerance or 0
    return next((each.layer for each in target.layer_errors if not each.error <= limit), None)


def _text(report: Report, target: TargetReport) -> str:
    if target.error is None or report.reference is None:
        plain = {"built": "Built, but not checked.", "not built": "Generated, but not built."}
        return plain.get(target.status, f"{target.status.capitalize()}.")
    parts = [f"error {error_text(target.error)}"]
    if report.tolerance is not None:
        parts[0] += f" (limit {error_text(report.tolerance)})"
    if target.labels_changed is not None:
        parts.append(f"{target.labels_changed:,} of {report.samples:,} labels changed")
    text = (
        f"{target.status.capitalize()} with {visible(report.reference.name)}: {', '.join(parts)}."
    )
    if (layer := first_diverging_layer(report, target)) is not None:
        text += f" The first layer to diverge is {visible(layer)}."
    gains = [
        f"{speed_up_text(ratio)} "
        + ("for one sample" if speed.batch == 1 else f"in batches of {speed.batch:,}")
        for speed in dict.fromkeys(target.speed[:1] + target.speed[-1:])
        if (ratio := speed_up(report, speed))
    ]
    return f"{text} {', '.join(gains)}." if gains else text
