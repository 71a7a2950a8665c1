"""The MEX port beside the C++ port and, for dense networks, beside Octave matrix code."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy.io

import core
from benchmarks.case import Case, Row
from benchmarks.cpp import port_times
from core.network import Layer
from core.readers import read

# The best of 0.3 s of rounds over the blocks of samples, less the time to pick them.
_SCRIPT = """
load in.mat; {setup}
results = blocks;
for i = 1:numel(blocks), x = blocks{{i}}; {code} results{{i}} = {result}; end
order = repmat(1:numel(blocks), 1, ceil({least_calls} / numel(blocks)));
best = Inf; picking = Inf; start = tic;
while toc(start) < 0.3
  lap = tic;
  for i = order, x = blocks{{i}}; {code} end
  best = min(best, toc(lap) / numel(order));
  lap = tic;
  for i = order, x = blocks{{i}}; end
  picking = min(picking, toc(lap) / numel(order));
end
best = best - picking;
y = cat(1, results{{:}}); save -v6 out.mat y best
"""
_LARGE_BATCH_SECONDS = 0.02
_LARGE_BATCH_VALUES = 1 << 24
_ACTIVATIONS = {
    "linear": "",
    "relu": "y = max(y, 0);",
    "tanh": "y = tanh(y);",
    "sigmoid": "y = 1 ./ (1 + exp(-y));",
    "softmax": "y = exp(y - max(y, [], {axis})); y = y ./ sum(y, {axis});",
}


def measure(case: Case) -> Iterator[Row]:
    layers = [layer for layer in read(case.model).layers if layer.kind != "InputLayer"]
    is_dense = case.x.ndim == 2 and all(
        layer.kind == "Dense" and layer.activation in _ACTIVATIONS and "bias" in layer.weights
        for layer in layers
    )
    call = "[y, state] = ported(x, state);" if case.graph.states else "y = ported(x);"
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        report = core.port(case.model, work / "out", "mex", name="ported", check=False)
        if report.failed:
            raise ValueError(f"the MEX port of {case.name} was not built")
        for batch in case.batches:
            ours = _time(case, batch, work, call, {}, "addpath out/mex; state = [];")
            yield Row(batch, ours, "C++ port", port_times(case)[batch])
            if is_dense:
                theirs = min(
                    _matrix_time(case, layers, batch, work, turn) for turn in (False, True)
                )
                yield Row(batch, ours, "Octave matrix code", theirs)
        if not case.graph.states:
            size = min(_LARGE_BATCH_SECONDS / ours, _LARGE_BATCH_VALUES / case.x[0].size)
            batch = max(len(case.x), int(size))
            one, two = (
                _time(case, batch, work, call, {}, f"addpath out/mex; ported('threads', {count});")
                for count in (1, 2)
            )
            yield Row(batch, two, "itself on one thread, not two", one)


def _matrix_time(case: Case, layers: list[Layer], batch: int, work: Path, turn: bool) -> float:
    """With samples as rows, or turned into columns beforehand."""
    code = "y = x;"
    weights: dict[str, np.ndarray] = {}
    for i, layer in enumerate(layers):
        kernel, bias = layer.weights["kernel"], layer.weights["bias"][None]
        weights |= {f"w{i}": kernel.T if turn else kernel, f"b{i}": bias.T if turn else bias}
        code += f"y = w{i} * y + b{i};" if turn else f"y = y * w{i} + b{i};"
        code += _ACTIVATIONS[layer.activation].format(axis=1 if turn else 2)
    setup = "blocks = cellfun(@transpose, blocks, 'UniformOutput', false);" if turn else ""
    return _time(case, batch, work, code, weights, setup, "y'" if turn else "y")


def _time(
    case: Case,
    batch: int,
    work: Path,
    code: str,
    variables: dict[str, np.ndarray],
    setup: str,
    result: str = "y",
) -> float:
    """Seconds per sample of `code`, which turns x into y."""
    blocks = np.empty(max(1, len(case.x) // batch), object)
    for i in range(len(blocks)):
        blocks[i] = case.x.take(np.arange(i * batch, (i + 1) * batch), 0, mode="wrap")
    scipy.io.savemat(work / "in.mat", variables | {"blocks": blocks})
    least_calls = int(np.clip(1e8 / (batch * case.graph.multiply_adds + 1), 1, 256))
    script = _SCRIPT.format(setup=setup, code=code, result=result, least_calls=least_calls)
    # OpenBLAS must pick its kernels for this CPU by itself.
    env = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    subprocess.run(
        ["octave-cli", "--norc", "--no-history", "--quiet", "--eval", script],
        cwd=work,
        env=env | {"OPENBLAS_NUM_THREADS": "1"},
        check=True,
    )
    stored = scipy.io.loadmat(work / "out.mat")
    case.check(stored["y"][: len(case.x)], code)
    return float(stored["best"].item()) / batch
