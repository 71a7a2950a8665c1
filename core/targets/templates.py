"""Renders the Jinja templates in resources/templates.

A user's text (a layer name, a label, a file name) must go through a filter, so that it stays text:

    cpp_string, java_string, matlab_string    a whole literal, quotes included
    comment                                   one line, in any language's comment
    markdown                                  one line, or one table cell

`{% include "model.md.j2" %}` describes `port` to the reader of a README.
"""

import json
import re
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from core.graph import Tensor
from core.text import shape_text, visible


def cpp_string(value: object) -> str:
    """UTF-8 in octal escapes, which end after three digits and need no source encoding."""
    escaped = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}"
        for byte in _utf8(value)
    )
    return f'"{"".join(escaped)}"'


def java_string(value: object) -> str:
    return json.dumps(str(value))  # every escape that it writes is one of Java's too


def matlab_string(value: object) -> str:
    text = str(value)
    if text.isascii() and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return f"native2unicode(uint8([{' '.join(map(str, _utf8(text)))}]), 'UTF-8')"


def comment(value: object) -> str:
    """ASCII that cannot end, continue or open a comment, nor be markup in Javadoc or XML."""
    unsafe = r"[^ -~]|[\\@<>&{}]|(?<=\*)/|(?<=/)\*|(?<=\?)\?|(?<=-)-"
    return re.sub(unsafe, lambda match: f"[U+{ord(match[0]):04X}]", str(value))


def markdown(value: object) -> str:
    return re.sub(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", visible(value))


def _utf8(value: object) -> bytes:
    return str(value).encode(errors="backslashreplace")


_FILTERS: tuple[Callable[..., str], ...] = (
    cpp_string, java_string, matlab_string, comment, markdown, shape_text, visible,
)  # fmt: skip


class _Environment(jinja2.Environment):
    def getitem(self, obj: Any, argument: Any) -> Any:
        """Filters such as sum("size") try indexing first, which on a tensor is an operation."""
        if isinstance(obj, Tensor) and isinstance(argument, str):
            return getattr(obj, argument)
        return super().getitem(obj, argument)


@cache
def _environment() -> jinja2.Environment:
    environment = _Environment(
        loader=jinja2.FileSystemLoader(str(files("resources") / "templates")),
        autoescape=jinja2.select_autoescape(["html.j2", "svg.j2", "xml.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {function.__name__: function for function in _FILTERS}
    return environment


def render(template: str, /, **context: object) -> str:
    """`template` is a path under resources/templates. HTML and XML ones escape every value."""
    return _environment().get_template(template).render(context)


def write(path: Path, template: str, /, **context: object) -> None:
    """Renders into a file, with the same bytes on every system."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_utf8(render(template, **context)))
