"""Transformers saved in files of their own, chained in order in front of any model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from core.errors import Refusal
from core.graph import Tensor, ops
from core.network import Layer, Signal
from core.readers.formats import detect
from core.readers.sklearn.columns import signal_of
from core.readers.sklearn.contents import contents_of
from core.readers.sklearn.feature_names import (
    Names,
    create_default_names,
    get_output_names,
    match_columns,
)
from core.readers.sklearn.lowering import Flow, Lowering, refusing
from core.readers.sklearn.steps import Step

PREPROCESS = "--preprocess"  # the names of the chain's layers start with this
MAX_NAMED_COLUMNS = 1 << 20
MAX_LISTED_NAMES = 8


class ChainMismatch(Refusal):
    """The output columns of one step are not the input columns of the next."""


@dataclass(frozen=True)
class Transformer:
    """The widths are None if it takes any width, as old Normalizers do."""

    path: Path
    step: Step
    input_names: Names
    input_width: int | None
    output_width: int | None


def read_transformers(paths: Sequence[Path]) -> list[Transformer]:
    return [
        _read_transformer(path, f"{PREPROCESS} {index + 1}" if index else PREPROCESS)
        for index, path in enumerate(paths)
    ]


def _read_transformer(path: Path, layer_name: str) -> Transformer:
    if detect(path) != "pickle":
        raise Refusal(
            f"{path} is not a pickle. --preprocess takes a scikit-learn transformer, saved "
            "with pickle or joblib."
        )
    step = Step(layer_name, contents_of(path).preprocessor())
    with refusing(path):
        signal = signal_of(step)
        (width,) = signal.shape
        flow = _lower_step(step, Flow(ops.placeholder((width or 1,)), ()), Lowering())
    assert flow.tensor is not None
    return Transformer(path, step, signal.features, width, width and flow.tensor.size)


def _lower_step(step: Step, flow: Flow, lowering: Lowering) -> Flow:
    flow = lowering.transform(step, flow)
    if lowering.problems:
        raise Refusal("\n".join(f"{p.layer}: {p.message}" for p in lowering.problems))
    return flow


class Preprocessor:
    """It works along the last axis, or on a whole sample that has exactly its number of values.

    `model_names` are the feature names of the model that follows, if it records them.
    Raises `ChainMismatch`.
    """

    def __init__(self, transformers: Sequence[Transformer], model_names: Names = ()) -> None:
        self.transformers = transformers
        self.input_width = next(filter(None, (x.input_width for x in transformers)), None)
        self.output_width = self.input_width
        self._input_names: Names = ()
        # For each transformer, then the model: its input columns, or None for all, in order.
        self.selections: list[list[int] | None] = []
        self._names: Names = ()  # of the columns after `_applied_count` transformers
        self._applied_count = 0
        for transformer in transformers:
            self._connect(transformer.path.name, transformer.input_names)
            if transformer.input_width not in (self.output_width, None):
                raise ChainMismatch(
                    f"{transformers[len(self.selections) - 2].path.name} gives {self.output_width} "
                    f"features, but {transformer.path.name} takes {transformer.input_width}. Each "
                    "--preprocess file transforms the whole output of the one before: give them "
                    "in the order of training."
                )
            self.output_width = transformer.output_width or self.output_width
        self._connect("the model", model_names)

    def _connect(self, consumer: str, required: Names) -> None:
        """Appends the selection of the next step, which takes the columns named `required`."""
        selection = None
        if required and (available := self._compute_names(required)):
            selection = match_columns(available, required)
            if not self._input_names and set(available) != set(required):
                selection = None  # an array's columns were named by position
            elif selection is None:
                raise ChainMismatch(
                    f"{self.transformers[len(self.selections) - 1].path.name} gives the columns "
                    f"{_format_names(available)}, but {consumer} takes {_format_names(required)}. "
                    "Give the --preprocess files in the order of training, or save the steps as "
                    "one Pipeline."
                )
            else:
                self.output_width = len(required)
            selection = None if selection == list(range(len(available))) else selection
        if len(required) == self.output_width:
            self._names, self._applied_count = required, len(self.selections)
        self.selections.append(selection)

    def _compute_names(self, required: Names) -> Names:
        """The names of the current columns; empty if they are still those of the unnamed input."""
        width = self.input_width or len(required)
        if max(width, self.output_width or 0) > MAX_NAMED_COLUMNS:
            raise ChainMismatch(
                f"--preprocess matches at most {MAX_NAMED_COLUMNS:,} columns by name. "
                "Save the steps as one Pipeline."
            )
        names = initial_names = self._names or create_default_names(width)
        for transformer in self.transformers[self._applied_count : len(self.selections)]:
            with refusing(transformer.path):
                names = get_output_names(transformer.step, names)
        if self._names or names != initial_names:
            return names
        self._input_names = required if len(required) == width else ()
        return ()

    def get_raw_signal(self, signal: Signal, shape: tuple[int, ...]) -> Signal | None:
        """What to ask the caller for, so that the model gets `shape`; None if it cannot fit."""
        is_last_axis = bool(shape) and self.output_width in (shape[-1], None)
        if not (is_last_axis or self.input_width == self.output_width == math.prod(shape)):
            return None
        width = self.input_width or shape[-1]
        _, lowering = self._lower_chain(ops.placeholder((width,)), "")
        imputed = lowering.imputed or signal.imputed
        if not is_last_axis:
            return Signal(signal.name, shape, imputed=imputed)
        raw_shape = (*shape[:-1], width)
        return Signal(signal.name, raw_shape, self._input_names, None, imputed, lowering.categories)

    def lower(self, x: Tensor, source: str) -> tuple[Tensor, tuple[Layer, ...]]:
        is_last_axis = x.rank and self.input_width in (x.shape[-1], None)
        x, lowering = self._lower_chain(x if is_last_axis else ops.reshape(x, (-1,)), source)
        return x, tuple(lowering.layers)

    def _lower_chain(self, x: Tensor, source: str) -> tuple[Tensor, Lowering]:
        lowering, flow = Lowering(), Flow(x, (source,), range(x.shape[-1]))
        for transformer, selection in zip(self.transformers, self.selections[1:], strict=True):
            with refusing(transformer.path):
                flow = _lower_step(transformer.step, flow, lowering)
                if selection:
                    flow = lowering.select_columns(transformer.step, flow, selection)
        assert flow.tensor is not None
        return flow.tensor, lowering


def _format_names(names: Names) -> str:
    listed_names = [repr(name[:40]) for name in names[:MAX_LISTED_NAMES]]
    return ", ".join(listed_names + ["..."] * (len(names) > MAX_LISTED_NAMES))
