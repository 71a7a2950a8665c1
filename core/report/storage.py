"""report.json: the records as strict JSON, and back."""

import dataclasses
import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeAliasType, Union, get_args, get_origin, get_type_hints

import numpy as np

from core import limits
from core.errors import Refusal
from core.report.records import FORMAT, Report
from core.report.summary import ModelSummary
from core.targets import TARGETS

_NOT_FINITE = ("NaN", "Infinity", "-Infinity")  # JSON has no such numbers, so they go as text
_hints = cache(get_type_hints)


def to_json(record: Report | ModelSummary) -> str:
    return json.dumps(_plain(record), indent=1, allow_nan=False) + "\n"


def load(path: Path) -> Report:
    """Keys that this version does not know are ignored."""
    way_out = "Open the report.json that an export wrote."
    try:
        if path.stat().st_size > limits.REPORT_BYTES:
            raise ValueError("it is larger than any report")
        stored = json.loads(path.read_bytes())
        if not isinstance(stored, dict) or not {"format", "targets"} <= stored.keys():
            raise ValueError("it has no format and targets")
        if (version := _typed(int, stored["format"], "format")) > FORMAT:
            raise Refusal(
                f"{path} has report format {version}, and this portgui reads format {FORMAT}."
                " Update portgui, or open the report.html beside it."
            )
        report: Report = _typed(Report, stored, "report")
        if unknown := [key for key in report.targets if key not in TARGETS]:
            raise ValueError(f"{unknown[0]!r} is not a target")
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}. {way_out}") from error
    except (ValueError, OverflowError, RecursionError) as error:
        raise Refusal(f"{path} is not a portgui report: {error}. {way_out}") from error
    return report


def _plain(value: object) -> object:
    match value:
        case np.generic() | np.ndarray():
            return _plain(value.tolist())
        case float() if not math.isfinite(value):
            return json.dumps(value)
        case tuple() | list():
            return [_plain(item) for item in value]
        case Mapping():
            return {key: _plain(item) for key, item in value.items()}
        case _ if dataclasses.is_dataclass(value):
            fields = vars(value).items()
            return {key: _plain(v) for key, v in fields if v is not None or key != "accuracy"}
    return value


def _typed(kind: Any, value: object, where: str) -> Any:
    """`value`, checked against the annotation `kind` and made into it."""
    origin, arguments = get_origin(kind), get_args(kind)
    if isinstance(kind, TypeAliasType):
        return _typed(kind.__value__, value, where)
    if origin is Union:  # always X | None
        return None if value is None else _typed(arguments[0], value, where)
    if origin is tuple and isinstance(value, list):
        return tuple(_typed(arguments[0], item, where) for item in value)
    if origin in (dict, Mapping) and isinstance(value, dict):
        key, item = arguments
        return {key(k): _typed(item, v, f"{where}.{k}") for k, v in value.items()}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(value, dict):
        return _record(kind, value, where)
    if kind is float and (type(value) is int or value in _NOT_FINITE):
        return float(str(value))
    if kind is int and type(value) is int and not 0 <= value < 1 << 63:
        raise ValueError(f"{where} is out of range")
    if type(value) is kind or (origin is Literal and value in arguments):
        return value
    raise ValueError(f"{where} has the wrong kind of value")


def _record(kind: type, stored: dict[str, object], where: str) -> object:
    hints = _hints(kind).items()
    fields = {k: _typed(hint, stored[k], f"{where}.{k}") for k, hint in hints if k in stored}
    try:
        return kind(**fields)
    except TypeError as error:
        raise ValueError(f"{where} is incomplete") from error
    except ValueError as error:
        raise ValueError(f"in {where}, {error}") from error
