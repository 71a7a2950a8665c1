"""The export's options. Each has a good default, and the rarer ones are folded away."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLayout, QWidget

from core.command import format_list, format_number, parse_list, parse_number
from core.errors import Refusal
from core.request import PLATFORMS, Request
from core.targets.names import check_java_package, check_name, default_name
from gui import theme
from gui.fields import Choice, Field, PathField
from gui.keras_controls import KerasBackendChoice, KerasVersionField
from gui.path_list import PathList
from gui.session import Session
from gui.widgets import Label, button, column, row, tip

DATA_FILES = "Data (*.csv *.tsv *.txt *.xlsx *.npy *.npz *.mat);;All files (*)"
_SCALERS = "Scalers (*.pkl *.pickle *.joblib *.sav);;All files (*)"
_FOLDED_OPTIONS = (
    "classes", "stateful", "keras_version", "keras_backend", "platform", "optimize", "java_package"
)  # fmt: skip


class Options(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

        def setter[T](name: str, parse: Callable[[T], object] = lambda x: x) -> Callable[[T], None]:
            return lambda value: session.change(**{name: parse(value)})

        self.folder = PathField(
            "Output folder", lambda path: session.choose_output(_folder(path)), "", None
        )
        self.name = Field("Name", setter("name", _checked(check_name)))
        self.data = PathField("Data file", setter("data"), "Random samples", DATA_FILES)
        self.precision = Choice("Precision", setter("precision"))
        self.scale = Field("Input scale", setter("input_scale", _number("1")), "1")
        self.offset = Field("Input offset", setter("input_offset", _number("0")), "0")
        self.classes = Field("Class names", setter("classes", _names), "Such as cat, dog")
        self.scalers = PathList("Scaler file", setter("preprocess"), _SCALERS)
        self.plugins = PathList("Plugin to run", setter("plugins"), "Python (*.py)")
        self.scaler, self.plugin = self.scalers.fields[0], self.plugins.fields[0]
        self.keras_version = KerasVersionField(session)
        self.keras_backend = KerasBackendChoice(session)
        self.stateful = QCheckBox("Keep between calls")
        self.stateful.setAccessibleName("Keep the state between calls")
        self.stateful.clicked.connect(lambda ticked: session.change(stateful=ticked))
        self.platform = Choice("Platform", setter("platform"))
        self.optimize = Choice("Optimize for", setter("optimize"))
        self.package = Field("Java package", setter("java_package", _checked(check_java_package)))

        scaling = row(Label("input ×"), self.scale, Label("+"), self.offset, gap=5)
        usual = self._form(
            ("Folder", self.folder, "Where the export is written (-o)."),
            ("Name", self.name, "Of the C++ namespace, MATLAB function and jar (--name)."),
            ("Check on", self.data, "Samples to compare the ports on (--data)."),
            ("Precision", self.precision, "Of the ports' numbers (--precision)."),
            (
                "Scaling",
                scaling,
                "As in training, such as × 1/255 (--input-scale, --input-offset).",
            ),
        )
        self._rare = self._form(
            ("Classes", self.classes, "Class names, where the model has none (--classes)."),
            ("Scaler", self.scalers, "scikit-learn transformers, applied in order (--preprocess)."),
            ("State", self.stateful, "Recurrent layers run as one stream (--stateful)."),
            ("Plugin", self.plugins, "A Python file that is run to add custom layers (--plugin)."),
            ("Keras", self.keras_version, "The version that wrote the file (--keras-version)."),
            ("Backend", self.keras_backend, "The backend that ran the model (--keras-backend)."),
            ("Platform", self.platform, "The system that the C++ is built for (--platform)."),
            ("Optimize", self.optimize, "Size suits microcontrollers (--optimize)."),
            ("Package", self.package, "The Java package (--java-package)."),
        )
        self.more = button("More options", lambda: self.unfold(self._rare.isHidden()), "link")
        self.setLayout(column(usual, row(self.more, None), self._rare, gap=6))
        self.unfold(False)
        session.opened.connect(self._reset)
        session.request_changed.connect(self._show)

    def unfold(self, shown: bool) -> None:
        self._rare.setVisible(shown)
        self.more.setIcon(theme.icon("down" if shown else "right"))

    def _form(self, *rows: tuple[str, QWidget | QLayout, str]) -> QWidget:
        form = QWidget()
        grid = QGridLayout(form)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(5)
        grid.setColumnMinimumWidth(0, self.fontMetrics().horizontalAdvance("Precision") + 8)
        grid.setColumnStretch(1, 1)
        for title, control, meaning in rows:
            label, at = Label(title, "muted"), grid.rowCount()
            label.setToolTip(tip(meaning))
            grid.addWidget(label, at, 0)
            if isinstance(control, PathList):  # beside its first field
                label.setAlignment(Qt.AlignmentFlag.AlignTop)
                label.setContentsMargins(0, 6, 0, 0)
            if isinstance(control, QLayout):
                grid.addLayout(control, at, 1)
            else:
                grid.addWidget(control, at, 1)
            for each in (self.scale, self.offset) if isinstance(control, QLayout) else (control,):
                if not isinstance(each, PathField):  # whose tooltip is its path
                    each.setToolTip(tip(meaning))
                each.setAccessibleDescription(meaning)
                if isinstance(each, Field):
                    grid.addWidget(each.complaint, grid.rowCount(), 0, 1, 2)
        return form

    def _reset(self) -> None:
        """Shows the options that a model was opened with, which may be an earlier export's."""
        model = self._session.model
        assert model
        request = self._session.request or Request(Path(model.summary.path))
        self.name.setPlaceholderText(default_name(request.model))
        for field in (self.folder, self.data, *self.scalers.fields, *self.plugins.fields):
            field.display_path(None)
            field.display("")
        self.name.display(request.name or "")
        self.scale.display(format_number(request.input_scale) if request.input_scale != 1 else "")
        self.offset.display(format_number(request.input_offset) if request.input_offset else "")
        self.classes.display(format_list(request.classes))
        self.package.display(request.java_package or "")
        defaults = Request(request.model)
        if any(getattr(request, name) != getattr(defaults, name) for name in _FOLDED_OPTIONS):
            self.unfold(True)

    def _show(self) -> None:
        request, model = self._session.request, self._session.model
        if not (request and model):
            return
        self.folder.display_path(request.output)
        self.data.display_path(request.data)
        self.scalers.display_paths(request.preprocess)
        self.plugins.display_paths(request.plugins)
        self.keras_version.setEnabled(model.is_keras or bool(request.keras_version))
        self.keras_backend.setEnabled(model.is_keras or bool(request.keras_backend))
        self.package.setPlaceholderText(request.port_name)
        self.stateful.setChecked(request.stateful)
        precisions = {None: "Automatic", "float32": "float32", "float64": "float64"}
        self.precision.offer(precisions, request.precision)
        self.platform.offer({None: "This machine"} | {p: p for p in PLATFORMS}, request.platform)
        self.optimize.offer({"speed": "For speed", "size": "For size"}, request.optimize)
        if request.preprocess or request.plugins:
            self.unfold(True)


def _folder(path: Path | None) -> Path:
    if path is None:
        raise Refusal("Choose a folder to export to.")
    return path


def _checked(check: Callable[[str], None]) -> Callable[[str], str | None]:
    def parse(text: str) -> str | None:
        if text:
            check(text)
        return text or None

    return parse


def _number(default: str) -> Callable[[str], float]:
    return lambda text: parse_number(text or default)


def _names(text: str) -> tuple[str, ...]:
    return parse_list(text) if text else ()
