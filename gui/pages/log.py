"""The Log tab: every command of the export, and the tools' own words."""

import re
from collections import deque

from PySide6.QtCore import QTimer
from PySide6.QtGui import QColor, QSyntaxHighlighter
from PySide6.QtWidgets import QStackedWidget

from gui import theme
from gui.session import Session
from gui.widgets import Hint, code_view, column, frame

_MOST_LINES = 5000
_MOST_CHARACTERS = 2000  # of one line
_LINES_PER_TURN = 100


class _MutedCommands(QSyntaxHighlighter):
    """So that what the tools say stands out."""

    def highlightBlock(self, text: str) -> None:
        if re.match(r"(\[\w+\] )?\$ ", text):
            self.setFormat(0, len(text), QColor(theme.colours().muted))


class LogPage(QStackedWidget):
    """A compiler can print faster than lines can be laid out, so they wait their turn."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.view = code_view("Log")
        self.view.setMaximumBlockCount(_MOST_LINES)
        self.highlighter = _MutedCommands(self.view.document())
        self._waiting: deque[str] = deque(maxlen=_MOST_LINES)
        self._timer = QTimer(self, interval=20)
        self._timer.timeout.connect(self._flush)
        hint = Hint(
            "Nothing has run yet", "An export lists its commands here, with what the compilers say."
        )
        self.addWidget(frame(column(hint)))
        self.addWidget(frame(column(self.view, margin=8)))
        session.exporter.logged.connect(self._add)
        session.exporter.started.connect(self._clear)
        session.opened.connect(self._clear)

    def _add(self, text: str) -> None:
        self._waiting.extend(line[:_MOST_CHARACTERS] for line in text.splitlines())
        if not self._timer.isActive():
            self._timer.start()

    def _clear(self) -> None:
        self._waiting.clear()
        self.view.clear()
        self.setCurrentIndex(0)

    def _flush(self) -> None:
        count = min(len(self._waiting), _LINES_PER_TURN)
        if lines := [self._waiting.popleft() for _ in range(count)]:
            self.view.appendPlainText("\n".join(lines))
            self.setCurrentIndex(1)
        else:
            self._timer.stop()
