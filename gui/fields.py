"""Controls that hand their value on when the user has finished with them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit

from core.errors import Refusal
from core.text import visible
from gui import theme
from gui.widgets import Label, tip


class Field(QLineEdit):
    """`take` gets the text, and may raise `Refusal`, which `complaint` then shows."""

    def __init__(self, name: str, take: Callable[[str], object], placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder)
        self.setAccessibleName(name)
        self.setAcceptDrops(False)  # a dropped file belongs to the window
        self.complaint = Label(role="caption", wrap=True)
        self.complaint.hide()
        self._take = take
        self.taken = ""  # the text of the value that is in force
        self.editingFinished.connect(self.commit)

    def event(self, event: QEvent) -> bool:
        """On X11 a line edit would keep Ctrl+E, which is Export, for going to the end."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            return QKeySequence(event.keyCombination()) != QKeySequence("Ctrl+E") and super().event(
                event
            )
        return super().event(event)

    def commit(self) -> bool:
        """Whether the text is good."""
        try:
            if (text := self.text()) != self.taken:
                self._take(text.strip())
                self.taken = self.text()
        except Refusal as refusal:
            self.complaint.say(str(refusal), "bad")
            return False
        self.complaint.say("")
        return True

    def display(self, text: str) -> None:
        """Shows a value that is already in force."""
        self.taken = text
        self.setText(text)
        self.setCursorPosition(0)
        self.complaint.say("")


class PathField(Field):
    """`kinds` is a file dialog's filter, or None for a folder."""

    def __init__(
        self, name: str, take: Callable[[Path | None], object], placeholder: str, kinds: str | None
    ) -> None:
        super().__init__(name, lambda text: take(_path(text)), placeholder)
        self._kinds = kinds
        self._path: Path | None = None
        browse = self.addAction(theme.icon("folder"), QLineEdit.ActionPosition.TrailingPosition)
        browse.setText(f"Choose: {name}")
        browse.setToolTip(tip("Choose…"))
        browse.triggered.connect(self.browse)

    def display_path(self, path: Path | None) -> None:
        if path != self._path:
            self._path = path
            self.display(self._spelled())
            self.setToolTip(tip(str(path or "")))

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._respell()
        super().focusInEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._respell()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._respell()

    def browse(self) -> None:
        title, start = self.accessibleName(), str(self._path or "")
        if self._kinds is None:
            chosen = QFileDialog.getExistingDirectory(self, title, start)
        else:
            chosen, _ = QFileDialog.getOpenFileName(self, title, start, self._kinds)
        if chosen:
            self.setText(chosen)
            self.commit()

    def _respell(self) -> None:
        if self.text() == self.taken != self._spelled():
            self.display(self._spelled())

    def _spelled(self) -> str:
        """The whole path while it is edited, and otherwise as much of its end as fits."""
        if self._path is None or self.hasFocus():
            return str(self._path or "")
        parts, room = self._path.parts, self.width() - 44
        ends = [self._path, *(Path("…", *parts[start:]) for start in range(2, len(parts)))]
        fitting = (end for end in ends if self.fontMetrics().horizontalAdvance(str(end)) <= room)
        return str(next(fitting, ends[-1]))


class Choice(QComboBox):
    def __init__(self, name: str, take: Callable[[str | None], object]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        self.activated.connect(lambda index: take(self.itemData(index)))

    def offer(self, titles: Mapping[Any, str], chosen: str | None) -> None:
        self.clear()
        for value, title in titles.items():
            self.addItem(visible(title), value)
        self.setCurrentIndex(list(titles).index(chosen) if chosen in titles else 0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling past an option must not change it."""
        event.ignore()


def _path(text: str) -> Path | None:
    try:
        return Path(text).expanduser().absolute() if text else None
    except RuntimeError:
        raise Refusal(f"{text!r} starts with the home folder of an unknown user.") from None
