"""The error of each output value, and the tolerance on it. docs/check.md lists the guarantees."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from core.check.rounding import EPSILONS, estimate_rounding
from core.check.scales import build_scale_graph, evaluate_with_scales
from core.errors import Refusal
from core.graph import Graph, Tensor, evaluate
from core.graph.evaluate import Kernel, compute
from core.network import Network, Precision
from core.precision import find_float64_layers

TOLERANCES: dict[Precision, float] = {"float32": 1e-4, "float64": 1e-9}
MAX_TOLERANCE = 1e-2
MIN_SCALES: dict[Precision, float] = {"float32": 1e-30, "float64": 1e-140}  # clear of underflow

_MIN_ROWS_FOR_SPREAD = 16
_MAX_TIGHTENING = 100
_MIN_VARIATION = 10  # times the tolerance


def compute_errors(actual: np.ndarray, expected: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Each value's difference divided by its scale, as one row per sample.

    NaN and infinity match each other, and are infinitely far from any number.
    """
    actual = actual.reshape(expected.shape)
    with np.errstate(all="ignore"):
        errors = np.abs(np.subtract(actual, expected, dtype=np.float64)) / scale
    errors[~np.isfinite(errors)] = np.inf
    errors[~np.isfinite(actual) & ~np.isfinite(expected)] = 0
    return np.asarray(errors.reshape(len(expected), -1))


def get_row_errors(errors: Sequence[np.ndarray]) -> np.ndarray:
    """Each sample's largest error over all outputs."""
    return np.asarray(np.max([output.max(1) for output in errors], 0))


def compute_max_error(
    graph: Graph,
    inputs: Sequence[np.ndarray],
    outputs: Sequence[np.ndarray],
    expected: Sequence[np.ndarray] | None = None,
) -> float:
    """The largest error against `expected`, or the evaluator, with no allowance for rounding."""
    exact, scales = evaluate_with_scales(build_scale_graph(graph), inputs, MIN_SCALES["float32"])
    errors = map(compute_errors, outputs, expected or exact, scales, strict=True)
    return max(float(x.max()) for x in errors)


class ErrorMeasure:
    """Compares outputs with `expected`, which the reference model computed from `inputs`.

    `arithmetic` is the narrowest type that the reference model computed in, a key of `EPSILONS`.
    Without `expected`, the reference is the evaluator. Ill-conditioned values, whose rounding in
    the reference model exceeds MAX_TOLERANCE, are skipped in up to `max_skipped_rows` rows.
    """

    def __init__(
        self,
        network: Network,
        inputs: Sequence[np.ndarray],
        expected: Sequence[np.ndarray] | None,
        arithmetic: str,
        precision: Precision,
        max_skipped_rows: int = 0,
    ) -> None:
        assert network.graph is not None
        narrowest: Precision = precision if arithmetic == "float64" else "float32"
        self.tolerance = TOLERANCES[narrowest]
        self._graph = network.graph
        self._network, self._inputs, self._epsilon = network, inputs, EPSILONS[arithmetic]
        # Scales need few digits. float32 halves the time wherever the reference model uses it too.
        is_float32 = arithmetic != "float64" and not find_float64_layers(network)
        kernel = _create_float32_kernel(network.graph) if expected and is_float32 else None
        scale_graph = build_scale_graph(network.graph)
        outputs, scales = evaluate_with_scales(scale_graph, inputs, MIN_SCALES[narrowest], kernel)
        self.expected = expected or outputs
        # The last bits of the reference's own numbers are no error, nor are a probability's.
        epsilons = [min(self._epsilon, EPSILONS["float32"])] * len(scales)
        if network.classifier:
            epsilons[0] = EPSILONS[narrowest]
        self._base_scales = [
            np.maximum(_tighten_to_spread(scale, y), get_resolution_scale(y, eps, self.tolerance))
            for scale, y, eps in zip(scales, self.expected, epsilons, strict=True)
        ]
        self._scales = [scale.copy() for scale in self._base_scales]
        self._is_estimated = np.zeros(len(inputs[0]), bool)
        self._is_ill_conditioned = [np.zeros((len(y), y[0].size), bool) for y in outputs]
        self._max_skipped_rows = max_skipped_rows
        self.skipped_rows: set[int] = set()

    def measure(self, outputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The errors of each output, to be compared with `tolerance`.

        Where rounding widens a value's tolerance, its error is divided by the same factor. That
        takes several evaluations, so it is done only for rows that would fail otherwise.
        """
        errors = self._compute_errors(outputs)
        row_errors = get_row_errors(errors)
        pending = np.flatnonzero((row_errors > self.tolerance) & ~self._is_estimated)
        pending = pending[np.argsort(-row_errors[pending], kind="stable")]
        batch_size = len(pending) if self._graph.states else 8
        while pending.size:
            rows, pending, batch_size = pending[:batch_size], pending[batch_size:], 4 * batch_size
            self._widen(rows)
            errors = self._compute_errors(outputs)
            if get_row_errors(errors)[rows].max() > self.tolerance:
                break  # the remaining rows cannot change the verdict
        return errors

    def is_rounding_excessive(self, errors: Sequence[np.ndarray]) -> bool:
        """Whether a value that fails is one that the reference model itself cannot reproduce."""
        pairs = zip(errors, self._is_ill_conditioned, strict=True)
        return any((error[mask] > self.tolerance).any() for error, mask in pairs)

    def get_widest_tolerance(self) -> float:
        """The largest tolerance that `measure` has applied to any value."""
        pairs = zip(self._scales, self._base_scales, strict=True)
        return self.tolerance * max(float((scale / base).max()) for scale, base in pairs)

    def has_varying_outputs(self) -> bool:
        """Whether a port that returned a constant for one of the outputs would clearly fail."""
        return all(
            compute_errors(np.broadcast_to(_get_median(y), y.shape), y, scale).max(
                where=np.isfinite(y).reshape(len(y), -1), initial=0
            )
            > _MIN_VARIATION * self.tolerance
            for y, scale in zip(self.expected, self._scales, strict=True)
        )

    def _compute_errors(self, outputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        errors = list(map(compute_errors, outputs, self.expected, self._scales, strict=True))
        pairs = zip(errors, self._is_ill_conditioned, strict=True)
        skippable = [mask & (error > self.tolerance) for error, mask in pairs]
        rows = np.flatnonzero(get_row_errors(skippable))
        if len(rows) <= self._max_skipped_rows:
            self.skipped_rows.update(rows.tolist())
            for error, mask in zip(errors, skippable, strict=True):
                error[mask] = 0
        return errors

    def _widen(self, rows: np.ndarray) -> None:
        if self._graph.states:  # a row's rounding includes that of the rows before it
            rows = np.arange(rows.max() + 1)
        self._is_estimated[rows] = True
        inputs = [x[rows] for x in self._inputs]
        with suppress(Refusal):
            exact = evaluate(self._graph, inputs)
            bounds = estimate_rounding(self._network, inputs, exact, self._epsilon)
            for index, bound in enumerate(bounds):
                base = self._base_scales[index][rows]
                widened = np.clip(bound / base, self.tolerance, MAX_TOLERANCE) / self.tolerance
                self._scales[index][rows] = base * widened
                is_excessive = bound > MAX_TOLERANCE * base
                self._is_ill_conditioned[index][rows] = is_excessive.reshape(len(rows), -1)


def _create_float32_kernel(graph: Graph) -> Kernel:
    """Computes the graph's own tensors in float32, and their squared scales in float64."""
    own_tensors = set(graph.tensors)

    def compute_mixed(tensor: Tensor, operands: list[np.ndarray], dtype: np.dtype) -> np.ndarray:
        dtype = np.dtype(np.float32) if tensor in own_tensors else dtype
        return compute(tensor, [x.astype(dtype, copy=False) for x in operands], dtype)

    return compute_mixed


def get_resolution_scale(values: np.ndarray, epsilon: float, tolerance: float) -> np.ndarray:
    """The scale at which a difference in the last two bits of `values` is within `tolerance`."""
    return np.asarray(np.abs(_zero_non_finite(values)) * (2 * epsilon / tolerance))


def _zero_non_finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, np.float64(0))


def _get_median(values: np.ndarray) -> np.ndarray:
    return np.asarray(np.median(_zero_non_finite(values), 0))


def _tighten_to_spread(scale: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Reduces the scale of a column that varies much less than its terms. It never grows."""
    if len(expected) < _MIN_ROWS_FOR_SPREAD:
        return scale
    deviation = np.abs(_zero_non_finite(expected) - _get_median(expected))
    median_deviation = np.median(deviation, 0)
    spread = np.where(median_deviation > 0, deviation + 4 * median_deviation, np.inf)
    return np.asarray(np.clip(spread, scale / _MAX_TIGHTENING, scale))
