"""Retakes docs/screenshot.png: the window with the full report of the first built-in example.

Run it on a quiet machine, since the picture shows timings. It needs no display.
"""

import os
import sys
import tempfile
from pathlib import Path

os.environ |= {"QT_QPA_PLATFORM": "offscreen", "QT_SCALE_FACTOR": "1.5"}

from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage

from gui.application import start
from gui.settings import Settings

PICTURE = Path(__file__).parents[1] / "docs" / "screenshot.png"


def main(home: Path) -> int:
    # The example goes to a scratch Documents folder, and the user's settings stay out of it.
    os.environ |= {"HOME": str(home), "XDG_CONFIG_HOME": str(home)}
    app, window = start(Settings(home / "settings.json", theme="light"))
    window.resize(1280, 720)

    def take() -> None:
        image = window.grab().toImage().convertToFormat(QImage.Format.Format_RGB888)
        image.save(str(PICTURE), quality=0)  # for a PNG, the strongest compression
        window.close()

    def fail(error: Exception) -> None:
        print(error, file=sys.stderr)
        window.session.close()
        app.exit(1)

    window.session.exporter.succeeded.connect(lambda: QTimer.singleShot(2000, take))
    window.session.exporter.failed.connect(fail)
    window.start.examples[0].click()
    return app.exec()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
