"""An HDF5 file as plain data, fetched on demand from a worker process."""

import atexit
import os
import pickle
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core import limits
from core.errors import InternalError, Refusal
from core.processes import end_tree, if_killed

if TYPE_CHECKING:
    import numpy as np

READ_TIMEOUT_SECONDS = 10.0  # for one request; the worker adds time for the bytes that it reads
_TIMEOUT_STATUS = 1  # faulthandler's


class DamagedFileError(OSError):
    """The HDF5 library failed, crashed or timed out."""


class _Worker:
    def __init__(self) -> None:
        self.owner_pid = os.getpid()
        self.is_healthy = True  # no request has failed or been interrupted
        self._is_ready = False
        self.process = subprocess.Popen(
            [sys.executable, "-m", "core.hdf5.worker"],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def send_request(self, method: str, *arguments: object) -> Any:
        return self.send_batch(method, [arguments])[0]

    def send_batch(self, method: str, calls: Sequence[tuple[object, ...]]) -> list[Any]:
        """One round trip for many calls of `method`."""
        requests, responses = self.process.stdin, self.process.stdout
        assert requests
        assert responses
        self.is_healthy = False
        try:
            if not self._is_ready:
                pickle.load(responses)
                self._is_ready = True
            pickle.dump((method, calls), requests)
            requests.flush()
            status, values = "ok", list[Any]()
            while status == "ok" and len(values) < len(calls):
                status, value = pickle.load(responses)
                values.append(value)
        except EOFError, OSError, pickle.UnpicklingError:
            raise self._explain_exit() from None
        if status != "ok":
            raise (Refusal if status == "refused" else DamagedFileError)(values[-1])
        self.is_healthy = True
        return values

    def _explain_exit(self) -> Exception:
        status = self.process.wait()
        if not self._is_ready:
            return InternalError(
                f"portgui: internal error: `python -m core.hdf5.worker` exited with status {status}"
                " at startup. Run that command to see the cause."
            )
        if status == _TIMEOUT_STATUS:
            return DamagedFileError(f"the HDF5 library timed out after {READ_TIMEOUT_SECONDS:g} s")
        return DamagedFileError(f"the HDF5 library crashed with status {status}")

    def kill(self) -> None:
        with suppress(BrokenPipeError), self.process:
            self.process.kill()


_idle_workers: list[_Worker] = []


def _take_worker() -> _Worker:
    with suppress(IndexError):
        while worker := _idle_workers.pop():
            if worker.owner_pid == os.getpid() and worker.process.poll() is None:
                return worker
    return _Worker()


def start_worker() -> None:
    """Optional. Lets the worker import h5py while the caller does something else."""
    _idle_workers.append(_take_worker())


@atexit.register
def _kill_idle_workers() -> None:
    for worker in _idle_workers:
        if worker.owner_pid == os.getpid():
            worker.kill()


@contextmanager
def open_store(path: Path, member: str | None = None) -> Iterator[Store]:
    """`member` names an HDF5 file inside the zip archive `path`.

    A worker is reused, unless the library may have been left in a bad state.
    """
    worker = _take_worker()
    try:
        with if_killed(end_tree, worker.process.pid):
            arguments = str(path.absolute()), member, READ_TIMEOUT_SECONDS
            names = worker.send_request("open_file", *arguments)
            try:
                yield Store(worker, names)
            finally:
                if worker.is_healthy:
                    worker.send_request("close_file")
    finally:
        if worker.is_healthy:
            _idle_workers.append(worker)
        else:
            worker.kill()


class Store:
    """Paths use `/`, also where Keras on Windows wrote a backslash."""

    def __init__(self, worker: _Worker, names: list[bytes]) -> None:
        self._worker = worker
        self._prefetched: dict[bytes, np.ndarray] = {}
        self._names = {"": b"/"}
        self._members: dict[str, dict[str, None]] = {}
        for name in names:
            path = name.decode().replace("\\", "/")
            self._names[path] = name
            parts = path.split("/")
            if len(parts) > 4 * limits.NESTING:
                raise Refusal(f"its groups nest past the limit of {4 * limits.NESTING} levels")
            for depth, part in enumerate(parts):
                self._members.setdefault("/".join(parts[:depth]), {})[part] = None

    def __contains__(self, path: str) -> bool:
        return path in self._names or path in self._members

    def list_paths(self) -> list[str]:
        return list(self._names)

    def members(self, path: str) -> list[str]:
        return list(self._members.get(path, ()))

    def texts(self, path: str, attribute: str) -> list[str] | None:
        """An attribute that holds text or a list of it. Keras splits a long list into parts."""
        return self.read_texts([path], attribute)[0]

    def read_texts(self, paths: list[str], attribute: str) -> list[list[str] | None]:
        calls = [(self._names[path.replace("\\", "/")], attribute) for path in paths]
        return self._worker.send_batch("read_texts", calls)

    def text(self, attribute: str) -> str:
        return "".join(self.texts("", attribute) or ())

    def is_utf8(self, attribute: str) -> bool:
        """Whether h5py was given a str, not bytes, for that attribute of the root."""
        return bool(self._worker.send_request("is_utf8", attribute))

    def prefetch_arrays(self, paths: Iterable[str]) -> None:
        """Saves `array` a round trip to the worker for each of `paths`."""
        names = {self._names.get(path.replace("\\", "/")): None for path in paths}
        calls = [(name,) for name in names if name]
        arrays = self._worker.send_batch("read_array", calls)
        self._prefetched |= {name: values for (name,), values in zip(calls, arrays, strict=True)}

    def array(self, path: str) -> np.ndarray:
        """Half precision is widened."""
        if (name := self._names.get(path := path.replace("\\", "/"))) is None:
            raise Refusal(f"the weight {path!r} is missing")
        if name not in self._prefetched:
            self.prefetch_arrays([path])
        return self._prefetched.pop(name)
