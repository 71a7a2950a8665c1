"""Choosing columns, and finding out which ones a model takes."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from core import limits
from core.errors import Refusal
from core.graph import Tensor, ops
from core.network import Signal
from core.readers.sklearn import catalog
from core.readers.sklearn.steps import MalformedValue, Step, as_list, get_elements, is_skipped

# Before 0.24 few steps recorded `n_features_in_`; the last size of these arrays tells it too.
_COUNTS = ("n_features_in_", "n_input_features_", "_n_features")
_NO_OWN_WIDTH = (
"Pipeline", "FeatureUnion", "MultiOutputRegressor", "TransformedTargetRegressor",
    "Normalizer", "Binarizer", "FunctionTransformer", "StandardScaler",
)  # fmt: skip
_PER_FEATURE = (
    "mean_", "scale_", "center_", "components_", "statistics_", "lambdas_", "quantiles_",
    "support_", "scores_", "variances_", "categories_",
)  # fmt: skip


def pick(x: Tensor, columns: Sequence[int] | np.ndarray) -> Tensor:
    chosen = np.asarray(columns, np.intp)
    if not len(chosen):
        raise Refusal("it keeps no feature at all. Fit it again with other settings")
    if (np.diff(chosen) == 1).all() and chosen[0] >= 0 and chosen[-1] < x.shape[-1]:
        return x[..., int(chosen[0]) : int(chosen[-1]) + 1]
    return ops.take(x, chosen, -1)


def signal_of(step: Step) -> Signal:
    width, names = width_of(step), names_of(step)
    return Signal("features", (width,), names if len(names) == width else ())


def width_of(step: Step) -> int | None:
    """How many features the step takes; None if it does not say."""
    return next(filter(None, map(_own_width, _entrance(step))), None)


def names_of(step: Step) -> tuple[str, ...]:
    """The names of the features that the step takes, where it knows them."""
    for first in _entrance(step):
        for key in "feature_names_in_", "_feature_names_in", "_df_columns":
            names = get_elements(first.get(key))
            if names is not None and all(isinstance(name, str) for name in names):
                return tuple(names)
        if _own_width(first):
            break
    return ()


def _entrance(step: Step) -> Iterator[Step]:
    """The steps that the input reaches, in order, for as long as its width cannot have changed."""
    for first in islice(_nested(step), limits.LAYERS):
        yield first
        if first.kind not in _NO_OWN_WIDTH and not is_skipped(first.stored):
            return


def _nested(step: Step) -> Iterator[Step]:
    yield step
    match step.kind:
        case "Pipeline":
            inner = [stored for _, stored in step.get_tuples("steps", 2)]
        case "FeatureUnion":
            parts = step.get_tuples("transformer_list", 2)
            inner = [x for _, x in parts if not isinstance(x, str | None)]
        case "MultiOutputRegressor":
            inner = as_list(step.get("estimators_", []), "estimators_")[:1]
        case "TransformedTargetRegressor":
            inner = [step.get("regressor_")]
        case _:
            inner = []
    for stored in inner:
        yield from _nested(step.child("", stored))


def _own_width(step: Step) -> int | None:
    if is_skipped(step.stored):
        return None
    if count := _get_count(step, *_COUNTS):
        return count
    match step.kind, get_elements(step.get("coefs_")):
        case "MLPClassifier" | "MLPRegressor", [np.ndarray(ndim=2) as kernel, *_]:
            return len(kernel)
        case "SelectFromModel", _:
            inner = step.child("", step.get("estimator_", step.get("estimator")))
            width = _last_size(inner.get("coef_")) or _own_width(inner)
            return width or _get_count(inner, "n_features_")
    sizes = (_last_size(step.get(key)) for key in _PER_FEATURE)
    return next(filter(None, sizes), None) if step.kind in catalog.MODULES else None


def _get_count(step: Step, *keys: str) -> int | None:
    return next((count for count in map(step.get, keys) if type(count) is int and count > 0), None)


def _last_size(value: Any) -> int | None:
    if isinstance(value, np.ndarray) and value.ndim:
        return int(value.shape[-1])
    return len(value) if isinstance(value, list) else None


def selected(step: Step, name: Any, key: Any, width: int) -> list[int]:
    """The positions that one part of a ColumnTransformer reads."""
    if (positions := step.get("_transformer_to_input_indices")) is not None:
        if not (isinstance(positions, dict) and isinstance(name, str) and name in positions):
            raise MalformedValue("_transformer_to_input_indices", "a dict of all parts", positions)
        key = positions[name]
    if isinstance(key, slice):
        return list(range(width)[_resolve_slice(step, key)])
    keys = [key] if isinstance(key, str | int) else [] if key is None else as_list(key, "columns")
    if keys and all(isinstance(flag, bool) for flag in keys):
        keys = np.flatnonzero(keys).tolist()
    indices = [_position(step, k) if isinstance(k, str) else k for k in keys]
    if not all(isinstance(index, int) and -width <= index < width for index in indices):
        raise MalformedValue("columns", f"names or indices below {width}", key)
    return [index % width for index in indices]


def _resolve_slice(step: Step, key: slice) -> slice:
    """A range of names includes both ends."""
    start = _position(step, key.start) if isinstance(key.start, str) else key.start
    stop = _position(step, key.stop) + 1 if isinstance(key.stop, str) else key.stop
    if not all(isinstance(x, int | None) for x in (start, stop, key.step)) or key.step == 0:
        raise MalformedValue("columns", "a slice of names or indices", key)
    is_named = isinstance(key.start, str) or isinstance(key.stop, str)
    return slice(start, stop, None if is_named else key.step)


def _position(step: Step, name: str) -> int:
    if not (names := names_of(step)):
        raise Refusal(
            "it picks columns by name, but the file does not record their order. "
            "Fit it again with a later scikit-learn"
        )
    if name not in names:
        raise MalformedValue("a column's name", "one of the feature names", name)
    return names.index(name)
