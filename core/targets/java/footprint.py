"""The memory that a loaded model takes, for the report."""

from collections import Counter

import numpy as np

from core.graph import Graph
from core.graph import primitives as p
from core.targets.base import Footprint, Port


def footprint(port: Port) -> Footprint:
    """The scratch figure is for one sample: the most values that are alive at once."""
    weights, scratch = _values(port.graph)
    size = np.dtype(port.precision).itemsize
    return Footprint(weights * size, scratch * size)


def _values(graph: Graph) -> tuple[int, int]:
    uses = Counter([*graph.roots, *(x for tensor in graph.tensors for x in tensor.inputs)])
    weights = in_loops = alive = peak = 0
    for tensor in graph.tensors:
        if isinstance(tensor.op, p.Loop):
            body_weights, body_scratch = _values(tensor.op.body)
            weights, in_loops = weights + body_weights, in_loops + body_scratch
        if tensor.is_constant:
            weights += tensor.size if isinstance(tensor.op, p.Weight) else 0
            continue
        alive += tensor.size
        peak = max(peak, alive)
        for source in tensor.inputs:
            uses[source] -= 1
            if not uses[source] and not source.is_constant:
                alive -= source.size
    return weights, peak + in_loops
