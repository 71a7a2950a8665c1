"""Runs the original and each built port on the same samples, and compares answers and speed."""

from core.check.comparison import Check
from core.check.samples import Sampler
from core.check.self_test import create_self_test

__all__ = ["Check", "Sampler", "create_self_test"]
