"""Charts and heat maps, in pyqtgraph."""

import math
from collections.abc import Callable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath
from PySide6.QtWidgets import QWidget

from core.report.figures import COLOURS, Axis, Chart, Matrix, Series
from core.report.scales import covering
from core.text import number_text
from gui import theme
from gui.figures.canvas import Canvas, Ticks
from gui.weights import WeightPicture

_REACH = 24  # pixels from the pointer to a point that it describes
_THICKEST = 28  # pixels
_GROUP = 0.7  # of its row, that a group of bars fills


def plot(figure: Chart | Matrix | WeightPicture) -> Canvas:
    match figure:
        case Matrix():
            return MatrixPlot(figure)
        case WeightPicture():
            return WeightPlot(figure)
    return BarPlot(figure) if figure.kind == "bars" else PointPlot(figure)


def _along(axis: Axis, values: float | tuple[float, ...]) -> np.ndarray:
    return np.log10(values) if axis.log else np.asarray(values, float)


def _ticks(axis: Axis, values: list[float]) -> Ticks:
    return [(float(_along(axis, at)), axis.spell(at)) for at in covering(values, axis.log).ticks]


class BarPlot(Canvas):
    def __init__(self, chart: Chart) -> None:
        super().__init__(chart.x.title + (" (log scale)" if chart.x.log else ""), "")
        self._chart = chart
        values = [x for series in chart.series for x in series.x]
        across = _ticks(chart.x, [*values, min(values) / 2 if chart.x.log else 0])
        self._start, self._end = across[0][0], across[-1][0]
        groups: list[list[tuple[Series, float, str]]] = [[] for _ in chart.y.categories]
        for series in chart.series:
            for x, y, text in zip(series.x, series.y, series.texts, strict=True):
                groups[int(y)].append((series, float(_along(chart.x, x)), text))
        self._thickness = _GROUP / max(map(len, groups))
        self._is_grouped = self._thickness < _GROUP
        self._bars = [
            (series, x, row + (place - (len(group) - 1) / 2) * self._thickness, text)
            for row, group in enumerate(groups)
            for place, (series, x, text) in enumerate(group)
        ]
        for series in chart.series:
            xs, ys = np.transpose([(x, y) for each, x, y, _ in self._bars if each is series])
            style = {"brush": series.colour, "pen": pg.mkPen(None), "name": series.name}
            bars = pg.BarGraphItem(x0=self._start, x1=xs, y=ys, height=self._thickness, **style)
            self.view.addItem(bars)
        self.view.invertY()
        self.view.setYRange(-0.5, len(groups) - 0.5)
        self.bottom.setGrid(255)
        self.set_ticks(across, list(enumerate(chart.y.categories)))

    def fit_content(self) -> None:
        """Lengthens the axis until the text at the end of each bar has room."""
        room, width = max(self.view.width(), 1), self.fontMetrics().horizontalAdvance
        spans = [
            (x - self._start) / max(0.2, 1 - (width(text) + 8) / room)
            for _, x, _, text in self._bars
        ]
        self.view.setXRange(self._start, max(self._end, self._start + max(spans)))
        if not self._is_grouped:
            thickest = _THICKEST * len(self._chart.y.categories) / max(self.view.height(), 1)
            for bars in self.view.addedItems:
                bars.setOpts(height=min(_GROUP, thickest))

    def annotate(self, painter: QPainter) -> None:
        for _, x, y, text in self._bars:
            corner = self.place(x, y) + QPointF(5, -10)
            painter.drawText(
                QRectF(corner.x(), corner.y(), 400, 20), Qt.AlignmentFlag.AlignVCenter, text
            )

    def describe(self, point: QPointF) -> str:
        at = self.view.mapSceneToView(point).y()
        for series, _, y, text in self._bars:
            if abs(at - y) <= self._thickness / 2:
                names = dict.fromkeys([series.name, self._chart.y.categories[round(y)]])
                return f"{', '.join(names)}: {text}"
        return ""


class _Dots(pg.ScatterPlotItem):
    def paint(self, painter: QPainter, option: object, widget: QWidget | None) -> None:
        """On screen a small picture is stamped on each point. A saved file gets circles."""
        if widget is not None:
            super().paint(painter, option, widget)
            return
        plot, radius = self.getViewWidget(), self.opts["size"] / 2
        circles = QPainterPath()
        circles.setFillRule(Qt.FillRule.WindingFill)
        points = np.transpose(self.getData())
        for centre in {plot.place(x, y).toPoint() for x, y in points}:
            circles.addEllipse(QPointF(centre), radius, radius)
        painter.setTransform(self.sceneTransform().inverted()[0], combine=True)
        painter.fillPath(circles, self.opts["brush"])


class PointPlot(Canvas):
    """Each series is drawn wider than those above it, so that equal ones all show."""

    def __init__(self, chart: Chart) -> None:
        super().__init__(chart.x.title, chart.y.title)
        self._chart = chart
        self._points = [(_along(chart.x, s.x), _along(chart.y, s.y)) for s in chart.series]
        values = {
            "x": [x for series in chart.series for x in series.x],
            "y": [y for series in chart.series for y in series.y],
        }
        if chart.diagonal:
            values["x"] = values["y"] = values["x"] + values["y"]
            self._guide(0, 45, self.colours.muted)
        if limit := chart.limit:
            values[limit.axis].append(limit.value)
            at = float(_along(getattr(chart, limit.axis), limit.value))
            self._guide(at, 90 if limit.axis == "x" else 0, COLOURS["limit"])
        for index, (series, (x, y)) in enumerate(zip(chart.series, self._points, strict=True)):
            above = len(chart.series) - 1 - index
            if chart.kind != "points":
                pen = pg.mkPen(series.colour, width=2 + 1.5 * above * (chart.kind == "steps"))
                curve = pg.PlotCurveItem(x, y, pen=pen, antialias=True, name=series.name)
                if chart.kind == "steps":
                    curve.setFillLevel(0)
                    curve.setBrush(f"{series.colour}30")
                self.view.addItem(curve)
            if chart.kind != "steps":
                size = 4 + 3 * above if chart.kind == "points" else 7
                style = {"pen": None, "brush": pg.mkBrush(series.colour), "name": series.name}
                self.view.addItem(_Dots(x, y, size=size, antialias=True, **style))
        across, up = _ticks(chart.x, values["x"]), _ticks(chart.y, values["y"])
        self.view.setXRange(across[0][0], across[-1][0], padding=0.02)
        self.view.setYRange(up[0][0], up[-1][0], padding=0.03)
        self.bottom.setGrid(255)
        self.left.setGrid(255)
        self.set_ticks(across, up)

    def annotate(self, painter: QPainter) -> None:
        if limit := self._chart.limit:
            axis, area = getattr(self._chart, limit.axis), self.view.sceneBoundingRect()
            at = self.place(*[float(_along(axis, limit.value))] * 2)
            text = f"{limit.text} {axis.spell(limit.value)}"
            width, line = self.fontMetrics().horizontalAdvance(text), self.fontMetrics().height()
            corner = QPointF(area.left() + 6, max(at.y() - 5, line - 3))
            if limit.axis == "x":
                fits = at.x() - width - 6 > area.left()
                corner = QPointF(at.x() - width - 6 if fits else at.x() + 6, area.top() + line)
            painter.setPen(QColor(COLOURS["limit"]))
            painter.drawText(corner, text)

    def describe(self, point: QPointF) -> str:
        chart, at = self._chart, self.view.mapSceneToView(point)
        across, up = self.view.viewPixelSize()
        nearest = []
        for series, (x, y) in zip(chart.series, self._points, strict=True):
            distances = np.hypot((x - at.x()) / across, (y - at.y()) / up)
            nearest.append((distances.min(), series, distances.argmin()))
        reach = min(_REACH, min(distance for distance, _, _ in nearest) + 2)
        return "\n".join(
            f"{series.name}{f', {series.texts[i]}' if series.texts else ''}:"
            f" {chart.x.title} {chart.x.spell(series.x[i])},"
            f" {chart.y.title} {chart.y.spell(series.y[i])}"
            for distance, series, i in nearest
            if distance <= reach
        )

    def _guide(self, at: float, angle: int, colour: str) -> None:
        pen = pg.mkPen(colour, style=Qt.PenStyle.DashLine)
        self.view.addItem(pg.InfiniteLine((at, at), angle, pen))


class _HeatMap(Canvas):
    """The cell in row i and column j is centred on (j, i), with the first row on top."""

    def __init__(
        self,
        titles: tuple[str, str],
        cells: np.ndarray,
        levels: tuple[float, float],
        colours: list[str],
        spell: Callable[[int, int], str],
    ) -> None:
        super().__init__(*titles)
        self._shape, self._spell = cells.shape, spell
        image = pg.ImageItem(cells, axisOrder="row-major", levels=levels)
        image.setColorMap(pg.ColorMap(None, colours))
        area = QRectF(-0.5, -0.5, cells.shape[1], cells.shape[0])
        image.setRect(area)
        self.view.addItem(image)
        self.view.invertY()
        self.view.setRange(area)

    def describe(self, point: QPointF) -> str:
        at = self.view.mapSceneToView(point)
        row, column = math.floor(at.y() + 0.5), math.floor(at.x() + 0.5)
        inside = 0 <= row < self._shape[0] and 0 <= column < self._shape[1]
        return self._spell(row, column) if inside else ""


class MatrixPlot(_HeatMap):
    def __init__(self, matrix: Matrix) -> None:
        def spell(row: int, column: int) -> str:
            return (
                f"{matrix.row_title} {matrix.labels[row]}, {matrix.column_title.lower()}"
                f" {matrix.labels[column]}: {matrix.counts[row][column]:,}"
            )

        counts = np.array(matrix.counts, float)
        titles, colours = (matrix.column_title, matrix.row_title), theme.colours()
        levels = (0, max(counts.max(), 1))
        super().__init__(titles, counts, levels, [colours.window, matrix.colour], spell)
        self._texts = [(i, j, f"{matrix.counts[i][j]:,}") for i, j in np.argwhere(counts)]
        self.set_ticks(list(enumerate(matrix.labels)), list(enumerate(matrix.labels)))

    def annotate(self, painter: QPainter) -> None:
        """The counts, if all of them fit."""
        cell, metrics = self.place(1, 1) - self.place(0, 0), self.fontMetrics()
        if cell.y() > metrics.capHeight() + 2 and all(
            metrics.horizontalAdvance(text) < cell.x() for _, _, text in self._texts
        ):
            for row, column, text in self._texts:
                area = QRectF(
                    self.place(column - 0.5, row - 0.5), self.place(column + 0.5, row + 0.5)
                )
                painter.drawText(
                    area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text
                )


class WeightPlot(_HeatMap):
    def __init__(self, weights: WeightPicture) -> None:
        def spell(row: int, column: int) -> str:
            flat = row * weights.steps[0] * shape[-1] + column * weights.steps[1]
            where = ", ".join(map(str, np.unravel_index(flat, shape)))
            return f"{weights.name}[{where}] = {number_text(weights.cells[row, column])}"

        def ticks(side: int) -> Ticks:
            last = weights.cells.shape[side] - 1
            return [(at, f"{at * weights.steps[side]:,}") for at in sorted({0, last // 2, last})]

        shape, (below, above) = weights.shape or (1,), theme.SIGNS
        titles = ("Column (last axis)", "Row") if len(shape) > 1 else ("Position", "")
        colours = [below, theme.colours().window, above]
        super().__init__(titles, weights.cells, (-weights.reach, weights.reach), colours, spell)
        self.set_ticks(ticks(1), ticks(0) if len(shape) > 1 else [])
