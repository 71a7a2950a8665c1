"""The transformers that reshape each feature's distribution: power and quantile."""

import math
from statistics import NormalDist

import numpy as np

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.sklearn.scalers import standardize, unstandardize
from core.readers.sklearn.steps import MalformedValue, Step

_MARGIN = 1e-7  # scikit-learn's BOUNDS_THRESHOLD
_LEAST_SHARE = _MARGIN - math.ulp(1)


def _exponents(step: Step, x: Tensor) -> tuple[Tensor, Tensor | None]:
    """The power for each value, and for Yeo-Johnson the value's sign.

    A power of 0 means the limit, a logarithm, which a tiny power gives to the last digit.
    """
    lambdas = step.numbers("lambdas_", x.shape[-1])
    above, below = (np.where(abs(p) < 1e-20, 1e-20, p) for p in (lambdas, 2 - lambdas))
    if step.choice("method", "yeo-johnson", "box-cox") == "box-cox":
        return ops.constant(above), None
    return ops.where(x < 0.0, below, above), ops.where(x < 0.0, -1.0, 1.0)


def power(step: Step, x: Tensor) -> Tensor:
    exponent, sign = _exponents(step, x)
    logarithm = ops.apply("log", x) if sign is None else ops.apply("log1p", x * sign)
    x = ops.apply("expm1", logarithm * exponent) / exponent * (1.0 if sign is None else sign)
    return standardize(step.child("", step["_scaler"]), x) if step.get_flag("standardize") else x


def undo_power(step: Step, x: Tensor) -> Tensor:
    if step.get_flag("standardize"):
        x = unstandardize(step.child("", step["_scaler"]), x)
    exponent, sign = _exponents(step, x)
    if sign is None:
        return ops.apply("exp", ops.apply("log1p", x * exponent) / exponent)
    return ops.apply("expm1", ops.apply("log1p", x * sign * exponent) / exponent) * sign


def _quantile_table(step: Step, width: int) -> tuple[np.ndarray, np.ndarray, bool, bool]:
    """Quantiles and their shares by feature; whether the output is normal; and has margins."""
    quantiles = step.numbers("quantiles_", None, width).T.astype(float)
    if not quantiles.size:
        raise MalformedValue("quantiles_", "non-empty", quantiles)
    if not (np.diff(quantiles) >= 0).all():
        raise Refusal("its quantiles are not in order. Fit it again with a later scikit-learn")
    shares = np.broadcast_to(step.numbers("references_", quantiles.shape[1]), quantiles.shape)
    normal = step.choice("output_distribution", "uniform", "normal") == "normal"
    return quantiles, shares, normal, normal or step.release < (0, 21)


def quantile(step: Step, x: Tensor) -> Tensor:
    quantiles, shares, normal, margins = _quantile_table(step, x.shape[-1])
    from_above = _interpolate(-x, -quantiles[:, ::-1], -shares[:, ::-1])
    share = (_interpolate(x, quantiles, shares) - from_above) * 0.5  # the middle of repeated ones
    share = _pin_ends(x, share, (quantiles[:, 0], quantiles[:, -1]), (0.0, 1.0), margins)
    if normal:
        return _normal_quantile(share)
    return ops.clip(share, _LEAST_SHARE, 1 - _LEAST_SHARE) if margins else share


def undo_quantile(step: Step, x: Tensor) -> Tensor:
    quantiles, shares, normal, margins = _quantile_table(step, x.shape[-1])
    if normal:
        x = (ops.apply("erf", x * math.sqrt(0.5)) + 1.0) * 0.5
    ends = quantiles[:, 0], quantiles[:, -1]
    return _pin_ends(x, _interpolate(x, shares, quantiles), (0.0, 1.0), ends, margins)


type _Pair = tuple[np.ndarray, np.ndarray] | tuple[float, float]


def _pin_ends(x: Tensor, y: Tensor, bounds: _Pair, ends: _Pair, margins: bool) -> Tensor:
    low, high = bounds
    at_low, at_high = (x - _MARGIN < low, x + _MARGIN > high) if margins else (x <= low, x >= high)
    return ops.where(at_low, ends[0], ops.where(at_high, ends[1], y))


def _interpolate(x: Tensor, knots: np.ndarray, values: np.ndarray) -> Tensor:
    """np.interp with one row of knots and values for each feature, by binary search."""
    features, count = knots.shape
    widths = np.diff(knots, append=knots[:, -1:])
    slopes = np.diff(values, append=values[:, -1:]) / np.where(widths > 0, widths, np.inf)
    x = ops.clip(x, knots[:, 0], knots[:, -1])
    starts = np.arange(features) * count
    at, table = ops.constant(starts), ops.constant(knots.ravel())
    for bit in reversed(range((count - 1).bit_length())):
        further = ops.minimum(at + float(1 << bit), starts + count - 1)
        at = ops.where(ops.take(table, further) <= x, further, at)
    return (x - ops.take(table, at)) * ops.take(slopes.ravel(), at) + ops.take(values.ravel(), at)


def _normal_quantile(share: Tensor) -> Tensor:
    """As a function of sqrt(-2 log(tail)) it is so smooth that a short Chebyshev sum is exact."""
    low, high = (math.sqrt(-2 * math.log(tail)) for tail in (0.5, _LEAST_SHARE))
    series = np.polynomial.Chebyshev.interpolate(
        lambda t: np.vectorize(NormalDist().inv_cdf)(np.exp(-t * t / 2)), 30, [low, high]
    )
    least = ops.where(share < 0.5, _LEAST_SHARE, 1 - (1 - _LEAST_SHARE))  # rounded as at the top
    tail = ops.maximum(ops.minimum(share, 1.0 - share), least)
    t = (ops.apply("sqrt", ops.apply("log", tail) * -2.0) * 2.0 - (low + high)) / (high - low)
    twice, current, previous = t * 2.0, ops.constant(0.0), ops.constant(0.0)
    for term in series.coef[:0:-1].tolist():
        current, previous = twice * current - previous + term, current
    below = t * current - previous + float(series.coef[0])
    return ops.where(share < 0.5, below, -below)
