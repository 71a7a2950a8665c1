"""The Model tab: a summary, the diagram, the layer table and the selected layer."""

from collections import defaultdict

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QSplitter, QWidget

from core.report import ModelSummary, Report
from core.report.figures import TITLES, Column, Table
from core.report.tables import layer_table, model_table
from core.text import share_text, visible
from gui.figures.table import TableView
from gui.pages.details import Details
from gui.pages.diagram import Diagram
from gui.pages.remedies import Remedies
from gui.session import Session
from gui.widgets import Elided, Label, clear, column, frame, icon_button, row

_IN_HEADER = ("File", "Written by")
_SHORT_FACT = 32  # characters


class ModelPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._summary: ModelSummary | None = None
        self._selected = ""
        self._facts = row(gap=22)
        self._notes = Elided(role="caption")
        about = column(self._facts, self._notes, gap=4)
        about.setContentsMargins(14, 8, 0, 8)
        self.remedies = Remedies(session)
        self.diagram = Diagram()
        self.table = TableView("Layers")
        self.details = Details(session)

        tools = row(
            Label("Graph", "caption"),
            None,
            icon_button("minus", "Zoom out", lambda: self.diagram.zoom(-1)),
            icon_button("plus", "Zoom in", lambda: self.diagram.zoom(1)),
            icon_button("fit", "Show the whole graph", self.diagram.fit),
            gap=0,
        )
        tools.setContentsMargins(8, 0, 0, 0)
        layers = _split(Qt.Orientation.Vertical, frame(column(self.table, margin=4)), self.details)
        layers.setSizes([530, 470])
        graph = frame(column(tools, self.diagram, gap=2, margin=4))
        self._body = _split(Qt.Orientation.Horizontal, graph, layers)
        layout = column(frame(about), self.remedies, gap=10)
        layout.addWidget(self._body, 1)
        self.setLayout(layout)

        self.table.selectionModel().currentRowChanged.connect(self._show_layer)
        self.diagram.chosen.connect(self.table.selectRow)
        self.remedies.chosen.connect(self.select)
        session.opened.connect(self._forget)
        session.model_changed.connect(self._show_model)
        session.exporter.succeeded.connect(self._show_table)

    def select(self, name: str) -> None:
        """Without such a layer, the first that has a problem, or else a cost."""
        if self._summary and (layers := self._summary.layers):
            rank = [
                (row.name == name, bool(row.problem), bool(row.multiply_adds)) for row in layers
            ]
            self.table.selectRow(rank.index(max(rank)))

    def _forget(self) -> None:
        self._selected, self._summary = "", None

    def _show_model(self) -> None:
        model = self._session.model
        assert model
        self._summary = model.summary
        facts = defaultdict(list)
        for title, text in model_table(model.summary).rows:
            if title not in _IN_HEADER:
                facts[str(title)].append(visible(text))
        self._notes.setText(" ".join(facts.pop("Note", ())))
        self._notes.setVisible(bool(self._notes.text()))
        clear(self._facts)
        for title, texts in facts.items():
            value = Elided("; ".join(texts))
            fact = frame(column(Elided(title, "caption"), value, gap=1), role="")
            fact.setMaximumWidth(fact.sizeHint().width() + 4)
            # Lists of names take the room that is left.
            self._facts.addWidget(fact, 100 * (len(value.text()) > _SHORT_FACT))
        self._facts.addStretch(1)
        self.remedies.display(model)
        self.diagram.display(model.summary.layers)
        if not self._selected:  # a new model; otherwise the user's own split stays
            self._body.setSizes([2750, 7250] if self.diagram.has_branches else [2000, 8000])
        self._show_table()

    def _show_table(self) -> None:
        if summary := self._summary:
            faults = {i: layer.problem for i, layer in enumerate(summary.layers) if layer.problem}
            self.table.display(_with_times(summary, self._session.report), faults)
            self.details.setVisible(bool(summary.layers))
            self.select(self._selected)

    def _show_layer(self, current: QModelIndex) -> None:
        if self._summary and current.isValid():
            layer = self._summary.layers[current.row()]
            self._selected = layer.name
            self.diagram.select(current.row())
            self.details.display(layer)


def _split(orientation: Qt.Orientation, first: QWidget, second: QWidget) -> QSplitter:
    splitter = QSplitter(orientation, handleWidth=10, childrenCollapsible=False)
    splitter.addWidget(first)
    splitter.addWidget(second)
    return splitter


def _with_times(summary: ModelSummary, report: Report | None) -> Table:
    """The layer table, and each layer's share of the time on the first target that measured it."""
    table = layer_table(summary)
    for key, target in report.targets.items() if report else ():
        if target.layer_shares:
            times = (target.layer_shares.get(layer.name) for layer in summary.layers)
            rows = tuple((*cells, time) for cells, time in zip(table.rows, times, strict=True))
            return Table("", (*table.columns, Column(f"{TITLES[key]} time", share_text)), rows)
    return table
