"""Passes: functions from a graph to one that gives the same answers."""

from functools import reduce

from core.graph import Graph
from core.passes.fold import fold_padding, fold_scale_and_shift
from core.passes.loops import drop_unread_results, hoist_products
from core.passes.pooling import pool_first
from core.passes.rewrite import rewrite
from core.passes.transposes import cancel_transposes


def simplify(graph: Graph) -> Graph:
    """The passes that suit every target."""
    rules = cancel_transposes, fold_padding, fold_scale_and_shift, pool_first, hoist_products
    return reduce(rewrite, rules, drop_unread_results(graph))
