"""Reads a pickle or a joblib file as data.

Nothing is imported or called. Containers, numbers, text and NumPy arrays come back as themselves,
and everything else as an inert `Global` or `Instance`.
"""

import codecs
import io
import math
import pickletools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from core import limits
from core.errors import Refusal
from core.readers.compression import unpack
from core.readers.sklearn import arrays
from core.readers.sklearn.stored import Global, Instance

OPCODES = 5_000_000

# What data of the wrong type or shape raises, wherever it is first used.
MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def _python2_text(stream: io.BytesIO) -> str:
    """pickletools takes ASCII only here, but Python 2 stored the bytes of arrays as text."""
    return codecs.escape_decode(stream.readline()[1:-2])[0].decode("latin-1")


_READERS: dict[bytes, tuple[str, Callable[..., Any] | None]] = {
    op.code.encode("latin-1"): (op.name, op.arg.reader if op.arg else None)
    for op in pickletools.opcodes
} | {b"S": ("STRING", _python2_text)}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_LITERALS = {
    op.name
    for op in pickletools.opcodes
    if op.arg and op.stack_after and op.stack_after[0] is not pickletools.anyobject
}
_UNNAMED = Global("builtins", "object")


def load(path: Path) -> tuple[Any, set[str]]:
    """The content, and the packages that it names. Several pickles in a row come as a list."""
    data = unpack(path)
    machine = _Machine(data)
    try:
        contents = [machine.run()]
        while data.startswith(b"\x80", machine.stream.tell()):
            contents.append(machine.run())
    except MALFORMED:
        raise Refusal(
            f"{path} is a damaged pickle: it makes no sense at byte {machine.stream.tell():,} of "
            f"{len(data):,}. Copy it again as a binary file, or save the model again."
        ) from None
    except Refusal as refusal:
        raise Refusal(f"{path} {refusal}. Save the model alone, in a file of its own.") from None
    return contents if len(contents) > 1 else contents[0], machine.packages


class _Machine:
    """The pickle stack machine. Time and memory stay in step with the size of the data."""

    def __init__(self, data: bytes) -> None:
        self.stream = io.BytesIO(data)
        self.packages: set[str] = set()
        self._opcodes_left = OPCODES
        self._copies_left = 8 * len(data)

    def run(self, depth: int = 0) -> Any:
        stack: list[Any] = []
        outer: list[list[Any]] = []
        memo: dict[Any, Any] = {}
        built: dict[Instance, Any] = {}  # arrays are memoised before their state arrives
        while True:
            self._opcodes_left -= 1
            if self._opcodes_left < 0 or depth > limits.NESTING:
                raise Refusal(
                    f"is past the limit of {OPCODES:,} opcodes or {limits.NESTING} levels"
                )
            name, reader = _READERS[self.stream.read(1)]
            argument: Any = reader(self.stream) if reader else None
            match name:
                case "BYTEARRAY8":
                    stack.append(bytes(argument))
                case _ if name in _LITERALS:
                    stack.append(_printable(argument))
                case _ if name in _CONSTANTS:
                    stack.append(_CONSTANTS[name])
                case "MEMOIZE":
                    memo[len(memo)] = stack[-1]
                case "PUT" | "BINPUT" | "LONG_BINPUT":
                    memo[_key(argument)] = stack[-1]
                case "GET" | "BINGET" | "LONG_BINGET":
                    value = memo[argument]
                    stack.append(built.get(value, value) if isinstance(value, Instance) else value)
                case "MARK":
                    outer.append(stack)
                    stack = []
                case "BUILD":
                    state, target = stack.pop(), stack[-1]
                    stack[-1] = self._build(target, state, depth)
                    if stack[-1] is not target:
                        built[target] = stack[-1]
                case (
                    "TUPLE" | "LIST" | "DICT" | "FROZENSET" | "APPENDS" | "ADDITEMS" | "SETITEMS"
                    | "POP_MARK" | "INST" | "OBJ"
                ):  # fmt: skip
                    marked, stack = stack, outer.pop()
                    self._take_marked(name, argument, marked, stack)
                case "POP" if not stack:
                    stack = outer.pop()
                case "STOP":
                    return stack.pop()
                case _:
                    self._step(name, argument, stack)

    def _take_marked(self, name: str, argument: Any, marked: list[Any], stack: list[Any]) -> None:
        match name:
            case "TUPLE":
                stack.append(tuple(marked))
            case "LIST" | "FROZENSET":  # a set is kept as a list, so that nothing is hashed
                stack.append(marked)
            case "DICT":
                stack.append({})
                _set_items(stack[-1], marked)
            case "APPENDS" | "ADDITEMS":
                _append(stack[-1], marked)
            case "SETITEMS":
                _set_items(stack[-1], marked)
            case "INST":
                stack.append(Instance(self._global(*argument.split(" ", 1)), tuple(marked)))
            case "OBJ":
                stack.append(self._call(marked[0], tuple(marked[1:])))

    def _step(self, name: str, argument: Any, stack: list[Any]) -> None:
        match name:
            case "PROTO" | "FRAME" | "READONLY_BUFFER":
                pass
            case "EMPTY_LIST" | "EMPTY_SET":
                stack.append([])
            case "EMPTY_DICT":
                stack.append({})
            case "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(tuple(_pop(stack, int(name[-1]))))
            case "APPEND":
                _append(stack[-2], _pop(stack, 1))
            case "SETITEM":
                _set_items(stack[-3], _pop(stack, 2))
            case "POP":
                stack.pop()
            case "DUP":
                stack.append(stack[-1])
            case "GLOBAL":
                stack.append(self._global(*argument.split(" ", 1)))
            case "STACK_GLOBAL":
                stack.append(self._global(*_pop(stack, 2)))
            case "REDUCE" | "NEWOBJ":
                stack.append(self._call(*_pop(stack, 2)))
            case "NEWOBJ_EX":
                stack.append(self._call(*_pop(stack, 3)[:2]))
            case _:
                raise Refusal(f"refers to data outside itself (opcode {name})")

    def _global(self, module: Any, name: Any) -> Global:
        if not (isinstance(module, str) and isinstance(name, str)) or len(module + name) > 1000:
            raise ValueError("not a name")
        found = Global({"__builtin__": "builtins", "copy_reg": "copyreg"}.get(module, module), name)
        self.packages.add(found.package)
        return found

    def _call(self, maker: Any, arguments: Any) -> Any:
        """The allow-list: the few calls whose result is plain data."""
        if not isinstance(arguments, tuple):
            raise TypeError("arguments come as a tuple")
        if not isinstance(maker, Global):
            return Instance(_UNNAMED, arguments)
        match maker.package, maker.name, arguments:
            case "copyreg", "_reconstructor" | "__newobj__", (Global() as made, *_):
                return Instance(made, ())
            case "_codecs", "encode", (str(text), "latin1" | "latin-1"):
                return self._copied(text).encode("latin-1")
            case "builtins", "bytes", ():
                return b""
            case "builtins", "bytearray", (bytes(data),):
                return data
            case "builtins", "slice", (start, stop, step):
                return slice(start, stop, step)
            case "numpy", "_frombuffer", (data, *layout):
                return arrays.from_buffer(self._copied(data), *layout)
            case "numpy", "scalar", (kind, data):
                return arrays.scalar(kind, self._copied(data))
            case "numpy", "_ufunc_reconstruct", (module, name):
                return self._global(module, name)
            case "dill", "_load_type", (name,):
                return self._global("builtins", name)
            case "dill", "_create_array", (Global(name="_reconstruct"), _, state, *_):
                return self._array(state)
        return Instance(maker, arguments)

    def _build(self, target: Any, state: Any, depth: int) -> Any:
        if not isinstance(target, Instance):
            return target
        if (target.maker.package, target.maker.name) == ("numpy", "_reconstruct"):
            return self._array(state)
        if target.maker.name == "NumpyArrayWrapper":
            if arrays.dtype_of(state["dtype"]).hasobject:
                return self.run(depth + 1)
            return arrays.from_joblib(state, self.stream)
        target.state = state
        return target

    def _array(self, state: Any) -> Any:
        self._copied(state[-1])
        return arrays.from_state(state)

    def _copied(self, value: Any) -> Any:
        """Counts a copy: a small pickle could ask for the same large value over and over."""
        self._copies_left -= len(value) if isinstance(value, str | bytes | list) else 0
        if self._copies_left < 0:
            raise Refusal("expands to many times its own size")
        return value


def _printable(literal: Any) -> Any:
    """Lone surrogates and integers of thousands of digits would fail wherever they are shown."""
    if isinstance(literal, str) and not literal.isascii():
        return literal.encode(errors="replace").decode()
    return math.inf if isinstance(literal, int) and literal.bit_length() > 1000 else literal


def _pop(stack: list[Any], count: int) -> list[Any]:
    return [stack.pop() for _ in range(count)][::-1]


def _append(target: Any, values: list[Any]) -> None:
    (target.items if isinstance(target, Instance) else target).extend(values)


def _set_items(target: Any, flat: list[Any]) -> None:
    entries = target.entries if isinstance(target, Instance) else target
    entries.update(zip(map(_key, flat[::2]), flat[1::2], strict=True))


def _key(key: Any) -> Any:
    """Only simple keys are kept: hashing a crafted tuple or huge integers could take for ever."""
    return (
        key if isinstance(key, str) or (isinstance(key, int) and abs(key) < 1 << 60) else object()
    )
