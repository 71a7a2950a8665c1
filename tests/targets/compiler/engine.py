"""Builds a graph with the engine alone, and runs it at every vector width."""

import ctypes
import subprocess
from importlib.resources import files

import numpy as np

from core.graph import evaluate
from core.passes import simplify
from core.targets.cpp.compiler import compile_graph

SOURCE = """
#define PORTGUI_LAYERS "layers.hpp"
#include "portgui/engine.hpp"
extern "C" portgui::Run* at_level(int level) {
  if (level > portgui::supported_level()) return nullptr;
#if PORTGUI_HAS_ISA(2)
  if (level == 2) return portgui::level2::run;
#endif
#if PORTGUI_HAS_ISA(1)
  if (level == 1) return portgui::level1::run;
#endif
#if PORTGUI_HAS_ISA(0)
  if (level == 0) return portgui::level0::run;
#endif
  return nullptr;
}
"""
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
POINTER = ctypes.c_void_p
RUN = ctypes.CFUNCTYPE(ctypes.c_int, *[POINTER] * 5, ctypes.c_size_t)
GUARD = 64


def aligned(values):
    room = np.empty(values.nbytes + 64, np.uint8)
    copy = room[-room.ctypes.data % 64 :][: values.nbytes].view(values.dtype)
    copy[:] = values
    return copy


def pointers(arrays):
    return (POINTER * len(arrays))(*(x.ctypes.data for x in arrays))


class Engine:
    def __init__(self, graph, folder, precision="float32", optimize="speed", command=("g++",)):
        self.graph, self.dtype = graph, np.dtype(precision)
        self.program = compile_graph(simplify(graph), precision, optimize)
        (folder / "layers.hpp").write_text(self.program.layers)
        (folder / "engine.cpp").write_text(SOURCE)
        flags = ["-std=c++17", "-O2", "-shared", "-fPIC", *WARNINGS, "-I.", *command[1:]]
        flags += [
            f"-I{files('cpp_runtime')}",
            f"-DPORTGUI_REAL={(self.dtype == 'f4' and 'float') or 'double'}",
        ]
        flags += ["-DPORTGUI_SCALAR"] * (optimize == "size")
        built = subprocess.run(
            [command[0], *flags, "engine.cpp", "-o", "engine.so"],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
        assert built.returncode == 0, [x for x in built.stderr.splitlines() if "error" in x][:9]
        at_level = ctypes.CDLL(str(folder / "engine.so")).at_level
        at_level.restype = POINTER
        self.levels = {level: RUN(at_level(level)) for level in range(3) if at_level(level)}
        self.weights = aligned(self.program.weights)

    def run(self, level, inputs):
        """The outputs, or None if the call reports an error. Scratch memory starts as NaN."""
        batch, program = len(inputs[0]), self.program
        inputs = [np.ascontiguousarray(x, self.dtype) for x in inputs]
        sizes = [program.scratch, *(batch * y.size for y in self.graph.outputs)]
        scratch, *outputs = (aligned(np.full(size + GUARD, np.nan, self.dtype)) for size in sizes)
        for buffer in scratch, *outputs:
            buffer[-GUARD:] = 7
        state = np.zeros(program.state + 1, self.dtype)
        memory = (x.ctypes.data for x in (self.weights, scratch, state))
        status = self.levels[level](*memory, pointers(inputs), pointers(outputs), batch)
        assert all((buffer[-GUARD:] == 7).all() for buffer in (scratch, *outputs))
        shaped = zip(outputs, self.graph.outputs, strict=True)
        return None if status else [y[:-GUARD].reshape(batch, *x.shape) for y, x in shaped]

    def check(self, inputs):
        wanted = evaluate(self.graph, [np.asarray(x, self.dtype) for x in inputs])
        limit = 2e-5 if self.dtype == np.float32 else 1e-12
        assert self.levels
        for level in self.levels:
            for rows in 1, len(inputs[0]):
                got = self.run(level, [x[:rows] for x in inputs])
                for y, reference, tensor in zip(got, wanted, self.graph.outputs, strict=True):
                    error = np.abs(y - reference[:rows]).max() / max(np.abs(reference).max(), 1e-30)
                    assert error < limit, f"{tensor} at level {level}, {rows} rows"
