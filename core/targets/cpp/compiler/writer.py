"""What writing one step's function takes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from textwrap import indent

from core.graph import Tensor
from core.targets.cpp.compiler.function import Function, by_sample
from core.targets.cpp.compiler.memory import Access, Buffer
from core.targets.cpp.compiler.sinks import Sink
from core.targets.cpp.compiler.weights import Weights


@dataclass
class Writer:
    """Each method adds a parameter to the function, and returns the C++ that refers to it."""

    sink: Sink
    find: Callable[[Tensor], Access]
    weights: Weights
    in_loop: bool
    function: Function = field(default_factory=Function)

    def input(self, tensor: Tensor) -> str:
        """Of sample `i`."""
        access = self.find(tensor)
        return by_sample(self.function.reads(access), access)

    def output(self) -> str:
        """Of sample `i`, for a kernel that takes no sink."""
        return by_sample(self.function.writes(self.sink.target), self.sink.target)

    def weight(self, tensor: Tensor, name: str) -> str:
        return self.function.reads(self.weights.plain(tensor), name)

    def scratch(self, size: int, name: str) -> str:
        return self.function.writes(Access.whole(Buffer(size), (size,)), name)

    def rest(self, batched: bool = False) -> str:
        """The sink: whatever is fused after the kernel, and the store."""
        return self.sink.after_kernel(self.function, batched)


def loop(counter: str, count: object, body: str) -> str:
    header = f"for (size_t {counter} = 0; {counter} < {count}; ++{counter})"
    return f"{header} {{\n{indent(body, '  ')}\n}}"
