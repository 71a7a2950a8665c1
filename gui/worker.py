"""Runs `tasks` in a child process, so that no file or export can freeze or crash the window."""

import pickle
import sys
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, QProcess, QTimer, Signal

from core.errors import Cancelled, Refusal
from gui.child import GRACE_SECONDS, HEADER, framed

_GRACE_MS = round(GRACE_SECONDS * 1000)


@dataclass(frozen=True)
class _Call:
    message: bytes
    then: Callable[[Any], object]
    otherwise: Callable[[Exception], object]
    asked: float


class Worker(QObject):
    """Calls are answered in order, each exactly once. The process starts again when needed."""

    reported = Signal(object)  # a line of the log, or a Progress

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._calls: deque[_Call] = deque()
        self._received = bytearray()
        self._stopping = False
        self._doomed = 0  # how many of the calls were asked before the stop
        self._process = QProcess(self)
        self._process.setProcessChannelMode(QProcess.ProcessChannelMode.ForwardedErrorChannel)
        self._process.readyReadStandardOutput.connect(self._read)
        self._process.finished.connect(self._ended)
        self._process.errorOccurred.connect(self._went_wrong)
        self._deadline = QTimer(self, singleShot=True, interval=_GRACE_MS)
        # Its guardian, in core.processes, then ends what it started and tidies up after it.
        self._deadline.timeout.connect(self._process.kill)

    @property
    def waited(self) -> float:
        """Seconds since the oldest unanswered call was asked, or 0."""
        return time.monotonic() - self._calls[0].asked if self._calls else 0

    def ask(
        self,
        task: Callable[..., object],
        *arguments: object,
        then: Callable[[Any], object],
        otherwise: Callable[[Exception], object],
    ) -> None:
        call = _Call(framed((task, arguments)), then, otherwise, time.monotonic())
        self._calls.append(call)
        if not self._stopping:
            self._send(call)

    def stop(self) -> None:
        """Ends the process and all that it started. Unanswered calls fail with `Cancelled`."""
        self._doomed = len(self._calls)
        if self._is_running() and not self._stopping:
            self._stopping = True
            self._process.closeWriteChannel()
            self._deadline.start()

    def close(self) -> None:
        """Stops for good, and waits for it. No call is answered any more."""
        self._process.blockSignals(True)
        self.stop()
        self._deadline.stop()
        if self._is_running() and not self._process.waitForFinished(_GRACE_MS):
            self._process.kill()
            self._process.waitForFinished()

    def _is_running(self) -> bool:
        return self._process.state() != QProcess.ProcessState.NotRunning

    def _send(self, call: _Call) -> None:
        if not self._is_running():
            self._process.start(sys.executable, ["-P", "-m", "gui.child"])
        self._process.write(call.message)

    def _read(self) -> None:
        self._received += self._process.readAllStandardOutput().data()
        while len(self._received) >= HEADER.size:
            end = HEADER.size + HEADER.unpack_from(self._received)[0]
            if len(self._received) < end:
                return
            kind, value = pickle.loads(self._received[HEADER.size : end])
            del self._received[:end]
            if kind == "event":
                self.reported.emit(value)
            else:
                call = self._calls.popleft()
                self._doomed -= 1
                (call.then if kind == "answer" else call.otherwise)(value)

    def _went_wrong(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            QTimer.singleShot(0, self, self._ended)

    def _ended(self) -> None:
        """A crash fails the call that caused it, and a new process takes the others."""
        self._deadline.stop()
        self._received.clear()
        error: Exception = Cancelled()
        if not self._stopping:
            self._doomed = min(1, len(self._calls))
            error = Refusal(
                "portgui's helper process ended unexpectedly. The file may be damaged, or too"
                " large for this machine's memory."
            )
        lost = [self._calls.popleft() for _ in range(self._doomed)]
        self._stopping = False
        for call in self._calls:
            self._send(call)
        for call in lost:
            call.otherwise(error)
