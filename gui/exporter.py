"""Runs one export at a time, each in a process of its own, and finds the toolchains."""

from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, Signal

from core.errors import Cancelled, WouldChange, WouldOverwrite
from core.job import Progress, Stage
from core.report import Report
from core.request import Request
from core.targets.base import BuildOptions, Missing, Toolchain
from gui import tasks
from gui.worker import Worker


@dataclass(frozen=True)
class Consent:
    """What the user has confirmed for one export."""

    force: bool = False
    changes: tuple[str, ...] = ()


class Exporter(QObject):
    changed = Signal()  # any of the attributes
    started = Signal()
    logged = Signal(str)
    succeeded = Signal(Report)  # it ended with a report, whatever the verdicts
    failed = Signal(Exception)
    blocked = Signal(object, object)  # a WouldOverwrite or WouldChange, and the Consent so far

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.toolchains: dict[str, Toolchain | Missing] = {}
        self.running = False
        self.cancelled = False
        self.request: Request | None = None  # of the running export, or of the one that just ran
        self.steps: dict[tuple[Stage, str], str] = {}  # the state of each stage and target
        self._options: BuildOptions | None = None
        self._consent = Consent()
        self._worker = Worker(self)
        self._worker.reported.connect(self._take)

    def find_toolchains(self, options: BuildOptions) -> None:
        if options != self._options:
            self._options = options
            self._look()

    def renew(self) -> None:
        """Starts a new process, which knows no earlier export's plugins or toolchains."""
        if not self.running:
            self._worker.stop()
            self._look()

    def start(self, request: Request, consent: Consent) -> None:
        self._consent = consent
        self.running, self.cancelled, self.request, self.steps = True, False, request, {}
        self._worker.ask(tasks.plan, request, then=self._planned, otherwise=lambda error: None)
        self._worker.ask(
            tasks.export,
            replace(request, force=consent.force),
            consent.changes,
            then=self._end,
            otherwise=self._end,
        )
        self.started.emit()
        self.changed.emit()

    def cancel(self) -> None:
        if self.running:
            self.cancelled = True
            self._worker.stop()
            self.changed.emit()

    def forget(self) -> None:
        self.cancelled, self.request, self.steps = False, None, {}
        self.changed.emit()

    def close(self) -> None:
        self._worker.close()

    def _look(self) -> None:
        self._worker.ask(
            tasks.find_toolchains, self._options, then=self._found, otherwise=self.failed.emit
        )

    def _found(self, toolchains: dict[str, Toolchain | Missing]) -> None:
        self.toolchains = toolchains
        self.changed.emit()

    def _planned(self, steps: list[tuple[Stage, str]]) -> None:
        self.steps = dict.fromkeys(steps, "waiting")

    def _take(self, event: Progress | str) -> None:
        if isinstance(event, Progress):
            self.steps[event.stage, event.target] = event.state
            self.changed.emit()
        else:
            self.logged.emit(event)

    def _end(self, outcome: Report | Exception) -> None:
        self.running, self.cancelled = False, isinstance(outcome, Cancelled)
        self.renew()
        if isinstance(outcome, Report):
            self.succeeded.emit(outcome)
        else:
            self.request = None
            if isinstance(outcome, WouldOverwrite | WouldChange):
                self.blocked.emit(outcome, self._consent)
            else:
                self.failed.emit(outcome)
        self.changed.emit()
