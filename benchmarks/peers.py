"""ONNX Runtime, LiteRT (XNNPACK) and OpenVINO, on one thread.

They get every benefit: no copying of inputs, the fixed cost of a call is subtracted, and for a
batch they may loop over single samples.
"""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.case import Case
from benchmarks.timing import time_call

os.environ.update(OMP_NUM_THREADS="1", ORT_DISABLE_TELEMETRY="1")
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]  # it would send telemetry


@dataclass(frozen=True)
class Engine:
    """The arrays lie over the engine's own buffers: x or y first, then any state."""

    call: Callable[[], object]
    inputs: Callable[[], list[np.ndarray]]
    outputs: Callable[[], list[np.ndarray]]


def _onnx_runtime(path: Path) -> Engine:
    import onnxruntime as ort

    ort.disable_telemetry_events()
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    inputs = {
        x.name: np.zeros(x.shape, "float64" if "double" in x.type else "float32")
        for x in session.get_inputs()
    }
    outputs = session.run(None, inputs)
    binding = session.io_binding()
    for name, array in inputs.items():
        binding.bind_input(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
    for y, array in zip(session.get_outputs(), outputs, strict=True):
        binding.bind_output(y.name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
    return Engine(
        lambda: session.run_with_iobinding(binding), lambda: list(inputs.values()), lambda: outputs
    )


def _litert(path: Path) -> Engine:
    from ai_edge_litert.interpreter import Interpreter

    engine = Interpreter(str(path), num_threads=1)
    engine.allocate_tensors()

    def views(details: list[dict[str, int]]) -> Callable[[], list[np.ndarray]]:
        return lambda: sorted((engine.tensor(d["index"])() for d in details), key=np.size)

    return Engine(
        engine.invoke, views(engine.get_input_details()), views(engine.get_output_details())
    )


def _openvino(path: Path) -> Engine:
    import openvino

    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": 1,
        "NUM_STREAMS": 1,
        "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_CPU_PINNING": False,
    }
    request = openvino.Core().compile_model(path, "CPU", settings).create_infer_request()
    return Engine(
        lambda: request.infer(share_inputs=True, share_outputs=True),
        lambda: [tensor.data for tensor in request.input_tensors],
        lambda: [tensor.data for tensor in request.output_tensors],
    )


_PEERS = {
    "ONNX Runtime": (_onnx_runtime, "onnx"),
    "LiteRT": (_litert, "tflite"),
    "OpenVINO": (_openvino, "onnx"),
}


def _times(case: Case, batch: int) -> Iterator[tuple[str, float]]:
    folder = case.folder / "converted" / str(batch)
    if not (folder / "plain.onnx").exists():
        from benchmarks.conversions import convert

        convert(case.model, batch, folder)
    for peer, (load, suffix) in _PEERS.items():
        if case.x.dtype == np.float64 and load is not _onnx_runtime:
            continue  # the others compute in float32 only
        for path in sorted(folder.glob(f"*.{suffix}")):
            try:
                engine = load(path)
            except Exception:  # each engine has its own errors for an operation that it lacks
                print(f"{peer} cannot load {case.name}", file=sys.stderr)
                continue
            for index in range(len(engine.inputs())):
                engine.inputs()[index][...] = 0 if index else case.x[:batch]
            engine.call()
            case.check(engine.outputs()[0].copy(), peer)
            yield peer, time_call(engine.call)


@cache
def _call_costs(folder: Path) -> dict[str, float]:
    """Measured on a model with one weight."""
    if not (folder / "case.json").exists():
        from benchmarks.models import mlp, save

        save(mlp((1, 1), "", "sigmoid"), np.ones((1, 1), "float32"), folder)
    return dict(_times(Case(folder), 1))


def fastest(case: Case, batch: int) -> tuple[float, str]:
    """The best peer's seconds per sample, and its name."""
    costs = _call_costs(case.folder.with_name("one-weight"))
    # Within a fifth of the fixed cost, the difference would be noise.
    return min(
        ((seconds - costs[peer] if seconds > 1.2 * costs[peer] else seconds) / batch, peer)
        for peer, seconds in _times(case, batch)
    )
