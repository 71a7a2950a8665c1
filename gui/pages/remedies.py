"""What stops a model from being ported, each with the control that puts it right."""

from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFileDialog, QFrame

from core.command import parse_shape
from core.network import Problem
from core.network import Signal as ModelSignal
from core.text import shape_text, visible
from gui import tasks
from gui.fields import Field
from gui.keras_controls import KerasBackendChoice, KerasVersionField
from gui.session import Session
from gui.widgets import Elided, Label, button, clear, column, literal, restyle, row, scrolled

_MOST_LISTED = 20
_TALLEST = 170


def expression_field(session: Session, layer: str) -> Field:
    def take(text: str) -> None:
        if request := session.request:
            others = {name: given for name, given in request.lambdas.items() if name != layer}
            session.change(lambdas=others | {layer: text} if text else others)

    field = Field(f"Expression of {layer}", take, "An expression in x, such as x / 127.5 - 1")
    if session.request and session.model:
        field.display(session.request.lambdas.get(layer, session.model.expressions[layer]))
    return field


class Remedies(QFrame):
    """Hidden unless the model has problems, assumptions or open sizes."""

    chosen = Signal(str)  # a layer's name

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._list = column(gap=6)
        self.setLayout(column(scrolled(self._list), margin=10))

    def display(self, model: tasks.Inspection) -> None:
        clear(self._list)
        problems = model.summary.problems
        is_stuck = bool(problems)
        if is_stuck:
            self._list.addWidget(title := Label(role="strong"))
            title.say("This model cannot be ported yet", "bad")
        self._add_keras_controls(" ".join([*(x.message for x in problems), *model.assumptions]))
        has_sizes = self._add_sizes(model.summary.inputs)
        if has_sizes:  # their fields say it all
            unsized = {each.name for each in model.summary.inputs if None in each.shape}
            problems = tuple(problem for problem in problems if problem.layer not in unsized)
        for problem in problems[:_MOST_LISTED]:
            self._add_problem(problem, model)
        if (rest := len(problems) - _MOST_LISTED) > 0:
            self._list.addWidget(Label(f"And {rest:,} more, marked in the table.", "muted"))
        for assumption in model.assumptions:
            self._list.addWidget(Label(assumption, wrap=True).selectable())
        self.setVisible(is_stuck or has_sizes or bool(model.assumptions))
        restyle(self, "role", "alert" if is_stuck else "card")
        QTimer.singleShot(0, self, self._fit)  # new controls have no size until they are shown

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        wanted = max(
            self._list.totalHeightForWidth(self.width() - 32), self._list.minimumSize().height()
        )
        self.setFixedHeight(min(_TALLEST, wanted + 24))

    def _add_keras_controls(self, messages: str) -> None:
        """One control for each option, however many of the messages name it."""
        session, line = self._session, row()
        if session.request and "--keras-version" in messages:
            field = KerasVersionField(session, "Version of Keras that wrote the file")
            field.setPlaceholderText("Such as 2.15.0")
            field.setFixedWidth(130)
            for widget in Label("Keras version"), field, button("Apply", field.commit):
                line.addWidget(widget)
        if session.request and "--keras-backend" in messages:
            line.addWidget(Label("Keras backend"))
            line.addWidget(KerasBackendChoice(session, "Backend that ran the model", "Choose…"))
        if line.count():
            line.addStretch(1)
            self._list.addLayout(line)

    def _add_sizes(self, inputs: tuple[ModelSignal, ...]) -> bool:
        """Every input is asked for, since the shapes are given in order."""
        request = self._session.request
        if not (request and (request.shapes or any(None in each.shape for each in inputs))):
            return False

        def take(text: str) -> None:
            parse_shape(text)
            if not any("?" in field.text() for field in fields):
                self._session.change(shapes=tuple(parse_shape(field.text()) for field in fields))

        fields = [Field(f"Shape of {each.name}", take) for each in inputs[:_MOST_LISTED]]
        for each, field in zip(inputs, fields, strict=False):
            field.display(shape_text(each.shape))
            field.setFixedWidth(170)
            hint = (
                "Sizes are open: put a number in place of each ?"
                if None in each.shape
                else "Without the batch"
            )
            name = Elided(f"Shape of {visible(each.name)}")
            apply = button("Apply", field.commit)
            self._list.addLayout(row(name, field, apply, Elided(hint, "muted"), None))
            self._list.addWidget(field.complaint)
        return True

    def _add_problem(self, problem: Problem, model: tasks.Inspection) -> None:
        line = row()
        self._list.addLayout(line)
        if problem.layer:
            name = literal(visible(problem.layer)[-40:])
            link = button(name, lambda: self.chosen.emit(problem.layer), "link")
            line.addWidget(link)
        line.addWidget(Label(problem.message, wrap=True).selectable(), 1)
        if not self._session.request:
            return
        if problem.layer in model.expressions:
            field = expression_field(self._session, problem.layer)
            self._list.addLayout(row(Label("Computes"), field, button("Apply", field.commit)))
        if "--plugin" in problem.message:
            line.addWidget(button("Choose a plugin…", self._choose_plugin))

    def _choose_plugin(self) -> None:
        chosen, _ = QFileDialog.getOpenFileName(self, "Plugin to run", "", "Python (*.py)")
        if chosen and (request := self._session.request):
            self._session.change(plugins=tuple(dict.fromkeys([*request.plugins, Path(chosen)])))
