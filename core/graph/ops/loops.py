"""The loop over time."""

from collections.abc import Callable, Sequence

from core.errors import Refusal
from core.graph import primitives as p
from core.graph.ops.base import make, placeholder
from core.graph.tensor import Graph, Tensor

type Step = Callable[[list[Tensor], list[Tensor]], tuple[Sequence[Tensor], Sequence[Tensor]]]


def scan(
    step: Step, sequences: Sequence[Tensor], initial: Sequence[Tensor]
) -> tuple[list[Tensor], list[Tensor]]:
    """Runs step(slices, carried) -> (carried, emitted) along the first axis of the sequences.

    Returns the last carried values and the stacked emitted ones. `step` may use constants and its
    arguments only. Write it plainly: passes move work out of the loop and drop unused results.
    """
    length = sequences[0].shape[0]
    if any(x.shape[:1] != (length,) for x in sequences):
        raise Refusal(f"sequences of shapes {[x.shape for x in sequences]} differ in length")
    if length == 1:
        slices, current = [x[0] for x in sequences], list(initial)
    else:
        slices = [placeholder(x.shape[1:]) for x in sequences]
        current = [placeholder(x.shape) for x in initial]
    carried, emitted = step(slices, current)
    if (new := [x.shape for x in carried]) != (old := [x.shape for x in initial]):
        raise Refusal(f"a step turns states of shapes {old} into {new}")
    if length == 1:
        return list(carried), [x[None] for x in emitted]
    body = Graph((*slices, *current), (*carried, *emitted))
    if any(isinstance(x.op, p.Input) and x not in body.inputs for x in body.tensors):
        raise ValueError("a loop's step may use only its arguments and constants")
    loop = make(p.Loop(body, len(sequences)), [*sequences, *initial], ())
    shapes = old + [(length, *x.shape) for x in emitted]
    results = [make(p.Result(i), [loop], shape) for i, shape in enumerate(shapes)]
    return results[: len(initial)], results[len(initial) :]
