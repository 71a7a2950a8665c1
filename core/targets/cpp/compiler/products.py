"""Calls for dense layers, convolutions and matrix products, with their packed weights."""

import math

from core.graph import Tensor, ops
from core.graph import primitives as p
from core.targets.cpp.compiler.convolutions import PlannedConv
from core.targets.cpp.compiler.dense import is_large, skips_zeros, skips_zeros_by_row
from core.targets.cpp.compiler.function import offset, template, with_batch
from core.targets.cpp.compiler.winograd import Tiling, transform_kernel, two_axes
from core.targets.cpp.compiler.writer import Writer, loop

# Cache lines across a panel: eight sums for a lone row, four for each row of a tile.
_WIDE_PANEL, _PANEL = 8, 4


def dense(writer: Writer, tensor: Tensor) -> str:
    """For all n samples at once."""
    x, weights = writer.find(tensor.inputs[0]), writer.weights
    rows, depth, columns = tensor.size // tensor.shape[-1], x.shape[-1], tensor.shape[-1]
    panel = _WIDE_PANEL * weights.line
    if skips_zeros_by_row(tensor, weights):
        writer.function.kernels = ("product", "pointwise")
        locate = writer.input(tensor.inputs[0]) + offset("r", with_batch(x)[1:-1])
        call = template("pointwise", columns, panel, depth) + _start(f"Fixed<{rows}>{{}}", locate)
        return loop("i", "n", f"{call}{_packed(writer, tensor, panel)}, {writer.rest()});")
    locate = writer.function.reads(x) + offset("r", with_batch(x)[:-1])
    start = _start(f"times<{rows}>(n)", locate)
    if skips_zeros(tensor, weights, writer.in_loop):
        writer.function.kernels = ("product", "sparse")
        packed = _packed(writer, tensor, panel)
        lists = writer.scratch(weights.whole_lines(depth) + 2 * weights.line, "lists")
        kernel = template("sparse_product", columns, panel, depth)
        return f"{kernel}{start}{packed}, {lists}, {writer.rest(batched=True)});"
    turns = writer.in_loop and is_large(tensor, weights)
    return _product(writer, tensor, start, (depth,), _PANEL if rows > 1 else _WIDE_PANEL, 1, turns)


def direct_conv(writer: Writer, tensor: Tensor, conv: PlannedConv) -> str:
    x, window = tensor.inputs[0], conv.window
    strides = ops.row_major(x.shape)[:-1]
    steps = [stride * step for stride, step in zip(strides, window.strides, strict=True)]
    members = list(zip(conv.pool, steps, strict=True))
    pixels = [(n, group * step) for n, (group, step) in zip(tensor.shape, members, strict=False)]
    locate = writer.input(x) + offset("r", pixels) + offset("g", members)
    run = x.shape[-1]
    places: list[int] = []
    axes = list(zip(window.size, window.dilations, strides, strict=True))
    for size, gap, stride in reversed(axes):
        if not places and gap * stride == run:
            run *= size
        elif size > 1:
            places[:0] = size, gap * stride
    start = _start(f"Fixed<{tensor.size // tensor.shape[-1]}>{{}}", locate)
    return _product(writer, tensor, start, (run, *places), _PANEL, math.prod(conv.pool), False)


def winograd_conv(writer: Writer, tensor: Tensor, conv: PlannedConv, tiling: Tiling) -> str:
    writer.function.kernels = ("product", "winograd")
    x, kernel, bias = tensor.inputs
    window, weights = conv.window, writer.weights
    sizes = map(two_axes, (x.shape[:-1], tensor.shape[:-1], window.size, window.dilations))
    points = [template("Points", *axis) for axis in tiling.points]
    facts = zip(*sizes, two_axes(window.before, 0), two_axes(conv.pool), points, strict=True)
    axes = [template("Tiled", *axis) for axis in facts]
    channels, panel = kernel.shape[-2:], _PANEL * weights.line
    per_tile = tiling.count * sum(map(weights.whole_lines, channels)) + 2 * weights.line
    arguments = (
        writer.input(x),
        writer.function.reads(weights.panels(transform_kernel(kernel.values, tiling), panel), "w"),
        writer.weight(bias, "bias"),
        writer.scratch(tiling.block * per_tile, "work"),
        writer.rest(),
    )
    call = template("winograd", *channels, panel, tiling.block, *axes)
    return f"{call}(\n    {', '.join(arguments)});"


def matmul(writer: Writer, tensor: Tensor) -> str:
    """The second operand is one panel. A single product may come without its first axis."""
    writer.function.kernels = ("product",)
    a, b = tensor.inputs
    (count, rows, columns), (depth, panel) = (1, *tensor.shape)[-3:], b.shape[-2:]
    axes = with_batch(writer.find(a))[1:-1]
    locate = writer.input(a) + offset("m", axes[:-1]) + offset("r", axes[-1:])
    call = template("product", columns, panel, f"Taps<{depth}>")
    call += _start(f"Fixed<{rows}>{{}}", locate)
    call += f"{writer.input(b)} + m * {depth * panel}, nullptr, false,\n"
    call += f"    from_row(m * {rows}, {writer.rest()}));"
    return loop("m", count, call)


def _start(rows: str, locate: str) -> str:
    return f"({rows},\n    PORTGUI_LOCATE {{ return {locate}; }}, "


def _packed(writer: Writer, tensor: Tensor, panel: int) -> str:
    _, kernel, bias = tensor.inputs
    matrix = writer.function.reads(writer.weights.matrix(kernel, panel), "w")
    return f"{matrix}, {writer.weight(bias, 'bias')}"


def _product(
    writer: Writer, tensor: Tensor, start: str, taps: p.Shape, lines: int, group: int, turns: bool
) -> str:
    """`taps` are the arguments of Taps<>, and a panel is `lines` cache lines wide."""
    _, kernel, bias = tensor.inputs
    weights, columns, inputs = writer.weights, tensor.shape[-1], template("Taps", *taps)
    run, places = taps[0], math.prod(taps[1::2])
    along_depth = columns * (places * weights.whole_lines(run) // weights.line + 8)
    if group == 1 and columns <= weights.line // 2 and along_depth < 0.8 * places * run:
        writer.function.kernels = ("product", "narrow")
        runs = weights.padded(kernel.values.reshape(places, run, columns).transpose(0, 2, 1))
        call = template("narrow_product", columns, inputs) + start
        call += f"{writer.function.reads(weights.add(runs), 'w')}, {writer.weight(bias, 'bias')}"
    else:
        writer.function.kernels, writer.function.takes_direction = ("product",), turns
        panel = columns if weights.compact else lines * weights.line
        call = template("product", columns, panel, inputs, group) + start
        call += f"{_packed(writer, tensor, panel)}, {'backwards' if turns else 'false'}"
    return f"{call}, {writer.rest(batched=isinstance(tensor.op, p.Dense))});"
