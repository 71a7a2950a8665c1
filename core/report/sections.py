"""Which figures a report shows, and in what order."""

from core.report import charts, tables
from core.report.figures import Chart, Figure, Table
from core.report.records import Report


def sections(report: Report) -> dict[str, list[Figure]]:
    """The figures under each heading. Empty figures and headings are left out."""
    batches = tables.shown_batches(report)
    figures: dict[str, list[Figure]] = {
        "Accuracy": [
            tables.accuracy_table(report),
            charts.error_by_layer(report),
            charts.port_against_reference(report),
            charts.error_distribution(report),
            charts.right_answers(report),
            *charts.confusion_matrices(report),
            charts.predicted_against_true(report),
            tables.worst_table(report),
        ],
        "Speed": [
            tables.speed_table(report),
            *(charts.time_per_sample(report, batch) for batch in batches),
            charts.throughput(report),
            charts.time_by_layer(report),
        ],
        "Builds": [tables.build_table(report)],
    }
    shown = {heading: list(filter(has_content, each)) for heading, each in figures.items()}
    return {heading: each for heading, each in shown.items() if each}


def has_content(figure: Figure) -> bool:
    match figure:
        case Table():
            return bool(figure.rows) and len(figure.columns) > 1
        case Chart():
            return bool(figure.series)
    return True
