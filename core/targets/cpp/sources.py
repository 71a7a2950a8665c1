"""The sources of the model itself, which the C++ and MEX folders both hold."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from core.graph import Tensor
from core.network import Signal
from core.targets import templates
from core.targets.base import Footprint, Port, is_multilabel
from core.targets.cpp import embed, weights_file
from core.targets.cpp.compiler import compile_graph
from core.targets.cpp.compiler.program import Program

_INLINE_BYTES = 16 << 10  # what a Model may hold inside itself, and so perhaps on a stack
_MAX_POINTER_BYTES = 8


@dataclass(frozen=True)
class Argument:
    """An input or an output, as the templates see it."""

    role: str
    index: int
    variable: str
    start: int  # the values that the earlier ones of its role hold
    name: str
    shape: tuple[int, ...]
    features: tuple[str, ...]
    vocabulary: int | None

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class Memory:
    """A Model's one block: the scratch, the state, and the outputs of `classify`, in values."""

    alignment: int
    value_bytes: int
    state_offset: int
    output_offset: int
    values: int

    @property
    def bytes(self) -> int:
        return self.values * self.value_bytes

    @property
    def with_pointers(self) -> int:
        """What a Model takes in all, give or take the size of a pointer."""
        return _round_up(self.bytes, _MAX_POINTER_BYTES) + 2 * _MAX_POINTER_BYTES

    @property
    def is_inline(self) -> bool:
        return self.bytes <= _INLINE_BYTES

    @property
    def block_bytes(self) -> int:
        return self.bytes + self.alignment

    @property
    def model_bytes(self) -> int:
        """NAME_MODEL_BYTES: `struct NAME_model` of NAME.hpp, at any address, and its block.

        The layout is that of a 64-bit hosted build; no other build needs more.
        """
        if self.is_inline:  # memory_, then weights_, run_ and loaded_
            alignment = max(self.alignment, _MAX_POINTER_BYTES)
            model_size = _round_up(self.bytes + 3 * _MAX_POINTER_BYTES, alignment)
            external_bytes = 0
        else:  # memory_ is a pointer, and allocated_ is another
            alignment = _MAX_POINTER_BYTES
            model_size = 5 * _MAX_POINTER_BYTES
            external_bytes = self.block_bytes
        handle_size = _round_up(model_size + _MAX_POINTER_BYTES, alignment)  # with `allocation`
        return alignment + handle_size + external_bytes


def program_of(port: Port) -> Program:
    return compile_graph(port.graph, port.precision, port.options.optimize)


def optimization(port: Port) -> str:
    return "-Os" if port.options.optimize == "size" else "-O2"


def context(port: Port) -> dict[str, Any]:
    """What every C++ and MEX template may use."""
    program, network, graph = program_of(port), port.network, port.graph
    return {
        "port": port,
        "name": port.name,
        "program": program,
        "memory": _memory(port, program),
        "real": "float" if port.precision == "float32" else "double",
        "inputs": _arguments("input", "x", network.inputs, graph.inputs),
        "outputs": _arguments("output", "y", network.outputs, graph.outputs),
        "rank": max(1, *(x.rank for x in graph.inputs + graph.outputs)),
        "multiply_adds": min(max(1, graph.multiply_adds), 2**31),
        "classifier": network.classifier,
        "multilabel": is_multilabel(port),
        "stateful": bool(graph.states),
        "rows": "stream" if graph.states else "run",  # the function that takes many samples
        "optimization": optimization(port),
        "signature": embed.literal(weights_file.signature(port, program)).decode(),
        "name_hashes": weights_file.hash_names(port),
    }


def write_model(port: Port, folder: Path) -> Footprint:
    """NAME.cpp and all that it includes."""
    program = program_of(port)
    memory = _memory(port, program)
    write_templates(folder, "cpp", ["NAME.h", "NAME.hpp", "NAME.cpp"], context(port))
    (folder / f"{port.name}_layers.hpp").write_bytes(program.layers.encode())
    with (folder / f"{port.name}_weights.hpp").open("wb") as file:
        file.write(b"// The packed weights, as little-endian bytes.\n")
        file.writelines(
            embed.definition("packed_weights", program.weights.tobytes(), memory.alignment)
        )
    copy_runtime([*program.headers, "weights_file.hpp"], folder)
    return Footprint(program.weights.nbytes, memory.with_pointers)


def write_templates(
    folder: Path, target: str, names: Iterable[str], values: dict[str, Any]
) -> None:
    for name in names:
        path = folder / name.replace("NAME", values["name"])
        templates.write(path, f"{target}/{name}.j2", **values)


def copy_runtime(headers: Iterable[str], folder: Path) -> None:
    for header in headers:
        path = folder / "portgui" / header
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((files("cpp_runtime") / "portgui" / header).read_bytes())


def _arguments(
    role: str, letter: str, signals: Sequence[Signal], tensors: Sequence[Tensor]
) -> list[Argument]:
    starts = [0, *itertools.accumulate(tensor.size for tensor in tensors)]
    return [
        Argument(
            role=role,
            index=index,
            variable=f"{letter}{index}" if len(tensors) > 1 else letter,
            start=starts[index],
            name=signal.name,
            shape=tensor.shape,
            features=signal.features,
            vocabulary=signal.vocabulary,
        )
        for index, (signal, tensor) in enumerate(zip(signals, tensors, strict=True))
    ]


def _memory(port: Port, program: Program) -> Memory:
    value_bytes = program.weights.itemsize
    alignment = 64 if port.options.optimize == "speed" else value_bytes
    state_offset = _round_up(program.scratch, alignment // value_bytes)
    output_offset = state_offset + program.state
    outputs = sum(y.size for y in port.graph.outputs) if port.network.classifier else 0
    return Memory(
        alignment, value_bytes, state_offset, output_offset, max(1, output_offset + outputs)
    )


def _round_up(value: int, multiple: int) -> int:
    return value + -value % multiple
