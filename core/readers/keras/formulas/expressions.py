"""A formula is a Python expression that is read node by node, and never handed to Python."""

import ast
import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from core.errors import Refusal
from core.graph import Tensor
from core.readers.keras.formulas.layout import get_item, shape
from core.readers.keras.formulas.table import OPERATIONS, canonical, find, operate
from core.readers.keras.validation import check_value

MOST_NODES = 5000
_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide", ast.Pow: "power",
    ast.FloorDiv: "floor_divide", ast.Mod: "mod", ast.MatMult: "matmul", ast.USub: "negative",
    ast.UAdd: "identity", ast.Invert: "logical_not", ast.BitAnd: "logical_and",
    ast.BitOr: "logical_or", ast.Lt: "less", ast.LtE: "less_equal", ast.Gt: "greater",
    ast.GtE: "greater_equal", ast.Eq: "equal", ast.NotEq: "not_equal",
}  # fmt: skip
_TYPES = ("float16", "float32", "float64", "int32", "int64", "bool")
_CONSTANTS = {
    "ops.pi": math.pi, "ops.e": math.e, "ops.inf": math.inf, "ops.newaxis": None,
    "tf.newaxis": None,
    **{f"{library}.{name}": name for library in ("tf", "ops") for name in _TYPES},
}  # fmt: skip
_SETTINGS = {"K.epsilon": 1e-7, "K.floatx": "float32", "keras.config.epsilon": 1e-7}
_BUILT_INS = ("abs", "int", "float", "len")


@dataclass(frozen=True)
class Formula:
    """An expression in `x`, the layer's input. A step that is used twice may be one shared node."""

    body: ast.expr
    is_typed: bool  # by the user, who may leave out the library: mean(x, axis=1)

    def __post_init__(self) -> None:
        stack = [self.body]
        for _ in range(MOST_NODES):
            if not stack:
                return
            stack += self._operands(stack.pop())
        raise Refusal(f"its formula is past the limit of {MOST_NODES:,} steps")

    def _is_variable(self, name: str) -> bool:
        return bool(re.fullmatch(r"x\d*" if self.is_typed else "x", name))

    def _global(self, node: ast.expr) -> str | None:
        """The dotted name of something outside the formula, such as K.mean."""
        match node:
            case ast.Name(name) if not self._is_variable(name):
                return name
            case ast.Attribute(value, attribute) if owner := self._global(value):
                return f"{owner}.{attribute}"
        return None

    def _function(self, name: str) -> str:
        if "." in name or not self.is_typed or name in _BUILT_INS:
            return name
        spellings = (f"{library}.{name}" for library in ("ops", "K", "tf"))
        return next((full for full in spellings if full in OPERATIONS or full in _CONSTANTS), name)

    def _operands(self, node: ast.expr) -> list[ast.expr]:
        """Refuses what `evaluate` does not know, before any input is needed."""
        if name := self._global(node):
            if canonical(self._function(name)) not in _CONSTANTS:
                raise Refusal(f"it uses {name!r}, whose value is not in the file")
            return []
        match node:
            case ast.Call(function, args, keywords) if name := self._global(function):
                if name not in _BUILT_INS and canonical(name) not in _SETTINGS:
                    find(self._function(name))
                if name in ("max", "min") and len(args) > 1:
                    raise Refusal(f"{name}(a, b) is ambiguous; use {name}imum(a, b) or axis=")
                if all(keyword.arg for keyword in keywords):
                    return [*args, *(keyword.value for keyword in keywords)]
            case ast.Call(ast.Attribute(value, "get_shape" | "as_list"), [], []):
                return [value]
            case ast.Attribute(value, "shape" | "dtype" | "ndim"):
                return [value]
            case ast.BinOp(op=op) | ast.UnaryOp(op=op) | ast.Compare(ops=[op]) if (
                type(op) not in _OPERATORS
            ):
                pass
            case (
                ast.Name() | ast.Constant() | ast.BinOp() | ast.UnaryOp() | ast.Compare(ops=[_])
                | ast.Tuple() | ast.List() | ast.Subscript() | ast.Slice()
            ):  # fmt: skip
                return [c for c in ast.iter_child_nodes(node) if isinstance(c, ast.expr)]
        raise Refusal(f"this kind of expression is not supported: {type(node).__name__}")

    def evaluate(self, x: Any) -> Any:
        inputs = x if isinstance(x, list) else [x]
        names = {f"x{i}": value for i, value in enumerate(inputs)} | {"x": x}
        done: dict[ast.expr, Any] = {}

        def value(node: ast.expr | None) -> Any:
            if node and node not in done:
                done[node] = compute(node)
            return done[node] if node else None

        def compute(node: ast.expr) -> Any:
            if name := self._global(node):
                return _CONSTANTS[canonical(self._function(name))]
            match node:
                case ast.Name(name):
                    if name not in names:
                        raise Refusal(f"it uses {name}, but the layer has {len(inputs)} inputs")
                    return names[name]
                case ast.Constant(constant):
                    return constant
                case ast.Tuple(items):
                    return tuple(map(value, items))
                case ast.List(items):
                    return list(map(value, items))
                case ast.Slice(start, stop, step):
                    return slice(value(start), value(stop), value(step))
                case ast.Subscript(source, key):
                    return get_item(value(source), _key(value(key)))
                case ast.Attribute(source, attribute):
                    sizes = shape(value(source))
                    return {"shape": sizes, "ndim": len(sizes), "dtype": "float32"}[attribute]
                case ast.UnaryOp(op, operand):
                    return operate(f"ops.{_OPERATORS[type(op)]}", [value(operand)])
                case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                    return _binary(_OPERATORS[type(op)], value(left), value(right))
                case ast.Call(function, args, keywords) if name := self._global(function):
                    options = {str(keyword.arg): value(keyword.value) for keyword in keywords}
                    return _call(self._function(name), list(map(value, args)), options)
                case ast.Call(ast.Attribute(source, method)):
                    if method == "get_shape":
                        return shape(value(source))
                    check_value("the object of as_list()", value(source), list[Any])
                    return list(value(source))
            raise TypeError(f"{type(node).__name__} is not a known node")

        return value(self.body)


def _key(key: Any) -> Any:
    if isinstance(key, list):
        raise Refusal("indexing with a list is not supported; gather is")
    return key


def _binary(name: str, left: Any, right: Any) -> Any:
    if isinstance(left, list | tuple) and isinstance(right, list | tuple) and name == "add":
        return [*left, *right]
    operands = left, right
    if not any(isinstance(x, Tensor | np.ndarray) for x in operands) and any(
        isinstance(x, list | tuple) for x in operands
    ):
        raise Refusal("arithmetic on a list or a shape is not supported")
    return operate(f"ops.{name}", [left, right])


def _call(name: str, args: list[Any], options: dict[str, Any]) -> Any:
    match name, args:
        case "len", [list() | tuple() as items]:
            return len(items)
        case "int" | "float", [x]:
            return operate("ops.cast", [x, name])
        case "abs", _:
            return operate("ops.abs", args)
    return _SETTINGS.get(canonical(name)) or operate(name, args, options)


def parse(text: str) -> Formula:
    """What the user typed."""
    try:
        return Formula(ast.parse(text.strip(), mode="eval").body, is_typed=True)
    except (SyntaxError, MemoryError, RecursionError, ValueError, Refusal) as error:
        cause = error.msg if isinstance(error, SyntaxError) else str(error) or "it nests too deeply"
        raise Refusal(
            f"the formula {text!r:.80} cannot be used: {cause}. Write an expression in x, such as "
            "x / 127.5 - 1 or mean(x, axis=1)"
        ) from None
