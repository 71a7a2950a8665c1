"""Encoders of categories that are numbers. A value that scikit-learn would reject gives NaN."""

import numpy as np

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.sklearn.columns import pick
from core.readers.sklearn.steps import MalformedValue, Step, as_number, as_numbers


def categories(step: Step) -> list[np.ndarray]:
    stored = step.get_list("categories_")
    try:
        arrays = [as_numbers(values, "categories") for values in stored]
    except Refusal as refusal:
        raise Refusal(f"{refusal}. Encode the text columns before the pipeline") from None
    if not all(values.ndim == 1 and values.size for values in arrays):
        raise MalformedValue("categories_", "a non-empty vector for each feature", stored)
    return arrays


def _matches(step: Step, x: Tensor) -> tuple[Tensor, np.ndarray, np.ndarray]:
    """1 or 0 for each category of each feature; each one's feature; and its rank in that."""
    for option in "min_frequency", "max_categories":
        step.choice(option, None)
    step.choice("categorical_features", None, "all")
    known = categories(step)
    step.get_list("categories_", x.shape[-1])
    if len(known) * sum(map(len, known)) > 1 << 26:
        raise Refusal("it has too many categories. Encode them before the pipeline")
    owners = np.repeat(np.arange(len(known)), [len(values) for values in known])
    ranks = np.concatenate([np.arange(len(values)) for values in known])
    values, spread = np.concatenate(known), pick(x, owners)
    matches = ops.apply("equal", spread, np.nan_to_num(values))
    if np.isnan(values).any():
        matches = ops.where(np.isnan(values), ops.apply("isnan", spread), matches)
    return matches, owners, ranks


def _sum_by_feature(matches: Tensor, owners: np.ndarray, weights: np.ndarray | float) -> Tensor:
    kernel = np.zeros((len(owners), owners[-1] + 1))
    kernel[np.arange(len(owners)), owners] = weights
    return ops.dense(matches, kernel)


def one_hot(step: Step, x: Tensor) -> Tensor:
    matches, owners, ranks = _matches(step, x)
    if step.choice("handle_unknown", "error", "ignore", "infrequent_if_exist", "warn") == "error":
        matches = matches / pick(_sum_by_feature(matches, owners, 1.0), owners)  # 0 / 0 if unknown
    if step.get("drop_idx_") is None:
        return matches
    return pick(matches, np.flatnonzero(ranks != np.array(get_dropped_indices(step))[owners]))


def get_dropped_indices(step: Step) -> list[int]:
    """For each feature, the index of the category that has no output column, or -1."""
    counts = [len(values) for values in categories(step)]
    if step.get("drop_idx_") is None:
        return [-1] * len(counts)
    return [
        -1 if index is None else int(as_number(index, "drop_idx_", 0, count - 1))
        for index, count in zip(step.get_list("drop_idx_", len(counts)), counts, strict=True)
    ]


def ordinal(step: Step, x: Tensor) -> Tensor:
    matches, owners, ranks = _matches(step, x)
    codes, known = (_sum_by_feature(matches, owners, weights) for weights in (ranks, 1.0))
    takes_nan = np.array([np.isnan(values).any() for values in categories(step)])
    if takes_nan.any():
        code = as_number(step.get("encoded_missing_value", np.nan), "encoded_missing_value")
        codes = ops.where(ops.apply("isnan", x) * takes_nan, np.asarray(code), codes)
    if step.choice("handle_unknown", "error", "use_encoded_value") == "error":
        return codes / known
    return ops.where(known, codes, np.asarray(step.get_number("unknown_value")))
