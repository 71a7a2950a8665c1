"""The `portgui` program. Each command imports only what it needs."""

import io
import os
import sys
from collections.abc import Callable, Sequence

from core.errors import InternalError, Refusal
from core.text import visible_lines

_USAGE = """\
usage: portgui [MODEL]                   open the window
       portgui export MODEL [options]    port, compile and check without the window
       portgui inspect MODEL [--json]    layers, shapes, costs, and what cannot be ported
       portgui --version

`portgui export --help` lists the options."""


def main(argv: Sequence[str] | None = None) -> int:
    return exit_status(lambda: _run(list(sys.argv[1:] if argv is None else argv)))


def exit_status(program: Callable[[], int]) -> int:
    """Runs a program so that no way of ending early shows a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = program()
        sys.stdout.flush()
    except Refusal as refusal:
        print(visible_lines(refusal), file=sys.stderr)
        return 2
    except InternalError as error:
        print(visible_lines(error), file=sys.stderr)
        return 3
    except KeyboardInterrupt:
        print("Cancelled.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        return 1
    return status


def _run(words: list[str]) -> int:
    match words:
        case ["export", *rest]:
            from core.export import export

            return export(rest, "portgui export")
        case ["inspect", *rest]:
            return _inspect(rest)
        case ["-h" | "--help"]:
            print(_USAGE)
        case ["--version"]:
            from importlib.metadata import version

            print("portgui", version("portgui"))
        case _ if any(word.startswith("-") for word in words):
            raise Refusal(f"The window takes files, and no options.\n{_USAGE}")
        case _:
            import gui

            return gui.main(words)
    return 0


def _inspect(words: Sequence[str]) -> int:
    if any(word.endswith((".h5", ".hdf5", ".keras")) for word in words):
        from core.hdf5.store import start_worker

        start_worker()  # its imports then overlap with the ones below
    from core import command, readers
    from core.report import summarise, terminal, to_json

    purpose = "List a model's layers, shapes and costs, and what cannot be ported."
    request, as_json = command.parse(words, "portgui inspect", purpose, ["model"])
    request.validate()
    model = summarise(readers.read(request.model, request.read_options))
    if as_json:
        sys.stdout.write(to_json(model))
    else:
        terminal.print_model(model)
    return 0
