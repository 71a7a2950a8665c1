"""Everything that a user can ask of one export."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, replace
from pathlib import Path

from core.errors import Refusal
from core.network import Precision, ReadOptions
from core.targets import TARGETS
from core.targets.base import BuildOptions
from core.targets.names import check_java_package, check_name, default_name

PLATFORMS = ("linux-x86_64", "linux-aarch64", "windows-x86_64", "macos-aarch64")


@dataclass(frozen=True)
class Request(ReadOptions, BuildOptions):
    """docs/command-line.md explains each field. None and () ask for the default."""

    model: Path
    output: Path | None = None
    targets: tuple[str, ...] = ()  # those named here must find a toolchain
    name: str | None = None
    data: Path | None = None
    label: str | None = None
    precision: Precision | None = None
    check: bool = True
    build: bool = True
    force: bool = False

    @property
    def folder(self) -> Path:
        return self.output or Path(f"{self.model.stem}_port")

    @property
    def port_name(self) -> str:
        return default_name(self.model) if self.name is None else self.name

    @property
    def target_keys(self) -> list[str]:
        return [key for key in TARGETS if key in self.targets or not self.targets]

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(**{f.name: getattr(self, f.name) for f in fields(ReadOptions)})

    @property
    def build_options(self) -> BuildOptions:
        return BuildOptions(**{f.name: getattr(self, f.name) for f in fields(BuildOptions)})

    def map_paths(self, convert: Callable[[Path], Path]) -> Request:
        """Converts the path of each input file, and of the output directory."""
        return replace(
            self,
            model=convert(self.model),
            output=self.output and convert(self.output),
            data=self.data and convert(self.data),
            architecture=self.architecture and convert(self.architecture),
            preprocess=tuple(map(convert, self.preprocess)),
            plugins=tuple(map(convert, self.plugins)),
        )

    def validate(self) -> None:
        """Refuses what is wrong with the options themselves, before any file is read."""
        for key in (*self.targets, *self.toolchains):
            _one_of("a target", key, TARGETS)
        _one_of("a precision", self.precision, ("float32", "float64"))
        _one_of("a platform", self.platform, PLATFORMS)
        _one_of("a goal for --optimize", self.optimize, ("speed", "size"))
        check_name(self.port_name)
        if self.java_package is not None:
            check_java_package(self.java_package)
        if not (
            self.input_scale and all(map(math.isfinite, (self.input_scale, self.input_offset)))
        ):
            raise Refusal("--input-scale and --input-offset must be finite, and the scale not 0.")
        if self.label is not None and self.data is None:
            raise Refusal("--label names a column of the data file. Give that file with --data.")
        if self.platform and "cpp" not in self.target_keys:
            raise Refusal("--platform applies to the C++ port only. Add cpp to --targets.")
        if self.folder.exists() and not self.folder.is_dir():
            raise Refusal(f"{self.folder} is a file. Choose a folder with -o.")


def _one_of(what: str, given: str | None, known: Collection[str]) -> None:
    if given is not None and given not in known:
        raise Refusal(f"{given!r} is not {what}. Choose from {', '.join(known)}.")
