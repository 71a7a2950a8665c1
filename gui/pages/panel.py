"""The panel beside the tabs: a card per target, the options, and the Export button."""

from collections.abc import Callable, Iterable

from PySide6.QtWidgets import QCheckBox, QFrame, QProgressBar

from core.report.figures import COLOURS, TITLES
from core.report.verdicts import verdicts
from core.targets import TARGETS
from core.targets.base import Missing, Toolchain
from gui.pages.options import Options
from gui.session import Session
from gui.widgets import Dot, Elided, Label, button, column, frame, row, scrolled

_CARD_TITLES = TITLES | {"mex": "MEX", "java": "Java JSON"}
_DOING = {
    "read": "Reading",
    "generate": "Generating",
    "build": "Compiling",
    "check": "Checking",
    "report": "Finishing",
}


class _Bar(QProgressBar):
    def __init__(self, name: str) -> None:
        super().__init__(textVisible=False)
        self.setAccessibleName(name)

    def display(self, states: Iterable[str]) -> None:
        """A running step counts as half of one."""
        halves = [{"waiting": 0, "running": 1}.get(state, 2) for state in states]
        self.setRange(0, 2 * len(halves))
        self.setValue(sum(halves))


class TargetCard(QFrame):
    def __init__(self, key: str, session: Session) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._key, self._session = key, session
        self.tick = QCheckBox(_CARD_TITLES[key])
        self.tick.setProperty("role", "strong")
        self.tick.setChecked(key not in session.unticked)
        self.status = Label(role="caption")
        self.toolchain = Elided(role="caption")
        self.advice = Label(role="caption", wrap=True).selectable()
        self._again = button("Look again", session.exporter.renew, "link")
        self._bar = _Bar(f"Progress of {TITLES[key]}")
        below = column(self.toolchain, self.advice, self._again, self._bar, gap=3)
        below.setContentsMargins(24, 0, 0, 0)
        layout = column(row(self.tick, None, self.status, Dot(COLOURS[key])), below, gap=2)
        layout.setContentsMargins(10, 7, 10, 7)
        self.setLayout(layout)

    def refresh(self) -> None:
        exporter, report = self._session.exporter, self._session.report
        found = exporter.toolchains.get(self._key)
        if report and not self._session.request:  # a saved one, perhaps from another machine
            target = report.targets.get(self._key)
            found = Toolchain(target.toolchain if target else "Not in this report", ())
        missing = isinstance(found, Missing)
        if isinstance(found, Missing):
            self.advice.setText(found.advice)
        else:
            self.toolchain.setText(found.description if found else "Looking for a toolchain…")
        self.toolchain.setHidden(missing)
        self.advice.setVisible(missing)
        self._again.setVisible(missing and not exporter.running)
        self.tick.setChecked(self._key not in self._session.unticked)
        self.tick.setEnabled(self._session.request is not None and not exporter.running)

        steps = {stage: state for (stage, key), state in exporter.steps.items() if key == self._key}
        self._bar.setVisible(exporter.running and bool(steps))
        self._bar.display(steps.values())
        verdict = (
            next((v for v in verdicts(report) if v.target == self._key), None) if report else None
        )
        if exporter.running:
            doing = [f"{_DOING[stage]}…" for stage, state in steps.items() if state == "running"]
            if "failed" in steps.values():
                self.status.say("Failed", "bad")
            elif steps:
                self.status.say(
                    doing[0] if doing else "Waiting" if "waiting" in steps.values() else "Done"
                )
            else:
                self.status.say("")
        elif verdict:
            self.status.say(verdict.status.capitalize(), verdict.tone)
        else:
            self.status.say("Sources only" if missing else "", "unsure")


class Panel(QFrame):
    def __init__(
        self,
        session: Session,
        export: Callable[[], object],
        copy: Callable[[], object],
        open_folder: Callable[[], object],
    ) -> None:
        super().__init__()
        self.setProperty("role", "side")
        self.setFixedWidth(max(300, 40 * self.fontMetrics().averageCharWidth()))
        self._session = session
        self.cards = {key: TargetCard(key, session) for key in TARGETS}
        self.options = Options(session)
        self.status = Label(role="muted", wrap=True)
        self._bar = _Bar("Progress of the export")
        self.export = button("Export", export, "primary")
        self.cancel = button("Cancel", session.exporter.cancel, "large")
        self.copy = button("Copy as command", copy, "link")
        self._folder = button("Open folder", open_folder, "link")

        choices = column(
            Label("Export to", "heading"), 2, *self.cards.values(), 6, self.options, None, gap=6
        )
        choices.setContentsMargins(14, 14, 14, 8)
        footer = column(
            self.status,
            self._bar,
            self.export,
            self.cancel,
            row(self.copy, None, self._folder),
            gap=6,
        )
        footer.setContentsMargins(14, 10, 14, 8)
        self.setLayout(column(scrolled(choices), frame(footer, "footer"), gap=0))

        for card in self.cards.values():
            card.tick.clicked.connect(self._choose_targets)
        for signal in (session.exporter.changed, session.request_changed, session.model_changed):
            signal.connect(self._refresh)

    def _choose_targets(self) -> None:
        self._session.choose_targets([k for k, card in self.cards.items() if card.tick.isChecked()])

    def _refresh(self) -> None:
        session, exporter = self._session, self._session.exporter
        for card in self.cards.values():
            card.refresh()
        self.options.setVisible(session.request is not None)
        self.options.setDisabled(exporter.running)
        self.export.setEnabled(not session.obstacle())
        leaving, coming = (self.export, self.cancel)[:: 1 if exporter.running else -1]
        coming.show()
        if leaving.hasFocus():
            coming.setFocus()
        leaving.hide()
        self._bar.setVisible(exporter.running)
        self._bar.display(exporter.steps.values())
        self._folder.setEnabled(session.report is not None)
        self.status.say(*self._state())

    def _state(self) -> tuple[str, str]:
        """A sentence and its tone."""
        session, exporter = self._session, self._session.exporter
        if exporter.running:
            stages = [stage for (stage, _), state in exporter.steps.items() if state == "running"]
            if exporter.cancelled:
                return "Cancelling…", ""
            if exporter.steps.get(("check", "")) == "running" and set(stages) == {"check"}:
                return "Running the original…", ""
            return f"{_DOING[stages[-1]] if stages else 'Exporting'}…", ""
        if obstacle := session.obstacle():
            return obstacle, ""
        if exporter.cancelled:
            return "Cancelled. Any earlier export is untouched.", ""
        if not session.report or not exporter.request:
            return "", ""
        if exporter.request != session.request:
            return "The options have changed since this export.", "unsure"
        return (
            ("Exported, but not all went well.", "bad")
            if session.report.failed
            else ("Exported.", "good")
        )
