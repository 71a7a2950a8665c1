"""Starting the program, also where it cannot open a window."""

import os
import subprocess
import sys

from resources.examples import EXAMPLES

PORTGUI = "import sys; from core.launcher import main; sys.exit(main())"
DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def run(code, *words, **variables):
    env = {name: value for name, value in os.environ.items() if name not in DISPLAYS} | variables
    command = [sys.executable, "-c", code, *words]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)


def test_without_a_display_it_says_what_to_do():
    for variables in ({}, {"QT_QPA_PLATFORM": "no-such-platform"}):
        done = run(PORTGUI, **variables)
        assert done.returncode == 1
        assert "portgui export MODEL" in done.stderr
        assert "Traceback" not in done.stderr


def test_a_library_that_does_not_load_is_named(tmp_path):
    (tmp_path / "libEGL.so.1").write_text("broken")
    done = run(PORTGUI, QT_QPA_PLATFORM="offscreen", LD_LIBRARY_PATH=str(tmp_path))
    assert done.returncode == 1
    assert "libEGL.so.1" in done.stderr
    assert "apt-get install" in done.stderr


def test_a_model_on_the_command_line_opens(tmp_path):
    report_and_close = (
        "from PySide6.QtCore import QTimer; from gui.window import Window\n"
        "Window.setWindowTitle = lambda self, title: print(title) or title == 'portgui'"
        " or QTimer.singleShot(0, self.close)\n"
    )
    variables = {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(tmp_path)}
    done = run(report_and_close + PORTGUI, str(EXAMPLES[1].model), **variables)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "cancer.joblib – portgui")
    assert "Traceback" not in done.stderr


def test_neither_core_nor_a_worker_imports_qt():
    done = run(
        "import sys, core.export, core.pipeline, core.readers.keras, gui.child, gui.tasks\n"
        "from core.targets import TARGETS; list(TARGETS.values())\n"
        "print([name for name in sys.modules if name.startswith(('PySide', 'pyqtgraph'))])"
    )
    assert done.stdout == "[]\n"
