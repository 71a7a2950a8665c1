"""What is open in the window: the model with its options, the data, and the last report."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QStandardPaths, QTimer, Signal

from core.errors import Cancelled
from core.report import Report
from core.request import Request
from core.targets import TARGETS
from gui import tasks
from gui.dropped_files import Files, apply_files, describe_drop, merge_files
from gui.exporter import Consent, Exporter
from gui.restoration import Restoration, restore_options
from gui.settings import Settings
from gui.worker import Worker
from resources.examples import EXAMPLES, Example

if TYPE_CHECKING:
    from core.data import Preview
    from core.readers import Role

_NO_CONSENT = Consent()
_SLOW_MS = 250
_PATIENCE_SECONDS = 3  # for an earlier file, once another is opened
_WAITING: dict[Role, str] = {
    "architecture": "{} is an architecture. Now drop the file that holds its weights.",
    "preprocessor": "{} is a scaler. Now drop the model that it goes in front of.",
    "data": "{} is a data file. Now drop the model to check on it.",
}


class Session(QObject):
    """`request` is None until a model is open, and while a saved report is shown."""

    opened = Signal()  # another model, or a saved report
    request_changed = Signal()
    model_changed = Signal()
    data_changed = Signal()
    data_dropped = Signal()
    report_changed = Signal()
    plugins_withheld = Signal(object)  # those of a restored export, which need consent to run
    noticed = Signal(str, bool)  # a message, or none; and whether it is an error

    def __init__(self, settings: Settings, parent: QObject) -> None:
        super().__init__(parent)
        self.settings = settings
        self.request: Request | None = None
        self.model: tasks.Inspection | None = None
        self.preview: Preview | None = None
        self.report: Report | None = None
        self.folder = Path()  # that holds the report
        self.reader = Worker(self)
        self.exporter = Exporter(self)
        self.exporter.succeeded.connect(self._exported)
        self.exporter.failed.connect(self.complain)
        self._waiting: Files = {}  # files that came before their model
        self.unticked = list(settings.unticked)  # the targets that this model is not exported to
        self._suggests_label = True  # False while the label is that of an earlier export
        self._export_after_preview = False
        self._reading = ""
        self._slow = QTimer(self, singleShot=True, interval=_SLOW_MS)
        self._slow.timeout.connect(lambda: self.noticed.emit(f"Reading {self._reading}…", False))
        self.noticed.connect(self._slow.stop)

    def warm_up(self) -> None:
        self.reader.ask(tasks.warm_up, then=lambda _: None, otherwise=self.complain)

    def close(self) -> None:
        self.exporter.close()
        self.reader.close()

    def complain(self, error: Exception) -> None:
        if not isinstance(error, Cancelled):
            self.noticed.emit(str(error), True)

    def open(self, paths: Sequence[Path]) -> None:
        """Takes files of any kind, in any order."""
        if paths and self._may_open():
            if self.reader.waited > _PATIENCE_SECONDS:
                self.reader.stop()
            self._say_if_slow(paths[0])
            paths = [path.absolute() for path in paths]
            self.reader.ask(tasks.sort_files, paths, then=self._place, otherwise=self.complain)

    def open_example(self, example: Example) -> None:
        """Opens it with its data, and exports it."""
        if self._may_open():
            request = replace(self._fresh(example.model), data=example.data, label=example.label)
            self._read(Restoration(request), export=True)

    def change(self, **fields: Any) -> None:
        if not (before := self.request) or (request := replace(before, **fields)) == before:
            return
        self.request = request
        if request.data != before.data:
            self.request, self._suggests_label = replace(request, label=None), True
            self._preview_data()
        if request.read_options != before.read_options:
            self._reread()
        if request.build_options != before.build_options:
            self.find_toolchains()
        self.request_changed.emit()

    def choose_output(self, directory: Path) -> None:
        """Restores the options of an export there, unless the user has set any."""
        self.change(output=directory)
        if not (request := self.request):
            return

        def restore(restoration: Restoration) -> None:
            if restoration.notice and self.request == request and not self.exporter.running:
                self._read(restoration)

        defaults = replace(self._fresh(request.model), output=directory, targets=request.targets)
        files = ("data", "label", "architecture")
        if request == replace(defaults, **{name: getattr(request, name) for name in files}):
            self.reader.ask(
                restore_options, request, [directory], False, then=restore, otherwise=self.complain
            )

    def choose_targets(self, keys: Sequence[str]) -> None:
        self.unticked = self.settings.unticked = [key for key in TARGETS if key not in keys]
        self.settings.save()
        self.change(targets=self._targets())
        self.request_changed.emit()

    def choose_toolchains(self, paths: dict[str, str]) -> None:
        self.settings.toolchains = paths
        self.settings.save()
        self.change(toolchains=self._toolchains())
        self.find_toolchains()

    def find_toolchains(self) -> None:
        self.exporter.find_toolchains((self.request or self._fresh(Path())).build_options)

    def obstacle(self) -> str:
        """Why there can be no export now, or nothing."""
        if not (self.request and self.model):
            return "This is a saved report. Open its model to export again."
        if self.model.summary.problems:
            return "The model cannot be ported yet. The Model tab says why."
        if set(TARGETS) <= set(self.unticked):
            return "Tick at least one target."
        return ""

    def export(self, consent: Consent = _NO_CONSENT) -> None:
        if not (request := self.request) or self.obstacle() or self.exporter.running:
            return
        if request.data and self._suggests_label and not (self.preview or request.label):
            self._export_after_preview = True  # its label is yet to be found
        else:
            self.noticed.emit("", False)
            self.exporter.start(request, consent)

    def _say_if_slow(self, path: Path) -> None:
        self._reading = path.name
        self._slow.start()

    def _may_open(self) -> bool:
        if self.exporter.running:
            self.noticed.emit("An export is running. Wait for it, or cancel it first.", False)
        return not self.exporter.running

    def _targets(self) -> tuple[str, ...]:
        ticked = tuple(key for key in TARGETS if key not in self.settings.unticked)
        return () if len(ticked) == len(TARGETS) else ticked

    def _toolchains(self) -> dict[str, Path]:
        return {key: Path(path) for key, path in self.settings.toolchains.items() if key in TARGETS}

    def _fresh(self, model: Path) -> Request:
        """The export goes beside the model, since a desktop has no current folder to speak of."""
        parent = model.parent
        if any(model == each.model for each in EXAMPLES) or not os.access(parent, os.W_OK):
            place = QStandardPaths.StandardLocation.DocumentsLocation
            parent = Path(QStandardPaths.writableLocation(place))
        request = Request(model, targets=self._targets(), toolchains=self._toolchains())
        return replace(request, output=parent / request.folder)

    def _place(self, dropped: Files) -> None:
        if "report" in dropped and not dropped.keys() & {"model", "weights"}:
            path = dropped["report"][0]
            shown = partial(self._show_saved, path)
            self.reader.ask(tasks.load_report, path, then=shown, otherwise=self.complain)
            return
        if self.request and dropped.keys() <= {"data", "preprocessor"}:
            self._add_files(self.request, dropped)
            return
        files = self._waiting = merge_files(self._waiting, dropped)
        if models := files.get("model"):
            self._waiting = {}  # even if it is refused: they were meant for this model
            files = {role: paths for role, paths in files.items() if role != "architecture"}
        elif dropped.keys() & {"weights", "architecture"}:
            models = files.get("weights")
        if models:
            self._open_model(models[0], files)
        else:
            role = next(role for role in _WAITING if role in dropped)
            self.noticed.emit(_WAITING[role].format(dropped[role][0].name), False)

    def _add_files(self, request: Request, files: Files) -> None:
        updated = apply_files(request, files)
        self.change(data=updated.data, preprocess=updated.preprocess)
        if "preprocessor" in files and updated.preprocess == request.preprocess:
            self._reread()  # it may have been saved again
        self.noticed.emit(describe_drop(updated, files), False)
        if "data" in files:
            self.data_dropped.emit()

    def _open_model(self, model: Path, files: Files) -> None:
        """The open model keeps its options. Another gets those of its earlier export."""

        def read(restoration: Restoration) -> None:
            self._read(restoration, describe_drop(restoration.request, files))

        if self.request and self.request.model == model and "report" not in files:
            request = apply_files(self.request, files)
            has_label_choice = not self._suggests_label and request.data == self.request.data
            read(Restoration(request, has_label_choice=has_label_choice))
            return
        request = apply_files(self._fresh(model), files)
        directories = [path.parent for path in files.get("report", ())]
        search = not directories
        if search:
            directories = [
                request.folder,
                Path(self.settings.outputs.get(str(model), request.folder)),
            ]
        self.reader.ask(
            restore_options, request, directories, search, then=read, otherwise=self.complain
        )

    def _read(self, restoration: Restoration, notice: str = "", export: bool = False) -> None:
        """A file that is refused leaves what is open as it is."""
        request = restoration.request

        def show(model: tasks.Inspection) -> None:
            if not self._may_open():
                return
            self._suggests_label = not restoration.has_label_choice
            self._waiting = {}
            self.request, self.model, self.report = request, model, None
            self.unticked = [key for key in TARGETS if key not in request.target_keys]
            self.settings.remember(request.model)
            self._announce()
            self.noticed.emit(f"{restoration.notice}\n{notice}".strip(), False)
            if restoration.plugins:
                self.plugins_withheld.emit(restoration.plugins)
            if export:
                self.export()

        self._say_if_slow(request.model)
        self.reader.ask(tasks.inspect, request, then=show, otherwise=self.complain)

    def _reread(self) -> None:
        request = self.request

        def show(model: tasks.Inspection) -> None:
            if request and self.request and self.request.model == request.model:
                self.model = model
                self.model_changed.emit()

        self.noticed.emit("", False)
        self.reader.ask(tasks.inspect, request, then=show, otherwise=self.complain)

    def _show_saved(self, path: Path, report: Report) -> None:
        if self._may_open():
            self.request, self.model = None, tasks.Inspection(report.model, {})
            self.report, self.folder = report, path.parent
            self._announce()

    def _announce(self) -> None:
        self.noticed.emit("", False)
        self.exporter.forget()
        self.opened.emit()
        self.request_changed.emit()
        self.model_changed.emit()
        self.report_changed.emit()
        self._preview_data()
        self.find_toolchains()

    def _preview_data(self) -> None:
        self.preview, self._export_after_preview = None, False
        self.data_changed.emit()
        if not (self.request and (path := self.request.data)):
            return

        def show(preview: Preview) -> None:
            if self.request and self.request.data == path:
                self.preview = preview
                if self._suggests_label and self.request.label not in preview.columns:
                    self.change(label=preview.label)
                self.data_changed.emit()
                if self._export_after_preview:
                    self._export_after_preview = False
                    self.export()

        def refuse(error: Exception) -> None:
            if self.request and self.request.data == path:
                self.change(data=None)
                self.complain(error)

        self.reader.ask(tasks.preview_data, self.request, path, then=show, otherwise=refuse)

    def _exported(self, report: Report) -> None:
        self.report, self.folder = report, Path(report.output)
        if request := self.exporter.request:
            self.settings.remember_output(request.model, request.folder)
        self.report_changed.emit()
