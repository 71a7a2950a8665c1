"""The transformers that make new features from old ones."""

import itertools
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.sklearn.columns import pick
from core.readers.sklearn.steps import MAX_INTEGER, MalformedValue, Step, as_number
from core.readers.sklearn.stored import Global, brief

POLYNOMIAL_FACTORS = 1 << 22

_UNARY = ("abs", "cos", "exp", "expm1", "floor", "log", "log1p", "rint", "sin", "sqrt", "tanh")
FUNCTIONS: dict[str, Callable[[Tensor], Tensor]] = {
    **{name: partial(ops.apply, name) for name in _UNARY},
    "absolute": lambda x: ops.apply("abs", x),
    "negative": lambda x: -x,
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1.0 / x,
    "log2": lambda x: ops.apply("log", x) / math.log(2),
    "log10": lambda x: ops.apply("log", x) / math.log(10),
    "exp2": lambda x: ops.apply("exp", x * math.log(2)),
    "exp10": lambda x: ops.apply("exp", x * math.log(10)),
    "expit": lambda x: ops.apply("sigmoid", x),
    "logit": lambda x: ops.apply("log", x / (1.0 - x)),
}


def _get_projection(step: Step) -> tuple[np.ndarray, np.ndarray | float, np.ndarray | float]:
    """The components, the mean and the whitening scale."""
    components = step.numbers("components_", None, None)
    component_count, width = components.shape
    mean = 0.0 if step.get("mean_") is None else step.numbers("mean_", width)
    if not step.get_flag("whiten", False):
        return components, mean, 1.0
    scale = np.sqrt(step.numbers("explained_variance_", component_count))
    return components, mean, np.maximum(scale, np.finfo(scale.dtype).eps)


def project(step: Step, x: Tensor) -> Tensor:
    components, mean, scale = _get_projection(step)
    return ops.dense(x - mean, components.T) / scale


def undo_project(step: Step, x: Tensor) -> Tensor:
    components, mean, scale = _get_projection(step)
    return ops.dense(x * scale, components) + mean


def get_polynomial_terms(step: Step, width: int) -> list[tuple[int, ...]]:
    """For each output column, the input columns that it is the product of."""
    bounds = (0, step["degree"]) if isinstance(step["degree"], int) else step.get_list("degree", 2)
    low, high = (int(as_number(bound, "degree", 0, MAX_INTEGER)) for bound in bounds)
    term_count = int(step.get_number("n_output_features_", 1, MAX_INTEGER))
    if high > 64 or high * term_count > POLYNOMIAL_FACTORS:
        raise Refusal(
            f"its terms are past the limit of {POLYNOMIAL_FACTORS:,} factors or of degree 64. "
            "Fit it with a lower degree"
        )
    combine = (
        itertools.combinations
        if step.get_flag("interaction_only")
        else itertools.combinations_with_replacement
    )
    degrees = [0] * step.get_flag("include_bias") + list(range(max(1, low), high + 1))
    every = (term for count in degrees for term in combine(range(width), count))
    terms = list(itertools.islice(every, term_count + 1))
    if len(terms) != term_count:
        raise MalformedValue("n_output_features_", "the number of terms", term_count)
    return terms


def polynomial(step: Step, x: Tensor) -> Tensor:
    """Terms of a lower degree are padded with a column of ones."""
    width = x.shape[-1]
    terms = get_polynomial_terms(step, width)
    factor_count = max(1, *map(len, terms))
    padded = ops.concatenate([x, ops.full((*x.shape[:-1], 1), 1.0)])
    factors = np.array([term + (width,) * (factor_count - len(term)) for term in terms])
    first, *others = (pick(padded, columns) for columns in factors.T)
    return math.prod(others, start=first)


def function(step: Step, x: Tensor) -> Tensor:
    return _call(step, "func", "kw_args", x)


def undo_function(step: Step, x: Tensor) -> Tensor:
    return _call(step, "inverse_func", "inv_kw_args", x)


def function_name(stored: object) -> str | None:
    """Its key in FUNCTIONS, if it is NumPy's or SciPy's."""
    known = isinstance(stored, Global) and stored.package in ("numpy", "scipy")
    return (
        stored.name if isinstance(stored, Global) and known and stored.name in FUNCTIONS else None
    )


def _call(step: Step, key: str, arguments: str, x: Tensor) -> Tensor:
    if step[key] is None:
        return x
    stored_arguments = step.get(arguments)
    has_arguments = not isinstance(stored_arguments, dict | None) or bool(stored_arguments)
    if (name := function_name(step[key])) is None or has_arguments:
        raise Refusal(
            f"{key}={brief(step[key])}{' with arguments' * has_arguments} is code, "
            "which portgui never runs. Use a plain NumPy function such as log1p, or take this "
            "step out and compute it outside the port"
        )
    return FUNCTIONS[name](x)
