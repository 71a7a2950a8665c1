"""Where tensors lie."""

from dataclasses import dataclass, replace

from core.graph import ops
from core.graph.primitives import Shape, View


@dataclass(eq=False)
class Buffer:
    size: int  # per sample; 0 for weights, which all samples share
    pointer: str | None = None  # None for scratch memory, which `schedule` places
    roomy: bool = False  # written once, in order, so a store may run on into what follows


@dataclass(frozen=True)
class Access:
    """A strided part of a buffer."""

    buffer: Buffer
    offset: int
    shape: Shape
    strides: Shape
    moves: tuple[tuple[str, int], ...] = ()  # (a loop's counter, how far each step moves)

    @staticmethod
    def whole(buffer: Buffer, shape: Shape, offset: int = 0) -> Access:
        return Access(buffer, offset, shape, ops.row_major(shape))

    # The next three take a contiguous access.

    def reshaped(self, shape: Shape) -> Access:
        return replace(self, shape=shape, strides=ops.row_major(shape))

    def viewed(self, view: View, shape: Shape) -> Access:
        return replace(self, offset=self.offset + view.offset, shape=shape, strides=view.strides)

    def at_step(self, counter: str) -> Access:
        moves = (*self.moves, (counter, self.strides[0]))
        return replace(self.reshaped(self.shape[1:]), moves=moves)
