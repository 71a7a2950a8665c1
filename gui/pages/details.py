"""The selected layer: its settings, and a heat map and a histogram of its weights."""

from functools import partial

from PySide6.QtWidgets import QFrame, QSizePolicy, QStackedWidget, QWidget

from core.report import LayerRow
from core.report.figures import Column, Table
from core.text import number_text, shape_text, visible
from gui import tasks, theme
from gui.fields import Choice
from gui.figures.card import PlotSlot
from gui.figures.table import TableView
from gui.pages.remedies import expression_field
from gui.session import Session
from gui.widgets import Dot, Elided, Hint, Label, clear, column, row


class Details(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._session = session
        self._layer: LayerRow | None = None
        self._asking = False
        self._details = tasks.LayerDetails((), ())
        self.title, self._kind = Elided(role="heading"), Elided(role="muted")
        self.weights = Choice("Weights to show", lambda _: self.show_weights())
        self.weights.setMinimumContentsLength(22)
        self.settings = TableView("Settings of the layer")
        self.heat_map, self.histogram = PlotSlot(), PlotSlot()
        self._range = [Label(role="caption"), Label(role="caption")]
        self._heat_title, self._histogram_title = Elided(role="caption"), Elided(role="caption")
        self._hint = Hint("", "")
        self._editor = column()

        key = [
            part for pair in zip(map(Dot, theme.SIGNS), self._range, strict=True) for part in pair
        ]
        plots = QWidget()
        plots.setLayout(pair := row(gap=22))
        pair.addLayout(column(row(self._heat_title, None, *key, gap=4), self.heat_map, gap=0), 1)
        pair.addLayout(column(self._histogram_title, self.histogram, gap=0), 1)
        self._stack = QStackedWidget()
        self._stack.addWidget(self._hint)
        self._stack.addWidget(plots)
        for each in (self.settings, self._stack, self.heat_map, self.histogram):
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        body = row(gap=12)
        body.addWidget(self.settings, 3)
        body.addWidget(self._stack, 5)
        layout = column(row(self.title, self._kind, None, self.weights), self._editor, gap=4)
        layout.addLayout(body, 1)
        layout.setContentsMargins(12, 8, 10, 6)
        self.setLayout(layout)
        self.setMinimumHeight(150)

    def display(self, layer: LayerRow) -> None:
        self._layer = layer
        self.title.setText(visible(layer.name))
        self._kind.setText(visible(layer.kind))
        clear(self._editor)
        if (model := self._session.model) and layer.name in model.expressions and not layer.problem:
            field = expression_field(self._session, layer.name)
            self._editor.addLayout(row(Label("Computes"), field))
            self._editor.addWidget(field.complaint)
        self._ask()

    def _ask(self) -> None:
        """One question at a time, so that running down the table builds no backlog."""
        if not (request := self._session.request):
            self._show(
                tasks.LayerDetails((), ()),
                "A saved report",
                "It holds no settings or weights. Open the model to see them.",
            )
        elif self._layer and not self._asking:
            self._asking = True
            answer = partial(self._answer, self._layer)
            self._session.reader.ask(
                tasks.layer_details, request, self._layer.name, then=answer, otherwise=answer
            )

    def _answer(self, layer: LayerRow, answer: tasks.LayerDetails | Exception) -> None:
        self._asking = False
        if layer is not self._layer:
            self._ask()
        elif isinstance(answer, Exception):
            self._show(tasks.LayerDetails((), ()), "The layer could not be read", str(answer))
        else:
            self._show(answer, "No weights", "Select a layer that has parameters to see them.")

    def _show(self, details: tasks.LayerDetails, title: str, hint: str) -> None:
        self._details = details
        self._hint.title.setText(title)
        self._hint.text.setText(hint)
        assert self._layer
        wiring = {
            "reads": ", ".join(self._layer.sources),
            "activation": self._layer.activation,
            "output": ", ".join(map(shape_text, self._layer.shapes)),
        }
        rows = dict(details.settings) | {key: text for key, text in wiring.items() if text}
        self.settings.display(Table("", (Column("Setting"), Column("Value")), tuple(rows.items())))
        self.settings.setVisible(bool(rows))
        self.weights.setVisible(bool(details.weights))
        self._stack.setCurrentIndex(bool(details.weights))
        names = {each.name: f"{each.name}: {shape_text(each.shape)}" for each in details.weights}
        self.weights.offer(names, None)
        self.show_weights()

    def show_weights(self) -> None:
        if not self._details.weights:
            return
        picture = self._details.weights[self.weights.currentIndex()]
        histogram = picture.histogram()
        self._heat_title.setText("Heat map" if picture.steps == (1, 1) else "Heat map, thinned")
        self._histogram_title.setText(histogram.title)
        for label, sign in zip(self._range, "-+", strict=True):
            label.setText(sign + number_text(picture.reach))
        self.heat_map.display(picture)
        self.histogram.display(histogram)
