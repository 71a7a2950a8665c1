"""The builder: what readers and plugins lower layers with.

Shapes and axes describe one sample, without the batch. Shapes that do not fit raise `Refusal`.
"""

from core.graph.ops.arithmetic import (
    apply,
    clip,
    maximum,
    mean,
    minimum,
    power,
    reduce,
    relu,
    softmax,
    where,
)
from core.graph.ops.base import constant, full, placeholder, row_major
from core.graph.ops.layout import (
    broadcast_to,
    concatenate,
    expand_dims,
    flip,
    index,
    moveaxis,
    pad,
    repeat,
    reshape,
    slice_axis,
    split,
    stack,
    take,
    transpose,
)
from core.graph.ops.loops import scan
from core.graph.ops.products import dense, einsum, matmul
from core.graph.ops.windows import conv, conv_transpose, depthwise, pool

__all__ = [
    "apply",
    "broadcast_to",
    "clip",
    "concatenate",
    "constant",
    "conv",
    "conv_transpose",
    "dense",
    "depthwise",
    "einsum",
    "expand_dims",
    "flip",
    "full",
    "index",
    "matmul",
    "maximum",
    "mean",
    "minimum",
    "moveaxis",
    "pad",
    "placeholder",
    "pool",
    "power",
    "reduce",
    "relu",
    "repeat",
    "reshape",
    "row_major",
    "scan",
    "slice_axis",
    "softmax",
    "split",
    "stack",
    "take",
    "transpose",
    "where",
]
