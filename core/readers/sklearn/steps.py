"""A stored estimator, seen as one step of a model.

A file may hold any value in any attribute, so lowerings read them through the validating accessors.
"""

import math
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from core import limits
from core.errors import Refusal
from core.readers.sklearn import catalog
from core.readers.sklearn.stored import Global, Instance, brief

MAX_INTEGER = 1 << 53  # that a float holds exactly
_UNFITTED = "it has not been fitted. Save it after calling fit"


class MalformedValue(Refusal):
    """A stored attribute has a type, shape or value that scikit-learn never writes."""

    def __init__(self, what: str, expected: str, actual: object) -> None:
        super().__init__(what, expected, brief(actual))

    def __str__(self) -> str:
        what, expected, actual = self.args
        return f"{what} must be {expected}, but the file has {actual}. Save it again"


def kind_of(value: Any) -> str:
    """The name of a scikit-learn class, wherever its version kept it; otherwise a full name."""
    if not isinstance(value, Instance):
        return type(value).__name__
    maker = value.maker
    borrowed = (maker.package, maker.name) in [("imblearn", "Pipeline"), ("skopt", "BayesSearchCV")]
    return maker.name if maker.package == "sklearn" or borrowed else f"{maker.module}.{maker.name}"


def unwrapped(value: Any) -> Any:
    """The estimator that a search found, or else the value itself."""
    for _ in range(limits.NESTING):
        key = catalog.WRAPPERS.get(kind_of(value))
        if not key or key not in value.attributes:
            break
        value = value.attributes[key]
    return value


def is_text(value: Any, text: str) -> bool:
    """`==` alone would compare an array element by element."""
    return isinstance(value, str) and value == text


def is_skipped(value: Any) -> bool:
    """Whether a pipeline passes over this step when it predicts, as it does over samplers."""
    if isinstance(value, Instance):
        return value.maker.package == "imblearn" and value.maker.name != "Pipeline"
    return value is None or is_text(value, "passthrough")


def is_dropped(value: Any) -> bool:
    """Whether this part of a ColumnTransformer or FeatureUnion gives no columns."""
    return is_text(value, "drop")


@dataclass
class Step:
    name: str
    stored: Any
    depth: int = 0
    weights: dict[str, np.ndarray] = field(default_factory=dict)  # those that were asked for

    def __post_init__(self) -> None:
        self.stored = unwrapped(self.stored)

    @property
    def kind(self) -> str:
        return kind_of(self.stored)

    @property
    def attributes(self) -> dict[Any, Any]:
        return self.stored.attributes if isinstance(self.stored, Instance) else {}

    @property
    def version(self) -> str:
        version = self.get("_sklearn_version")
        return version[:32] if isinstance(version, str) else ""

    @property
    def release(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.version)[:2])) or catalog.NEWEST

    @property
    def settings(self) -> dict[str, object]:
        """Its options, for people to read."""
        options = catalog.OPTIONS.get(self.kind, [])
        return {key: _plain(self[key]) for key in options if key in self.attributes}

    def get(self, key: str, default: Any = None) -> Any:
        return self.attributes.get(key, default)

    def __getitem__(self, key: str) -> Any:
        if key not in self.attributes:
            raise Refusal(_UNFITTED if key.endswith("_") else f"it lacks {key!r}. Save it again")
        return self.attributes[key]

    def numbers(self, key: str, *shape: int | None) -> np.ndarray:
        """Like `get_array`, for a weight, which the layer table shows."""
        self.weights[key] = self.get_array(key, *shape)
        return self.weights[key]

    def get_array(self, key: str, *shape: int | None) -> np.ndarray:
        return as_numbers(self[key], key, *shape)

    def get_number(self, key: str, low: float = -math.inf, high: float = math.inf) -> float:
        return as_number(self[key], key, low, high)

    def get_flag(self, key: str, default: bool | None = None) -> bool:
        """Without a `default` for versions that lack it, the attribute is required."""
        value = self[key] if default is None else self.get(key, default)
        if not isinstance(value, int | float | str | None):
            raise MalformedValue(key, "True or False", value)
        return bool(value)

    def get_list(self, key: str, length: int | None = None) -> list[Any]:
        return as_list(self[key], key, length)

    def get_tuples(self, key: str, length: int) -> list[list[Any]]:
        """Such as the (name, estimator) pairs of a pipeline."""
        return [as_list(entry, f"an entry of {key}", length) for entry in self.get_list(key)]

    def choice(self, key: str, *allowed: Any) -> Any:
        """An option that must be one of `allowed`. Versions that lack it mean the first."""
        value = self.get(key, allowed[0])
        if not (isinstance(value, str | int | None) and value in allowed):
            raise Refusal(
                f"{key}={brief(value)} cannot be ported. "
                f"Fit it with {' or '.join(map(repr, allowed))}"
            )
        return value

    def child(self, name: object, stored: Any) -> Step:
        if self.depth >= limits.NESTING:
            raise Refusal(f"its steps nest past the limit of {limits.NESTING} levels")
        own = name[:200] if isinstance(name, str) else brief(name)
        return Step(f"{self.name}/{own}" if self.name else own, stored, self.depth + 1)

    def check_options(self) -> None:
        """Up to the newest known release, a strange attribute is only a note left by its user."""
        if self.release > catalog.NEWEST:
            known = catalog.OPTIONS[self.kind]
            for key in map(str, self.attributes):
                if key.strip("_") == key and key not in known:
                    raise Refusal(
                        f"scikit-learn {self.version} wrote the option {key!r}, which portgui does "
                        "not know. Update portgui, or fit it with an earlier scikit-learn"
                    )


def as_numbers(value: Any, what: str, *shape: int | None) -> np.ndarray:
    """None in `shape` stands for any size. An empty `shape` admits every shape."""
    if isinstance(value, list) and all(isinstance(x, int | float) for x in value):
        value = np.array(value, float)
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
        raise Refusal(f"its {what} are not all numbers, and a port takes numbers only")
    sizes = zip(shape, value.shape, strict=False)
    if shape and (value.ndim != len(shape) or any(a not in (b, None) for a, b in sizes)):
        raise MalformedValue(what, f"of shape {shape}".replace("None", "any"), value.shape)
    return np.asarray(value, np.float32 if value.dtype.str[1:] == "f4" else np.float64)


def as_number(value: Any, what: str, low: float = -math.inf, high: float = math.inf) -> float:
    """NaN is admitted only where there are no bounds."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    is_bounded = (low, high) != (-math.inf, math.inf)
    if not isinstance(value, int | float) or (is_bounded and not low <= value <= high):
        raise MalformedValue(what, "a number" + f" from {low:g} to {high:g}" * is_bounded, value)
    return float(value)


def get_elements(value: Any) -> list[Any] | None:
    """The elements of a list, a tuple, an array or a pandas index; None for any other value."""
    match value:
        case Instance(Global(name="_new_Index"), (_, {"data": data})) if not isinstance(
            data, Instance
        ):
            return get_elements(data)
        case np.ndarray(ndim=1):
            return list(value.tolist())
        case list() | tuple():
            return list(value)
    return None


def as_list(value: Any, what: str, length: int | None = None) -> list[Any]:
    elements = get_elements(value)
    if elements is None or length not in (len(elements), None):
        raise MalformedValue(what, f"a list of length {length}" if length else "a list", value)
    return elements


def _plain(value: Any) -> object:
    return value if isinstance(value, str | int | float | None) else brief(value)
