"""The one traversal that every pass is written with."""

from collections.abc import Callable
from dataclasses import replace

from core.graph import Graph, State, Tensor, in_layer
from core.graph import primitives as p

type Rule = Callable[[Tensor, Callable[[Tensor], bool]], Tensor | None]


def rewrite(graph: Graph, rule: Rule) -> Graph:
    """Offers each tensor, inputs first and loop bodies included, to `rule(tensor, is_private)`.

    The rule returns a replacement, or None. `is_private(x)` says that x has only one reader, so
    that changing what it computes duplicates no work.
    """
    new: dict[Tensor, Tensor] = {}
    shared: set[Tensor] = set()
    roots = set(graph.roots)
    for old in graph.tensors:
        op = old.op
        if isinstance(op, p.Loop):
            op = replace(op, body=rewrite(op.body, rule))
        inputs = tuple(new[x] for x in old.inputs)
        tensor = old if (op, inputs) == (old.op, old.inputs) else replace(old, op=op, inputs=inputs)
        with in_layer(old.layer):
            replacement = rule(tensor, lambda x: x not in shared)
        new[old] = tensor if replacement is None else replacement
        if len(graph.readers[old]) + (old in roots) > 1:
            shared.add(new[old])
    states = tuple(State(state.current, new[state.next]) for state in graph.states)
    return Graph(graph.inputs, tuple(new[x] for x in graph.outputs), states)
