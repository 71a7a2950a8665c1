"""Binary data as C++ string literals, which compile ten times faster than numbers."""

from collections.abc import Iterator

import numpy as np

_PIECE = 65_000  # MSVC and the C++ standard allow 65,535 bytes in a literal, once concatenated
_LINE = 500  # MSVC allows 16,380 characters in each part, and GCC tracks 4,096 columns


def _spell(byte: int) -> bytes:
    """Digits are escaped too, so that none can prolong the short escape before it."""
    is_plain = 32 <= byte < 127 and byte not in b'"\\?0123456789'
    return (bytes([byte]) if is_plain else b"\\%o" % byte).ljust(4, b"\0")


_SPELLINGS = np.frombuffer(b"".join(map(_spell, range(256))), np.uint32)


def definition(name: str, data: bytes, alignment: int) -> Iterator[bytes]:
    """The source of a read-only object whose bytes are `data`, in parts."""
    pieces = _cut(data or b"\0")
    yield b"static const struct {\n"
    for number, piece in enumerate(pieces):
        aligned = "" if number else f"alignas({alignment}) "
        yield f"  {aligned}unsigned char part{number}[{len(piece)}];\n".encode()
    yield f"}} {name} = {{\n".encode()
    yield from map(_initialiser, pieces)
    yield b"};\n"


def literal(data: bytes | memoryview) -> bytes:
    spelled = _SPELLINGS[np.frombuffer(data, np.uint8)].tobytes()
    lines = (spelled[i : i + 4 * _LINE] for i in range(0, len(spelled), 4 * _LINE))
    return b'"%s"' % b'"\n"'.join(lines).translate(None, b"\0")


def _cut(data: bytes) -> list[memoryview]:
    """A literal ends in a zero byte, so pieces end at one of the data's own wherever they can."""
    pieces, start = [], 0
    while start < len(data):
        end = data.rfind(0, start, start + _PIECE) + 1 or min(start + _PIECE, len(data))
        pieces.append(memoryview(data)[start:end])
        start = end
    return pieces


def _initialiser(piece: memoryview) -> bytes:
    if piece[-1]:
        rows = (",".join(map(str, piece[i : i + _LINE])) for i in range(0, len(piece), _LINE))
        return b"{%s},\n" % ",\n".join(rows).encode()
    return literal(piece[:-1]) + b",\n"
