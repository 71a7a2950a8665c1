"""Turns straight-line bytecode back into one expression, by following the stack on paper."""

import ast
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

import numpy as np

from core.errors import Refusal
from core.readers.keras.formulas.expressions import MOST_NODES
from core.readers.keras.formulas.marshalled import Code
from core.readers.keras.formulas.opcodes import instructions

_OPERATORS = {
    0: ast.Add, 1: ast.BitAnd, 2: ast.FloorDiv, 4: ast.MatMult, 5: ast.Mult, 6: ast.Mod,
    7: ast.BitOr, 8: ast.Pow, 10: ast.Sub, 11: ast.Div,
}  # fmt: skip
_IN_PLACE, _SUBSCRIPT = 13, 26
_COMPARISONS = ast.Lt, ast.LtE, ast.Eq, ast.NotEq, ast.Gt, ast.GtE
_UNARY = {"UNARY_NEGATIVE": ast.USub, "UNARY_POSITIVE": ast.UAdd, "UNARY_INVERT": ast.Invert}
_COMMON_CONSTANTS = {7: None, 8: "", 9: True, 10: False, 11: -1}


def literal(value: Any, made: Iterator[int] | None = None) -> ast.expr:
    made = made or count()
    if next(made) > MOST_NODES:
        raise Refusal(f"one of its constants is past the limit of {MOST_NODES:,} values")
    match value:
        case tuple() | list():
            items = [literal(item, made) for item in value]
            return ast.Tuple(items) if isinstance(value, tuple) else ast.List(items)
        case slice():
            return _slice([literal(x, made) for x in (value.start, value.stop, value.step)])
        case np.ndarray():
            return ast.Call(ast.Attribute(ast.Name("np"), "array"), [literal(value.tolist(), made)])
        case int() | float() if value < 0:  # so that -2 ** x is shown with its brackets
            return ast.UnaryOp(ast.USub(), ast.Constant(-value))
    if value is None or value is ... or isinstance(value, int | float | str):
        return ast.Constant(value)
    raise Refusal(f"it uses a value of the type {type(value).__name__}")


def _slice(bounds: list[ast.expr]) -> ast.Slice:
    return ast.Slice(*(None if getattr(b, "value", 0) is None else b for b in bounds))


def decompile(code: Code, version: int, values: Mapping[str, Any]) -> ast.expr:
    """The first parameter becomes `x`; `values` holds the others, and the closure."""
    machine = _Machine(code, version, values)
    steps = list(instructions(code.bytecode, version))
    if version > 10 and "RESUME" not in (name for name, _ in steps[:2]):
        raise ValueError("not the code of this version")
    for name, argument in steps[:-1]:
        machine.step(name, argument)
    if steps[-1][0] != "RETURN_VALUE":
        raise ValueError("the code does not end in a return")
    (result,) = machine.stack
    return result


class _Machine:
    """The stack holds expressions. It leaves out the NULL or `self` that goes with a callable."""

    def __init__(self, code: Code, version: int, values: Mapping[str, Any]) -> None:
        self._code, self._version, self._values = code, version, values
        self._locals: dict[str, ast.expr] = {code.variables[0]: ast.Name("x")}
        self._keywords: tuple[str, ...] = ()
        self._modules: list[ast.expr] = []
        self.stack: list[ast.expr] = []

    def _pop(self, count: int) -> list[ast.expr]:
        return [self.stack.pop() for _ in range(count)][::-1]

    def _load(self, name: str) -> None:
        if name not in self._locals and name not in self._values:
            raise Refusal(f"it uses {name!r}, whose value is not in the file")
        self.stack.append(self._locals.get(name) or literal(self._values[name]))

    def _store(self, index: int) -> None:
        self._locals[self._code.variables[index]] = self.stack.pop()

    def _name(self, argument: int, since: int, shift: int = 1) -> str:
        """From some version on, the argument's low bits are flags."""
        return self._code.names[argument >> (shift if self._version >= since else 0)]

    def step(self, name: str, argument: int) -> None:
        code, stack = self._code, self.stack
        match name:
            case "NOP" | "RESUME" | "COPY_FREE_VARS" | "PUSH_NULL" | "PRECALL" | "EXTENDED_ARG":
                pass
            case "LOAD_FAST" | "LOAD_FAST_BORROW":
                self._load(code.variables[argument])
            case "LOAD_DEREF":
                self._load((code.variables if self._version > 10 else code.free)[argument])
            case "LOAD_FAST_LOAD_FAST" | "LOAD_FAST_BORROW_LOAD_FAST_BORROW":
                self._load(code.variables[argument >> 4])
                self._load(code.variables[argument & 15])
            case "STORE_FAST":
                self._store(argument)
            case "STORE_FAST_STORE_FAST":
                self._store(argument >> 4)
                self._store(argument & 15)
            case "STORE_FAST_LOAD_FAST":
                self._store(argument >> 4)
                self._load(code.variables[argument & 15])
            case "KW_NAMES":
                self._keywords = code.constants[argument]
            case "SWAP" | "ROT_TWO":
                other = -argument if name == "SWAP" else -2
                stack[-1], stack[other] = stack[other], stack[-1]
            case "UNPACK_SEQUENCE" if argument < 256:
                whole = stack.pop()
                stack += [ast.Subscript(whole, ast.Constant(i)) for i in range(argument)][::-1]
            case "POP_TOP":
                if stack.pop() not in self._modules:
                    raise Refusal("it has a statement whose result is not used")
            case _:
                stack.append(self._expression(name, argument))

    def _expression(self, name: str, argument: int) -> ast.expr:
        code, stack = self._code, self.stack
        match name:
            case "LOAD_CONST":
                return literal(code.constants[argument])
            case "LOAD_SMALL_INT":
                return literal(argument)
            case "LOAD_COMMON_CONSTANT":
                return literal(_COMMON_CONSTANTS[argument])
            case "LOAD_GLOBAL":
                return _global(self._name(argument, 11))
            case "LOAD_ATTR" | "LOAD_METHOD":
                return ast.Attribute(stack.pop(), self._name(argument, 12))
            case "IMPORT_NAME":
                wanted = self._pop(2)[1]
                first, *rest = self._name(argument, 15, 2).split(".")
                module = _global(first)
                for part in rest if isinstance(wanted, ast.Tuple) else ():
                    module = ast.Attribute(module, part)
                self._modules.append(module)
                return module
            case "IMPORT_FROM":
                self._modules.append(ast.Attribute(stack[-1], code.names[argument]))
                return self._modules[-1]
            case "COPY":
                return stack[-argument]
            case "BUILD_TUPLE":
                return ast.Tuple(self._pop(argument))
            case "BUILD_LIST":
                return ast.List(self._pop(argument))
            case "BUILD_SLICE":
                return _slice(self._pop(argument))
            case "BINARY_SLICE":
                whole, *bounds = self._pop(3)
                return ast.Subscript(whole, _slice(bounds))
            case "CALL" | "CALL_METHOD" | "CALL_KW":
                return self._call(name, argument)
            case "UNARY_NEGATIVE" | "UNARY_POSITIVE" | "UNARY_INVERT":
                return ast.UnaryOp(_UNARY[name](), stack.pop())
        left, right = self._pop(2)
        match name, left, right:
            case "LIST_EXTEND", ast.List([]), ast.Tuple(items):
                return ast.List(items)
            case "BINARY_SUBSCR" | "BINARY_OP", _, _ if (
                name != "BINARY_OP" or argument == _SUBSCRIPT
            ):
                return ast.Subscript(left, right)
            case "BINARY_OP", _, _ if argument < _IN_PLACE or not isinstance(left, ast.List):
                return ast.BinOp(left, _OPERATORS[argument % _IN_PLACE](), right)
            case "COMPARE_OP", _, _:
                shift = {10: 0, 11: 0, 12: 4}.get(self._version, 5)
                return ast.Compare(left, [_COMPARISONS[argument >> shift]()], [right])
        raise Refusal("its code does more than compute one formula")

    def _call(self, name: str, count: int) -> ast.expr:
        keys, self._keywords = self._keywords, ()
        if name == "CALL_KW":
            keys = ast.literal_eval(self.stack.pop())
        function, *args = self._pop(count + 1)
        split = count - len(keys)
        pairs = zip(keys, args[split:], strict=True)
        return ast.Call(function, args[:split], [ast.keyword(str(k), value) for k, value in pairs])


def _global(name: str) -> ast.expr:
    if name == "x":  # it would pass for the layer's input
        raise Refusal("it uses the global 'x', whose value is not in the file")
    return ast.Name(name)
