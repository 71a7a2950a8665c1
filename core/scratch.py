"""The limit on a port's working memory, applied before anything is computed."""

from collections import Counter

import numpy as np

from core import limits
from core.errors import Refusal
from core.graph import Graph, Tensor
from core.graph.primitives import Loop
from core.network import Network, Precision
from core.text import bytes_text


def check_scratch(network: Network, precision: Precision) -> None:
    assert network.graph is not None
    values, layer = _peak(network.graph)
    if (needed := values * np.dtype(precision).itemsize) > limits.SCRATCH_BYTES:
        raise Refusal(
            f"{network.path} needs {bytes_text(needed)} of scratch memory for one sample at layer"
            f" {layer!r}, past the limit of {bytes_text(limits.SCRATCH_BYTES)}."
            " Port it for smaller inputs (--shape), or in float32."
        )


def _peak(graph: Graph) -> tuple[int, str]:
    """The most values that are alive at once, and in which layer."""
    uses = Counter([*graph.roots, *(source for t in graph.tensors for source in t.inputs)])
    alive, peak = 0, (0, "")
    for tensor in graph.tensors:
        alive += _size(tensor)
        body = _peak(tensor.op.body)[0] if isinstance(tensor.op, Loop) else 0
        peak = max(peak, (alive + body, tensor.layer))
        for source in tensor.inputs:
            uses[source] -= 1
            if not uses[source]:
                alive -= _size(source)
    return peak


def _size(tensor: Tensor) -> int:
    return 0 if tensor.is_constant else tensor.size
