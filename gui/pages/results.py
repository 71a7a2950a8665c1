"""The Results tab: a verdict per target, then the report's figures."""

import re
from collections.abc import Callable

from PySide6.QtWidgets import QLayout, QSizePolicy, QStackedWidget, QTabBar, QWidget

from core.report import Report, charts
from core.report.figures import Figure, Table
from core.report.sections import has_content, sections
from core.report.tables import shown_batches
from core.report.verdicts import Verdict, verdicts
from gui.figures.card import FigureCard
from gui.session import Session
from gui.widgets import Dot, Hint, Label, button, clear, code_view, column, frame, row, scrolled

_MARKS = {"good": "✓ ", "unsure": "", "bad": "✕ "}
_MOST_QUOTED = 20_000  # characters
_NARROW_TABLE = 4  # columns that fit half of the page


class ResultsPage(QStackedWidget):
    def __init__(self, session: Session, open_page: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self._sections: dict[str, list[Figure]] = {}
        self._verdicts = column(gap=10)
        self.headings = QTabBar(expanding=False, drawBase=False, usesScrollButtons=False)
        self.headings.setProperty("role", "pills")
        self.headings.setAccessibleName("Part of the report")
        self.headings.currentChanged.connect(self.show_figures)
        self._figures = column(gap=10)
        page = column(
            self._verdicts,
            row(self.headings, None, button("Open report.html", open_page, "link")),
            gap=10,
        )
        page.addLayout(self._figures, 1)
        self._area = scrolled(page)
        hint = Hint(
            "No results yet",
            "Press Export. Each port is then run beside the original, and this tab shows whether"
            " it gives the same answers and how much faster it is.",
        )
        self.addWidget(frame(column(hint)))
        self.addWidget(self._area)
        session.report_changed.connect(self._show)

    def _show(self) -> None:
        report = self._session.report
        self.setCurrentIndex(report is not None)
        clear(self._verdicts)
        self._sections = {}
        if report:
            self._verdicts.addLayout(_side_by_side(list(map(_verdict, verdicts(report)))))
            if remarks := _remarks(report):
                self._verdicts.addWidget(frame(column(*remarks, gap=5, margin=10)))
            overview = _overview(report)
            self._sections = ({"Overview": overview} if overview else {}) | sections(report)
        self.headings.blockSignals(True)
        while self.headings.count():
            self.headings.removeTab(0)
        for heading in self._sections:
            self.headings.addTab(heading)
        self.headings.blockSignals(False)
        self._area.verticalScrollBar().setValue(0)
        self.show_figures()

    def show_figures(self) -> None:
        """Two to a row. A wide table, or a figure that is left over, takes the whole row."""
        clear(self._figures)
        rows: list[list[Figure]] = []
        for figure in self._sections.get(self.headings.tabText(self.headings.currentIndex()), ()):
            if rows and len(rows[-1]) == 1 and not (_is_wide(figure) or _is_wide(rows[-1][0])):
                rows[-1].append(figure)
            else:
                rows.append([figure])
        for figures in rows:
            line = _side_by_side([FigureCard(each, self._session.complain) for each in figures])
            self._figures.addLayout(line, not all(isinstance(each, Table) for each in figures))
        self._figures.addStretch(0)


def _side_by_side(cards: list[QWidget]) -> QLayout:
    line = row(gap=10)
    for card in cards:
        card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        line.addWidget(card, 1)
    return line


def _verdict(verdict: Verdict) -> QWidget:
    status = Label(role="heading")
    status.say(f"{_MARKS[verdict.tone]}{verdict.status.capitalize()}", verdict.tone)
    title = row(Dot(verdict.colour), Label(verdict.title, "heading"), None, status, gap=7)
    first, *others = re.split(r"(?<=\.) ", verdict.text, maxsplit=1)
    lines = [Label(first, "muted", wrap=True), *(Label(text, wrap=True) for text in others)]
    layout = column(title, *map(Label.selectable, lines), None, gap=4)
    layout.setContentsMargins(14, 10, 14, 10)
    return frame(layout)


def _remarks(report: Report) -> list[QWidget]:
    """The reasons behind the verdicts, each once, and the report's notes."""
    reasons: dict[str, list[Verdict]] = {}
    for verdict in verdicts(report):
        if verdict.detail:
            reasons.setdefault(verdict.detail, []).append(verdict)
    remarks: list[QWidget] = []
    for reason, sharing in reasons.items():
        who = ", ".join(verdict.title for verdict in sharing)
        if sharing[0].status == "failed":
            view = code_view(f"Why {who} failed")
            view.setPlainText(reason[-_MOST_QUOTED:])
            view.setFixedHeight(view.fontMetrics().height() * min(8, view.blockCount() + 1) + 10)
            remarks += [Label(view.accessibleName(), "strong"), view]
        else:
            remarks.append(Label(f"{who}: {reason}", wrap=True).selectable())
    return remarks + [Label(note, "muted", wrap=True).selectable() for note in report.notes]


def _is_wide(figure: Figure) -> bool:
    return isinstance(figure, Table) and len(figure.columns) > _NARROW_TABLE


def _overview(report: Report) -> list[Figure]:
    """One chart for the answers and one for the speed, after where it goes wrong if it does."""
    figures = [
        charts.error_by_layer(report),
        charts.port_against_reference(report),
        *(charts.time_per_sample(report, batch) for batch in shown_batches(report)[:1]),
    ]
    return list(filter(has_content, figures))
