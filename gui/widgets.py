"""Small parts that every page uses. They show any string as plain text, never as markup."""

import html
from collections.abc import Callable

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFontDatabase, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from gui import theme

type Part = QWidget | QLayout | int | None  # a number is a gap, and None is a stretch

_MOST_CHARACTERS = 3000


class Label(QLabel):
    def __init__(self, text: str = "", role: str = "", wrap: bool = False) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
        self.setProperty("role", role)
        self.setText(text)
        if wrap:
            self.setMinimumWidth(1)

    def setText(self, text: str) -> None:
        super().setText(text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…")

    def say(self, text: str, tone: str = "") -> None:
        """Sets the text and its colour, and takes no room without a text."""
        self.setText(text)
        self.setHidden(not text)
        restyle(self, "tone", tone)

    def selectable(self) -> Label:
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        return self


class Elided(Label):
    """One line that gives way when room is short. Its tooltip has the whole text."""

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(tip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(min(40, self.sizeHint().width()), self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        line = " ".join(self.text().splitlines())
        text = self.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, self.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class Dot(QWidget):
    """A target's colour, as in the charts."""

    def __init__(self, colour: str) -> None:
        super().__init__()
        self._colour = QColor(colour)
        self.setFixedSize(10, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self._colour)
            painter.drawEllipse(QRect(0, (self.height() - 10) // 2, 10, 10))


class Hint(QWidget):
    """Stands where there is nothing to show yet, and says how to get it."""

    def __init__(self, title: str, text: str, *below: QWidget) -> None:
        super().__init__()
        self.title, self.text = Label(title, "heading"), Label(text, "muted", wrap=True)
        for each in (self.title, self.text):
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        words = column(None, self.title, self.text, 4, row(None, *below, None), None)
        layout = row(None, words, None, margin=12)
        for index, stretch in enumerate((1, 4, 1)):
            layout.setStretch(index, stretch)
        self.setLayout(layout)


def tip(text: str) -> str:
    """A tooltip has no plain-text mode, so its text is escaped."""
    escaped = html.escape(text[:_MOST_CHARACTERS])
    spaces = "pre" if max(map(len, text.splitlines()), default=0) < 80 else "pre-wrap"
    return f'<p style="white-space:{spaces}">{escaped}</p>' if text else ""


def literal(text: str) -> str:
    """For menus and buttons, where an ampersand marks a shortcut."""
    return text.replace("&", "&&")


def restyle(widget: QWidget, name: str, value: str) -> None:
    """Changes a property that the style sheet selects on."""
    if (widget.property(name) or "") != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def button(text: str, action: Callable[[], object], role: str = "") -> QPushButton:
    made = QPushButton(text, autoDefault=True)  # so that Enter presses it
    made.setProperty("role", role)
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.clicked.connect(lambda: action())
    return made


def icon_button(icon: str, name: str, action: Callable[[], object]) -> QToolButton:
    made = QToolButton()
    made.setIcon(theme.icon(icon))
    made.setToolTip(tip(name))
    made.setAccessibleName(name)
    made.clicked.connect(lambda: action())
    return made


def code_view(name: str) -> QPlainTextEdit:
    view = QPlainTextEdit(readOnly=True, tabChangesFocus=True, undoRedoEnabled=False)
    flag = Qt.TextInteractionFlag
    view.setTextInteractionFlags(flag.TextSelectableByMouse | flag.TextSelectableByKeyboard)
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSizeF(view.font().pointSizeF())
    view.setFont(font)
    view.setAccessibleName(name)
    view.setAcceptDrops(False)
    return view


def row(*parts: Part, gap: int = 8, margin: int = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, gap, margin)


def column(*parts: Part, gap: int = 8, margin: int = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, gap, margin)


def frame(layout: QLayout, role: str = "card") -> QFrame:
    made = QFrame()
    made.setProperty("role", role)
    made.setLayout(layout)
    return made


def growing[W: QWidget](widget: W) -> W:
    """Takes the spare width of its row."""
    policy = widget.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Expanding)
    widget.setSizePolicy(policy)
    return widget


def scrolled(layout: QLayout) -> QScrollArea:
    content = QWidget()
    content.setObjectName("scrolled")
    content.setLayout(layout)
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)
            inner.deleteLater()


def _filled[L: QBoxLayout](layout: L, parts: tuple[Part, ...], gap: int, margin: int) -> L:
    layout.setSpacing(gap)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        match part:
            case None:
                layout.addStretch(1)
            case int():
                layout.addSpacing(part)
            case QLayout():
                layout.addLayout(part)
            case _:
                layout.addWidget(part)
    return layout
