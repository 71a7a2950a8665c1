"""Draws progress, verdicts and tables in the terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from core.job import Job, Progress
from core.report import tables
from core.report.figures import TITLES, Table
from core.report.records import Report
from core.report.sections import has_content
from core.report.summary import ModelSummary
from core.report.verdicts import verdicts
from core.text import visible, visible_lines

if TYPE_CHECKING:
    from rich.console import Console

_STYLES = {"good": "green", "unsure": "yellow", "bad": "red"}
_DOING = {
    "read": "Reading",
    "generate": "Generating",
    "build": "Building",
    "check": "Checking",
    "report": "Writing the report",
}
_WIDTH = 140  # columns, for a file or a pipe


@contextmanager
def watched_job() -> Iterator[Job]:
    """A job whose running stages show on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield Job()
        return
    from rich import progress
    from rich.console import Console

    columns = progress.SpinnerColumn(), "{task.description}", progress.TimeElapsedColumn()
    display = progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    )
    tasks = {}

    def show(event: Progress) -> None:
        subject = TITLES.get(event.target, "the original" if event.stage == "check" else "")
        doing = f"{_DOING[event.stage]} {subject}"
        if event.state == "running":
            tasks[doing] = display.add_task(doing, total=None)
        elif doing in tasks:
            display.remove_task(tasks.pop(doing))

    with display:
        yield Job(progress=show)


def print_report(report: Report) -> None:
    from rich.text import Text

    console = _console()
    for make in tables.build_table, tables.accuracy_table, tables.speed_table:
        _print_table(console, make(report))
    for verdict in verdicts(report):
        title = (f"{verdict.title:<5}", f"bold {verdict.colour}")
        console.print(Text.assemble(title, (verdict.text, _STYLES[verdict.tone])), soft_wrap=True)
        if verdict.detail and verdict.status != "failed":
            console.print(f"     {visible_lines(verdict.detail)}", soft_wrap=True)
    for note in report.notes:
        console.print(f"Note: {visible(note)}", soft_wrap=True)
    console.print(
        f"\nWritten to {visible(report.output)}; report.html there has the charts.", soft_wrap=True
    )


def print_failures(report: Report) -> None:
    """On standard error, so that a script which keeps the output still sees them."""
    for verdict in verdicts(report) if report.failed else ():
        if verdict.tone == "bad" or verdict.status == "not built":
            words = f"{verdict.title}: {verdict.text}\n{verdict.detail}".strip()
            print(visible_lines(words), file=sys.stderr)


def print_model(model: ModelSummary) -> None:
    console = _console()
    _print_table(console, tables.model_table(model))
    _print_table(console, tables.layer_table(model))
    if model.problems:
        console.print("Cannot be ported as it is:", style="red")
        for problem in model.problems:
            console.print(f"  {problem}", soft_wrap=True)
    else:
        console.print("Every layer can be ported.", style="green")


def _console() -> Console:
    from rich.console import Console

    width = None if sys.stdout.isatty() else _WIDTH
    return Console(markup=False, highlight=False, emoji=False, width=width)


def _print_table(console: Console, table: Table) -> None:
    import rich.box
    import rich.table

    if not has_content(table):
        return
    has_header = any(column.title for column in table.columns)
    grid = rich.table.Table(
        box=rich.box.SIMPLE_HEAD, show_edge=False, show_header=has_header, collapse_padding=True
    )
    for column in table.columns:
        grid.add_column(column.title, justify="right" if column.spell else "left", overflow="fold")
    for row in table.texts():
        grid.add_row(*row)
    console.print(table.title, style="bold")
    console.print(grid)
    if table.caption:
        console.print(f" {visible(table.caption)}", style="dim")
    console.print()
