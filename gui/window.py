"""The main window: menus, dropped files, messages, and the start screen or the workspace."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QMimeData, QSize, Qt, QTimer
from PySide6.QtGui import (
    QAction,
    QActionGroup,
    QCloseEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDropEvent,
    QKeySequence,
)
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QFileDialog,
    QMainWindow,
    QMenu,
    QMessageBox,
    QStackedWidget,
)

from core.errors import WouldChange, WouldOverwrite
from core.text import visible
from gui import theme
from gui.dialogs import ChangeConfirmation, Overwrite, PluginConfirmation, Preferences
from gui.exporter import Consent
from gui.figures.loader import loader
from gui.pages.banner import Banner
from gui.pages.start import StartPage
from gui.pages.workspace import TABS, Workspace
from gui.session import Session
from gui.settings import Settings
from gui.widgets import Hint, column, frame, literal
from resources.examples import EXAMPLES

_FILES = (
    "Models, data and reports (*.h5 *.hdf5 *.keras *.pkl *.pickle *.joblib *.sav *.json"
    " *.csv *.tsv *.txt *.xlsx *.npy *.npz *.mat);;All files (*)"
)


class Window(QMainWindow):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self.session = session = Session(settings, self)
        session.warm_up()
        self.setWindowTitle("portgui")
        self.setAcceptDrops(True)
        self.setMinimumSize(1000, 580)
        self.resize(QSize(1280, 800).boundedTo(self.screen().availableSize() - QSize(0, 40)))
        self.restoreGeometry(QByteArray.fromBase64(settings.geometry.encode()))

        self.start = StartPage(session, self._choose_files)
        self.workspace = Workspace(session)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.start)
        self._pages.addWidget(self.workspace)
        self.notice = Banner()
        self.setCentralWidget(frame(column(self.notice, self._pages, gap=0), role=""))
        self._target = frame(
            column(Hint("Drop it here", "A model, an architecture, a scaler, data or a report")),
            "dropping",
        )
        self._target.setParent(self)
        self._target.hide()
        self._add_menus()
        theme.apply(settings.theme)  # last, or each part is styled again for each new parent

        session.opened.connect(self._show_workspace)
        session.noticed.connect(self.notice.display)
        session.exporter.blocked.connect(self._confirm_export)
        session.plugins_withheld.connect(self._confirm_plugins)
        for signal in (session.exporter.changed, session.request_changed, session.model_changed):
            signal.connect(self._enable_actions)
        QApplication.styleHints().colorSchemeChanged.connect(self._restyle)
        self._enable_actions()
        self.notice.display(settings.refusal, True)
        QTimer.singleShot(0, self, loader)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _files(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the source deletes them
            event.accept()
            self._target.setGeometry(
                self.rect().adjusted(10, self.menuBar().height() + 10, -10, -10)
            )
            self._target.raise_()
            self._target.show()

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._target.hide()

    def dropEvent(self, event: QDropEvent) -> None:
        self._target.hide()
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.session.open(_files(event.mimeData()))

    def closeEvent(self, event: QCloseEvent) -> None:
        self._settings.geometry = bytes(self.saveGeometry().toBase64().data()).decode()
        self._settings.save()
        self.hide()
        self.session.close()

    def _add_menus(self) -> None:
        session, workspace = self.session, self.workspace
        file = self.menuBar().addMenu("&File")
        _action(file, "&Open…", self._choose_files, "Ctrl+O")
        self.recent = file.addMenu("Open &Recent")
        self.recent.aboutToShow.connect(self._list_recent)
        examples = file.addMenu("E&xamples")
        for example in EXAMPLES:
            _action(examples, example.title, partial(session.open_example, example))
        file.addSeparator()
        preferences = _action(
            file, "&Preferences…", lambda: Preferences(self, session).open(), "Ctrl+,"
        )
        preferences.setMenuRole(QAction.MenuRole.PreferencesRole)
        file.addSeparator()
        _action(file, "&Quit", self.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

        export = self.menuBar().addMenu("&Export")
        self._export = _action(export, "&Export", workspace.export, "Ctrl+E")
        self._cancel = _action(export, "&Cancel", session.exporter.cancel, "Esc")
        export.addSeparator()
        self._folder = _action(export, "Open &Folder", workspace.open_folder, "Ctrl+Shift+O")
        self._for_models = [
            _action(export, "Copy as Co&mmand", workspace.copy_command, "Ctrl+Shift+C")
        ]

        view = self.menuBar().addMenu("&View")
        for number, tab in enumerate(TABS, 1):
            self._for_models.append(
                _action(view, tab, partial(workspace.go_to, tab), f"Ctrl+{number}")
            )
        view.addSeparator()
        diagram = workspace.model.diagram
        self._for_models += [
            _action(view, "Zoom &In", partial(diagram.zoom, 1), "Ctrl++; Ctrl+="),
            _action(view, "Zoom &Out", partial(diagram.zoom, -1), "Ctrl+-"),
            _action(view, "&Whole Graph", diagram.fit, "Ctrl+0"),
        ]
        view.addSeparator()
        themes, group = view.addMenu("&Theme"), QActionGroup(self)
        for name in ("system", "light", "dark"):
            action = _action(themes, f"&{name.capitalize()}", partial(self.choose_theme, name))
            action.setCheckable(True)
            action.setChecked(name == self._settings.theme)
            group.addAction(action)

        _action(self.menuBar().addMenu("&Help"), "&About portgui", self._about)

    def choose_theme(self, name: str) -> None:
        self._settings.theme = name
        self._settings.save()
        self._restyle()

    def _restyle(self) -> None:
        theme.apply(self._settings.theme)
        self.workspace.restyle()

    def _enable_actions(self) -> None:
        session = self.session
        self._export.setEnabled(not session.exporter.running and not session.obstacle())
        self._cancel.setEnabled(session.exporter.running)
        self._folder.setEnabled(session.report is not None)
        for action in self._for_models:
            action.setEnabled(session.model is not None)

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in self._settings.recent:
            _action(self.recent, literal(visible(path)), partial(self.session.open, [Path(path)]))
        if self.recent.isEmpty():
            self.recent.addAction("No models yet").setEnabled(False)

    def _choose_files(self) -> None:
        start = str(Path(self._settings.recent[0]).parent) if self._settings.recent else ""
        chosen, _ = QFileDialog.getOpenFileNames(self, "Open", start, _FILES)
        self.session.open(list(map(Path, chosen)))

    def _show_workspace(self) -> None:
        assert self.session.model
        name = visible(Path(self.session.model.summary.path).name)
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')} – portgui")  # [*] is a mark to Qt
        self._pages.setCurrentWidget(self.workspace)

    def _confirm_export(self, refusal: WouldOverwrite | WouldChange, consent: Consent) -> None:
        dialog: QDialog
        if isinstance(refusal, WouldOverwrite):
            dialog, consent = Overwrite(self, refusal), replace(consent, force=True)
        else:
            dialog = ChangeConfirmation(self, refusal)
            consent = replace(consent, changes=refusal.changes)
        dialog.accepted.connect(lambda: self.session.export(consent))
        dialog.open()

    def _confirm_plugins(self, plugins: tuple[Path, ...]) -> None:
        session, request = self.session, self.session.request

        def run_plugins() -> None:
            if request and session.request and session.request.model == request.model:
                session.change(plugins=plugins)

        dialog = PluginConfirmation(self, plugins)
        dialog.accepted.connect(run_plugins)
        dialog.open()

    def _about(self) -> None:
        from importlib.metadata import metadata

        about = metadata("portgui")
        QMessageBox.about(
            self, "About portgui", f"portgui {about['Version']}\n\n{about['Summary']}."
        )


def _action(menu: QMenu, title: str, act: Callable[[], object], keys: str = "") -> QAction:
    action = menu.addAction(title)
    action.setShortcuts(QKeySequence.listFromString(keys) if keys else [])
    action.triggered.connect(lambda: act())
    return action


def _files(dragged: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in dragged.urls() if url.isLocalFile()]
