"""Imports pyqtgraph behind the open window, then builds plots one per turn of the event loop."""

import gc
import importlib
import threading
from collections import deque
from collections.abc import Callable
from functools import cache

from PySide6.QtCore import QObject, QTimer
from shiboken6 import isValid

_POLL_MS = 10


class _Loader(QObject):
    def __init__(self) -> None:
        super().__init__()
        self._queue: deque[tuple[QObject, Callable[[], object]]] = deque()
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._turn)
        self._thread = threading.Thread(target=_import)
        self._thread.start()

    def add(self, owner: QObject, build: Callable[[], object]) -> None:
        """Calls `build` soon, unless `owner` is gone by then."""
        self._queue.append((owner, build))
        self._timer.start()

    def _turn(self) -> None:
        while self._queue and not self._thread.is_alive():
            owner, build = self._queue.popleft()
            if isValid(owner):
                build()
                return
        if not self._queue:
            self._timer.stop()


def _import() -> None:
    """A full garbage collection over all these modules would stall the window, here or later."""
    gc.disable()
    try:
        importlib.import_module("gui.figures.plots")
        gc.freeze()
    finally:
        gc.enable()


loader = cache(_Loader)
