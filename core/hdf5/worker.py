"""The only program that hands a user's file to the HDF5 library.

It reads pickled (method, calls) requests from standard input, and writes a pickled (status, value)
response for each call. Nothing in a file can point at another file or outgrow the limits.
"""

import faulthandler
import io
import math
import os
import pickle
import sys
import time
import zipfile
from itertools import count, takewhile

import h5py
import numpy as np

from core import limits
from core.errors import Refusal

_MAX_COMPRESSION_RATIO = 1100  # what deflate achieves on zeros
_MIN_BYTES_PER_SECOND = 2 << 20
_MAX_LINKS = 100 * limits.LAYERS
_FILTERS = {h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_FLETCHER32,
            h5py.h5z.FILTER_LZF}  # fmt: skip


class Reader:
    """A request names one of its methods. A `name` is a link as `open_file` lists it."""

    def __init__(self) -> None:
        self._timeout_seconds = 0.0
        self._deadline = 0.0

    def stop_timeout(self) -> None:
        faulthandler.cancel_dump_traceback_later()
        self._deadline = 0.0

    def _start_timeout(self, byte_count: int = 0) -> None:
        """faulthandler's thread needs no GIL, so it ends the process even inside the library."""
        seconds = self._timeout_seconds + byte_count / _MIN_BYTES_PER_SECOND
        now = time.monotonic()
        if not 0.9 * seconds < self._deadline - now < 1.1 * seconds:  # each start costs a thread
            faulthandler.dump_traceback_later(seconds, exit=True)
            self._deadline = now + seconds

    def open_file(self, path: str, member: str | None, timeout_seconds: float) -> list[bytes]:
        """Opens `path`, or that `member` of the zip archive `path`, and lists its links."""
        self._timeout_seconds, self._byte_count = timeout_seconds, 0
        source: str | io.BytesIO = path
        if member:
            with zipfile.ZipFile(path) as archive, archive.open(member) as stream:
                self._start_timeout(size := archive.getinfo(member).file_size)
                source = io.BytesIO(stream.read(size))
        self._start_timeout()
        self._file = h5py.File(source, "r", locking=False)
        link_types: list[tuple[bytes, int]] = []

        def record_link(name: bytes, link: h5py.h5l.LinkInfo) -> bool | None:
            link_types.append((name, link.type))
            self._start_timeout()
            return len(link_types) > _MAX_LINKS or None

        if self._file.id.links.visit(record_link, info=True):
            raise Refusal(f"it exceeds the limit of {_MAX_LINKS:,} groups and datasets")
        for name, link_type in link_types:
            if link_type != h5py.h5l.TYPE_HARD:
                path = name.decode()
                raise Refusal(f"{path!r} is a soft or external link, which Keras never writes")
        return [name for name, _ in link_types]

    def close_file(self) -> None:
        self._start_timeout()
        self._file.close()
        del self._file

    def read_texts(self, name: bytes, attribute: str) -> list[str] | None:
        self._start_timeout()
        attributes = self._file[name].attrs
        numbered = takewhile(attributes.__contains__, (f"{attribute}{i}" for i in count()))
        keys = [attribute] if attribute in attributes else list(numbered)
        values = [value for key in keys for value in np.asarray(attributes[key], object).flat]
        return [v.decode() if isinstance(v, bytes) else str(v) for v in values] if keys else None

    def is_utf8(self, attribute: str) -> bool:
        self._start_timeout()
        return bool(self._file.attrs.get_id(attribute).get_type().get_cset() == h5py.h5t.CSET_UTF8)

    def read_array(self, name: bytes) -> np.ndarray:
        self._start_timeout()
        dataset = h5py.h5d.open(self._file.id, name)
        self._check_dataset(name.decode(), dataset)
        dtype = dataset.dtype
        is_bfloat16 = dtype.kind == "V" and dtype.itemsize == 2
        if dtype.kind not in "fiub" and not is_bfloat16:
            return np.empty(0)  # such as the vocabulary of a layer that is refused by name later
        values = np.empty(dataset.shape, dtype)
        self._start_timeout(values.nbytes)
        dataset.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
        if is_bfloat16:
            return np.asarray(values.view("<u2").astype(np.uint32) << 16).view(np.float32)
        if dtype.kind == "f":
            return values.astype(np.float64 if dtype.itemsize > 4 else np.float32, copy=False)
        return values

    def _check_dataset(self, path: str, dataset: h5py.h5d.DatasetID) -> None:
        storage = dataset.get_create_plist()
        if storage.get_external_count() or storage.get_layout() == h5py.h5d.VIRTUAL:
            raise Refusal(f"{path!r} uses external or virtual storage, which reads other files")
        if any(storage.get_filter(i)[0] not in _FILTERS for i in range(storage.get_nfilters())):
            raise Refusal(f"{path!r} is compressed by an HDF5 plugin; save the model from Keras")
        size, item_size = math.prod(dataset.shape), dataset.dtype.itemsize
        self._byte_count += size * max(4, item_size)
        if size > limits.TENSOR_VALUES:
            raise Refusal(f"{path!r} is past the limit of {limits.TENSOR_VALUES:,} values")
        if self._byte_count > limits.UNPACKED_BYTES:
            raise Refusal(f"its weights are past the limit of {limits.UNPACKED_BYTES:,} bytes")
        if size * item_size > _MAX_COMPRESSION_RATIO * dataset.get_storage_size():
            shape = dataset.shape
            raise Refusal(f"{path!r} declares the shape {shape} but does not hold its values")


def _call_method(reader: Reader, method: str, arguments: tuple[object, ...]) -> tuple[str, object]:
    try:
        return "ok", getattr(reader, method)(*arguments)
    except Refusal as refusal:
        return "refused", str(refusal)
    except Exception as error:  # h5py maps the library's errors to most built-in exceptions
        return "damaged", f"{type(error).__name__}: {str(error)[:200]}"


def serve_requests() -> None:
    responses = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what the library prints must not mix with the responses
    reader = Reader()
    pickle.dump(None, responses)  # tells the client that the imports succeeded
    while True:
        responses.flush()
        reader.stop_timeout()
        try:
            method, calls = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        for arguments in calls:
            response = _call_method(reader, method, arguments)
            pickle.dump(response, responses, pickle.HIGHEST_PROTOCOL)
            if response[0] != "ok":
                responses.flush()
                return


if __name__ == "__main__":
    serve_requests()
