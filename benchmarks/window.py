"""Times the window: its start, a model's layers after the drop, its longest stall, and Cancel.

    python benchmarks/window.py

It opens a real window, so on a machine without a display run it under `xvfb-run`, or with
QT_QPA_PLATFORM=offscreen. The exit status is 1 if a figure is over its limit.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from PySide6.QtCore import QEventLoop, QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent

from gui.application import start
from gui.pages.workspace import TABS
from gui.settings import Settings
from gui.window import Window

type Row = tuple[str, float, float]  # what was timed, its seconds, and its limit

SAMPLES = 100_000
# A fresh process that says when the window has been painted.
_START = """
import pathlib, sys
from gui.application import start
from gui.settings import Settings
app, window = start(Settings(pathlib.Path(sys.argv[1])))
while not window.windowHandle().isExposed():
    app.processEvents()
window.repaint()
print(flush=True)
window.close()
"""


def write_files(folder: Path) -> None:
    os.dup2(os.open(folder / "keras.log", os.O_WRONLY | os.O_CREAT), 2)  # it chatters
    import keras
    import numpy as np

    keras.utils.set_random_seed(0)
    dense = keras.layers.Dense
    for name, width, depth in (("small", 32, 2), ("large", 2500, 5)):
        hidden = [dense(width, "relu") for _ in range(depth)]
        model = keras.Sequential([keras.Input((8,)), *hidden, dense(10, "softmax")])
        model.save(folder / f"{name}.h5")
    x = first = keras.Input((16, 16, 16))
    for _ in range(100):
        y = keras.layers.BatchNormalization()(keras.layers.Conv2D(16, 3, padding="same")(x))
        x = keras.layers.Add()([x, keras.layers.ReLU()(y)])
    keras.Model(first, x).save(folder / "deep.keras")
    random = np.random.default_rng(0)
    table = np.column_stack([random.normal(size=(SAMPLES, 8)), random.integers(10, size=SAMPLES)])
    header = "a,b,c,d,e,f,g,h,label"
    np.savetxt(folder / "samples.csv", table, "%.6g", ",", header=header, comments="")


def time_start(folder: Path) -> float:
    begun = time.perf_counter()
    command = [sys.executable, "-c", _START, str(folder / "unused.json")]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout and child.stdout.readline(), "the window did not open"
        return time.perf_counter() - begun


class Driver:
    """Uses the window, while a timer notes the longest gap between turns of the event loop."""

    def __init__(self, window: Window) -> None:
        self.window, self.session = window, window.session
        self._last, self._longest = time.perf_counter(), 0.0
        self._pulse = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._pulse.timeout.connect(self._beat)
        self._pulse.start()

    def _beat(self) -> None:
        now = time.perf_counter()
        self._last, self._longest = now, max(self._longest, now - self._last)

    def stall(self, during: str) -> Row:
        self.rest(0.7)
        longest, self._longest = self._longest, 0
        return f"Longest stall: {during}", longest, 0.1

    def wait(self, done: Callable[[], object]) -> float:
        begun, loop = time.perf_counter(), QEventLoop()
        self._pulse.timeout.connect(watch := lambda: loop.quit() if done() else None)
        QTimer.singleShot(600_000, loop, loop.quit)
        loop.exec()
        self._pulse.timeout.disconnect(watch)
        assert done(), self.window.notice.text()
        return time.perf_counter() - begun

    def rest(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        self.wait(lambda: time.perf_counter() > end)

    def drop(self, *paths: Path) -> float:
        """Seconds until the layers are on screen."""
        files, before, begun = QMimeData(), self.session.model, time.perf_counter()
        files.setUrls([QUrl.fromLocalFile(path) for path in paths])
        keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        self.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, files, *keys))
        self.wait(lambda: self.session.model is not before)
        self.window.repaint()
        return time.perf_counter() - begun


def measure(folder: Path) -> Iterator[Row]:
    yield "The window is up (best of 3)", min(time_start(folder) for _ in range(3)), 1.5
    _, window = start(Settings(folder / "settings.json"))
    window.resize(1280, 720)
    window.repaint()
    driver, session, workspace = Driver(window), window.session, window.workspace
    driver.rest(1.5)
    yield driver.stall("just after the start")
    yield "Layers of a small model", driver.drop(folder / "small.h5"), 0.5
    yield driver.stall("opening it")
    yield "Layers of a model of 400 layers", driver.drop(folder / "deep.keras"), 2
    yield driver.stall("opening it")
    size = (folder / "large.h5").stat().st_size / 1e6
    yield f"Layers of a model of {size:.0f} MB", driver.drop(folder / "large.h5"), 2
    yield driver.stall("opening it")

    workspace.export()
    driver.wait(lambda: session.exporter.steps.get(("generate", "cpp")) == "running")
    session.exporter.cancel()
    yield "Cancel while generating it", driver.wait(lambda: not session.exporter.running), 1
    yield driver.stall("that export")

    driver.drop(folder / "small.h5", folder / "samples.csv")
    driver.wait(lambda: session.preview)
    workspace.export()
    driver.wait(lambda: not session.exporter.running)
    assert session.report and session.report.samples == SAMPLES, window.notice.text()
    yield driver.stall(f"an export checked on {SAMPLES:,} samples")
    for index in range(workspace.results.headings.count()):
        workspace.results.headings.setCurrentIndex(index)
        driver.rest(0.7)
    yield driver.stall("drawing all its charts")
    for tab in TABS:
        workspace.go_to(tab)
        driver.rest(0.2)
    yield driver.stall("visiting every tab")
    window.close()


def main() -> int:
    over = False
    with tempfile.TemporaryDirectory() as name:
        writer = multiprocessing.get_context("spawn").Process(target=write_files, args=[Path(name)])
        writer.start()
        writer.join()
        for what, seconds, limit in measure(Path(name)):
            over |= seconds > limit
            mark = "  OVER" if seconds > limit else ""
            print(f"{what:<54}{seconds * 1000:6.0f} ms   limit {limit * 1000:4.0f} ms{mark}")
    return over


if __name__ == "__main__":
    sys.exit(main())
