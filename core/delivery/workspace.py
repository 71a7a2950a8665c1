"""A scratch folder inside the output folder, which one export holds at a time."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from core.delivery.moves import undo
from core.errors import Refusal
from core.job import Job
from core.processes import if_killed

HOME = ".portgui"  # holds the manifest, the lock and the scratch folder

_LOCK = "lock"
_POLL_SECONDS = 0.1


@contextmanager
def workspace(folder: Path, job: Job) -> Iterator[Path]:
    """However the block ends, a half-made delivery is undone and the scratch folder goes."""
    if (folder / HOME).is_symlink():
        raise Refusal(f"{folder / HOME} is a link. Remove it, or choose another folder with -o.")
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        with _locked(folder, job), if_killed(recover, str(folder)):
            try:
                _clean(folder)
                scratch = folder / HOME / f"export-{secrets.token_hex(4)}"
                scratch.mkdir()
                yield scratch
            finally:
                _clean(folder)
                _leave(folder)
    finally:
        with suppress(OSError):
            for path in made:
                path.rmdir()


def recover(name: str) -> None:
    """Cleans up after a killed export, unless the next one has started and does so itself."""
    with FileLock(Path(name, HOME, _LOCK), timeout=1):
        _clean(Path(name))
        _leave(Path(name))


@contextmanager
def _locked(folder: Path, job: Job) -> Iterator[None]:
    lock = FileLock(folder / HOME / _LOCK)
    waiting = False
    while True:
        (folder / HOME).mkdir(parents=True, exist_ok=True)
        with suppress(Timeout, FileNotFoundError):  # the holder may take the folder with it
            lock.acquire(blocking=False)
            break
        if not waiting:
            job.log(f"Waiting for another export to {folder}.")
            waiting = True
        job.cancelled.wait(_POLL_SECONDS)
        job.stop_if_cancelled()
    try:
        yield
    finally:
        lock.release()


def _clean(folder: Path) -> None:
    for scratch in list((folder / HOME).glob("export-*/")):
        undo(folder, scratch)
        shutil.rmtree(scratch, ignore_errors=True)  # Windows keeps a library that is loaded


def _leave(folder: Path) -> None:
    """Leaves no trace in a folder that holds no export."""
    with suppress(OSError):
        (folder / HOME / _LOCK).unlink()
        (folder / HOME).rmdir()
