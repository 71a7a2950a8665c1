"""`python -m core.export`, also known as `portgui export`."""

import sys
from collections.abc import Sequence

from core import command, pipeline
from core.launcher import exit_status
from core.report import terminal, to_json


def export(words: Sequence[str], program: str) -> int:
    purpose = "Port a model to C++, MEX and Java, compile the ports and check them."
    request, as_json = command.parse(words, program, purpose)
    with terminal.watched_job() as job:
        report = pipeline.port(request, job)
    if as_json:
        sys.stdout.write(to_json(report))
    else:
        terminal.print_report(report)
    terminal.print_failures(report)
    return int(report.failed)


if __name__ == "__main__":
    sys.exit(exit_status(lambda: export(sys.argv[1:], "python -m core.export")))
