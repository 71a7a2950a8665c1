"""Java JSON: the graph as model.json, and a runtime that interprets it."""

from core.targets.java.target import JavaTarget

__all__ = ["JavaTarget"]
