"""Source code as highlighted HTML. These are tasks for a worker."""

from pathlib import Path

from core.errors import Refusal
from core.job import Job
from core.text import bytes_text

_MOST_BYTES = 1 << 20
_MOST_LINES = 400
_MOST_COLUMNS = 160
_LEXERS = {".m": "matlab", ".h": "cpp"}  # suffixes that several languages share


def highlight(job: Job, text: str, file_name: str, style: str) -> tuple[str, str]:
    """The HTML, and a note on what was left out."""
    import pygments
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import TextLexer, find_lexer_class_by_name, find_lexer_class_for_filename

    lines = text.splitlines()
    shown = [
        line if len(line) <= _MOST_COLUMNS else f"{line[:_MOST_COLUMNS]} …"
        for line in lines[:_MOST_LINES]
    ]
    language = _LEXERS.get(Path(file_name).suffix)
    lexer = find_lexer_class_by_name(language) if language else None
    lexer = lexer or find_lexer_class_for_filename(file_name) or TextLexer
    formatter = HtmlFormatter(style=style, noclasses=True, nowrap=True)
    html = "".join(pygments.highlight("\n".join(shown), lexer(), formatter))
    return html, "" if shown == lines else "shortened here"


def preview_file(job: Job, path: Path, style: str) -> tuple[str, str]:
    """A binary file has no HTML."""
    try:
        size = bytes_text(path.stat().st_size)
        with path.open("rb") as file:
            start = file.read(_MOST_BYTES)
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}.") from error
    if b"\0" in start:
        return "", size
    html, note = highlight(job, start.decode(errors="replace"), path.name, style)
    return html, f"{size}, {note}" if note else size
