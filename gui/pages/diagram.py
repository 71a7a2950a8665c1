"""The graph of layers, to zoom, drag and click. Only what is in view is painted."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPen,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QGraphicsScene, QGraphicsView

from core.report import LayerRow
from core.text import shape_text, visible
from gui import theme
from gui.pages.arrangement import Node, arrange
from gui.widgets import tip

_WIDTH, _HEIGHT = 140, 38
_ACROSS, _DOWN = _WIDTH + 12, _HEIGHT + 20
_READABLE = 0.4  # the smallest zoom that shows text
_MOST_PAINTED = 500  # rows in view
_STEP = 1.25


class Diagram(QGraphicsView):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setScene(QGraphicsScene(self))
        self.setAccessibleName("Diagram of the layers")
        self.setAcceptDrops(False)
        self.setMouseTracking(True)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
        self._layers: Sequence[LayerRow] = ()
        self._nodes: list[Node] = []
        self._places: dict[tuple[int, int], int] = {}
        self._selected = -1
        self._zoomed = False  # by the user
        self.display(())

    def display(self, layers: Sequence[LayerRow]) -> None:
        self._layers, self._nodes = layers, arrange(layers)
        self._places = {(node.row, node.column): index for index, node in enumerate(self._nodes)}
        self._selected, self._zoomed = -1, False
        rows = max((node.row for node in self._nodes), default=0)
        columns = max((node.column for node in self._nodes), default=0)
        self.has_branches = columns > 0
        self.setSceneRect(-6, -4, columns * _ACROSS + _WIDTH + 12, rows * _DOWN + _HEIGHT + 12)
        self._fit_width()
        self.centerOn(0, 0)
        self.viewport().update()

    def box(self, index: int) -> QRectF:
        node = self._nodes[index]
        return QRectF(node.column * _ACROSS, node.row * _DOWN, _WIDTH, _HEIGHT)

    def select(self, index: int) -> None:
        self._selected = index
        self.ensureVisible(self.box(index), 4, 30)
        self.viewport().update()

    def zoom(self, steps: float) -> None:
        self._zoomed = True
        self._set_scale(self.transform().m11() * _STEP**steps)

    def fit(self) -> None:
        self._zoomed = True
        room, area = self.maximumViewportSize(), self.sceneRect()
        self._set_scale(
            min(1, (room.width() - 4) / area.width(), (room.height() - 4) / area.height())
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if not self._zoomed:
            self._fit_width()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(event.angleDelta().y() / 120)
        else:
            super().wheelEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        move = {Qt.Key.Key_Up.value: -1, Qt.Key.Key_Down.value: 1}.get(event.key())
        if move and 0 <= self._selected + move < len(self._layers):
            self.chosen.emit(self._selected + move)
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self._layer_at(event)) is not None:
            self.chosen.emit(index)
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        lines = []
        if (index := self._layer_at(event)) is not None:
            layer = self._layers[index]
            lines = [layer.name, layer.kind, *map(shape_text, layer.shapes), layer.problem]
        self.setToolTip(tip("\n".join(filter(None, lines))))
        super().mouseMoveEvent(event)

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        first, last = rect.top() / _DOWN - 1, rect.bottom() / _DOWN + 1
        painter.setPen(QPen(QColor(theme.colours().muted), 1))
        for index, node in enumerate(self._nodes):
            for source in node.sources:
                if node.row >= first and self._nodes[source].row <= last:
                    painter.drawPath(self._edge(source, index))
        for index, node in enumerate(self._nodes):
            if first <= node.row <= last:
                self._draw_layer(painter, index)

    def _edge(self, source: int, reader: int) -> QPainterPath:
        above, below = self.box(source), self.box(reader)
        start, end = above.center().x(), below.center().x()
        top, bottom = below.top() - (_DOWN - _HEIGHT), below.top() - 1
        path = QPainterPath(QPointF(start, above.bottom()))
        path.lineTo(start, top)
        path.cubicTo(start, top + 13, end, top + 2, end, bottom - 4)
        path.lineTo(end, bottom)
        path.moveTo(end - 3, bottom - 4)
        path.lineTo(end, bottom)
        path.lineTo(end + 3, bottom - 4)
        return path

    def _draw_layer(self, painter: QPainter, index: int) -> None:
        """Layers with weights are filled."""
        layer, box, colours = self._layers[index], self.box(index), theme.colours()
        line, fill = colours.outline, colours.hover if layer.parameters else colours.card
        if index == self._selected:
            line, fill = colours.link, colours.selection
        if layer.problem:
            line, fill = colours.bad, colours.bad_fill
        painter.setPen(QPen(QColor(line), 2 if index == self._selected else 1))
        painter.setBrush(QColor(fill))
        painter.drawRoundedRect(box, 7, 7)
        if self.transform().m11() < _READABLE:
            return
        font = QFont(self.font())
        for text, size, weight, colour, top in (
            (layer.kind, 12, QFont.Weight.DemiBold, colours.text, 3),
            (layer.name, 11, QFont.Weight.Normal, colours.muted, 18),
        ):
            font.setPixelSize(size)
            font.setWeight(weight)
            painter.setFont(font)
            painter.setPen(QColor(colour))
            elide = Qt.TextElideMode.ElideMiddle
            short = QFontMetricsF(font).elidedText(visible(text[:200]), elide, _WIDTH - 8)
            area = QRectF(box.left(), box.top() + top, _WIDTH, 17)
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, short)

    def _layer_at(self, event: QMouseEvent) -> int | None:
        point = self.mapToScene(event.position().toPoint())
        index = self._places.get((int(point.y() // _DOWN), int(point.x() // _ACROSS)))
        return index if index is not None and self.box(index).contains(point) else None

    def _fit_width(self) -> None:
        scale = (self.maximumViewportSize().width() - 16) / self.sceneRect().width()
        self._set_scale(min(1, max(0.7, scale)))

    def _set_scale(self, scale: float) -> None:
        scale = min(3, max(scale, self.height() / (_MOST_PAINTED * _DOWN)))
        self.setTransform(QTransform.fromScale(scale, scale))
