"""The Code tab: a snippet per target that calls the model, and the exported files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import (
    QApplication,
    QPlainTextEdit,
    QStackedWidget,
    QTreeWidget,
    QTreeWidgetItem,
)

from core.report.figures import TITLES
from core.text import visible
from gui import source, tasks, theme
from gui.session import Session
from gui.widgets import Elided, Hint, button, code_view, column, frame, row, tip

_SNIPPET_FILES = {"cpp": "example.cpp", "mex": "example.m", "java": "Example.java"}
_WHAT = Qt.ItemDataRole.UserRole  # a target's key for a snippet, or a Path


class CodePage(QStackedWidget):
    def __init__(self, session: Session, open_folder: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self.tree = QTreeWidget()
        self.tree.setHeaderHidden(True)
        self.tree.setIndentation(14)
        self.tree.setAccessibleName("Snippets and exported files")
        self.tree.currentItemChanged.connect(self.show_item)
        self._title, self._note = Elided(role="heading"), Elided(role="caption")
        self.copy = button("Copy", self._copy)
        self.view = code_view("Preview")
        self.view.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        files = frame(column(self.tree, button("Open folder", open_folder), margin=8))
        files.setFixedWidth(240)
        self._title.setMinimumHeight(self.copy.sizeHint().height())
        preview = frame(column(row(self._title, self._note, None, self.copy), self.view, margin=10))
        hint = Hint(
            "No code yet",
            "Press Export. This tab then shows the files, and for each target a short program"
            " that calls your model.",
        )
        self.addWidget(frame(column(hint)))
        self.addWidget(frame(row(files, preview, gap=10), role=""))
        session.report_changed.connect(self._show)

    def _show(self) -> None:
        report = self._session.report
        self.setCurrentIndex(report is not None)
        self.tree.clear()
        if not report:
            return
        if keys := [key for key, target in report.targets.items() if target.snippet]:
            snippets = self._branch("How to call it")
            items = [_item(snippets, f"From {TITLES[key]}", key) for key in keys]
            self.tree.setCurrentItem(items[0])

        def show_files(files: list[Path]) -> None:
            if self._session.report is report:
                self._list(files)

        self._session.reader.ask(
            tasks.list_files,
            self._session.folder,
            then=show_files,
            otherwise=self._session.complain,
        )

    def _branch(self, title: str) -> QTreeWidgetItem:
        item = QTreeWidgetItem(self.tree, [title])
        font = self.tree.font()
        font.setBold(True)
        item.setFont(0, font)
        item.setExpanded(True)
        return item

    def _list(self, files: list[Path]) -> None:
        folders = {Path(): self._branch("Files" if files else "No files beside the report")}

        def folder(path: Path) -> QTreeWidgetItem:
            if path not in folders:
                folders[path] = _item(folder(path.parent), path.name, None)
                folders[path].setIcon(0, theme.icon("folder"))
            return folders[path]

        for file in files:
            _item(folder(file.parent), file.name, file)

    def _chosen(self) -> str | Path | None:
        item = self.tree.currentItem()
        return item.data(0, _WHAT) if item else None

    def _snippet(self, key: str) -> str:
        assert self._session.report
        return self._session.report.targets[key].snippet

    def _copy(self) -> None:
        if isinstance(key := self._chosen(), str):
            QApplication.clipboard().setText(self._snippet(key))
            self._note.setText("Copied")

    def show_item(self) -> None:
        chosen, style = self._chosen(), theme.colours().code_style
        self.copy.setVisible(isinstance(chosen, str))
        self._note.setText("")
        self.view.clear()
        self.view.setPlaceholderText("")
        answer = partial(self._show_text, chosen)
        ask = partial(self._session.reader.ask, then=answer, otherwise=answer)
        if chosen is None:
            self._title.setText("")
            self.view.setPlaceholderText("Select a snippet or a file to see it here.")
        elif isinstance(chosen, str):
            self._title.setText(f"Call it from {TITLES[chosen]}")
            ask(source.highlight, self._snippet(chosen), _SNIPPET_FILES[chosen], style)
        else:
            self._title.setText(visible(chosen))
            ask(source.preview_file, self._session.folder / chosen, style)

    def _show_text(self, chosen: str | Path | None, answer: tuple[str, str] | Exception) -> None:
        if chosen != self._chosen():
            return
        html, note = ("", str(answer)) if isinstance(answer, Exception) else answer
        self._note.setText(note)
        self.view.clear()
        self.view.setPlaceholderText("This file has no text to show.")
        if html:
            self.view.appendHtml(f'<div style="white-space:pre">{html}</div>')
            self.view.moveCursor(QTextCursor.MoveOperation.Start)


def _item(parent: QTreeWidgetItem, title: str, what: str | Path | None) -> QTreeWidgetItem:
    item = QTreeWidgetItem(parent, [visible(title)])
    item.setToolTip(0, tip(title))
    item.setData(0, _WHAT, what)
    return item
