"""Shows a `Table` of the report, spelling only the cells that are on screen."""

from collections.abc import Mapping
from heapq import nlargest

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from core.report.figures import Table
from core.text import visible
from gui import theme
from gui.widgets import tip

type _Index = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
_TEXT, _TIP, _ALIGNMENT, _COLOUR = (
    Qt.ItemDataRole.DisplayRole.value,
    Qt.ItemDataRole.ToolTipRole.value,
    Qt.ItemDataRole.TextAlignmentRole.value,
    Qt.ItemDataRole.ForegroundRole.value,
)
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_PADDING = 18
_MEASURED_ROWS = 30
_NARROWEST = 112  # that a column of text is squeezed to


class _Model(QAbstractTableModel):
    table = Table("", (), ())
    faults: Mapping[int, str] = {}

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(self.table.columns)

    def text(self, row: int, column: int) -> str:
        cell = self.table.rows[row][column]
        if isinstance(cell, str):
            cell = cell[:300]
        text = "" if cell is None else (self.table.columns[column].spell or visible)(cell)
        return f"⚠ {text}" if column == 0 and row in self.faults else text

    def data(self, index: _Index, role: int = _TEXT) -> object:
        if role == _TEXT:
            return self.text(index.row(), index.column())
        if role == _ALIGNMENT:
            return _RIGHT if self.table.columns[index.column()].spell else _LEFT
        if role == _COLOUR and index.row() in self.faults:
            return QColor(theme.colours().bad)
        if role == _TIP:
            return tip(self.faults.get(index.row()) or self.text(index.row(), index.column()))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> object:
        if orientation == Qt.Orientation.Horizontal and section < len(self.table.columns):
            if role == _TEXT:
                return visible(self.table.columns[section].title)
            if role == _ALIGNMENT:
                return _RIGHT if self.table.columns[section].spell else _LEFT
        return None


class TableView(QTableView):
    """The columns share the width. Where it is short, the widest columns of text give way."""

    def __init__(self, name: str) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName(name)
        self._model = _Model(self)
        self._widths: list[int] = []
        self.setModel(self._model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.horizontalHeader().setHighlightSections(False)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 11)

    @property
    def table(self) -> Table:
        return self._model.table

    def display(self, table: Table, faults: Mapping[int, str] | None = None) -> None:
        """`faults` marks rows, each with the reason."""
        self._model.beginResetModel()
        self._model.table, self._model.faults = table, faults or {}
        self._model.endResetModel()
        self.horizontalHeader().ensurePolished()
        self._widths = list(map(self._wanted_width, range(len(table.columns))))
        self._share_width()

    def full_height(self) -> int:
        rows = self.verticalHeader().defaultSectionSize() * len(self.table.rows)
        return self.horizontalHeader().sizeHint().height() + rows + 12

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_width()

    def _wanted_width(self, index: int) -> int:
        """Of the title, the first rows, and the longest texts or the largest numbers."""
        cells = (row[index] or 0 for row in self.table.rows)
        sizes = [len(cell) if isinstance(cell, str) else abs(cell) for cell in cells]
        rows = range(len(sizes))
        measured = (*rows[:_MEASURED_ROWS], *nlargest(5, rows, key=sizes.__getitem__))
        texts = {self._model.text(row, index) for row in measured}
        header = self.horizontalHeader().fontMetrics()
        title = header.horizontalAdvance(self.table.columns[index].title)
        return _PADDING + max([title, *map(self.fontMetrics().horizontalAdvance, texts)])

    def _share_width(self) -> None:
        room, widths = self.viewport().width(), self._widths
        cap = min(max(widths, default=0), room)
        while sum(widths) > room and (cap := cap - 4) >= _NARROWEST:
            columns = zip(self.table.columns, widths, strict=True)
            widths = [width if column.spell else min(width, cap) for column, width in columns]
        total = sum(widths)
        for index, width in enumerate(widths):
            self.setColumnWidth(index, max(width, width * room // total))
