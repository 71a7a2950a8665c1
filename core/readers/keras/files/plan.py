"""The order in which a functional model calls its layers."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from core.errors import Refusal
from core.readers.keras.files.nodes import Node, Port
from core.readers.keras.files.spec import Spec


class Plan:
    """The calls that a functional model's outputs need."""

    def __init__(self, model: Spec, generation: int) -> None:
        self._layers = {layer.name: layer for layer in model.layers}
        # MultiHeadAttention erases its inputs' masks, so parallel branches depend on their order.
        self._has_side_effects = generation == 3 and any(
            layer.kind == "MultiHeadAttention" for layer in model.walk()
        )
        self._inputs = {(port.layer, 0) for port in model.inputs}
        ports = [port for layer in model.layers for node in layer.nodes for port in node.ports]
        for port in ports + model.inputs + model.outputs:
            if port.layer not in self._layers:
                raise Refusal(f"{model.name!r} refers to a layer {port.layer!r} that it lacks")
        # Writers count a nested model's calls from 0 or from 1, and Keras 3 does both in one file.
        self.outputs = [
            replace(port, node=port.node - 1)
            if generation == 3 and self._layers[port.layer].outputs
            else port
            for port in model.outputs
        ]
        used: dict[str, set[int]] = defaultdict(set)
        for port in ports + self.outputs:
            used[port.layer].add(port.node)
        self._numbers: dict[tuple[str, int], int] = {}
        for name, numbers in used.items():
            layer = self._layers[name]
            first = int(layer.is_model and generation < 3 and 0 not in numbers)
            is_each_used = len(numbers) == max(1, len(layer.nodes))
            for rank, number in enumerate(sorted(numbers)):
                self._numbers[name, number] = rank if is_each_used else number - first

    def call_of(self, port: Port) -> tuple[str, int]:
        return port.layer, self._numbers[port.layer, port.node]

    def ordered(self) -> Iterator[tuple[Spec, int, Node]]:
        """Each after those that it reads, and otherwise in the file's order."""
        needed = list(self._after_sources([*map(self.call_of, self.outputs)]))
        if self._has_side_effects:
            calls = self._sort_by_depth(needed)
        else:
            calls = [(x.name, i) for x in self._layers.values() for i in range(len(x.nodes))]
            calls = list(filter(set(needed).__contains__, calls))
        for name, index in self._after_sources(calls):
            yield self._layers[name], index, self._layers[name].nodes[index]

    def _sort_by_depth(self, postorder: list[tuple[str, int]]) -> list[tuple[str, int]]:
        """Keras 3's order of execution: furthest from the outputs first, then first discovered."""
        depths: dict[tuple[str, int], int] = {}
        layer_depths: dict[str, int] = {}
        for call in reversed(postorder):
            name, index = call
            depth = max(depths.get(call, 0), layer_depths.get(name, 0))
            depths[call] = layer_depths[name] = depth
            for source in map(self.call_of, self._layers[name].nodes[index].ports):
                depths[source] = max(depth + 1, depths.get(source, 0))
        return sorted(depths, key=depths.__getitem__, reverse=True)

    def _after_sources(self, roots: list[tuple[str, int]]) -> Iterator[tuple[str, int]]:
        done, begun = set(self._inputs), set()
        stack = [(root, False) for root in reversed(roots)]
        while stack:
            call, is_ready = stack.pop()
            if is_ready:
                done.add(call)
                yield call
            elif call not in done:
                if call in begun:
                    raise Refusal(f"layer {call[0]!r} depends on its own output")
                begun.add(call)
                if not 0 <= call[1] < len(nodes := self._layers[call[0]].nodes):
                    raise Refusal(f"layer {call[0]!r} has no call {call[1]}")
                ports = nodes[call[1]].ports
                stack += [(call, True), *((self.call_of(port), False) for port in ports[::-1])]
