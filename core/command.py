"""The options of `portgui export`: from words to a Request, and back."""

import argparse
import csv
import dataclasses
import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from core.errors import Refusal
from core.request import PLATFORMS, Request
from core.targets import TARGETS


def parse_number(text: str) -> float:
    """A decimal number, or a quotient of two such as 1/255."""
    above, slash, below = text.partition("/")
    try:
        return float(above) / (float(below) if slash else 1)
    except ValueError, ZeroDivisionError:
        raise Refusal(f"{text!r} is not a number. Write it like 0.5 or 1/255.") from None


def parse_shape(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r" *[1-9][0-9]{0,11} *([,x×] *[1-9][0-9]{0,11} *)*", text):
        raise Refusal(f"{text!r} is not a shape. Give sizes without the batch, like 100,8.")
    return tuple(map(int, re.findall("[0-9]+", text)))


def parse_list(text: str) -> tuple[str, ...]:
    """Items between commas. One that holds a comma stands in double quotes, as in CSV."""
    try:
        (items,) = csv.reader([text], skipinitialspace=True, strict=True)
    except csv.Error:
        items = []
    if not items:
        raise Refusal(f"{text!r} is not a list. Write it like a,b,c.")
    return tuple(items)


def format_list(items: Sequence[str]) -> str:
    plain = re.compile(r'[^\s,"]([^,"\r\n]*)')
    return ",".join(s if plain.fullmatch(s) else '"' + s.replace('"', '""') + '"' for s in items)


def _parse_pair(text: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    if not (key and value):
        raise Refusal(f"{text!r} needs a name, then =, then a value.")
    return key, value


def _parse_toolchain(text: str) -> tuple[str, Path]:
    key, path = _parse_pair(text)
    return key, Path(path)


def _pair_text(pair: tuple[str, object]) -> str:
    return f"{pair[0]}={pair[1]}"


def format_number(value: float) -> str:
    quotient = f"1/{1 / value:g}" if value else "0"
    return min(repr(value), quotient, key=len) if parse_number(quotient) == value else repr(value)


def _get_single_value(values: list[Any]) -> Any:
    for value in values:
        if value != values[0] and value is not values[0]:
            raise Refusal(f"it takes one value, but got {values[0]} and {value}. Give it once.")
    return values[0]


def _merge_pairs(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for key, value in pairs:
        if merged.setdefault(key, value) != value:
            raise Refusal(f"{key!r} is set to both {merged[key]} and {value}. Give it once.")
    return merged


def _concatenate_lists(lists: list[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(item for items in lists for item in items)


def _join_labels(labels: list[str]) -> str:
    return ",".join(dict.fromkeys(labels))


@dataclasses.dataclass(frozen=True)
class _Option:
    flags: str
    value: str  # its placeholder; empty for a switch
    field: str
    help: str
    parse: Callable[[str], object] = str
    spell: Callable[[Any], str] = str
    merge: Callable[[list[Any]], object] = _get_single_value  # the values of all occurrences


# fmt: off
_OUTPUT = (
    _Option("-o --output", "DIR", "output", "default: STEM_port in the current folder", Path),
    _Option("-t --targets", "LIST", "targets", f"any of {','.join(TARGETS)}; default: all",
            parse_list, format_list, _concatenate_lists),
    _Option("--name", "NAME", "name", "of the port; default: STEM_net"),
    _Option("--precision", "P", "precision", "float32 or float64; default: automatic"),
    _Option("--force", "", "force", "replace files in DIR that you wrote or edited"),
)
_MODEL = (
    _Option("--architecture", "FILE", "architecture", "the JSON, when MODEL holds weights only",
            Path),
    _Option("--shape", "100,8", "shapes",
            "one input's shape without the batch, for sizes that the file leaves open; repeat per"
            " input", parse_shape, lambda shape: ",".join(map(str, shape)), tuple),
    _Option("--classes", "a,b,c", "classes", "class names, where the model has none",
            parse_list, format_list, _concatenate_lists),
    _Option("--input-scale", "1/255", "input_scale", "the port computes x * scale + offset first",
            parse_number, format_number),
    _Option("--input-offset", "0", "input_offset", "see --input-scale",
            parse_number, format_number),
    _Option("--preprocess", "FILE", "preprocess",
            "a saved scikit-learn transformer to put in front; repeatable, applied in order",
            Path, str, tuple),
    _Option("--stateful", "", "stateful", "recurrent layers keep their state between calls"),
    _Option("--keras-version", "V", "keras_version",
            "the version of Keras that wrote MODEL, if the file does not record it"),
    _Option("--keras-backend", "B", "keras_backend",
            "the backend that ran MODEL, if the file does not record it"),
    _Option("--lambda", "LAYER=EXPRESSION", "lambdas", "what a Lambda layer computes; repeatable",
            _parse_pair, _pair_text, _merge_pairs),
    _Option("--plugin", "FILE.py", "plugins", "run this file to add custom layers; repeatable",
            Path, str, tuple),
)
_CHECK = (
    _Option("--data", "FILE", "data",
            "samples: a table, .npy, .mat, or .npz with x0, x1, ...; default: random ones", Path),
    _Option("--label", "COLUMN", "label",
            "the true answers in FILE: a name, or a position from 0 (-1 is the last);"
            " several with commas", merge=_join_labels),
    _Option("--no-check", "", "check", "generate and compile only"),
)
_BUILD = (
    _Option("--no-build", "", "build", "generate only"),
    _Option("--platform", "PLATFORM", "platform", f"build the C++ for {', '.join(PLATFORMS)}"),
    _Option("--optimize", "GOAL", "optimize", "speed (the default) or size"),
    _Option("--java-package", "PACKAGE", "java_package", "default: NAME"),
    _Option("--toolchain", "TARGET=PATH", "toolchains", "use this toolchain; repeatable",
            _parse_toolchain, _pair_text, _merge_pairs),
)
# fmt: on
_GROUPS = {"output": _OUTPUT, "model": _MODEL, "check": _CHECK, "build": _BUILD}
_OPTIONS = [option for group in _GROUPS.values() for option in group]
_PROGRAM = "python -m core.export"
_DEFAULTS = Request(Path())


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Refusal(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def parse(
    words: Sequence[str], program: str, purpose: str, groups: Sequence[str] = tuple(_GROUPS)
) -> tuple[Request, bool]:
    """The request, and whether --json was given. Without a `purpose`, there is no --help."""
    parser = _Parser(
        program, "%(prog)s MODEL [options]", purpose, allow_abbrev=False, add_help=bool(purpose)
    )
    parser.add_argument("model", metavar="MODEL", type=Path, help="a Keras or scikit-learn file")
    parser.add_argument("--json", action="store_true", help="print JSON, and nothing else")
    for title in groups:
        group = parser.add_argument_group(title)
        for option in _GROUPS[title]:
            how: dict[str, Any] = (
                {"metavar": option.value, "action": "append"}
                if option.value
                else {"action": "store_const", "const": not getattr(_DEFAULTS, option.field)}
            )
            group.add_argument(*option.flags.split(), dest=option.field, help=option.help, **how)
    given = parser.parse_args(words)
    values = {
        option.field: _value(option, text)
        for option in _OPTIONS
        if (text := getattr(given, option.field, None)) is not None
    }
    return Request(given.model, **values), given.json


def parse_recorded(recorded_arguments: Sequence[str]) -> Request:
    """The request of an earlier export, from the arguments in its report."""
    return parse(recorded_arguments, "portgui export", "")[0]


def _value(option: _Option, given: Any) -> Any:
    try:
        return option.merge([*map(option.parse, given)]) if option.value else given
    except Refusal as refusal:
        raise Refusal(f"{option.flags.split()[-1]}: {refusal}") from None


def arguments(request: Request) -> list[str]:
    """The words that `parse` turns into this request."""
    model = str(request.model)
    words = [f".{os.sep}{model}" if model.startswith("-") else model]
    for option in _OPTIONS:
        flag, value = option.flags.split()[-1], getattr(request, option.field)
        if value == getattr(_DEFAULTS, option.field):
            continue
        if not option.value:
            words.append(flag)
            continue
        items = value if option.merge is tuple else [value]
        items = value.items() if isinstance(value, Mapping) else items
        for text in map(option.spell, items):
            words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return words


def command_line(request: Request, powershell: bool = os.name == "nt") -> str:
    """Repeats the export, from a POSIX shell or from PowerShell. It never forces."""
    quote = _powershell_quote if powershell else shlex.quote
    words = arguments(dataclasses.replace(request, force=False))
    return " ".join([_PROGRAM, *map(quote, words)])


def split_command(line: str, powershell: bool = os.name == "nt") -> list[str]:
    """The arguments in a result of `command_line`."""
    line = line.removeprefix(_PROGRAM)
    if powershell:
        tokens = re.findall(r"'((?:[^']|'')*)'|(\S+)", line)
        return [bare or re.sub("(['\u2018-\u201b])\\1", r"\1", quoted) for quoted, bare in tokens]
    try:
        return shlex.split(line)
    except ValueError as error:
        raise Refusal(f"The command {line!r} cannot be split: {error}.") from None


def _powershell_quote(word: str) -> str:
    if re.fullmatch(r"--[a-z-]+|[A-Za-z][\w.:\\/-]*", word):
        return word
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
