"""Preferences, and the questions before anything is overwritten, changed or run."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from core.errors import WouldChange, WouldOverwrite
from core.report.figures import TITLES
from core.targets.base import Missing
from core.text import visible
from gui.fields import PathField
from gui.session import Session
from gui.widgets import Label, button, code_view, column, frame, row

_PROGRAMS = {
    "cpp": "A compiler, such as g++ or clang++",
    "mex": "The program matlab or octave, or its folder",
    "java": "The program javac, or the JDK’s folder",
}
_MOST_LISTED = 500


class _Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(560)


class Preferences(_Dialog):
    """A path takes effect at once, and what is found with it shows below it."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Preferences")
        self._session = session
        self.fields: dict[str, PathField] = {}
        self._found: dict[str, Label] = {}
        grid = QGridLayout()
        grid.setVerticalSpacing(3)
        for index, (key, program) in enumerate(_PROGRAMS.items()):
            field = PathField(f"{TITLES[key]} toolchain", partial(self._take, key), program, "")
            self.fields[key], self._found[key] = field, Label(role="caption", wrap=True)
            grid.addWidget(Label(TITLES[key], "strong"), 2 * index, 0)
            grid.addWidget(field, 2 * index, 1)
            grid.addLayout(column(field.complaint, self._found[key], 8, gap=0), 2 * index + 1, 1)
        close = button("Close", self.accept)
        close.setAutoDefault(False)  # Enter tries a path
        about = Label("Leave a path empty, and portgui finds the toolchain itself.", "muted")
        title = Label("Toolchains", "heading")
        self.setLayout(column(title, about, 6, grid, None, row(None, close), margin=18))
        session.exporter.changed.connect(self._show)
        session.find_toolchains()
        self._show()

    def _take(self, key: str, path: Path | None) -> None:
        others = {k: given for k, given in self._session.settings.toolchains.items() if k != key}
        self._session.choose_toolchains(others | {key: str(path)} if path else others)
        self._show()

    def _show(self) -> None:
        for key, label in self._found.items():
            path = self._session.settings.toolchains.get(key)
            self.fields[key].display_path(Path(path) if path else None)
            found = self._session.exporter.toolchains.get(key)
            if isinstance(found, Missing):
                label.say(found.advice, "unsure")
            else:
                label.say(f"Found {found.description}" if found else "Looking…")


class _Confirmation(_Dialog):
    """Lists what an action affects. Declining is the default."""

    def __init__(
        self,
        parent: QWidget,
        heading: str,
        explanation: str,
        items: Sequence[object],
        answers: tuple[str, str],  # the texts of the buttons that accept and decline
    ) -> None:
        super().__init__(parent, f"{answers[0]}?")
        lines = [visible(item) for item in items[:_MOST_LISTED]]
        if remaining_count := len(items) - len(lines):
            lines.append(f"and {remaining_count:,} more")
        self.items = code_view(heading)
        self.items.setPlainText("\n".join(lines))
        self.items.setMaximumHeight(130)
        self.accept_button = button(answers[0], self.accept, "large")
        self.decline_button = button(answers[1], self.reject, "primary")
        self.setLayout(
            column(
                Label(heading, "heading"),
                Label(explanation, wrap=True),
                frame(column(self.items, margin=4)),
                6,
                row(None, self.accept_button, self.decline_button),
                margin=18,
            )
        )
        self.decline_button.setDefault(True)
        self.decline_button.setFocus()


class Overwrite(_Confirmation):
    def __init__(self, parent: QWidget, refusal: WouldOverwrite) -> None:
        super().__init__(
            parent,
            "This export would replace your files",
            f"These files in {visible(refusal.folder)} were edited, or not written by portgui."
            " If you replace them, they are lost.",
            refusal.files,
            ("Replace them", "Keep them"),
        )


class ChangeConfirmation(_Confirmation):
    def __init__(self, parent: QWidget, refusal: WouldChange) -> None:
        super().__init__(
            parent,
            "This export would change the port",
            f"Code that calls the port in {visible(refusal.directory)} may get different results,"
            " or no longer build.",
            [f"• {change}" for change in refusal.changes],
            ("Export with these changes", "Keep the earlier export"),
        )
        self.items.setFont(self.font())


class PluginConfirmation(_Confirmation):
    def __init__(self, parent: QWidget, plugins: Sequence[Path]) -> None:
        super().__init__(
            parent,
            "The earlier export ran a plugin",
            "A plugin is Python code that runs with your permissions. Run these files only if"
            " you trust them.",
            plugins,
            ("Run", "Do not run"),
        )
