"""Feature selectors. Most store scores, from which the kept columns are worked out again."""

from typing import Any

import numpy as np

from core.errors import Refusal
from core.graph import Tensor
from core.readers.sklearn.columns import pick
from core.readers.sklearn.steps import (
    MAX_INTEGER,
    MalformedValue,
    Step,
    as_list,
    as_number,
    as_numbers,
    is_text,
)

_MODES = {
    "SelectKBest": ("k_best", "k"),
    "SelectPercentile": ("percentile", "percentile"),
    "SelectFpr": ("fpr", "alpha"),
    "SelectFdr": ("fdr", "alpha"),
    "SelectFwe": ("fwe", "alpha"),
}
_NODE_FIELDS = {  # the dtype kind of each
    "left_child": "i",
    "right_child": "i",
    "feature": "i",
    "impurity": "f",
    "weighted_n_node_samples": "f",
}
_FORESTS = ("DecisionTree", "ExtraTree", "RandomForest", "GradientBoosting")


def select(step: Step, x: Tensor) -> Tensor:
    return pick(x, get_selected_columns(step, x.shape[-1]))


def get_selected_columns(step: Step, width: int) -> np.ndarray:
    match step.kind:
        case "VarianceThreshold":
            mask = step.get_array("variances_", width) > step.get_number("threshold")
        case "SelectFromModel":
            mask = _important(step, width)
        case "GenericUnivariateSelect":
            mode = step.choice("mode", *(mode for mode, _ in _MODES.values()))
            mask = _univariate(step, mode, "param", width)
        case kind if kind in _MODES:
            mask = _univariate(step, *_MODES[kind], width)
        case _:
            mask = step.get_array("support_", width) != 0
    return np.flatnonzero(mask)


def _univariate(step: Step, mode: str, key: str, width: int) -> np.ndarray:
    if mode == "k_best" and is_text(step[key], "all"):
        return np.full(width, True)
    limit = step.get_number(key, 0, 100 if mode == "percentile" else MAX_INTEGER)
    if mode in ("fpr", "fwe", "fdr"):
        p = step.get_array("pvalues_", width)
        if mode != "fdr":
            return p < limit / (len(p) if mode == "fwe" else 1)
        ordered = np.sort(p)
        passed = ordered[ordered <= limit / len(p) * np.arange(1, len(p) + 1)]
        return np.asarray(p <= passed.max(initial=-1))
    scores = step.get_array("scores_", width)
    scores = np.where(np.isnan(scores), np.finfo(scores.dtype).min, scores)
    if (mode, limit) == ("percentile", 100) or limit == 0:
        return np.full(len(scores), limit != 0)
    if mode == "k_best":  # of equal scores, the later columns win
        return np.isin(np.arange(len(scores)), np.argsort(scores, stable=True)[-int(limit) :])
    threshold = np.percentile(scores, 100 - limit)
    mask = np.asarray(scores > threshold)
    room = int(len(scores) * limit / 100) - mask.sum()
    mask[np.flatnonzero(scores == threshold)[:room]] = True
    return mask


def _important(step: Step, width: int) -> np.ndarray:
    step.choice("importance_getter", "auto")
    model = step.child("", step.get("estimator_", step["estimator"]))
    scores = _importances(model, width, as_number(step.get("norm_order", 1), "norm_order"))
    mask = scores >= _threshold(step["threshold"], model, scores)
    if (most := step.get("max_features_", step.get("max_features"))) is not None:
        max_count = int(as_number(most, "max_features", 0, MAX_INTEGER))
        mask[np.argsort(-scores, stable=True)[max_count:]] = False
    return mask


def _importances(model: Step, width: int, order: float) -> np.ndarray:
    if "coef_" in model.attributes:
        if model.get_array("coef_").ndim == 1:
            return abs(model.get_array("coef_", width))
        if not (weights := model.get_array("coef_", None, width)).size:
            raise MalformedValue("coef_", "non-empty", weights)
        return np.asarray(np.linalg.norm(weights, order, 0))
    if not model.kind.startswith(_FORESTS):
        raise Refusal(
            f"it ranks features with a {model.kind}, whose ranking the file does not store. "
            "Select with a linear model or a forest, or with RFE"
        )
    members = as_list(model.get("estimators_", [model.stored]), "estimators_")
    trees = {id(tree): tree for tree in (model.child("", member)["tree_"] for member in members)}
    gains = [_gains(model.child("", tree)["nodes"], width) for tree in trees.values()]
    boosted = model.kind.startswith("GradientBoosting")
    total = sum(
        (gain if boosted else gain / gain.sum() for gain in gains if gain.any()), np.zeros(width)
    )
    return np.asarray(total / (total.sum() or 1))


def _validate_tree(nodes: Any, width: int) -> None:
    fields = nodes.dtype.fields if isinstance(nodes, np.ndarray) and nodes.ndim == 1 else None
    kinds = {name: field[0].kind for name, field in (fields or {}).items()}
    if not (_NODE_FIELDS.items() <= kinds.items() and len(nodes)):
        raise MalformedValue("nodes", "the records of a tree", nodes)
    splits = nodes["left_child"] != -1
    for key, end in ("left_child", len(nodes)), ("right_child", len(nodes)), ("feature", width):
        if not ((nodes[key][splits] >= 0) & (nodes[key][splits] < end)).all():
            raise MalformedValue(key, f"indices below {end}", nodes[key][splits])


def _gains(nodes: Any, width: int) -> np.ndarray:
    """How much the splits on each feature lower one tree's impurity."""
    _validate_tree(nodes, width)
    impurity = nodes["weighted_n_node_samples"] * nodes["impurity"]
    splits = nodes["left_child"] != -1
    left, right, feature = (nodes[key][splits] for key in ("left_child", "right_child", "feature"))
    gains = np.zeros(width)
    np.add.at(gains, feature, impurity[splits] - impurity[left] - impurity[right])
    return np.asarray(gains / nodes["weighted_n_node_samples"][0])


def _threshold(rule: Any, model: Step, scores: np.ndarray) -> float:
    if rule is None:
        rule = 1e-5 if _is_sparse(model) else "mean"
    if not isinstance(rule, str):
        return as_number(rule, "threshold")
    factor, _, average = rule.rpartition("*")
    averages = {"mean": scores.mean(), "median": np.median(scores)}
    try:
        return float(factor or 1) * float(averages[average.strip()])
    except KeyError, ValueError:
        raise MalformedValue("threshold", "such as '1.25*mean' or 'median'", rule) from None


def _is_sparse(model: Step) -> bool:
    """Whether it has an L1 penalty, in the ways that its release recognised."""
    ratio = model.get("l1_ratio_", model.get("l1_ratio"))
    since = {"ElasticNet": (1, 2), "LogisticRegression": (1, 8)}.get(model.kind.removesuffix("CV"))
    by_ratio = since and model.release >= since and isinstance(ratio, int | float | np.ndarray)
    return bool(
        is_text(model.get("penalty"), "l1")
        or "Lasso" in model.kind
        or (by_ratio and np.allclose(as_numbers(np.asarray(ratio), "l1_ratio"), 1))
    )
