"""Takes work out of loops over time."""

from collections.abc import Callable
from dataclasses import replace

from core.graph import Graph, Tensor, ops
from core.graph import primitives as p
from core.passes.rewrite import rewrite

# With fewer features than this, reading a stored product back costs more than computing it.
_FEATURES_WORTH_HOISTING = 17


def hoist_products(tensor: Tensor, is_private: Callable[[Tensor], bool]) -> Tensor | None:
    """A dense layer on a step's input runs once, before the loop, on the whole sequence."""
    if not isinstance(loop := tensor.op, p.Loop):
        return None
    sequences = dict(zip(loop.body.inputs[: loop.sequences], tensor.inputs, strict=False))

    def hoist(inner: Tensor, is_private: Callable[[Tensor], bool]) -> Tensor | None:
        if not isinstance(inner.op, p.Dense) or inner.inputs[0] not in sequences:
            return None
        x, kernel, bias = inner.inputs
        if x.shape[-1] < _FEATURES_WORTH_HOISTING:
            return None
        step = ops.placeholder(inner.shape)
        sequences[step] = ops.dense(sequences[x], kernel.values, bias.values)
        return step

    body = rewrite(loop.body, hoist)
    used = [step for step in sequences if step in body.readers] or list(sequences)[:1]
    body = Graph((*used, *body.inputs[loop.sequences :]), body.outputs)
    inputs = (*(sequences[step] for step in used), *tensor.inputs[loop.sequences :])
    return replace(tensor, op=p.Loop(body, len(used)), inputs=inputs)


def drop_unread_results(graph: Graph) -> Graph:
    """A loop stops stacking the values that nothing reads."""
    kept: dict[tuple[Tensor, ...], list[int]] = {}  # by the body's inputs, which rewriting keeps
    for tensor in graph.tensors:
        if isinstance(tensor.op, p.Result) and isinstance(loop := tensor.inputs[0].op, p.Loop):
            indices = kept.setdefault(loop.body.inputs, list(range(loop.carried)))
            if tensor.op.index not in indices:
                indices.append(tensor.op.index)

    def drop(tensor: Tensor, is_private: Callable[[Tensor], bool]) -> Tensor | None:
        match tensor.op, [x.op for x in tensor.inputs]:
            case p.Loop(body, sequences), _ if body.inputs in kept:
                outputs = tuple(body.outputs[index] for index in kept[body.inputs])
                return replace(tensor, op=p.Loop(Graph(body.inputs, outputs), sequences))
            case p.Result(index), [p.Loop(body)] if body.inputs in kept:
                return replace(tensor, op=p.Result(kept[body.inputs].index(index)))
        return None

    return rewrite(graph, drop)
