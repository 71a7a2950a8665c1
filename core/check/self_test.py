"""The samples, expected outputs and scales with which an exported directory tests itself."""

from collections.abc import Sequence

import numpy as np

from core.check.rounding import EPSILONS
from core.check.samples import Sampler, affordable
from core.check.scales import build_scale_graph, evaluate_with_scales
from core.check.tolerance import (
    MAX_TOLERANCE,
    MIN_SCALES,
    TOLERANCES,
    compute_errors,
    get_resolution_scale,
)
from core.graph import Graph, evaluate
from core.network import Precision
from core.targets.base import SelfTest

_ROUNDING_MARGIN = 10


def create_self_test(sampler: Sampler, precision: Precision) -> SelfTest:
    inputs = sampler.draw(affordable(sampler.graph, 4, 1e9, 2e4), has_missing_values=False)
    return record_self_test(sampler.graph, inputs, precision)


def record_self_test(graph: Graph, inputs: Sequence[np.ndarray], precision: Precision) -> SelfTest:
    """The evaluator's outputs in `precision`. The tolerance covers its rounding, up to a limit."""
    inputs = [x.astype(precision) for x in inputs]
    exact, scales = evaluate_with_scales(build_scale_graph(graph), inputs, MIN_SCALES[precision])
    scales = [
        np.maximum(scale, get_resolution_scale(y, EPSILONS[precision], TOLERANCES[precision]))
        for scale, y in zip(scales, exact, strict=True)
    ]
    rounded = evaluate(graph, inputs, np.float32)
    errors = np.concatenate(list(map(compute_errors, rounded, exact, scales, strict=True)), axis=1)
    rounding = errors.max(initial=0, where=np.isfinite(errors))
    if precision == "float64":
        rounding = min(rounding, 1) * EPSILONS["float64"] / EPSILONS["float32"]
    tolerance = np.clip(_ROUNDING_MARGIN * rounding, TOLERANCES[precision], MAX_TOLERANCE)
    return SelfTest(
        inputs,
        exact if precision == "float64" else rounded,
        [np.minimum(scale, np.finfo(precision).max).astype(precision) for scale in scales],
        float(f"{tolerance:.2g}"),
    )
