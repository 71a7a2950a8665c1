"""Rebuilds NumPy's arrays from their pickled parts, without NumPy's own unpickling functions."""

import io
import math
import re
from typing import Any

import numpy as np

from core.readers.sklearn.stored import Instance, Objects

_CODE = re.compile(r"[biufcSUVMm]\d{1,9}")
_HOLDS_OBJECTS = 1  # a bit of a dtype's flags


def dtype_of(stored: Any) -> np.dtype:
    """Records keep their fields of plain numbers. Any type that holds objects becomes `object`."""
    if not isinstance(stored, Instance) or stored.maker.name != "dtype":
        return np.dtype(object)
    code, (_, order, _, _, fields, size, _, flags, *_) = stored.arguments[0], stored.state
    if flags & _HOLDS_OBJECTS or not _CODE.fullmatch(code):
        return np.dtype(object)
    if not fields or len(fields) > 64:
        plain_type: np.dtype = np.dtype(code)
        return plain_type.newbyteorder(">" if order == ">" else "<")
    plain = {
        name: (dtype_of(kind), offset)
        for name, (kind, offset, *_) in fields.items()
        if kind.arguments[0][0] in "biuf" and not kind.state[4] and not kind.state[7]
    }
    formats, offsets = zip(*plain.values(), strict=True) if plain else ((), ())
    return np.dtype({"names": [*plain], "formats": formats, "offsets": offsets, "itemsize": size})


def from_buffer(data: Any, kind: Any, shape: Any, order: Any, axes: Any = None) -> np.ndarray:
    """Shares the memory of `data`, so an array is never larger than the bytes stored for it."""
    if type(data) is not bytes or not _is_shape(shape) or not (axes is None or _is_shape(axes)):
        raise ValueError("an array is malformed")
    dtype = dtype_of(kind)
    if not data:  # an empty array must not stand for a billion empty rows
        shape = tuple(min(size, 1 << 10) for size in shape)
    flat = np.frombuffer(data, dtype) if data else np.empty(0, dtype)
    if dtype.kind == "U":  # raises for code points that no text holds
        data.decode("utf-32-be" if dtype.str[0] == ">" else "utf-32-le")
    return flat.reshape(shape, order="F" if order == "F" else "C").transpose(
        axes if order == "K" and axes else range(len(shape))
    )


def from_state(state: Any) -> np.ndarray | Objects:
    """The state that `ndarray.__reduce__` writes."""
    shape, kind, fortran, data = state[-4:]
    if isinstance(data, list):
        return Objects(data)
    raw = data.encode("latin-1") if isinstance(data, str) else data  # Python 2 wrote text
    return from_buffer(raw, kind, shape, "F" if fortran else "C")


def scalar(kind: Any, data: Any) -> Any:
    dtype = dtype_of(kind)
    if dtype.hasobject:
        return data
    raw = data.encode("latin-1") if isinstance(data, str) else data
    return from_buffer(raw, kind, (), "C").item() if raw else dtype.type().item()


def from_joblib(wrapper: dict[Any, Any], stream: io.BytesIO) -> np.ndarray:
    """joblib writes the bytes of an array after its wrapper, outside the pickle's opcodes."""
    shape, kind = wrapper["shape"], wrapper["dtype"]
    if not _is_shape(shape):
        raise ValueError("an array is malformed")
    if wrapper.get("numpy_array_alignment_bytes") is not None:
        stream.read(stream.read(1)[0])
    data = stream.read(math.prod(shape) * dtype_of(kind).itemsize)
    return from_buffer(data, kind, shape, wrapper["order"])


def _is_shape(sizes: Any) -> bool:
    return (
        isinstance(sizes, tuple)
        and len(sizes) <= 32
        and all(type(size) is int and 0 <= size < 1 << 40 for size in sizes)
    )
