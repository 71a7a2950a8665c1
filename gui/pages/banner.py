"""A message across the top of the window."""

import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from gui.widgets import Label, icon_button, restyle, row, tip

_MOST_LINES = 8
# Refusals name the command line's options.
_CONTROLS = {
    "-o": "Folder",
    "--name": "Name",
    "--data": "Check on",
    "--label": "Data > True answers",
    "--precision": "Precision",
    "--input-scale": "Scaling",
    "--input-offset": "Scaling",
    "--classes": "More options > Classes",
    "--preprocess": "More options > Scaler",
    "--stateful": "More options > State",
    "--plugin": "More options > Plugin",
    "--platform": "More options > Platform",
    "--keras-version": "More options > Keras",
    "--keras-backend": "More options > Backend",
    "--java-package": "More options > Package",
    "--shape": "on the Model tab",
    "--lambda": "on the Model tab",
    "--architecture": "a JSON file that you drop on it",
}


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self._label = Label(wrap=True).selectable()
        dismiss = icon_button("close", "Dismiss", lambda: self.display("", False))
        line = row(gap=12)
        line.addWidget(self._label, 1)
        line.addWidget(dismiss, 0, Qt.AlignmentFlag.AlignTop)
        line.setContentsMargins(16, 6, 12, 6)
        self.setLayout(line)

    def text(self) -> str:
        return self._label.text()

    def display(self, text: str, is_error: bool) -> None:
        lines = text.splitlines()
        is_long = len(lines) > _MOST_LINES
        if is_long:
            lines[_MOST_LINES - 2 : -1] = ["…"]  # the last line has the way out
        flags = dict.fromkeys(re.findall(r"(?<![\w-])-[a-z-]+", text))
        if where := [
            f"{flag} is {_CONTROLS[flag]}" for flag in flags if is_error and flag in _CONTROLS
        ]:
            lines.append(f"In this window, {'; '.join(where)}.")
        self._label.setText("\n".join(lines))
        self._label.setToolTip(tip(text) if is_long else "")
        restyle(self, "role", "error" if is_error else "notice")
        self.setVisible(bool(text))
