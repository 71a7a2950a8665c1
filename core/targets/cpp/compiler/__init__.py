"""Turns a graph into a list of kernel calls over one arena, and packs its weights for them.

1. convolutions, dense, lanes: rewrite the graph for the kernels that will compute it
2. fuse: group tensors into steps
3. calls (with kernels, products, sinks, weights): write one function for each step
4. schedule: choose how samples are tiled, and place the buffers
5. source: list the calls
"""

from dataclasses import replace
from functools import lru_cache
from threading import Lock

from core.graph import Graph
from core.network import Precision
from core.targets.cpp.compiler.calls import plan_calls
from core.targets.cpp.compiler.convolutions import choose_algorithms
from core.targets.cpp.compiler.dense import split_deep_layers
from core.targets.cpp.compiler.lanes import across_lanes, tile_size
from core.targets.cpp.compiler.program import Program
from core.targets.cpp.compiler.schedule import place, schedule
from core.targets.cpp.compiler.source import Source
from core.targets.cpp.compiler.weights import Weights

__all__ = ["Program", "compile_graph"]

_ENGINE = ("sizes", "vector", "vector_plain", "functions", "each")
_lock = Lock()


def compile_graph(graph: Graph, precision: Precision, optimize: str) -> Program:
    """The C++ and MEX targets, which run side by side, share one result."""
    with _lock:
        return _compile(graph, precision, optimize)


@lru_cache(maxsize=1)
def _compile(graph: Graph, precision: Precision, optimize: str) -> Program:
    weights = Weights(precision, compact=optimize == "size")
    wide = across_lanes(graph, weights)
    lone = bool(wide or graph.states or weights.compact)
    calls = plan_calls(split_deep_layers(choose_algorithms(graph, weights), weights), weights, lone)
    plan, in_lanes = place(calls, 1, weights) if lone else schedule(calls, weights), None
    if wide:
        in_lanes = place(plan_calls(wide, weights, lone), 1, weights)
        in_lanes = replace(in_lanes, tile=tile_size(weights))
    source = Source()
    layers = source.text(plan, in_lanes)
    kernels = (f"kernels/{name}.hpp" for name in (*_ENGINE, *source.kernels))
    return Program(
        layers=layers,
        headers=("engine.hpp", "instance.hpp", *kernels),
        weights=weights.packed(),
        scratch=max(plan.scratch, (in_lanes or plan).scratch),
        state=sum(state.current.size for state in graph.states),
        tile=(in_lanes or plan).tile,
        steps=tuple(source.layers),
    )
