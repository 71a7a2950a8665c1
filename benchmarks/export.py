"""The command line itself, beside the most that each command should take."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

from benchmarks.case import Case, Row

_PORTGUI = Path(sys.executable).with_name("portgui")


def measure(case: Case) -> Iterator[Row]:
    yield Row(1, _seconds("inspect", case.model), "limit of inspect", 1)
    with tempfile.TemporaryDirectory() as folder:
        seconds = _seconds("export", case.model, "-o", folder, "-t", "cpp,mex,java", "--no-check")
        yield Row(1, seconds, "limit of export --no-check", 30)


def _seconds(*words: str | Path) -> float:
    start = perf_counter()
    subprocess.run([_PORTGUI, *words], check=True, capture_output=True)
    return perf_counter() - start
