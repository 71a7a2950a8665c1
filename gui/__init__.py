"""The window. It shows what `core` finds, and holds no export logic.

`session` is the state, which asks a `worker` process to run `tasks`. `window` and `pages` show it.
Nothing here imports Qt before `main` is called, since the workers import this package too.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from gui import display


def main(argv: Sequence[str | Path]) -> int:
    """Opens the window with these files, as if they were dropped. Returns the exit status."""
    if display.is_absent():
        print(display.NO_DISPLAY, file=sys.stderr)
        return 1
    try:
        from gui.application import start
    except ImportError as error:
        print(display.advice(str(error)), file=sys.stderr)
        return 1
    app, window = start()
    window.session.open([Path(word) for word in argv])
    return app.exec()
