"""Reads a marshalled code object as data. Python's own `marshal` crashes on another version's."""

import io
import struct
from dataclasses import dataclass
from typing import Any

from core import limits
from core.errors import Refusal

_SINGLETONS = {"N": None, "T": True, "F": False, ".": ...}
_REMEMBERED = 0x80
_VARIABLE_ARGUMENTS = 0x0C


@dataclass(frozen=True)
class Code:
    bytecode: bytes
    constants: tuple[Any, ...]
    names: tuple[str, ...]
    variables: tuple[str, ...]  # the parameters come first
    free: tuple[str, ...]  # what the closure holds
    positional: int


def read_code(data: bytes, minor: int) -> Code:
    """`minor` is the version of Python 3 whose layout to expect."""
    reader = _Reader(data)
    if reader.kind() != "c":
        raise ValueError("not a code object")
    positional, *_, flags = (reader.unpack("<i") for _ in range(6 if 8 <= minor <= 10 else 5))
    bytecode, constants, names, variables, extra = (reader.value() for _ in range(5))
    is_typed = isinstance(bytecode, bytes) and isinstance(extra, bytes if minor >= 11 else tuple)
    if not is_typed or not all(isinstance(x, str) for x in names + variables):
        raise ValueError("not a code object")
    if flags & _VARIABLE_ARGUMENTS:
        raise Refusal("its function takes *args or **kwargs")
    if minor >= 11:
        extra = [name for name, kind in zip(variables, extra, strict=True) if kind & 0x80]
    elif reader.value():
        raise Refusal("its function defines other functions")
    return Code(bytecode, tuple(constants), names, variables, tuple(extra), positional)


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._stream = io.BytesIO(data)
        self._remembered: list[Any] = []

    def unpack(self, layout: str) -> Any:
        return struct.unpack(layout, self._read(struct.calcsize(layout)))[0]

    def _read(self, count: int) -> bytes:
        if len(data := self._stream.read(count)) != count:
            raise ValueError("the code ends early")
        return data

    def kind(self) -> str:
        tag = self.unpack("B")
        if tag & _REMEMBERED:
            self._remembered.append(NotImplemented)
        return chr(tag & ~_REMEMBERED)

    def value(self, depth: int = 0) -> Any:
        if depth > limits.NESTING:
            raise ValueError("its constants nest too deeply")
        slot = len(self._remembered)
        kind = self.kind()
        is_remembered = len(self._remembered) > slot
        value = self._content(kind, depth + 1)
        if is_remembered:
            self._remembered[slot] = value
        return value

    def _content(self, kind: str, depth: int) -> Any:
        match kind:
            case "i" | "g":
                return self.unpack("<i" if kind == "i" else "<d")
            case "l" if abs(count := self.unpack("<i")) <= 64:
                size = sum(self.unpack("<H") << 15 * place for place in range(abs(count)))
                return size if count > 0 else -size
            case "s":
                return self._read(self.unpack("<I"))
            case "u" | "t" | "a" | "A" | "z" | "Z":
                return self._read(self.unpack("B" if kind in "zZ" else "<I")).decode()
            case ")" | "(":
                count = self.unpack("B" if kind == ")" else "<I")
                return tuple(self.value(depth) for _ in range(count))
            case ":":
                return slice(*(self.value(depth) for _ in range(3)))
            case "r":
                return self._remembered[self.unpack("<I")]
            case "c":
                raise Refusal("its function defines other functions, or has a comprehension")
        return _SINGLETONS[kind]
