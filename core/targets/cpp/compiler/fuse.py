"""Groups tensors into steps, each one pass over memory."""

from dataclasses import dataclass, field

from core.graph import Graph, Tensor, ops
from core.graph import primitives as p

_TAKES_SINK = p.Dense | p.MatMul | p.Conv | p.Depthwise | p.Pool

# A kernel repeats its sink for every register of a tile, so only a little work is fused with one.
_CHEAP = {"add", "sub", "mul", "neg", "abs", "max", "min", "less", "less_equal", "equal", "select"}
_MOST_AFTER_KERNEL, _MOST_ALONE = 6, 48


def is_cheap(tensor: Tensor) -> bool:
    return isinstance(tensor.op, p.Map) and tensor.op.function in _CHEAP


@dataclass(eq=False)
class Step:
    """Computes `value` and stores it at `place` in `target`, or as the whole target."""

    value: Tensor
    target: Tensor
    place: p.View | None = None
    core: Tensor | None = None  # the one tensor that needs a kernel
    maps: list[Tensor] = field(default_factory=list)  # readers before their inputs

    def absorb(self, tensor: Tensor, lone: bool) -> bool:
        """Takes on computing `tensor`, which then is never stored, if that pays."""
        if tensor.shape != self.value.shape:
            return False
        if isinstance(tensor.op, p.Map):
            maps, core = [*self.maps, tensor], self.core
        elif isinstance(tensor.op, _TAKES_SINK) and self.core is None:
            maps, core = self.maps, tensor
        else:
            return False
        one_row = core is not None and isinstance(core.op, p.Dense) and core.size == core.shape[-1]
        cheap = (lone and one_row) or all(map(is_cheap, maps))
        if len(maps) > _MOST_ALONE or (
            core is not None and not (cheap and len(maps) <= _MOST_AFTER_KERNEL)
        ):
            return False
        self.maps, self.core = maps, core
        return True

    @property
    def loads(self) -> list[Tensor]:
        """What the elementwise part reads from memory."""
        wanted = [self.value, *(source for x in self.maps for source in x.inputs)]
        return [x for x in wanted if x is not self.core and x not in self.maps]


def fuse(graph: Graph, lone: bool) -> list[Step]:
    """The steps in order. The graph's outputs are stored, so none may be an input or a reshape.

    `lone` says that they never run on a tile of samples, so that a dense layer has few registers.
    """
    owners: dict[Tensor, Step] = {}
    parts: dict[Tensor, list[Step]] = {}
    steps: list[Step] = []

    def absorbed(tensor: Tensor) -> bool:
        wanting: set[Step | None] = set()
        for reader in graph.readers[tensor]:
            if reader in parts:
                wanting |= {step for step in parts[reader] if step.value is tensor}
            else:
                wanting.add(owners[reader] if isinstance(reader.op, p.Map) else None)
        step = wanting.pop() if len(wanting) == 1 else None
        if step is None or not step.absorb(tensor, lone):
            return False
        owners[tensor] = step
        return True

    outputs = set(graph.outputs)
    for tensor in reversed(graph.tensors):
        if isinstance(tensor.op, p.Result) or (
            tensor not in outputs
            and (_is_read_in_place(tensor, graph.readers[tensor]) or absorbed(tensor))
        ):
            continue
        if isinstance(tensor.op, p.Assemble):
            pairs = zip(tensor.inputs, tensor.op.places, strict=True)
            parts[tensor] = [Step(part, tensor, place) for part, place in pairs]
            steps += reversed(parts[tensor])
            continue
        step = owners[tensor] = Step(tensor, tensor)
        if not step.absorb(tensor, lone) and not isinstance(tensor.op, p.View | p.Fill):
            step.core = tensor
        steps.append(step)
    return steps[::-1]


def _is_read_in_place(tensor: Tensor, readers: list[Tensor]) -> bool:
    """Whether every reader can take the tensor's values from where they already are."""
    op = tensor.op
    if not isinstance(op, p.View | p.Fill):
        return isinstance(op, p.Input | p.Weight | p.Reshape)
    if isinstance(op, p.View):
        axes = zip(tensor.shape, op.strides, ops.row_major(tensor.shape), strict=True)
        if all(size == 1 or stride == dense for size, stride, dense in axes):
            return True

    def accepts(reader: Tensor) -> bool:
        if isinstance(reader.op, p.Dense | p.MatMul):
            has_rows = isinstance(op, p.View) and op.strides[-1] == 1
            return has_rows and tensor not in reader.inputs[1:]
        if isinstance(reader.op, p.Loop):
            return tensor not in reader.inputs[: reader.op.sequences]
        return isinstance(reader.op, p.Map | p.Assemble)

    return all(map(accepts, readers))
