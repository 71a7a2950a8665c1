import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import pytest

from gui.settings import Settings
from gui.window import Window
from tests.gui.user import User


@pytest.fixture
def launch(qtbot, tmp_path, monkeypatch):
    """Opens a window whose settings and Documents folder are the test's own."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "user-dirs.dirs").write_text(f'XDG_DOCUMENTS_DIR="{tmp_path}/Documents"\n')

    def open_window():
        window = Window(Settings(tmp_path / "settings.json"))
        qtbot.addWidget(window)
        window.resize(1280, 720)
        with qtbot.waitExposed(window):
            window.show()
        return User(qtbot, window)

    return open_window


@pytest.fixture
def user(launch):
    return launch()
