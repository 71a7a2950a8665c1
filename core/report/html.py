"""report.html: one page that needs no other file, no network and no script."""

from pathlib import Path

from core.report import svg, tables
from core.report.figures import TITLES
from core.report.records import Report
from core.report.sections import sections
from core.report.verdicts import verdicts
from core.targets import templates


def write(report: Report, path: Path) -> None:
    model = [tables.model_table(report.model), tables.layer_table(report.model)]
    templates.write(
        path,
        "report/report.html.j2",
        report=report,
        verdicts=verdicts(report),
        sections=sections(report) | {"Model": model},
        titles=TITLES,
        draw=svg.draw,
    )
