"""What an export found, and the verdicts, tables and charts that show it.

`records` and `summary` hold the facts, which `storage` keeps as report.json. `verdicts` and
`sections` turn them into `figures`, which the window, `html` and `terminal` only draw.
"""

from core.report.records import (
    Confusion,
    Fit,
    Histogram,
    LayerError,
    Machine,
    Points,
    Reference,
    Report,
    Speed,
    Status,
    TargetReport,
    WorstSample,
)
from core.report.storage import load, to_json
from core.report.summary import LayerRow, ModelSummary, summarise

__all__ = [
    "Confusion",
    "Fit",
    "Histogram",
    "LayerError",
    "LayerRow",
    "Machine",
    "ModelSummary",
    "Points",
    "Reference",
    "Report",
    "Speed",
    "Status",
    "TargetReport",
    "WorstSample",
    "load",
    "summarise",
    "to_json",
]
