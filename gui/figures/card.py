"""One figure with its title, legend and caption, and a menu to save it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint, QRectF, QSize, Qt
from PySide6.QtGui import QPaintDevice, QPainter, QPixmap, QRegion, QShowEvent
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import (
    QFileDialog,
    QFrame,
    QGraphicsView,
    QGridLayout,
    QMenu,
    QToolButton,
    QWidget,
)

from core.errors import Refusal
from core.report.figures import Chart, Figure, Matrix, Table
from gui import theme
from gui.figures.loader import loader
from gui.figures.table import TableView
from gui.weights import WeightPicture
from gui.widgets import Dot, Elided, Label, clear, column, growing, icon_button, row

_PLOT_HEIGHT, _TABLE_HEIGHT = 220, 310
_LEGEND_COLUMNS = 3
_PNG_SCALE = 2


class PlotSlot(QWidget):
    """Holds a plot, which is built when it is first seen."""

    def __init__(self) -> None:
        super().__init__()
        self.canvas: QWidget | None = None
        self._figure: Chart | Matrix | WeightPicture | None = None
        self._layout = QGridLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)

    def display(self, figure: Chart | Matrix | WeightPicture) -> None:
        self._figure = figure
        if self.isVisible():
            loader().add(self, self._build)

    def sizeHint(self) -> QSize:
        """The same with and without the plot, so that the page does not jump."""
        return self.minimumSize()

    def showEvent(self, event: QShowEvent) -> None:
        loader().add(self, self._build)

    def _build(self) -> None:
        from gui.figures.plots import plot

        if self._figure:
            clear(self._layout)
            self.canvas, self._figure = plot(self._figure), None
            self._layout.addWidget(self.canvas)
            self.canvas.show()


class FigureCard(QFrame):
    def __init__(self, figure: Figure, complain: Callable[[Exception], None]) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setAccessibleName(figure.title)
        self.figure, self._complain = figure, complain
        saver = icon_button("save", f"Save: {figure.title}", lambda: None)
        saver.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        saver.setMenu(menu := QMenu(self))
        layout = column(row(growing(Elided(figure.title, "heading")), saver), gap=4)
        layout.setContentsMargins(14, 10, 10, 10)
        self.setLayout(layout)
        if isinstance(figure, Table):
            table = TableView(figure.title)
            table.display(figure)
            table.setFixedHeight(min(table.full_height(), _TABLE_HEIGHT))
            layout.addWidget(table)
            layout.addStretch()
        else:
            layout.addLayout(_legend(figure))
            layout.addWidget(slot := PlotSlot(), 1)
            slot.setMinimumHeight(self._plot_height(figure))
            slot.display(figure)
            menu.addAction("Save as &PNG…", lambda: self._ask("png"))
            menu.addAction("Save as &SVG…", lambda: self._ask("svg"))
        menu.addAction("Save the figures as &CSV…", lambda: self._ask("csv"))
        if figure.caption:
            layout.addWidget(Label(figure.caption, "caption", wrap=True))

    def _plot_height(self, figure: Chart | Matrix) -> int:
        if isinstance(figure, Matrix):
            rows = min(len(figure.labels), 16)
        elif figure.kind == "bars":
            rows = round(1.5 * sum(len(series.x) for series in figure.series))
        else:
            rows = 0
        return max(_PLOT_HEIGHT, (rows + 3) * self.fontMetrics().height())

    def _ask(self, kind: str) -> None:
        name = "".join(c if c.isalnum() else "_" for c in self.figure.title.lower())
        dialog = QFileDialog(self, "Save", f"{name}.{kind}", f"{kind.upper()} (*.{kind})")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(kind)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(lambda path: self._save(Path(path), kind))
        dialog.open()

    def _save(self, path: Path, kind: str) -> None:
        content = QBuffer()
        content.open(QBuffer.OpenModeFlag.WriteOnly)
        if kind == "csv":
            content.write(self.figure.csv().encode())
        elif kind == "svg":
            svg = QSvgGenerator()
            svg.setOutputDevice(content)
            svg.setResolution(self.logicalDpiX())
            svg.setSize(self.size())
            svg.setViewBox(self.rect())
            self._draw(svg)
        else:
            image = QPixmap(self.size() * _PNG_SCALE)
            image.setDevicePixelRatio(_PNG_SCALE)
            self._draw(image)
            image.save(content, "PNG")
        try:
            path.write_bytes(content.data().data())
        except OSError as error:
            self._complain(Refusal(f"Cannot write {path}: {error.strerror}."))

    def _draw(self, device: QPaintDevice) -> None:
        """The card's content on a plain ground, without its border and its menu."""
        with QPainter(device) as painter:
            painter.fillRect(self.rect(), theme.colours().card)
            for child in (
                *self.findChildren(QGraphicsView),
                *self.findChildren(Label),
                *self.findChildren(Dot),
            ):
                painter.save()
                painter.translate(child.mapTo(self, QPoint()))
                if isinstance(child, QGraphicsView):
                    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                    child.render(painter, QRectF(child.rect()), child.rect())
                else:
                    child.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)
                painter.restore()


def _legend(figure: Chart | Matrix) -> QGridLayout:
    """Empty where the axis already names each series."""
    legend = QGridLayout()
    legend.setHorizontalSpacing(14)
    legend.setVerticalSpacing(0)
    if isinstance(figure, Chart) and tuple(s.name for s in figure.series) != figure.y.categories:
        columns = _LEGEND_COLUMNS + (len(figure.series) == _LEGEND_COLUMNS + 1)
        for index, series in enumerate(figure.series):
            entry = row(Dot(series.colour), Elided(series.name, "caption"), None, gap=5)
            legend.addLayout(entry, *divmod(index, columns))
        legend.setColumnStretch(columns, 1)
    return legend
