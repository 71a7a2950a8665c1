"""Walks a stored model, step by step, into tensors and rows of the layer table."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from core import limits
from core.errors import InternalError, Refusal, create_internal_error
from core.graph import Tensor, in_layer, ops
from core.network import Classifier, Layer, Precision, Problem
from core.readers.sklearn import catalog, columns, encoders, missing, mlp
from core.readers.sklearn.steps import MalformedValue, Step, as_number, is_dropped, is_skipped
from core.readers.sklearn.transformers import FORWARD, INVERSE, unknown


class _PastLimit(Exception):
    """Ends the whole walk, where a `Refusal` ends one step."""


@dataclass(frozen=True)
class Flow:
    """The features between two steps."""

    tensor: Tensor | None  # None after a step that could not be lowered
    sources: tuple[str, ...]
    raw: Sequence[int] = ()  # the input column behind each one, while they are unchanged


@dataclass
class Lowering:
    """Goes on after a refused step, so that every problem is found at once."""

    layers: list[Layer] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    classifier: Classifier | None = None
    precision: Precision = "float64"
    imputed: bool = False
    categories: dict[int, tuple[float, ...]] = field(default_factory=dict)
    _names: set[str] = field(default_factory=set)
    _steps: int = 0
    _values: int = 0

    def reserve(self, *names: str) -> None:
        """Layer names that must not be used again."""
        self._names.update(names)

    def predict(self, step: Step, flow: Flow) -> Flow:
        return self._guarded(step, flow, self._predict)

    def transform(self, step: Step, flow: Flow) -> Flow:
        return self._guarded(step, flow, self._transform)

    def select_columns(self, parent: Step, flow: Flow, indices: Sequence[int]) -> Flow:
        self._count(len(indices))
        select = partial(columns.pick, columns=indices)
        selected = self._emit(parent.child("columns", None), flow, select, "Columns")
        is_raw = flow.tensor is not None and len(flow.raw) == flow.tensor.shape[-1]
        return replace(selected, raw=[flow.raw[index] for index in indices] if is_raw else ())

    def _guarded(self, step: Step, flow: Flow, lower: Callable[[Step, Flow], Flow]) -> Flow:
        self._count(0)
        try:
            with _report_internal_errors(f"step {step.name or step.kind!r} ({step.kind})"):
                if step.kind in catalog.OPTIONS:
                    step.check_options()
                return lower(step, flow)
        except Refusal as refusal:
            self.reserve(name := self._unique(step))
            self.layers.append(Layer(name, step.kind, flow.sources, settings=step.settings))
            self.problems.append(Problem(name, f"{step.kind}: {refusal}."))
            return Flow(None, (name,))

    def _predict(self, step: Step, flow: Flow) -> Flow:
        match step.kind:
            case "Pipeline":
                if not (named_steps := step.get_tuples("steps", 2)):
                    raise MalformedValue("steps", "non-empty", named_steps)
                *before, last = (step.child(*named) for named in named_steps)
                for inner in before:
                    flow = self.transform(inner, flow)
                return self.predict(last, flow)
            case "MultiOutputRegressor":
                parts = enumerate(step.get_list("estimators_"))
                flows = [self.predict(step.child(f"target_{at}", x), flow) for at, x in parts]
                return self._regression(self._join(step, flows))
            case "TransformedTargetRegressor":
                flow = self.predict(step.child("regressor", step["regressor_"]), flow)
                target = step.child("target", step["transformer_"])
                return self._guarded(target, self._regression(flow), self._invert)
            case "MLPClassifier" | "MLPRegressor":
                return self._mlp(step, flow)
        raise unknown(step, "Only MLPClassifier and MLPRegressor are ported; train one of those")

    def _regression(self, flow: Flow) -> Flow:
        if self.classifier:
            raise Refusal("it wraps a classifier. Port the classifier alone")
        return flow

    def _mlp(self, step: Step, flow: Flow) -> Flow:
        flow = self._entering(step, flow)
        for dense in mlp.layers(step):
            part = step.child(dense.name, step.stored)
            part.weights = {"kernel": dense.kernel, "bias": dense.bias}
            flow = self._emit(part, flow, dense, "Dense", dense.activation)
            self.precision = "float32" if dense.kernel.dtype == np.float32 else "float64"
        if step.kind == "MLPClassifier" and flow.tensor is not None:
            binary = flow.tensor.size == 1
            self.classifier = mlp.classifier(step, flow.tensor.size + binary)
            if binary:
                part = step.child("probabilities", None)
                flow = self._emit(
                    part, flow, lambda p: ops.concatenate([1.0 - p, p]), "BothClasses"
                )
        return flow

    def _transform(self, step: Step, flow: Flow) -> Flow:
        if is_skipped(step.stored):
            return flow
        match step.kind:
            case "Pipeline":
                for named in step.get_tuples("steps", 2):
                    flow = self.transform(step.child(*named), flow)
                return flow
            case "FeatureUnion":
                pairs = step.get_tuples("transformer_list", 2)
                parts = [(name, x, flow) for name, x in pairs if x is not None]
                return self._side_by_side(step, parts)
            case "ColumnTransformer":
                return self._side_by_side(step, list(self._parts(step, self._entering(step, flow))))
            case kind if kind not in FORWARD:
                raise unknown(step, "Take this step out, and compute it before calling the port")
        flow = self._entering(step, flow)
        result = self._emit(step, flow, partial(FORWARD[step.kind], step))
        if step.kind in ("SimpleImputer", "Imputer", "MissingIndicator"):
            self.imputed |= math.isnan(missing.marker(step))
        if step.kind in ("SimpleImputer", "Imputer") and flow.raw:
            indices = missing.kept_columns(step, len(flow.raw))
            return replace(result, raw=[flow.raw[index] for index in indices])
        if step.kind in ("OneHotEncoder", "OrdinalEncoder"):
            for column, values in zip(flow.raw, encoders.categories(step), strict=False):
                self.categories[column] = tuple(values[~np.isnan(values)].tolist())
                self.imputed |= bool(np.isnan(values).any())
        return result

    def _invert(self, step: Step, flow: Flow) -> Flow:
        if is_skipped(step.stored):
            return flow
        if step.kind == "Pipeline":
            for named in reversed(step.get_tuples("steps", 2)):
                flow = self._guarded(step.child(*named), flow, self._invert)
            return flow
        if step.kind not in INVERSE:
            raise unknown(step, "Transform the target with a scaler, or undo it outside the port")
        return self._emit(step, flow, partial(INVERSE[step.kind], step), activation="inverse")

    def _parts(self, step: Step, flow: Flow) -> Iterator[tuple[Any, Any, Flow]]:
        """Each part of a ColumnTransformer that is in use, with its columns."""
        x = flow.tensor
        for name, stored, key in step.get_tuples("transformers_", 3):
            self._count(0)
            if x is None or is_dropped(stored):
                yield name, stored, flow
            elif chosen := columns.selected(step, name, key, x.shape[-1]):
                yield name, stored, self.select_columns(step.child(name, None), flow, chosen)

    def _side_by_side(self, step: Step, parts: list[tuple[Any, Any, Flow]]) -> Flow:
        flows, weights = [], step.get("transformer_weights")
        if not isinstance(weights := {} if weights is None else weights, dict):
            raise MalformedValue("transformer_weights", "a dict", weights)
        for name, stored, flow in parts:
            if not is_dropped(stored):
                flow = self.transform(part := step.child(name, stored), flow)
                if isinstance(name, str) and (weight := weights.get(name)) is not None:
                    scale = partial(ops.apply, "mul", as_number(weight, "transformer_weights"))
                    flow = self._emit(part.child("weight", None), flow, scale, "Multiply")
                flows.append(flow)
        return self._join(step, flows)

    def _join(self, step: Step, flows: list[Flow]) -> Flow:
        if not flows:
            raise Refusal("it gives no feature at all. Fit it again with other settings")
        tensors = [flow.tensor for flow in flows if flow.tensor is not None]
        sources = tuple(source for flow in flows for source in flow.sources)
        joined = Flow(tensors[0] if len(tensors) == len(flows) else None, sources)
        return self._emit(step, joined, lambda _: ops.concatenate(tensors))

    def _entering(self, step: Step, flow: Flow) -> Flow:
        """Checks the width, or makes up an input for a step that follows a refused one."""
        width = columns.width_of(step)
        if flow.tensor is None:
            return replace(flow, tensor=ops.placeholder((width or 1,)))
        if width and width != flow.tensor.shape[-1] and not self.problems:
            raise Refusal(
                f"it takes {width} features, but gets {flow.tensor.shape[-1]}. "
                "Fit the whole pipeline again"
            )
        if width and width != flow.tensor.shape[-1]:
            return Flow(ops.placeholder((width,)), flow.sources)
        return flow

    def _emit(
        self,
        step: Step,
        flow: Flow,
        compute: Callable[[Tensor], Tensor],
        kind: str = "",
        activation: str = "",
    ) -> Flow:
        """One row of the layer table."""
        inputs = [] if flow.tensor is None else [flow.tensor]
        with in_layer(name := self._unique(step)):
            outputs = tuple(map(compute, inputs))
        layer = Layer(
            name, kind or step.kind, flow.sources, activation, step.settings, step.weights, outputs
        )
        self.reserve(name)
        self.layers.append(layer)
        self._count(layer.parameters + sum(x.size for x in outputs))
        return Flow(outputs[0] if outputs else None, (name,))

    def _unique(self, step: Step) -> str:
        name = step.name or step.kind
        while name in self._names:
            name = f"{name} ({len(self._names)})"
        return name

    def _count(self, values: int) -> None:
        """One stored object may be used many times over, so the file's size bounds neither."""
        self._steps += 1
        self._values += values
        if self._steps > limits.LAYERS or self._values > limits.TENSOR_VALUES:
            raise _PastLimit


@contextmanager
def refusing(path: Path) -> Iterator[None]:
    """Names the file in whatever goes wrong outside a single step."""
    try:
        with _report_internal_errors(str(path)):
            yield
    except Refusal as refusal:
        raise Refusal(f"{path}: {str(refusal).rstrip('.')}.") from None
    except _PastLimit:
        raise Refusal(
            f"{path} is past the limit of {limits.LAYERS:,} steps or {limits.TENSOR_VALUES:,} "
            "values. Port a smaller model."
        ) from None


@contextmanager
def _report_internal_errors(subject: str) -> Iterator[None]:
    """Stored values are validated where they are read, so any other exception is a defect."""
    try:
        with np.errstate(all="ignore"):
            yield
    except Refusal, InternalError, MemoryError, _PastLimit:
        raise
    except Exception as error:
        raise create_internal_error(f"lowering {subject}", error) from error
