"""Checks values from a file against the annotations of the function that will receive them.

A built-in lowering or operation may therefore rely on its annotations, and any exception other
than a `Refusal` is a defect in it.
"""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, TypeAliasType, get_args, get_origin

import numpy as np

from core.errors import Refusal
from core.graph import Tensor
from core.readers.keras.files.nodes import leaves


@dataclass(frozen=True)
class Constraint:
    description: str
    is_met: Callable[[Any], bool]


type Count = Annotated[int, Constraint("a positive integer", lambda n: n > 0)]
type Length = Annotated[int, Constraint("an integer of at least 0", lambda n: n >= 0)]
type Vector = Annotated[Tensor, Constraint("a tensor of rank 1", lambda x: x.rank == 1)]
type Features = Annotated[Tensor, Constraint("a tensor of rank 1 or more", lambda x: x.rank > 0)]
type Steps = Annotated[Tensor, Constraint("a tensor of rank 2 or more", lambda x: x.rank > 1)]
type Image = Annotated[Tensor, Constraint("a tensor of rank 3", lambda x: x.rank == 3)]
type NonEmpty[T] = Annotated[T, Constraint("a non-empty list", lambda items: len(items) > 0)]
type Pair[T] = Annotated[T, Constraint("a list of 2 items", lambda items: len(items) == 2)]
type Numbers = Annotated[Any, Constraint("an array of numbers", lambda x: is_numeric(x))]
type Integers = Annotated[Numbers, Constraint("an array of integers", lambda x: _is_integral(x))]
type Nonzero = Annotated[float, Constraint("a number other than 0", lambda x: x != 0)]

_NAMES = {
    bool: "true or false", int: "an integer", float: "a number", str: "a string",
    Tensor: "a tensor", type(None): "None", dict: "a mapping", np.ndarray: "an array",
}  # fmt: skip


def is_numeric(value: Any) -> bool:
    """Whether it is a number, an array, or lists of numbers that form an array."""
    if any(isinstance(leaf, Tensor) for leaf in leaves(value)):
        return False
    try:
        return np.asarray(value).dtype.kind in "fiub"
    except ValueError:  # the lists are ragged
        return False


def _is_integral(value: Any) -> bool:
    return bool(np.all(np.abs(array := np.asarray(value, float)) < 2**31) and not np.any(array % 1))


def _find_mismatch(value: Any, annotation: Any, parameter: Any = Any) -> str | None:
    """What `value` should have been, or None. `parameter` is that of a generic alias."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if isinstance(annotation, TypeAliasType):
        return _find_mismatch(value, annotation.__value__)
    if isinstance(origin, TypeAliasType):
        return _find_mismatch(value, origin.__value__, *arguments)
    if origin is Annotated:
        base, constraint = arguments
        return _find_mismatch(value, base if parameter is Any else parameter) or (
            None if constraint.is_met(value) else constraint.description
        )
    if origin is UnionType:
        mismatches = [_find_mismatch(value, option) for option in arguments]
        return " or ".join(filter(None, mismatches)) if all(mismatches) else None
    if origin is Literal:
        is_listed = isinstance(value, str) and value in arguments
        return None if is_listed else f"one of {', '.join(map(repr, arguments))}"
    if origin in (list, Sequence):
        if not isinstance(value, list | tuple) and not (_is_array(value) and value.ndim):
            return "a list"
        mismatch = next(filter(None, (_find_mismatch(x, *arguments) for x in value)), None)
        return mismatch and f"a list of which each item is {mismatch}"
    expected = origin or annotation
    return None if expected not in _NAMES or _is_instance(value, expected) else _NAMES[expected]


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray)


def _is_instance(value: Any, expected: type) -> bool:
    """As in Keras, 0, 1 and None serve as flags."""
    if expected is bool:
        return value is None or (isinstance(value, int) and value in (0, 1))
    if expected is int:
        is_integer = isinstance(value, int | np.integer) and not isinstance(value, bool)
        return is_integer and abs(value) < 1 << 63
    if expected is float:
        is_number = isinstance(value, int | float | np.integer | np.floating)
        return is_number and (not isinstance(value, int) or abs(value) <= sys.float_info.max)
    return isinstance(value, expected)


@cache
def get_signature(function: Callable[..., Any]) -> inspect.Signature:
    return inspect.signature(function)


def check_value(name: str, value: Any, annotation: Any) -> None:
    if expected := _find_mismatch(value, annotation):
        actual = f"a tensor of shape {value.shape}" if isinstance(value, Tensor) else repr(value)
        raise Refusal(f"{name} must be {expected}; got {actual:.60}")


def check_call(
    function: Callable[..., Any], subject: str, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> None:
    """Refuses arguments that `function` does not take. `subject` names it in the message."""
    signature = get_signature(function)
    try:
        arguments = signature.bind(*args, **kwargs).arguments
    except TypeError as error:
        raise Refusal(f"this call of {subject} is not supported: {error}") from None
    for name, value in arguments.items():
        parameter = signature.parameters[name]
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            check_value(f"the argument {name!r} of {subject}", value, parameter.annotation)
