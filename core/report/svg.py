"""Draws a chart as SVG. The page's style sheet colours its text and its grid."""

from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

from core.report.figures import COLOURS, Chart, Series
from core.report.scales import Scale, covering

_WIDTH, _PLOT_HEIGHT = 520, 250
_TOP, _RIGHT, _BOTTOM = 16, 26, 46
_LETTER = 6.6  # a generous width of one character
_LONGEST_CATEGORY = 24
_BAR, _BAR_GAP = 16, 10


@dataclass(frozen=True)
class _Frame:
    left: float
    right: float
    bottom: float
    across: Scale
    up: Scale

    def x(self, value: float) -> float:
        return self.left + self.across.fraction(value) * (self.right - self.left)

    def y(self, value: float) -> float:
        return self.bottom - self.up.fraction(value) * (self.bottom - _TOP)


def draw(chart: Chart) -> str:
    svg = Element("svg", role="img", attrib={"aria-label": chart.title})
    frame = _bars(svg, chart) if chart.kind == "bars" else _plot(svg, chart)
    svg.set("viewBox", f"0 0 {_WIDTH} {frame.bottom + _BOTTOM:g}")
    return tostring(svg, encoding="unicode")


def _bars(svg: Element, chart: Chart) -> _Frame:
    names = [_shortened(name) for name in chart.y.categories]
    groups: list[list[tuple[Series, float, str]]] = [[] for _ in names]
    for series in chart.series:
        for x, y, text in zip(series.x, series.y, series.texts, strict=True):
            groups[int(y)].append((series, x, text))
    values = [x for series in chart.series for x in series.x]
    across = covering([*values, min(values) / 2 if chart.x.log else 0], chart.x.log)
    row = _BAR * max(map(len, groups)) + _BAR_GAP
    left = 12 + _LETTER * max(map(len, names))
    room = min(
        (_WIDTH - left - 8 - _LETTER * len(text)) / (across.fraction(x) or 1e-9)
        for group in groups
        for _, x, text in group
    )
    right = left + min(room, _WIDTH - _RIGHT - left)
    frame = _Frame(left, right, _TOP + row * len(names), across, Scale((len(names) - 0.5, -0.5)))
    _x_axis(svg, chart, frame)
    for position, (name, group) in enumerate(zip(names, groups, strict=True)):
        middle = frame.y(position)
        _hover(_add(svg, "text", name, "end", x=left - 6, y=middle), chart.y.categories[position])
        for place, (series, value, text) in enumerate(group):
            top, end = middle + (place - len(group) / 2) * _BAR, frame.x(value)
            size = {"width": max(1, end - left), "height": _BAR - 1}
            bar = _add(svg, "rect", x=left, y=top, fill=series.colour, **size)
            _hover(bar, f"{series.name}: {text}")
            _add(svg, "text", text, "value", x=end + 5, y=top + _BAR / 2)
    return frame


def _plot(svg: Element, chart: Chart) -> _Frame:
    values = {
        "x": [x for series in chart.series for x in series.x],
        "y": [y for series in chart.series for y in series.y],
    }
    if chart.limit:
        values[chart.limit.axis].append(chart.limit.value)
    if chart.diagonal:
        values["x"] = values["y"] = values["x"] + values["y"]
    across, up = covering(values["x"], chart.x.log), covering(values["y"], chart.y.log)
    left = 30 + _LETTER * max(len(chart.y.spell(tick)) for tick in up.ticks)
    frame = _Frame(left, _WIDTH - _RIGHT, _TOP + _PLOT_HEIGHT, across, up)
    _x_axis(svg, chart, frame)
    for tick in up.ticks:
        _line(svg, "grid", (left, frame.y(tick)), (frame.right, frame.y(tick)))
        _add(svg, "text", chart.y.spell(tick), "end", x=left - 6, y=frame.y(tick))
    turned = f"translate(10 {_TOP + _PLOT_HEIGHT / 2}) rotate(-90)"
    _add(svg, "text", chart.y.title, "middle title", transform=turned)
    if chart.diagonal:
        _line(svg, "guide", (left, frame.bottom), (frame.right, _TOP))
    for below, series in enumerate(chart.series):
        _series(svg, chart, series, frame, len(chart.series) - 1 - below)
    if limit := chart.limit:
        if limit.axis == "x":
            start, end = (frame.x(limit.value), frame.bottom), (frame.x(limit.value), float(_TOP))
        else:
            start, end = (left, frame.y(limit.value)), (frame.right, frame.y(limit.value))
        _line(svg, "guide", start, end).set("style", f"stroke:{COLOURS['limit']}")
        _add(svg, "text", limit.text, "end value", x=end[0], y=end[1] - 8)
    return frame


def _series(svg: Element, chart: Chart, series: Series, frame: _Frame, above: int) -> None:
    """It is drawn wider than the series above it, so that equal ones all show."""
    places = [(frame.x(x), frame.y(y)) for x, y in zip(series.x, series.y, strict=True)]
    pairs = [f"{x:.1f} {y:.1f}" for x, y in places]
    if chart.kind == "points":
        path, width = "".join(f"M{pair}h0" for pair in dict.fromkeys(pairs)), 3.5 + 3 * above
    else:
        path, width = "M" + "L".join(pairs), 2 + (1.5 * above if chart.kind == "steps" else 0)
    line = _add(svg, "path", "", "series", d=path, stroke=series.colour, stroke_width=width)
    _hover(line, series.name)
    for index, (x, y) in enumerate(places if chart.kind == "lines" else ()):
        where = series.texts[index] if series.texts else chart.x.spell(series.x[index])
        dot = _add(svg, "circle", cx=x, cy=y, r=3.5, fill=series.colour)
        _hover(dot, f"{series.name} at {where}: {chart.y.spell(series.y[index])}")


def _x_axis(svg: Element, chart: Chart, frame: _Frame) -> None:
    ticks = frame.across.ticks
    needed = len(ticks) * _LETTER * max(len(chart.x.spell(tick)) for tick in ticks)
    every = 1 + (needed > frame.right - frame.left)
    for index, tick in enumerate(ticks):
        _line(svg, "grid", (frame.x(tick), _TOP), (frame.x(tick), frame.bottom))
        if index % every == 0:
            _add(svg, "text", chart.x.spell(tick), "middle", x=frame.x(tick), y=frame.bottom + 13)
    middle = (frame.left + frame.right) / 2
    _add(svg, "text", chart.x.title, "middle title", x=middle, y=frame.bottom + 34)


def _line(svg: Element, style: str, a: tuple[float, float], b: tuple[float, float]) -> Element:
    return _add(svg, "line", "", style, x1=a[0], y1=a[1], x2=b[0], y2=b[1])


def _add(
    parent: Element, tag: str, text: str = "", style: str = "", /, **attributes: str | float
) -> Element:
    spelled = {
        key.replace("_", "-"): value if isinstance(value, str) else f"{value:.1f}"
        for key, value in attributes.items()
    }
    element = SubElement(parent, tag, spelled | ({"class": style} if style else {}))
    element.text = text
    return element


def _hover(element: Element, text: str) -> None:
    _add(element, "title", text)


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_CATEGORY else f"…{name[1 - _LONGEST_CATEGORY :]}"
