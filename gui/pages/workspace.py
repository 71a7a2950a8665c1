"""An open model: its name, the tabs, and the export panel."""

from pathlib import Path, PurePath

from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QTabWidget, QWidget

from core.command import command_line
from core.errors import Refusal
from core.text import visible
from gui.fields import Field
from gui.pages.code import CodePage
from gui.pages.data import DataPage
from gui.pages.log import LogPage
from gui.pages.model import ModelPage
from gui.pages.panel import Panel
from gui.pages.results import ResultsPage
from gui.session import Session
from gui.widgets import Elided, column, frame, row, tip

TABS = ("Model", "Data", "Results", "Code", "Log")


class Workspace(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._title, self._writer = Elided(role="title"), Elided(role="muted")
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Pages")
        self.model = ModelPage(session)
        self.data = DataPage(session, lambda: self.panel.options.data.browse())
        self.results = ResultsPage(session, lambda: self._launch(session.folder / "report.html"))
        self.code = CodePage(session, self.open_folder)
        self.log = LogPage(session)
        pages = (self.model, self.data, self.results, self.code, self.log)
        for title, page in zip(TABS, pages, strict=True):
            layout = column(page)
            layout.setContentsMargins(0, 10, 0, 0)
            self.tabs.addTab(frame(layout, role=""), title)
        self.panel = Panel(session, self.export, self.copy_command, self.open_folder)
        main = column(row(self._title, self._writer, None, gap=12), self.tabs, gap=2)
        main.setContentsMargins(16, 12, 16, 14)
        self.setLayout(row(main, self.panel, gap=0))
        session.opened.connect(self._show_title)
        session.report_changed.connect(self._show_results)
        session.data_dropped.connect(lambda: self.go_to("Data"))

    def go_to(self, tab: str) -> None:
        self.tabs.setCurrentIndex(TABS.index(tab))

    def restyle(self) -> None:
        """Plots and highlighted code hold their colours, so they are drawn again."""
        self.model.details.show_weights()
        self.results.show_figures()
        self.code.show_item()
        self.log.highlighter.rehighlight()

    def export(self) -> None:
        if self._commit():
            self._session.export()

    def copy_command(self) -> None:
        session = self._session
        if self._commit():
            saved = session.report.command if session.report else ""
            QApplication.clipboard().setText(
                command_line(session.request) if session.request else saved
            )
            self.panel.copy.setText("Copied")
            QTimer.singleShot(1500, self, lambda: self.panel.copy.setText("Copy as command"))

    def open_folder(self) -> None:
        self._launch(self._session.folder)

    def _commit(self) -> bool:
        """Takes what is still being typed. A field that is wrong comes into view."""
        wrong = [field for field in self.findChildren(Field) if not field.commit()]
        if wrong:
            if not wrong[0].isVisible():
                self.panel.options.unfold(True)
            wrong[0].setFocus()
        return not wrong

    def _launch(self, path: Path) -> None:
        if not (path.exists() and QDesktopServices.openUrl(QUrl.fromLocalFile(path))):
            self._session.complain(Refusal(f"This desktop could not open {path}."))

    def _show_title(self) -> None:
        assert self._session.model
        summary = self._session.model.summary
        self._title.setText(visible(PurePath(summary.path).name))
        self._title.setToolTip(tip(summary.path))
        self.tabs.setFocus()
        self._writer.setText(f"Written by {visible(summary.writer)}")

    def _show_results(self) -> None:
        self.go_to("Results" if self._session.report else "Model")
