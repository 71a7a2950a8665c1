"""What every plot has: a view, two axes with titles, and values on hover."""

import itertools
from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QToolTip

from gui import theme
from gui.widgets import tip

type Ticks = Sequence[tuple[float, str]]

_JUT = 100


class _Axis(pg.AxisItem):
    def boundingRect(self) -> QRectF:
        """pyqtgraph leaves out a text that juts over these bounds, as those at both ends do."""
        bounds: QRectF = super().boundingRect()
        return bounds.adjusted(-_JUT, -_JUT, _JUT, _JUT)


class Canvas(pg.GraphicsLayoutWidget):
    """Titles and notes are painted as plain text, since pyqtgraph's labels take theirs as HTML."""

    def __init__(self, x_title: str, y_title: str) -> None:
        self._titles = x_title, y_title
        self._ticks: tuple[Ticks, Ticks] | None = None
        super().__init__()
        self.colours = theme.colours()
        self.setBackground(None)
        self.setAcceptDrops(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.view = pg.ViewBox(enableMouse=False, enableMenu=False, defaultPadding=0)
        self.view.disableAutoRange()
        self.bottom, self.left = self._axis("bottom"), self._axis("left")
        self.ci.addItem(self.left, 0, 0)
        self.ci.addItem(self.view, 0, 1)
        self.ci.addItem(self.bottom, 1, 1)
        self.ci.setSpacing(0)

    def set_ticks(self, across: Ticks, up: Ticks) -> None:
        self._ticks = across, up
        self.fit()

    def fit(self) -> None:
        """Makes room for the ticks' texts, and leaves out those that would collide."""
        assert self._ticks
        across, up = self._ticks
        metrics = self.fontMetrics()
        line, width = metrics.height(), metrics.horizontalAdvance

        def shortened(ticks: Ticks, room: int) -> Ticks:
            elide = Qt.TextElideMode.ElideMiddle
            return [(at, metrics.elidedText(text, elide, room)) for at, text in ticks]

        up = shortened(up, self.width() * 2 // 5)
        left = max((width(text) for _, text in up), default=0) + 10
        title = line + 4 if self._titles[1] else 0
        across = shortened(across, max(70, (self.width() - left - title) // len(across) - 16))
        right = min(30, width(across[-1][1]) // 2 + 4)
        self.ci.setContentsMargins(title, line // 2 + 2, right, line + 2)
        self.left.setWidth(left)
        self.bottom.setHeight(line + 6)
        self.ci.layout.activate()
        self.fit_content()
        widest = max(width(text) for _, text in across) + 10
        span = self.view.width() * (across[-1][0] - across[0][0]) / self.view.viewRect().width()
        self.bottom.setTicks([_thinned(across, widest, round(span))])
        self.left.setTicks([_thinned(up, line, self.height() - 2 * line - 8)])

    def fit_content(self) -> None:
        """Adapts to a new size of the view."""

    def place(self, x: float, y: float) -> QPointF:
        """Where a point of the plot lies in the widget."""
        point: QPointF = self.view.mapViewToScene(QPointF(x, y))
        return point

    def describe(self, point: QPointF) -> str:
        """What is under the pointer."""
        raise NotImplementedError

    def annotate(self, painter: QPainter) -> None:
        """Paints over the plot, in the widget's coordinates."""

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        painter.save()
        painter.setFont(self.font())
        painter.setPen(QColor(self.colours.text))
        self.annotate(painter)
        area, line = self.view.sceneBoundingRect(), self.fontMetrics().height()
        centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
        painter.setPen(QColor(self.colours.muted))
        below = QRectF(area.left(), self.height() - line - 1, area.width(), line)
        painter.drawText(below, centred, self._titles[0])
        painter.rotate(-90)
        painter.drawText(QRectF(-area.bottom(), 0, area.height(), line), centred, self._titles[1])
        painter.restore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._ticks:
            self.fit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        text = self.describe(event.position())
        QToolTip.showText(event.globalPosition().toPoint(), tip(text), self)

    def viewportEvent(self, event: QEvent) -> bool:
        """When the pointer rests, the scene would put its own empty tooltip in place of ours."""
        return event.type() == QEvent.Type.ToolTip or super().viewportEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        QToolTip.hideText()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """The page scrolls, not the plot."""
        event.ignore()

    def _axis(self, side: str) -> pg.AxisItem:
        axis = _Axis(
            side,
            pen=self.colours.outline,
            textPen=self.colours.muted,
            tickPen=self.colours.line,
            linkView=self.view,
        )
        axis.setStyle(tickLength=0, tickTextOffset=4, tickFont=self.font(), textFillLimits=[])
        axis.setZValue(-1000)
        return axis


def _thinned(ticks: Ticks, each: int, room: int) -> Ticks:
    every = max(1, -(-each * (len(ticks) - 1) // max(room, 1)))
    return list(itertools.islice(ticks, 0, None, every))
