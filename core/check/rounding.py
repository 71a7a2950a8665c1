"""How far the reference model's own rounding can move each output value.

The graph is evaluated in float64 with seeded noise on every result that the reference model rounds.
All samples get the same noise, so that no sample affects another's estimate.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from core.graph import Tensor, evaluate
from core.graph import primitives as p
from core.graph.evaluate import compute
from core.network import Network
from core.precision import find_float64_layers

EPSILONS = {"float64": 2.0**-52, "float32": 2.0**-23, "float16": 2.0**-10, "bfloat16": 2.0**-7}

# The noise's standard deviation, in units of epsilon. It covers the rounding of both sides, the
# tail of a million values, and the sampling error of a few trials.
_NOISE_GAIN = 8
_TRIAL_COUNT = 8
_POOL_MARGIN, _POOL_STRIDE = 1 << 16, 7919
_EXACT_FUNCTIONS = {
    "max", "min", "less", "less_equal", "equal", "select", "isnan", "neg", "abs", "floor", "rint",
}  # fmt: skip


def find_half_precision(dtype_policies: Iterable[str]) -> str:
    """The narrowest 16-bit type among Keras dtype policies; empty if there is none."""
    names = {policy.removeprefix("mixed_") for policy in dtype_policies}
    return next((name for name in ("bfloat16", "float16") if name in names), "")


def estimate_rounding(
    network: Network,
    inputs: Sequence[np.ndarray],
    exact_outputs: Sequence[np.ndarray],
    epsilon: float,
    trial_count: int = _TRIAL_COUNT,
) -> list[np.ndarray]:
    """For each output value, a bound on the difference of two evaluations that round to `epsilon`.

    Layers that the reference computes in float64, such as --preprocess, add no noise of that size.
    Raises `Refusal` if the noise moves an index out of its table.
    """
    assert network.graph is not None
    float64_layers = find_float64_layers(network)
    sums = [np.zeros(y.shape) for y in exact_outputs]
    with np.errstate(all="ignore"):
        for trial in range(trial_count):
            noise = _Noise(trial, epsilon, float64_layers)
            noisy_inputs = [
                x if float64_layers else noise.perturb_inexact(x, tensor, epsilon)
                for x, tensor in zip(inputs, network.graph.inputs, strict=True)
            ]
            outputs = evaluate(network.graph, noisy_inputs, kernel=noise.compute)
            for total, noisy, exact in zip(sums, outputs, exact_outputs, strict=True):
                total += np.nan_to_num((noisy - exact) ** 2, nan=0, posinf=np.inf)
    return [np.sqrt(total / trial_count) for total in sums]


class _Noise:
    def __init__(self, trial: int, epsilon: float, float64_layers: frozenset[str]) -> None:
        self._float64_layers = float64_layers
        self._trial, self._epsilon = trial, epsilon
        self._pool = np.empty(0)  # each tensor takes its noise from its own offset
        self._offsets: dict[Tensor, int] = {}

    def compute(self, tensor: Tensor, operands: list[np.ndarray], dtype: np.dtype) -> np.ndarray:
        epsilon = EPSILONS["float64"] if tensor.layer in self._float64_layers else self._epsilon
        match tensor.op:
            case p.Dense() | p.Conv() | p.Depthwise() | p.MatMul() | p.Reduce("sum"):
                # Noise on the terms shows cancellation, and a long sum rounds many times.
                term_count = max(tensor.multiply_adds, tensor.inputs[0].size) / tensor.size
                amplitude = epsilon * max(1, math.sqrt(term_count) / 4)
                perturb = self.perturb_inexact if isinstance(tensor.op, p.Reduce) else self._perturb
                operands = [perturb(operands[0], tensor.inputs[0], amplitude), *operands[1:]]
            case p.Map("expm1"):  # as TensorFlow's ELU computes it
                return np.asarray(self.perturb_inexact(np.exp(operands[0]), tensor, epsilon) - 1)
            case p.Map(function) if function not in _EXACT_FUNCTIONS:
                pass
            case p.Softmax() | p.Pool(kind="sum") | p.Reduce("prod"):
                pass
            case _:
                return compute(tensor, operands, dtype)
        return self.perturb_inexact(compute(tensor, operands, dtype), tensor, epsilon)

    def perturb_inexact(self, values: np.ndarray, tensor: Tensor, epsilon: float) -> np.ndarray:
        """Values that float32 holds exactly stay, so that masks and indices keep their meaning."""
        is_exact = values.astype(np.float32) == values
        return np.where(is_exact, values, self._perturb(values, tensor, epsilon))

    def _perturb(self, values: np.ndarray, tensor: Tensor, epsilon: float) -> np.ndarray:
        size = values[0].size
        offset = self._offsets.setdefault(tensor, len(self._offsets) * _POOL_STRIDE % _POOL_MARGIN)
        if len(self._pool) < size + _POOL_MARGIN:
            random = np.random.default_rng(self._trial)
            self._pool = random.standard_normal(size + _POOL_MARGIN)
        noise = self._pool[offset : offset + size].reshape(values.shape[1:])
        return np.asarray(values * (noise * (_NOISE_GAIN * epsilon) + 1))
