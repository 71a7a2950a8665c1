"""For each primitive, the call of its kernel."""

import math

from core.graph import Tensor
from core.graph import primitives as p
from core.targets.cpp.compiler import products
from core.targets.cpp.compiler.convolutions import PlannedConv
from core.targets.cpp.compiler.function import Function, merge, offset, template, with_batch
from core.targets.cpp.compiler.lanes import FromLanes, ToLanes
from core.targets.cpp.compiler.winograd import Tiling
from core.targets.cpp.compiler.writer import Writer, loop

_SMALLEST_TRANSPOSED = 4


def write_function(writer: Writer) -> Function:
    core = writer.sink.step.core
    if core is None:
        body = _transposed_copy(writer) or writer.sink.alone(writer.function)
    elif isinstance(core.op, p.Dense):
        body = products.dense(writer, core)
    elif isinstance(core.op, ToLanes | FromLanes):
        body = _move_lanes(writer, core)
    else:
        body = loop("i", "n", _one_sample(writer, core))
    writer.function.body = body
    return writer.function


def _one_sample(writer: Writer, tensor: Tensor) -> str:
    x = tensor.inputs[0]
    match tensor.op:
        case p.MatMul():
            return products.matmul(writer, tensor)
        case PlannedConv(tiling=Tiling() as tiling) as conv:
            return products.winograd_conv(writer, tensor, conv, tiling)
        case PlannedConv() as conv:
            return products.direct_conv(writer, tensor, conv)
        case p.Depthwise(window):
            stored = ", ".join(writer.weight(w, "w") for w in tensor.inputs[1:])
            return _slide(writer, tensor, window, f"Depthwise<{x.shape[-1]}>{{{stored}}}")
        case p.Pool(window, kind):
            return _slide(writer, tensor, window, f"Pooling<{kind.title()}>{{}}")
        case p.Reduce(kind, axis):
            writer.function.kernels = ("reduce",)
            inner = math.prod(x.shape[axis + 1 :])
            call = template("reduce", kind.title(), x.shape[axis], inner)
            return f"{call}({tensor.size // inner}, {writer.input(x)}, {writer.output()});"
        case p.Softmax():
            writer.function.kernels = ("reduce",)
            length = x.shape[-1]
            return f"softmax<{length}>({x.size // length}, {writer.input(x)}, {writer.output()});"
        case p.Gather(axis):
            writer.function.kernels, writer.function.can_fail = ("gather",), True
            ids = tensor.inputs[1]
            sizes = math.prod(x.shape[:axis]), x.shape[axis], math.prod(x.shape[axis + 1 :])
            call = template("gather", *sizes, ids.size)
            return (
                f"if ({call}({writer.input(x)}, {writer.input(ids)}, {writer.output()})) return 1;"
            )
        case p.CheckRange(low, high):
            writer.function.kernels, writer.function.can_fail = ("check_range",), True
            arguments = f"{writer.input(x)}, T({low!r}), T({high!r}), {writer.output()}"
            return f"if (check_range<{x.size}>({arguments})) return 1;"
    raise TypeError(f"{tensor} has no kernel")


def _slide(writer: Writer, tensor: Tensor, window: p.Window, kernel: str) -> str:
    writer.function.kernels = ("window",)
    x = tensor.inputs[0]
    facts = x.shape, tensor.shape, window.size, window.strides, window.dilations, window.before
    axes = [template("Axis", *axis) for axis in zip(*facts, strict=False)]
    call = template("slide", x.shape[-1], *["Axis<>"] * (3 - len(axes)), *axes)
    return f"{call}({writer.input(x)}, {kernel}, {writer.rest()});"


def _move_lanes(writer: Writer, tensor: Tensor) -> str:
    function, [source] = writer.function, tensor.inputs
    function.kernels, function.counts_samples = ("transpose",), True
    x, y = function.reads(writer.find(source)), function.writes(writer.sink.target)
    if isinstance(tensor.op, ToLanes):
        size, lanes = source.size, tensor.shape[-1]
        return f"transpose<{lanes}, {size}, {size}, {lanes}>({x}, {y}, n, {size});"
    size, lanes = tensor.size, source.shape[-1]
    if size == 1:
        return f"each(Fixed<1>{{}}, n, PORTGUI_SINK {{ store({y} + c, load({x} + c), lanes); }});"
    return f"transpose<{size}, {lanes}, {lanes}, {size}>({x}, {y}, {size}, n);"


def _transposed_copy(writer: Writer) -> str | None:
    """A plain copy that reads down columns is done in blocks, not a value at a time."""
    sink = writer.sink
    if sink.step.maps or not sink.loaded or writer.weights.compact:
        return None
    [(tensor, source)] = sink.loaded.items()
    to, of = merge(with_batch(access)[1:] for access in (sink.target, source)) or ([], [])
    down = [at for at, (size, stride) in enumerate(of[:-1]) if stride == 1]
    if not down or to[-1][1] != 1 or of[-1][1] <= 1:
        return None
    at = down[-1]
    (rows, from_stride), (columns, to_stride) = of[-1], to[at]
    if min(rows, columns) < _SMALLEST_TRANSPOSED:
        return None
    writer.function.kernels = ("transpose",)
    to, of = ([*axes[:at], *axes[at + 1 : -1]] for axes in (to, of))
    x, y = writer.input(tensor) + offset("r", of), writer.output() + offset("r", to)
    call = template("transpose", rows, columns, from_stride, to_stride)
    count = math.prod(size for size, _ in to)
    return loop("i", "n", loop("r", count, f"{call}({x}, {y}, {rows}, {columns});"))
