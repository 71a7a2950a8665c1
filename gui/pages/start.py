"""The empty window: what to drop, the built-in examples and the recent files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from core.text import visible
from gui import theme
from gui.session import Session
from gui.widgets import Elided, Label, button, column, frame, literal, row, tip
from resources.examples import EXAMPLES, Example

_WIDTH = 760
_MOST_RECENT = 3


class StartPage(QWidget):
    def __init__(self, session: Session, choose: Callable[[], object]) -> None:
        super().__init__()
        logo = QLabel()
        logo.setPixmap(theme.icon("portgui").pixmap(56, 56))
        words = [
            Label("Drop a trained model here", "hero"),
            Label("Get C++, MEX and Java code, compiled and checked against the original."),
            Label("Keras .h5 or .keras  ·  scikit-learn MLP .pkl or .joblib", "muted"),
        ]
        for each in (logo, *words):
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.open = button("Open a model…", choose, "primary")
        zone = column(None, logo, 4, *words, 10, row(None, self.open, None), None, margin=24)
        drop = frame(zone, "drop")
        drop.setMaximumHeight(360)

        self.examples = [_tile(each, partial(session.open_example, each)) for each in EXAMPLES]
        page = column(None, gap=8)
        page.addWidget(drop, 10)
        page.addSpacing(14)
        page.addWidget(
            Label("Or try an example: one click exports it and shows the report", "muted")
        )
        page.addLayout(row(*self.examples, gap=12))
        if recent := list(map(Path, session.settings.recent[:_MOST_RECENT])):
            links = [_recent(path, partial(session.open, [path])) for path in recent]
            page.addSpacing(10)
            page.addLayout(row(Label("Recent", "muted"), *links, None, gap=12))
        page.addStretch(1)
        content = frame(page, role="")
        content.setFixedWidth(_WIDTH)
        self.setLayout(row(None, content, None, margin=16))


def _tile(example: Example, action: Callable[[], object]) -> QPushButton:
    tile = button("", action, "tile")
    tile.setAccessibleName(f"Example: {example.title}")
    description = Label(example.description, "muted", wrap=True)
    tile.setLayout(column(Elided(example.title, "heading"), description, None, gap=3, margin=14))
    tile.setMinimumHeight(36 + 3 * tile.fontMetrics().height())
    return tile


def _recent(path: Path, action: Callable[[], object]) -> QPushButton:
    link = button("", action, "link")
    name = link.fontMetrics().elidedText(visible(path.name), Qt.TextElideMode.ElideMiddle, 200)
    link.setText(literal(name))
    link.setToolTip(tip(str(path)))
    return link
