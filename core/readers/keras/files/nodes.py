"""How a functional model records its calls: each one's arguments, with tensors as ports."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from core.errors import Refusal


@dataclass(frozen=True)
class Port:
    """Output `index` of call `node` of a layer. Keras 3 also records its shape."""

    layer: str
    node: int
    index: int
    shape: tuple[int | None, ...] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Node:
    args: list[Any]
    kwargs: dict[str, Any]
    is_keras_3: bool = False

    @property
    def ports(self) -> list[Port]:
        return [leaf for leaf in leaves([self.args, self.kwargs]) if isinstance(leaf, Port)]


def leaves(tree: Any) -> Iterator[Any]:
    """What nested lists and dictionaries hold, in Keras's order."""
    if isinstance(tree, dict):
        tree = [tree[key] for key in sorted(tree)]
    elif isinstance(tree, slice):
        tree = [tree.start, tree.stop, tree.step]
    if isinstance(tree, list | tuple):
        for branch in tree:
            yield from leaves(branch)
    else:
        yield tree


def mapped(change: Callable[[Any], Any], tree: Any) -> Any:
    """The same nesting, with `change` applied to each leaf."""
    match tree:
        case slice():
            return slice(*mapped(change, [tree.start, tree.stop, tree.step]))
        case list():
            return [mapped(change, item) for item in tree]
        case dict():
            return {key: mapped(change, item) for key, item in tree.items()}
    return change(tree)


def decode(value: Any) -> Any:
    """Turns the JSON for a tensor, an array, a tuple or a slice back into one."""
    match value:
        case {"class_name": "__keras_tensor__", "config": {"keras_history": [name, node, index]}}:
            return Port(str(name), int(node), int(index), tuple(decode(value["config"]["shape"])))
        case {"class_name": "__tensor__" | "__numpy__", "config": {"value": items, "dtype": dtype}}:
            array = np.array(items, int if "int" in dtype else float)
            return array.astype(np.float32) if dtype == "float32" else array
        case {"class_name": "__tuple__", "config": {"value": items}} | {
            "class_name": "__tuple__" | "TensorShape",
            "items": items,
        }:
            return decode(items)
        case {"class_name": "__slice__", "config": bounds} | ({"start": _, "step": _} as bounds):
            return slice(*(decode(bounds[key]) for key in ("start", "stop", "step")))
        case {"class_name": "__ellipsis__"}:
            return ...
        case {"type": "ndarray", "value": items}:
            return np.array(items, float)
        case [str(name), int(node), int(index)]:
            return Port(name, node, index)
        case list():
            return [decode(item) for item in value]
        case dict():
            return {key: decode(item) for key, item in value.items()}
    return value


def decode_option(key: str, value: Any) -> Any:
    """`decode` for a config value, which is read only once its layer is lowered."""
    try:
        return decode(value)
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise Refusal(f"the option {key!r} cannot be decoded: {error!r:.100}") from None


def read_ports(value: Any) -> list[Port]:
    ports = list(leaves(decode(value)))
    if not all(isinstance(port, Port) for port in ports):
        raise ValueError("a model's inputs and outputs must be tensors")
    return ports


def read_node(node: Any, keeps_lists: bool) -> Node:
    if isinstance(node, dict) and node.keys() == {"args", "kwargs"}:
        return Node(
            [decode(arg) for arg in node["args"]],
            {key: decode(value) for key, value in node["kwargs"].items()},
            True,
        )
    kwargs: dict[str, Any] = {}

    def first_argument(value: Any) -> Any:
        """Before Keras 3, each tensor of the first argument carries all the other arguments."""
        match value:
            case [str(name), int(call), index, *rest]:
                kwargs.update(decode(rest[0] or {}) if rest else {})
                return decode(index) if name == "_CONSTANT_VALUE" else Port(name, call, int(index))
            case list():
                return [first_argument(item) for item in value]
            case dict():
                return {key: first_argument(item) for key, item in value.items()}
        raise ValueError(f"{value!r} does not name a tensor")

    first = first_argument(node)
    is_single = isinstance(first, list) and len(first) == 1 and not keeps_lists
    return Node([first[0] if is_single else first], kwargs)
