"""The few operations that every layer is lowered to, and that every target implements.

Shapes describe one sample. The batch is implicit, so no primitive can mix its rows.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

if TYPE_CHECKING:
    from core.graph.tensor import Graph

type Shape = tuple[int, ...]
type Reduction = Literal["sum", "prod", "max", "min"]


@dataclass(frozen=True)
class Input:
    """A value that the caller, the previous call or the enclosing loop supplies."""


@dataclass(frozen=True, eq=False)
class Weight:
    """Stored values. Generated code never depends on them, so retraining can replace them."""

    values: np.ndarray


@dataclass(frozen=True)
class Fill:
    """One number throughout. It belongs to the architecture, like a slope or an epsilon."""

    value: float


@dataclass(frozen=True)
class Reshape:
    """The same values in the same order."""


@dataclass(frozen=True)
class View:
    """A strided read: result[i, j] = source.flat[offset + i * strides[0] + j * strides[1]].

    It transposes, slices, reverses (a negative stride) and repeats (a stride of 0).
    """

    offset: int
    strides: Shape


@dataclass(frozen=True)
class Assemble:
    """Strided writes: input k lands at places[k] of the result. Together they cover it once."""

    places: tuple[View, ...]


@dataclass(frozen=True)
class Map:
    """An elementwise function of inputs that broadcast as in NumPy. See `functions.FUNCTIONS`."""

    function: str


@dataclass(frozen=True)
class Reduce:
    """Removes one axis."""

    kind: Reduction
    axis: int


@dataclass(frozen=True)
class Softmax:
    """Over the last axis."""


@dataclass(frozen=True)
class Gather:
    """np.take(table, ids, axis). Ids are truncated; one outside the table is a run-time error."""

    axis: int


@dataclass(frozen=True)
class CheckRange:
    """The same values. One that is not strictly between the bounds is a run-time error."""

    low: float
    high: float


@dataclass(frozen=True)
class Dense:
    """x[..., K] @ kernel[K, N] + bias[N]. The kernel and the bias are weights."""


@dataclass(frozen=True)
class MatMul:
    """a[B, M, K] @ b[B, K, N], for operands that are known only at run time."""


@dataclass(frozen=True)
class Window:
    """Output position p reads, per axis, p * stride - before + tap * dilation.

    Taps outside the input are left out. The result's shape says how many positions there are.
    """

    size: Shape
    strides: Shape
    dilations: Shape
    before: Shape

    def extent(self, counts: Shape) -> Shape:
        """How far into the input, or past its end, that many positions reach along each axis."""
        axes = zip(self.size, self.strides, self.dilations, self.before, counts, strict=False)
        return tuple(
            (count - 1) * stride + (size - 1) * gap + 1 - before
            for size, stride, gap, before, count in axes
        )


@dataclass(frozen=True)
class Conv:
    """Correlates x[*space, C] with kernel[*size, C, N] and adds bias[N]; 1 to 3 axes of space."""

    window: Window


@dataclass(frozen=True)
class Depthwise:
    """Correlates each channel of x[*space, C] with kernel[*size, C] and adds bias[C]."""

    window: Window


@dataclass(frozen=True)
class Pool:
    """The largest value, or the sum, of each window of x[*space, C]."""

    window: Window
    kind: Literal["max", "sum"]


@dataclass(frozen=True, eq=False)
class Loop:
    """Runs `body` once for each position along the first axis of its sequences.

    Inputs: `sequences` tensors, then the initial carried values.
    Body: (one step of each sequence, carried values) -> (next carried values, emitted values).
    Results: the last carried values, then each emitted value stacked along a new first axis.
    """

    body: Graph
    sequences: int

    @property
    def carried(self) -> int:
        return len(self.body.inputs) - self.sequences


@dataclass(frozen=True)
class Result:
    """One result of the loop that is its input."""

    index: int


@dataclass(frozen=True)
class Extension:
    """The base of operations that one target's own passes bring in."""


type Primitive = (
    Input | Weight | Fill | Reshape | View | Assemble | Map | Reduce | Softmax | Gather
    | CheckRange | Dense | MatMul | Conv | Depthwise | Pool | Loop | Result | Extension
)  # fmt: skip
