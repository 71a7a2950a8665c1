"""What the window remembers between runs."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from PySide6.QtCore import QIODevice, QSaveFile, QStandardPaths

FORMAT = 1
_MOST_RECENT = 8
MAX_REMEMBERED_OUTPUTS = 200


def default_path() -> Path:
    folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericConfigLocation)
    return Path(folder, "portgui", "settings.json")


@dataclass
class Settings:
    """A damaged value falls back on its default. A newer format is neither read nor replaced."""

    path: Path
    geometry: str = ""
    theme: str = "system"
    recent: list[str] = field(default_factory=list)
    unticked: list[str] = field(default_factory=list)  # targets
    toolchains: dict[str, str] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)  # each model's last output directory

    def __post_init__(self) -> None:
        self.refusal = ""
        try:
            stored = json.loads(self.path.read_bytes())
            is_newer = stored["format"] > FORMAT
        except OSError, ValueError, LookupError, TypeError:
            return
        if is_newer:
            self.refusal = (
                f"{self.path} has settings format {stored['format']}, and this portgui reads format"
                f" {FORMAT}. It is left as it is, and nothing is remembered. Update portgui."
            )
            return
        for name, default in self._values().items():
            value: Any = stored.get(name)
            if type(value) is type(default):
                items = value.values() if isinstance(value, dict) else value
                if all(isinstance(item, str) for item in items):
                    setattr(self, name, value)

    def remember(self, model: Path) -> None:
        self.recent = list(dict.fromkeys([str(model), *self.recent]))[:_MOST_RECENT]
        self.save()

    def remember_output(self, model: Path, directory: Path) -> None:
        self.outputs.pop(str(model), None)
        outputs = [*self.outputs.items(), (str(model), str(directory))]
        self.outputs = dict(outputs[-MAX_REMEMBERED_OUTPUTS:])
        self.save()

    def save(self) -> None:
        """Settings are a convenience, so a folder that cannot be written stops nothing."""
        if self.refusal:
            return
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        file = QSaveFile(str(self.path))
        if file.open(QIODevice.OpenModeFlag.WriteOnly):
            file.write(json.dumps({"format": FORMAT, **self._values()}, indent=1).encode())
            file.commit()

    def _values(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.name != "path"}
