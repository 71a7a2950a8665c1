"""The Data tab: the start of the data file, and which column holds the true answers."""

from collections.abc import Callable

from PySide6.QtWidgets import QStackedWidget

from core.report.figures import Column, Table
from core.text import visible
from gui.fields import Choice
from gui.figures.table import TableView
from gui.session import Session
from gui.widgets import Elided, Hint, Label, button, column, frame, row

_MOST_COLUMNS = 100


class DataPage(QStackedWidget):
    def __init__(self, session: Session, choose: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self._choose = button("Choose a data file…", choose)
        self._hint = Hint("", "", self._choose)
        self._name, self._extent = Elided(role="heading"), Elided(role="caption")
        self.label = Choice("Column of true answers", self._choose_label)
        self.label.setMinimumContentsLength(16)
        self.table = TableView("Start of the data file")
        remove = button("Remove", lambda: session.change(data=None))
        title = column(self._name, self._extent, gap=0)
        top = row(title, None, Label("True answers"), self.label, remove)
        self.addWidget(frame(column(self._hint)))
        self.addWidget(frame(column(top, self.table, margin=12)))
        session.data_changed.connect(self._show)

    def _choose_label(self, name: str | None) -> None:
        self._session.change(label=name)
        self._show()

    def _show(self) -> None:
        request, preview = self._session.request, self._session.preview
        self.setCurrentIndex(preview is not None)
        self._choose.setVisible(request is not None and request.data is None)
        if request is None:
            self._say("A saved report", "It holds the results, but not the samples.")
        elif request.data is None:
            self._say(
                "Data is optional",
                "Without it, the ports are checked on random samples. Drop a CSV, Excel, NumPy or"
                " MATLAB file to check on your own, and to see the share of right answers.",
            )
        elif preview is None:
            self._say("Reading…", visible(request.data.name))
        else:
            names = preview.columns
            labels = (None, *names, request.label)  # a restored label may be a position or a list
            self.label.offer({x: "None" if x is None else x for x in labels}, request.label)
            # The true answers come first, so that they are in view however wide the file is.
            order = sorted(range(len(names)), key=lambda i: names[i] != request.label)
            shown = order[:_MOST_COLUMNS]
            titles = (
                f"{names[i]} (true)" if names[i] == request.label else names[i] for i in shown
            )
            rows = tuple(tuple(cells[i] for i in shown) for cells in preview.rows)
            self.table.display(Table("", tuple(Column(title, visible) for title in titles), rows))
            self._name.setText(visible(request.data.name))
            part = f"{len(shown)} of " if len(shown) < len(names) else ""
            self._extent.setText(f"The first {len(rows):,} rows, {part}{len(names):,} columns")

    def _say(self, title: str, text: str) -> None:
        self._hint.title.setText(title)
        self._hint.text.setText(text)
