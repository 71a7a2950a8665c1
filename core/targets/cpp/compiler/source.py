"""Writes the file that lists a model's layers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from core.targets.cpp.compiler.calls import Call, Repeat
from core.targets.cpp.compiler.function import Function
from core.targets.cpp.compiler.memory import Access
from core.targets.cpp.compiler.schedule import Plan
from core.targets.templates import comment, render


@dataclass
class Source:
    functions: dict[tuple[bool, str, str], str] = field(default_factory=dict)
    kernels: dict[str, None] = field(default_factory=dict)  # the headers in use, in order
    layers: list[str] = field(default_factory=list)  # of each step

    def text(self, plan: Plan, in_lanes: Plan | None) -> str:
        """`in_lanes` takes over batches, if it is given."""
        lines = list(self._lines(plan, plan.items, "n", None))
        wide = in_lanes and list(self._lines(in_lanes, in_lanes.items, "Fixed<1>{}", None))
        tile = (in_lanes or plan).tile
        return render("layers.hpp.j2", source=self, tile=tile, lines=lines, in_lanes=wide)

    def _lines(
        self, plan: Plan, items: Sequence[Call | Repeat], count: str, repeat: Repeat | None
    ) -> Iterator[str]:
        for item in items:
            if isinstance(item, Call):
                yield self._call(plan, item, count, repeat)
                continue
            name = item.counter
            yield f"for (size_t {name} = 0; {name} < {item.count or 'n'}; ++{name}) {{"
            inner = self._lines(plan, item.body, count if item.count else "Fixed<1>{}", item)
            yield from (f"  {line}" for line in inner)
            yield "}"

    def _call(self, plan: Plan, call: Call, count: str, repeat: Repeat | None) -> str:
        function, step = call.function, call.step
        arguments = ["n" if function.counts_samples else count]
        in_sample = count != "n" and plan.by_sample
        arguments += (_pointer(plan, access, in_sample) for access in function.arguments)
        if repeat and function.takes_direction:
            arguments.append(f"{repeat.counter} % 2 != 0")
        text = f"{self._name(function)}({', '.join(arguments)})"
        statement = f"if ({text}) return 1;" if function.can_fail else f"{text};"
        layer = (step.target if step.core is None else step.core).layer
        self.layers.append(layer)
        remark = f"  // {comment(layer)}" if layer else ""
        return f"PORTGUI_STEP({len(self.layers) - 1}); {statement}{remark}"

    def _name(self, function: Function) -> str:
        """Steps that differ only in their pointers share a function, which compiles once."""
        self.kernels |= dict.fromkeys(function.kernels)
        parameters = ", ".join(function.parameters + ["bool backwards"] * function.takes_direction)
        kind = function.kernels[-1] if function.kernels else "each"
        key = function.can_fail, parameters, function.body
        return self.functions.setdefault(key, f"{kind}_{len(self.functions) + 1}")


def _pointer(plan: Plan, access: Access, in_sample: bool) -> str:
    buffer, moves = access.buffer, list(access.moves)
    if in_sample and buffer.size and buffer not in plan.one_sample:
        moves.append(("i", buffer.size))
    start = access.offset + plan.offsets.get(buffer, 0)
    terms = [buffer.pointer or "s", *[str(start)] * (start > 0)]
    return " + ".join(terms + [f"{counter} * {stride}" for counter, stride in moves])
