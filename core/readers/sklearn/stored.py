"""The inert stand-ins for what a pickle names. They hold data and have no behaviour."""

import reprlib
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Global:
    """A class or a function, by name only."""

    module: str
    name: str

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]

    def __repr__(self) -> str:
        return f"{self.module}.{self.name}"[:200]


@dataclass(eq=False, slots=True)
class Instance:
    """A call that the pickle asks for and that is never made, and what it does to the result."""

    maker: Global
    arguments: tuple[Any, ...]
    state: Any = None
    items: list[Any] = field(default_factory=list)
    entries: dict[Any, Any] = field(default_factory=dict)

    @property
    def attributes(self) -> dict[Any, Any]:
        return self.state if isinstance(self.state, dict) else {}

    def __repr__(self) -> str:
        return f"{self.maker!r}(...)"


class Objects(list[Any]):
    """The elements of a NumPy array of Python objects, flattened."""

    def __repr__(self) -> str:
        return f"an array of {len(self)} objects"


def brief(value: object) -> str:
    """A short spelling for messages, however large or tangled the value is."""
    return repr(value) if isinstance(value, Global | Instance) else reprlib.repr(value)
