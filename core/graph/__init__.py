"""A network as a graph of a few primitives, the builder for it, and its NumPy evaluator."""

from core.graph.evaluate import evaluate
from core.graph.tensor import Graph, State, Tensor, in_layer

__all__ = ["Graph", "State", "Tensor", "evaluate", "in_layer"]
