"""Seeded random samples that make a network's outputs vary, where it is well conditioned."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from core.check.rounding import EPSILONS, estimate_rounding
from core.check.scales import build_scale_graph, evaluate_with_scales
from core.check.survey import Survey, survey
from core.check.tolerance import MAX_TOLERANCE, MIN_SCALES, compute_errors
from core.errors import Refusal
from core.graph import Graph, Tensor
from core.graph import primitives as p
from core.graph.evaluate import compute
from core.network import Network, Signal
from core.precision import find_float64_layers

type Arrays = list[np.ndarray]
type Style = tuple[bool, float]  # (positive values only, their size after the model's own scaler)

_STYLES: tuple[Style, ...] = (
    (False, 1), (True, 1), (True, 255), (False, 0.1), (False, 10), (False, 0.01), (False, 0.001),
    (False, 1000),
)  # fmt: skip
_MIN_VARIATION = 0.01  # how far two samples' outputs should typically lie apart, on their scale
_MAX_ROUNDING = MAX_TOLERANCE / 4
_SATURATING_ARGUMENT, _MAX_SATURATION = 20, 0.25


def graph_of(network: Network) -> Graph:
    if network.graph is None:
        raise ValueError(f"{network.path} has problems, so there is nothing to run")
    return network.graph


def affordable(graph: Graph, most: int, multiply_adds: float, values: float) -> int:
    """How many samples, from 2 to `most`, fit a budget of work and of input and output values."""
    size = sum(x.size for x in graph.inputs + graph.outputs)
    return max(2, int(min(most, multiply_adds / max(1, graph.multiply_adds), values / size)))


class Sampler:
    """Chooses the magnitude of a network's samples once, for the check and for the self-test."""

    def __init__(self, network: Network) -> None:
        self.network, self.graph = network, graph_of(network)
        self._surveys = [survey(self.graph, x) for x in self.graph.inputs]
        # Digits that the reference model rounds away would only add noise. Those that it keeps
        # show whether the port keeps them too.
        keeps_digits = network.precision == "float64" or find_float64_layers(network)
        self._dtype = np.dtype(np.float64 if keeps_digits else np.float32)

    @cached_property
    def scale_graph(self) -> Graph:
        return build_scale_graph(self.graph)

    def draw_check_samples(self) -> Arrays:
        """The samples that a check uses when it is given none."""
        return self.draw(affordable(self.graph, 1024, 4e9, 4e6), has_missing_values=True)

    def draw(self, count: int, has_missing_values: bool) -> Arrays:
        return self._draw_in_style(self._style, count, has_missing_values)

    @cached_property
    def _style(self) -> Style:
        if all(signal.vocabulary for signal in self.network.inputs):
            return _STYLES[0]
        scores: dict[Style, float] = {}
        for style in _STYLES:
            samples = self._draw_in_style(style, affordable(self.graph, 12, 2e8, 1e6), False)
            scores[style] = self._score_samples(samples)
            if scores[style] >= _MIN_VARIATION:
                break
        return max(scores, key=scores.__getitem__)

    def _draw_in_style(self, style: Style, count: int, has_missing_values: bool) -> Arrays:
        random = np.random.default_rng(0)
        inputs = zip(self.graph.inputs, self.network.inputs, self._surveys, strict=True)
        return [
            _input(random, (count, *x.shape), signal, found, style, has_missing_values, self._dtype)
            for x, signal, found in inputs
        ]

    def _score_samples(self, inputs: Sequence[np.ndarray]) -> float:
        """How much the outputs vary. It is below 0 if the samples are unusable."""
        precision, meter = self.network.precision, _SaturationMeter()
        try:
            outputs, scales = evaluate_with_scales(
                self.scale_graph, inputs, MIN_SCALES[precision], meter.compute
            )
            if not all((np.abs(y) <= np.finfo(precision).max).all() for y in outputs):
                return -2
            if meter.saturation > _MAX_SATURATION:
                return _MIN_VARIATION * (1 - meter.saturation) / 10
            bounds = estimate_rounding(self.network, inputs, outputs, EPSILONS[precision], 1)
        except Refusal:  # a part of the input turned out to be ids
            return -3
        pairs = zip(bounds, scales, strict=True)
        rounding = max(np.median((b / s).reshape(len(s), -1).max(1)) for b, s in pairs)
        if rounding > _MAX_ROUNDING:
            return float(1 / (1 + rounding) - 1)
        distances = [
            compute_errors(np.roll(y, 1, 0), y, np.maximum(scale, np.roll(scale, 1, 0))).max(1)
            for y, scale in zip(outputs, scales, strict=True)
        ]
        if self.network.classifier:
            distances.append(np.abs(outputs[0] - np.rint(outputs[0])).max(1))
        return min(float(np.median(x) + x.max() * _MIN_VARIATION / 10) for x in distances)


class _SaturationMeter:
    """Finds the largest fraction of a sigmoid's or tanh's arguments at which it is flat.

    A saturated gate hides the layers in front of it, and amplifies rounding where it switches.
    """

    def __init__(self) -> None:
        self.saturation = 0.0

    def compute(self, tensor: Tensor, operands: list[np.ndarray], dtype: np.dtype) -> np.ndarray:
        if tensor.op in (p.Map("sigmoid"), p.Map("tanh")):
            fraction = float((np.abs(operands[0]) > _SATURATING_ARGUMENT).mean())
            self.saturation = max(self.saturation, fraction)
        return compute(tensor, operands, dtype)


def _input(
    random: np.random.Generator,
    shape: tuple[int, ...],
    signal: Signal,
    found: Survey,
    style: Style,
    missing: bool,
    dtype: np.dtype,
) -> np.ndarray:
    flat = (shape[0], len(found.centre))
    if signal.vocabulary:
        ids = random.integers(signal.vocabulary, size=shape)
        return np.where(_padding(random, shape), 0, ids).astype(dtype)
    positive, size = style
    values = random.random(flat) if positive else random.standard_normal(flat)
    values = found.centre + found.spread * size * values
    chosen = _padding(random, shape) if len(shape) > 2 else random.random(shape) < 0.1
    chosen = (
        chosen.reshape(flat) & found.has_special & (missing & signal.imputed | ~found.takes_nan)
    )
    result = np.where(chosen, found.special, values).astype(dtype).reshape(shape)
    result = result.astype(float) if signal.categories else result
    for column, categories in signal.categories.items():
        result[..., column] = random.choice(categories, shape[:-1])
    return result


def _padding(random: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Whole steps of the first axis: none, the first, the last or scattered ones, by turns."""
    count, steps = (*shape, 1)[:2]
    step, length = np.arange(steps), random.integers(1, max(2, steps // 2 + 1), (count, 1))
    scattered = random.random((count, steps)) < 0.2
    turn = np.arange(count)[:, None] % 4
    padded = np.choose(turn, [False, step < length, step >= steps - length, scattered])
    padded = padded & (steps > 1)
    return np.broadcast_to(padded.reshape(shape[:2] + (1,) * (len(shape) - 2)), shape)
