"""Ends child processes with all their descendants, also when portgui itself is killed.

Run as a program, this module is the guardian. It reads from standard input what is left to clean
up. The system closes that pipe however portgui ends, and the guardian then does the cleaning.
"""

import atexit
import itertools
import json
import pkgutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_lock = threading.Lock()
_tickets = itertools.count()
_guardian: subprocess.Popen[bytes] | None = None


def end_tree(pid: int) -> None:
    """Freezes the tree before killing it, so that none of it starts or orphans a process."""
    import psutil

    frozen: set[psutil.Process] = set()
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        while running := [p for p in (root, *root.children(recursive=True)) if p not in frozen]:
            for process in running:
                frozen.add(process)
                with suppress(psutil.Error):
                    process.suspend()
    for process in frozen:
        with suppress(psutil.Error):
            process.kill()


@contextmanager
def if_killed[T: (int, str)](function: Callable[[T], None], argument: T) -> Iterator[None]:
    """The guardian makes this call if portgui dies inside the block; inner blocks come first."""
    ticket = next(_tickets)
    _tell(ticket, f"{function.__module__}:{function.__name__}", argument)
    try:
        yield
    finally:
        _tell(ticket)


@contextmanager
def guarded(start: Callable[[], subprocess.Popen[str]]) -> Iterator[subprocess.Popen[str]]:
    """Starts a child, which ends if portgui dies inside the block."""
    _tell(None)  # the guardian is up before the child is
    child = start()
    with if_killed(end_tree, child.pid):
        yield child


def _tell(*message: object) -> None:
    global _guardian
    with _lock:
        if _guardian is None or _guardian.poll() is not None:
            _guardian = subprocess.Popen(
                [sys.executable, "-m", __name__],
                cwd=Path(__file__).parents[1],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        assert _guardian.stdin is not None
        _guardian.stdin.write(json.dumps(message).encode() + b"\n")


@atexit.register
def _dismiss() -> None:
    if _guardian is not None:
        with suppress(subprocess.TimeoutExpired):  # a fork of this process still holds the pipe
            _guardian.communicate(timeout=1)


def _guard() -> None:
    calls = {}
    with suppress(KeyboardInterrupt):
        for ticket, *call in map(json.loads, sys.stdin):
            if call:
                calls[ticket] = call
            else:
                calls.pop(ticket, None)
    for function, argument in reversed(calls.values()):
        with suppress(OSError):
            pkgutil.resolve_name(function)(argument)


if __name__ == "__main__":
    _guard()
