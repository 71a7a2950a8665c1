"""Gives every stored tensor a home, and turns steps into calls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from core.graph import Graph, Tensor, ops
from core.graph import primitives as p
from core.targets.cpp.compiler.function import Function
from core.targets.cpp.compiler.fuse import Step, fuse
from core.targets.cpp.compiler.kernels import write_function
from core.targets.cpp.compiler.memory import Access, Buffer
from core.targets.cpp.compiler.sinks import Sink
from core.targets.cpp.compiler.weights import Weights
from core.targets.cpp.compiler.writer import Writer


@dataclass(frozen=True)
class Call:
    function: Function
    step: Step


@dataclass(frozen=True)
class Repeat:
    """A loop over time or, without a count, over the samples of a tile."""

    counter: str
    count: int | None
    body: Sequence[Call | Repeat]


def walk(items: Sequence[Call | Repeat], times: int = 1) -> Iterator[tuple[Call, int]]:
    """Every call, and how often it runs for one sample."""
    for item in items:
        if isinstance(item, Repeat):
            yield from walk(item.body, times * (item.count or 1))
        else:
            yield item, times


def plan_calls(graph: Graph, weights: Weights, lone: bool) -> list[Call | Repeat]:
    def given(array: str, tensors: Sequence[Tensor]) -> list[tuple[Tensor, Access]]:
        return [
            (x, Access.whole(Buffer(x.size, f"{array}[{i}] + first * {x.size}"), x.shape))
            for i, x in enumerate(tensors)
        ]

    scope, kept, used = _Scope(weights, lone, dict(given("inputs", graph.inputs))), [], 0
    for state in graph.states:
        x = state.current
        scope.homes[x] = Access.whole(Buffer(x.size, f"state + {used}"), x.shape)
        kept.append((state.next, x))
        used += x.size
    return scope.lower(given("outputs", graph.outputs), kept)


@dataclass
class _Scope:
    """The graph, or the body of one loop."""

    weights: Weights
    lone: bool
    homes: dict[Tensor, Access]
    depth: int = 0
    results: dict[tuple[Tensor, int], Tensor] = field(default_factory=dict)

    def lower(
        self, outputs: Sequence[tuple[Tensor, Access]], kept: Sequence[tuple[Tensor, Tensor]]
    ) -> list[Call | Repeat]:
        """Stores each output in its place, and each kept value over the input paired with it."""
        outputs = [(_computed(x), place) for x, place in outputs]
        kept = [(_computed(x), old) for x, old in kept]
        graph = Graph((), tuple(x for x, _ in (*outputs, *kept)))
        steps = fuse(graph, self.lone)
        self.results = {
            (x.inputs[0], x.op.index): x for x in graph.tensors if isinstance(x.op, p.Result)
        }
        copies: list[tuple[Tensor, Access]] = []
        for x, old in kept:
            if x in self.homes or not _can_overwrite(old, x, steps):
                copies.append((x, self.homes[old].reshaped(x.shape)))
            else:
                self.homes[x] = self.homes[old].reshaped(x.shape)
        for x, place in outputs:
            if x in self.homes:
                copies.append((x, place.reshaped(x.shape)))
            else:
                self.homes[x] = place.reshaped(x.shape)
        items: list[Call | Repeat] = []
        for step in steps:
            if isinstance(step.value.op, p.Loop):
                items += self._loop(step.value, step.value.op)
            else:
                items.append(self._store(step))
        return items + [self._call(Step(x, x), place) for x, place in copies]

    def find(self, x: Tensor) -> Access:
        if x in self.homes:
            return self.homes[x]
        if isinstance(x.op, p.Reshape):
            return self.find(x.inputs[0]).reshaped(x.shape)
        if isinstance(x.op, p.View):
            return self.find(x.inputs[0]).viewed(x.op, x.shape)
        return self.weights.plain(x)

    def _home(self, x: Tensor) -> Access:
        return self.homes.setdefault(x, Access.whole(Buffer(x.size), x.shape))

    def _store(self, step: Step) -> Call:
        # A view that is being stored is still read through its source, so its home comes last.
        fresh = Buffer(step.target.size, roomy=step.place is None)
        home = self.homes.pop(step.target, Access.whole(fresh, step.target.shape))
        call = self._call(step, home.viewed(step.place, step.value.shape) if step.place else home)
        self.homes[step.target] = home
        return call

    def _call(self, step: Step, target: Access) -> Call:
        sink = Sink(step, self.find, target, self.weights.dtype)
        return Call(write_function(Writer(sink, self.find, self.weights, self.depth > 0)), step)

    def _loop(self, tensor: Tensor, loop: p.Loop) -> list[Call | Repeat]:
        counter, body = f"t{self.depth or ''}", loop.body
        sequences, initial = tensor.inputs[: loop.sequences], tensor.inputs[loop.sequences :]
        carried = [
            self._home(self.results.get((tensor, i), ops.placeholder(x.shape)))
            for i, x in enumerate(initial)
        ]
        slices = [self.find(x).reshaped(x.shape).at_step(counter) for x in sequences]
        inner = _Scope(
            self.weights,
            self.lone,
            dict(zip(body.inputs, slices + carried, strict=True)),
            self.depth + 1,
        )
        emitted = [
            (x, self._home(self.results[tensor, i]).at_step(counter))
            for i, x in enumerate(body.outputs)
            if i >= loop.carried and (tensor, i) in self.results
        ]
        kept = list(zip(body.outputs, body.inputs[loop.sequences :], strict=False))
        starts = [
            self._call(Step(x, tensor), home) for x, home in zip(initial, carried, strict=True)
        ]
        return [*starts, Repeat(counter, sequences[0].shape[0], inner.lower(emitted, kept))]


def _computed(x: Tensor) -> Tensor:
    """A tensor with the values of x that some step stores."""
    source = x
    while isinstance(source.op, p.Reshape):
        source = source.inputs[0]
    if isinstance(source.op, p.Input | p.Weight):
        return Tensor(p.View(0, ops.row_major(source.shape)), (source,), source.shape, x.layer)
    return source


def _can_overwrite(old: Tensor, new: Tensor, steps: list[Step]) -> bool:
    """Whether `new` can be stored straight over `old`: nothing needs the old values afterwards."""
    stored = {step.target for step in steps}
    at = next((i for i, step in enumerate(steps) if step.target is new), None)
    if at is None or steps[at].core is not None or steps[at].place:
        return False

    def lies_in_old(x: Tensor, step: Step) -> bool:
        while isinstance(x.op, p.Reshape | p.View) and (x not in stored or x is step.target):
            x = x.inputs[0]
        return x is old

    for step in steps[at:]:
        core = step.core
        if core is not None and isinstance(core.op, p.Gather | p.CheckRange | p.Loop):
            return False  # a bad token id must leave the state as it was
        for x in (*step.loads, *(() if core is None else core.inputs)):
            if lies_in_old(x, step) and not (
                step is steps[at] and x is old and x.shape == new.shape
            ):
                return False
    return True
