"""Reads a file that may be compressed in any of the ways that joblib offers."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from pathlib import Path

import lz4.frame

from core import limits
from core.errors import Refusal

_CHUNK_BYTES = 1 << 20
# Trained weights and measured data hardly compress. Past this size and ratio, a file is a bomb.
_FREE_BYTES = 256 << 20
_RATIO = 200


def unpacked_limit(path: Path) -> int:
    return min(limits.UNPACKED_BYTES, _FREE_BYTES + _RATIO * path.stat().st_size)


def unpack(path: Path, count: int | None = None) -> bytes:
    """The content of a file, or only its first `count` bytes."""
    limit = unpacked_limit(path)
    content = io.BytesIO()
    with path.open("rb") as file:
        try:
            stream = _decompressed(file)
            if count:
                return stream.read(count)
            while content.tell() <= limit and (chunk := stream.read(_CHUNK_BYTES)):
                content.write(chunk)
        except (EOFError, OSError, RuntimeError, lzma.LZMAError, zlib.error) as error:
            raise Refusal(f"{path} is damaged ({error}). Copy or save it again.") from None
    if content.tell() > limit:
        raise Refusal(
            f"{path} unpacks to more than {limit >> 20:,} MiB, the limit for a file of its size. "
            "Save it without compression, or with less in it."
        )
    return content.getvalue()


def _decompressed(file: io.BufferedReader) -> io.BufferedIOBase:
    head = file.peek(16)
    if head.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file)
    if re.match(rb"BZh\d1AY&SY", head):
        return bz2.BZ2File(file)
    if head.startswith((b"\xfd7zXZ", b"\x5d\0")):
        return lzma.LZMAFile(file)
    if head.startswith(b"\x04\x22\x4d\x18"):
        frames: io.BufferedIOBase = lz4.frame.LZ4FrameFile(file)
        return frames
    if re.match(rb"(?s)x[\x01\x9c\xda]|x\^.*[\0-\x08]", head):  # "x^" may also start a table
        return io.BufferedReader(_ZlibStream(file))
    return file


class _ZlibStream(io.RawIOBase):
    """The standard library has a file class for every compressor but zlib."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._file = file
        self._inflater = zlib.decompressobj()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        while not self._inflater.eof:
            packed = self._inflater.unconsumed_tail or self._file.read(1 << 16)
            if data := self._inflater.decompress(packed, len(buffer)):
                buffer[: len(data)] = data
                return len(data)
            if not packed:
                raise EOFError("it ends early")
        return 0
