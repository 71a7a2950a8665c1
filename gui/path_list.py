"""An ordered list of files, one field each."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QToolButton, QWidget

from gui.fields import PathField
from gui.widgets import button, column, icon_button, row


class PathList(QWidget):
    """Clearing a field removes its file. `file_filter` is that of a file dialog."""

    def __init__(
        self, name: str, on_change: Callable[[tuple[Path, ...]], object], file_filter: str
    ) -> None:
        super().__init__()
        self._name, self._on_change, self._file_filter = name, on_change, file_filter
        self._paths: tuple[Path, ...] = ()
        self.fields: list[PathField] = []
        self.move_up_buttons: list[QToolButton] = []
        self._rows: list[QWidget] = []
        self._row_layout = column(gap=3)
        self.add_button = button("Add another…", self._choose_path, "link")
        self.setLayout(column(self._row_layout, row(self.add_button, None), gap=0))
        self.display_paths(())

    def display_paths(self, paths: tuple[Path, ...]) -> None:
        self._paths = paths
        while len(self._rows) < max(1, len(paths)):
            self._add_row()
        for index, field in enumerate(self.fields):
            field.display_path(paths[index] if index < len(paths) else None)
            self._rows[index].setVisible(index < max(1, len(paths)))
        self.add_button.setVisible(bool(paths))

    def _add_row(self) -> None:
        index = len(self._rows)
        name = f"{self._name} {index + 1}" if index else self._name
        field = PathField(name, partial(self._replace_path, index), "None", self._file_filter)
        move_up = icon_button("up", f"Move up: {name}", partial(self._move_up, index))
        container = QWidget()
        container.setLayout(column(row(field, move_up, gap=0), field.complaint, gap=0))
        move_up.setVisible(index > 0)
        self._row_layout.addWidget(container)
        self._rows.append(container)
        self.fields.append(field)
        self.move_up_buttons.append(move_up)

    def _replace_path(self, index: int, path: Path | None) -> None:
        paths = self._paths
        self._on_change((*paths[:index], *([path] if path else []), *paths[index + 1 :]))

    def _move_up(self, index: int) -> None:
        paths = list(self._paths)
        paths.insert(index - 1, paths.pop(index))
        self._on_change(tuple(paths))

    def _choose_path(self) -> None:
        directory = str(self._paths[-1].parent)
        path, _ = QFileDialog.getOpenFileName(self, self._name, directory, self._file_filter)
        if path:
            self._on_change((*self._paths, Path(path)))
