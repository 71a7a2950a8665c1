"""The function that a Lambda layer stores, as a formula."""

import ast
import base64
from collections.abc import Mapping
from typing import Any

from core.errors import Refusal
from core.readers.keras.files.container import MALFORMED
from core.readers.keras.formulas.bytecode import decompile
from core.readers.keras.formulas.expressions import Formula
from core.readers.keras.formulas.marshalled import read_code
from core.readers.keras.formulas.opcodes import VERSIONS

_MOST_BYTES = 1 << 16


def formula(function: Any, arguments: Mapping[str, Any]) -> Formula:
    match function:
        case {"class_name": "__lambda__", "config": {"code": str(text)} as parts}:
            return _decompiled(text, parts.get("defaults"), parts.get("closure"), arguments)
        case [str(text), defaults, closure]:
            return _decompiled(text, defaults, closure, arguments)
        case {"module": "keras.ops" | "keras.activations" as module, "config": str(name)} if (
            name.isidentifier() and not arguments
        ):
            return Formula(ast.parse(f"{module}.{name}(x)", mode="eval").body, is_typed=False)
    raise Refusal("it names a function whose code is not in the file")


def _decompiled(text: str, defaults: Any, closure: Any, arguments: Mapping[str, Any]) -> Formula:
    """The file does not say which Python wrote the code, so every reading of it must agree."""
    if len(text) > _MOST_BYTES:
        raise Refusal(f"its code is past the limit of {_MOST_BYTES:,} bytes")
    readings, causes = {}, ["its code cannot be read as that of Python 3.6 to 3.15"]
    for minor in (6, *VERSIONS):
        try:
            is_raw = text.startswith(("\xe3", "c\x01"))  # before Keras 2.1
            data = text.encode("raw_unicode_escape") if is_raw else base64.b64decode(text)
            code = read_code(data, minor)
            optional = reversed(code.variables[: code.positional])
            values = dict(zip(optional, reversed(defaults or ()), strict=False))
            values |= dict(zip(code.free, closure or (), strict=True)) | dict(arguments)
            found = Formula(decompile(code, max(10, minor), values), is_typed=False)
            readings[ast.unparse(found.body)] = found
        except Refusal as refusal:
            causes.append(str(refusal))
        except MALFORMED:
            pass
    if len(readings) != 1:
        raise Refusal(min(causes[::-1], key=lambda cause: cause.startswith("its code ")))
    return next(iter(readings.values()))
