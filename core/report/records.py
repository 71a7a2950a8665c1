"""The facts of one export. Field names are report.json's keys; no field grows with the samples."""

from dataclasses import dataclass, field
from typing import Literal

from core.network import Precision
from core.report.summary import ModelSummary

type Status = Literal["agrees", "consistent", "disagrees", "built", "not built", "failed"]

FORMAT = 1
MOST_POINTS = 2000
MOST_CLASSES = 30
MOST_WORST = 10


@dataclass(frozen=True)
class Speed:
    batch: int
    seconds_per_sample: float


@dataclass(frozen=True)
class Points:
    """At most MOST_POINTS pairs."""

    x: tuple[float, ...]
    y: tuple[float, ...]

    def __post_init__(self) -> None:
        if len(self.x) != len(self.y):
            raise ValueError("x and y differ in length")


@dataclass(frozen=True)
class Histogram:
    """Samples by their error. The edges are positive, for a logarithmic axis."""

    edges: tuple[float, ...]
    counts: tuple[int, ...]
    exact: int = 0  # samples with no error at all, which no bin holds

    def __post_init__(self) -> None:
        if len(self.edges) != len(self.counts) + 1:
            raise ValueError("there must be one more edge than counts")


@dataclass(frozen=True)
class Confusion:
    """counts[true][predicted], for at most MOST_CLASSES classes."""

    labels: tuple[str, ...]
    counts: tuple[tuple[int, ...], ...]

    def __post_init__(self) -> None:
        if {len(self.counts), *map(len, self.counts)} != {len(self.labels)}:
            raise ValueError("there must be one row and one column per label")


@dataclass(frozen=True)
class Fit:
    """A regressor against the true answers."""

    mae: float
    rmse: float
    r2: float | None
    points: Points  # x is true, y is predicted


@dataclass(frozen=True)
class WorstSample:
    """The value of one sample that is furthest from the reference."""

    sample: int  # from 0, among the samples as given
    output: int
    position: int  # in the flattened output
    reference: float
    port: float
    error: float


@dataclass(frozen=True)
class LayerError:
    layer: str
    error: float


@dataclass(frozen=True)
class Machine:
    cpu: str
    system: str
    threads: int = 1  # that each timed run used


@dataclass(frozen=True)
class Reference:
    """What the ports were compared with."""

    name: str  # such as "tf-keras 2.22.0"
    is_original: bool
    reason: str = ""  # why it is not the original
    accuracy: float | None = None
    confusion: Confusion | None = None
    fit: Fit | None = None
    speed: tuple[Speed, ...] = ()  # at its best: a compiled call
    predict_speed: tuple[Speed, ...] = ()  # as users call it


@dataclass(frozen=True)
class TargetReport:
    status: Status
    reason: str = ""  # why it is not `agrees`; for `failed`, the tool's own words
    toolchain: str = ""
    weight_bytes: int | None = None
    scratch_bytes: int | None = None
    snippet: str = ""
    error: float | None = None
    labels_changed: int | None = None
    accuracy: float | None = None
    confusion: Confusion | None = None
    fit: Fit | None = None
    speed: tuple[Speed, ...] = ()
    layer_shares: dict[str, float] = field(default_factory=dict)  # of the measured time
    scatter: Points | None = None  # x is the reference's value, y is the port's
    histogram: Histogram | None = None
    worst: tuple[WorstSample, ...] = ()  # at most MOST_WORST, the worst first
    layer_errors: tuple[LayerError, ...] = ()  # in the model's order, where it disagrees


@dataclass(frozen=True, kw_only=True)
class Report:
    format: int = FORMAT
    name: str
    output: str  # the folder that was written
    command: str  # repeats the export; empty for a live model
    arguments: tuple[str, ...] = ()  # of `portgui export`, with absolute paths
    digests: dict[str, str] = field(default_factory=dict)  # of "preprocess" and "plugins"
    precision: Precision
    platform: str = ""  # empty for the machine that exported
    failed: bool = False  # a build failed, a port disagrees or a named target has no toolchain
    samples: int = 0  # that were compared
    samples_left_out: int = 0  # for holding NaN or infinity
    data: str = ""  # where the samples came from, in words
    tolerance: float | None = None
    notes: tuple[str, ...] = ()  # such as why the tolerance is wider
    machine: Machine | None = None
    reference: Reference | None = None
    targets: dict[str, TargetReport]
    model: ModelSummary
