"""The C++ target: a library with C and C++ interfaces, and a program around it."""

from core.targets.cpp.target import CppTarget

__all__ = ["CppTarget"]
