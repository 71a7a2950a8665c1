"""Starts Qt and shows the window."""

import os
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QLibraryInfo, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from gui import display, theme
from gui.settings import Settings, default_path
from gui.window import Window


def start(settings: Settings | None = None) -> tuple[QApplication, Window]:
    qInstallMessageHandler(_explain_abort)
    app = QApplication(["portgui"])
    qInstallMessageHandler(None)
    app.setStyle("Fusion")
    app.setWindowIcon(theme.icon("portgui"))
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C; the workers end with this process
    sys.setswitchinterval(0.0005)  # painting must not queue behind the thread that imports
    window = Window(settings or Settings(default_path()))
    window.show()
    return app, window


def _explain_abort(kind: QtMsgType, context: object, message: str) -> None:
    """Qt aborts the process after a fatal message, which cannot be caught."""
    if kind == QtMsgType.QtFatalMsg:
        plugins = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath))
        print(display.explain_failure(plugins), file=sys.stderr, flush=True)
        os._exit(1)
