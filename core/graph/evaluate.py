"""The NumPy evaluator: the definition of what each primitive computes."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import DTypeLike

from core.errors import Refusal
from core.graph import primitives as p
from core.graph.functions import FUNCTIONS
from core.graph.tensor import Graph, Tensor

_VALUES_AT_ONCE = 1 << 22

type Kernel = Callable[[Tensor, list[np.ndarray], np.dtype], np.ndarray]


def evaluate(
    graph: Graph,
    inputs: Sequence[np.ndarray],
    dtype: DTypeLike = np.float64,
    kernel: Kernel | None = None,
) -> list[np.ndarray]:
    """The outputs for batch-first inputs. A stateful graph takes the rows as consecutive calls.

    `kernel` replaces `compute` for every primitive.
    """
    count, kernel = len(inputs[0]), kernel or compute
    shaped = [
        np.asarray(x).reshape(count, *tensor.shape)
        for x, tensor in zip(inputs, graph.inputs, strict=True)
    ]
    outputs = [np.empty((count, *tensor.shape), dtype) for tensor in graph.outputs]
    state = [np.zeros((1, *state.current.shape), dtype) for state in graph.states]
    step = 1 if state else max(1, _VALUES_AT_ONCE // max(t.size for t in graph.tensors))
    for start in range(0, count, step):
        rows = slice(start, start + step)
        operands = [x[rows].astype(dtype) for x in shaped] + state
        results = _run(graph, operands, np.dtype(dtype), kernel)
        for output, result in zip(outputs, results, strict=False):
            output[rows] = result
        state = results[len(outputs) :]
    return outputs


def _run(
    graph: Graph, given: list[np.ndarray], dtype: np.dtype, kernel: Kernel
) -> list[np.ndarray]:
    sources = graph.inputs + tuple(state.current for state in graph.states)
    values = dict(zip(sources, given, strict=True))
    loops: dict[Tensor, list[np.ndarray]] = {}
    uses = Counter([*graph.roots, *(source for t in graph.tensors for source in t.inputs)])
    for tensor in graph.tensors:
        match tensor.op:
            case p.Input():
                pass
            case p.Loop() as loop:
                loops[tensor] = _loop(loop, [values[x] for x in tensor.inputs], dtype, kernel)
            case p.Result(index):
                values[tensor] = loops[tensor.inputs[0]][index]
            case _:
                values[tensor] = kernel(tensor, [values[x] for x in tensor.inputs], dtype)
        for source in tensor.inputs:
            uses[source] -= 1
            if not uses[source]:
                values.pop(source, None)
    return [values[root] for root in graph.roots]


def _loop(
    loop: p.Loop, given: list[np.ndarray], dtype: np.dtype, kernel: Kernel
) -> list[np.ndarray]:
    sequences, carried = given[: loop.sequences], given[loop.sequences :]
    emitted = []
    for step in range(sequences[0].shape[1]):
        results = _run(loop.body, [x[:, step] for x in sequences] + carried, dtype, kernel)
        carried = results[: loop.carried]
        emitted.append(results[loop.carried :])
    stacks = (np.stack(np.broadcast_arrays(*steps), 1) for steps in zip(*emitted, strict=True))
    return [*carried, *stacks]


def compute(tensor: Tensor, given: list[np.ndarray], dtype: np.dtype) -> np.ndarray:
    """One primitive on batch-first arrays. A constant has a batch of one."""
    with np.errstate(all="ignore"):
        return np.asarray(_compute(tensor, given, dtype), dtype)


def _compute(tensor: Tensor, given: list[np.ndarray], dtype: np.dtype) -> np.ndarray:
    batch = max(map(len, given), default=1)
    shape = (batch, *tensor.shape)
    match tensor.op, given:
        case p.Weight() | p.Fill(), _:
            return tensor.values[None]
        case p.Reshape(), [x]:
            return np.reshape(x, shape)
        case p.View() as view, [x]:
            return _strided(np.ascontiguousarray(x), view, tensor.shape)
        case p.Assemble(places), _:
            result = np.empty(shape, dtype)
            for place, part in zip(places, given, strict=True):
                _strided(result, place, part.shape[1:])[...] = part
            return result
        case p.Map(function), _:
            aligned = (np.expand_dims(x, tuple(range(1, 1 + len(shape) - x.ndim))) for x in given)
            return np.asarray(FUNCTIONS[function](*aligned))
        case p.Reduce(kind, axis), [x]:
            return np.asarray(getattr(x, kind)(axis + 1))
        case p.Softmax(), [x]:
            powers = np.exp(x - x.max(-1, keepdims=True))
            return np.asarray(powers / powers.sum(-1, keepdims=True))
        case p.Gather(axis), [table, ids]:
            return _gather(table, ids, axis, tensor.layer).reshape(shape)
        case p.CheckRange(low, high), [x]:
            if (outside := x[(x <= low) | (x >= high)]).size:
                raise Refusal(
                    f"Layer {tensor.layer!r} is exact for integers between {low:,.0f} and "
                    f"{high:,.0f}, but got {outside[0]:,.0f}. "
                    "--precision float64 has the widest range."
                )
            return x
        case p.Dense(), [x, kernel, bias]:
            return np.asarray(_dense(x, kernel[0]) + bias[0])
        case p.MatMul(), [a, b]:
            return np.asarray(a @ b)
        case p.Conv(window), [x, kernel, bias]:
            taps = _taps(x, window, tensor.shape, 0)
            return np.asarray(sum((_dense(part, kernel[0][tap]) for tap, part in taps), bias[0]))
        case p.Depthwise(window), [x, kernel, bias]:
            taps = _taps(x, window, tensor.shape, 0)
            return np.asarray(sum((part * kernel[0][tap] for tap, part in taps), bias[0]))
        case p.Pool(window, kind), [x]:
            combine, neutral = (np.maximum, -np.inf) if kind == "max" else (np.add, 0.0)
            result = np.full(shape, neutral, dtype)
            for _, part in _taps(x, window, tensor.shape, neutral):
                combine(result, part, out=result)
            return result
    raise TypeError(f"{tensor} is not computed on its own")


def _dense(x: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    return np.asarray(x.reshape(-1, len(kernel)) @ kernel).reshape(*x.shape[:-1], -1)


def _strided(array: np.ndarray, view: p.View, shape: p.Shape) -> np.ndarray:
    strides = [stride * array.itemsize for stride in (array[0].size, *view.strides)]
    start = array.reshape(-1)[view.offset :]
    return np.lib.stride_tricks.as_strided(start, (len(array), *shape), strides)


def _gather(table: np.ndarray, ids: np.ndarray, axis: int, layer: str) -> np.ndarray:
    rows = table.shape[axis + 1]
    if (outside := ids[~((ids > -1) & (ids < rows))]).size:
        raise Refusal(f"Layer {layer!r} takes ids from 0 to {rows - 1}, but got {outside[0]:g}.")
    table = table.reshape(len(table), math.prod(table.shape[1 : axis + 1]), rows, -1)
    return np.take_along_axis(table, ids.astype(np.intp).reshape(len(ids), 1, -1, 1), 2)


def _taps(
    x: np.ndarray, window: p.Window, shape: p.Shape, outside: float
) -> Iterator[tuple[p.Shape, np.ndarray]]:
    """For each tap of the window, the input values that it meets at every output position."""
    axes = list(zip(shape, window.size, window.strides, window.dilations, strict=False))
    ends = zip(window.before, window.extent(shape), x.shape[1:], strict=False)
    pads = [(before, max(0, extent - length)) for before, extent, length in ends]
    padded = np.pad(x, [(0, 0), *pads, (0, 0)], constant_values=outside)
    for tap in itertools.product(*map(range, window.size)):
        cuts = [
            slice(at * gap, at * gap + (count - 1) * stride + 1, stride)
            for at, (count, _, stride, gap) in zip(tap, axes, strict=True)
        ]
        yield tap, padded[:, *cuts]
