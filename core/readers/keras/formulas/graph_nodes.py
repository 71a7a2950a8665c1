"""The raw graph nodes that TensorFlowOpLayer holds, as operations of the table."""

import base64
from typing import Any

from core.errors import Refusal
from core.readers.keras.files.spec import snake_case
from core.readers.keras.formulas.layout import get_item
from core.readers.keras.formulas.resizing import resized
from core.readers.keras.formulas.table import Batch, batched, operate
from core.readers.keras.validation import check_value

_NAMES = {
    "AddV2": "add", "Sub": "subtract", "Mul": "multiply", "RealDiv": "divide", "Neg": "negative",
    "FloorDiv": "floordiv", "FloorMod": "floormod", "DivNoNan": "divide_no_nan",
    "SelectV2": "where", "Select": "where", "MatMul": "matmul", "BatchMatMul": "matmul",
    "BatchMatMulV2": "matmul", "ReverseV2": "reverse", "ArgMax": "argmax",
    "ArgMin": "argmin", "Unpack": "unstack", "MirrorPad": "pad",
}  # fmt: skip
_ATTRIBUTES = {"adj_x": "transpose_a", "adj_y": "transpose_b", "squeeze_dims": "axis"}
_BOOKKEEPING = ("N", "Index", "SrcT", "Truncate", "incompatible_shape_error", "output_type")


def _attribute(key: str, value: Any) -> Any:
    try:
        match value:
            case {"i": number}:
                return int(number)
            case {"s": text}:
                return base64.b64decode(text).decode()
            case {"list": dict(items)}:
                return [int(number) for number in items.get("i", ())]
            case dict() if value:
                return next(iter(value.values()))
    except OverflowError, TypeError, ValueError:
        pass
    raise Refusal(f"the attribute {key}={value!r:.60} cannot be decoded")


def run(node: dict[str, Any], args: list[Any]) -> Any:
    check_value("the node's op", node.get("op"), str)
    check_value("the node's attr", node.get("attr", {}), dict)
    options = {
        _ATTRIBUTES.get(key, key): _attribute(key, value)
        for key, value in node.get("attr", {}).items()
        if key not in _BOOKKEEPING and not key.startswith(("T", "_"))
    }
    match op := node["op"], args:
        case "StridedSlice", [x, begin, end, strides]:
            return get_item(x, _keys(begin, end, strides, options))
        case "ConcatV2", [*parts, axis]:
            return operate("tf.concat", [parts, axis])
        case "Pack" | "AddN", _:
            return operate("tf.stack" if op == "Pack" else "tf.add_n", [args], options)
        case "Split", [axis, x]:
            return operate("tf.split", [x, options.get("num_split"), axis])
        case "SplitV", _:
            return operate("tf.split", args)
        case "GatherV2", [x, indices, axis]:
            return operate("tf.gather", [x, indices], options | {"axis": axis})
        case "PadV2", [x, widths, value]:
            return operate("tf.pad", [x, widths, "constant", value])
        case "Cast", [x]:
            return operate("tf.cast", [x, options.get("DstT")])
        case "Einsum", _:
            return operate("tf.einsum", [options.get("equation"), *args])
        case "BiasAdd", _ if options.get("data_format", "NHWC") == "NHWC":
            return operate("tf.bias_add", args)
        case "ResizeBilinear" | "ResizeNearestNeighbor", [x, size]:
            if options.get("align_corners"):
                raise Refusal("the option align_corners=True is not supported")
            method = "bilinear" if op == "ResizeBilinear" else "nearest"
            check_value("size", size, list[int])
            return resized(
                batched(x), size, method, half_pixels=bool(options.get("half_pixel_centers"))
            )
    return operate(f"tf.{_NAMES.get(op) or snake_case(op)}", args, options)


def _keys(begin: list[int], end: list[int], strides: list[int], masks: dict[str, int]) -> list[Any]:
    check_value("begin, end and strides", [begin, end, strides], list[list[int | Batch]])
    check_value("the masks", [*masks.values()], list[int])
    if not len(begin) == len(end) == len(strides):
        raise Refusal(f"begin={begin}, end={end} and strides={strides} differ in length")
    keys: list[Any] = []
    for axis, (start, stop, step) in enumerate(zip(begin, end, strides, strict=True)):
        flags = {name for name, bits in masks.items() if bits >> axis & 1}
        if "ellipsis_mask" in flags or "new_axis_mask" in flags:
            keys.append(... if "ellipsis_mask" in flags else None)
        elif "shrink_axis_mask" in flags:
            keys.append(start)
        else:
            is_open = "begin_mask" in flags, "end_mask" in flags
            keys.append(slice(None if is_open[0] else start, None if is_open[1] else stop, step))
    return keys
