"""Imputers and indicators of missing values."""

import math

import numpy as np

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.sklearn.arrays import dtype_of
from core.readers.sklearn.columns import pick
from core.readers.sklearn.pickles import MALFORMED
from core.readers.sklearn.steps import MalformedValue, Step, is_text
from core.readers.sklearn.stored import Global, brief


def marker(step: Step) -> float:
    """The value that stands for a missing one."""
    match step["missing_values"]:
        case int() | float() as number:
            return float(number)
        case str("NaN") | Global(name="NA"):
            return math.nan
        case other:
            raise Refusal(f"missing_values={brief(other)} is no number. Fit it with np.nan")


def _is_missing(step: Step, x: Tensor) -> Tensor:
    mark = marker(step)
    return ops.apply("isnan", x) if math.isnan(mark) else ops.apply("equal", x, mark)


def kept_columns(step: Step, width: int) -> np.ndarray:
    """An imputer drops the columns in which it saw no value at all."""
    constant = is_text(step.get("strategy"), "constant") and step.release < (1, 8)
    keeps_all = step.get_flag("keep_empty_features", False) or constant
    return np.flatnonzero(~np.isnan(step.numbers("statistics_", width)) | keeps_all)


def _get_fill_dtype(step: Step) -> np.dtype:
    try:
        return dtype_of(step.get("_fill_dtype"))
    except MALFORMED:
        raise MalformedValue("_fill_dtype", "a NumPy dtype", step["_fill_dtype"]) from None


def impute(step: Step, x: Tensor) -> Tensor:
    step.choice("axis", 0)
    kept = kept_columns(step, x.shape[-1])
    fill = step.numbers("statistics_")[kept]
    if (dtype := _get_fill_dtype(step)).kind in "iuf":
        fill = fill.astype(dtype)
    given = pick(x, kept)
    filled = ops.where(_is_missing(step, given), fill, given)
    if not step.get_flag("add_indicator", False):
        return filled
    indicator = step.child("", step["indicator_"])
    if not len(get_indicated_columns(indicator, x.shape[-1])):
        return filled
    return ops.concatenate([filled, indicate(indicator, x)])


def get_indicated_columns(step: Step, width: int) -> np.ndarray:
    indices = step.numbers("features_", None)
    if not ((indices >= 0) & (indices < width)).all():
        raise MalformedValue("features_", f"indices below {width}", indices)
    return indices


def indicate(step: Step, x: Tensor) -> Tensor:
    return _is_missing(step, pick(x, get_indicated_columns(step, x.shape[-1])))
