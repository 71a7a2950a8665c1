"""NAME.weights, which cpp_runtime/portgui/weights_file.hpp reads."""

import hashlib
import re
import struct
from collections import Counter
from pathlib import Path

import numpy as np

from core.targets.base import Port
from core.targets.cpp.compiler.program import Program

_WORDS_AT_ONCE = 1 << 20


def signature(port: Port, program: Program) -> bytes:
    """The file's first 56 bytes. They cover all that gives the weights their meaning.

    The comments of the layers do not: retraining often changes the layers' names.
    """
    network = port.network
    layout = (
        re.sub(r"\s*//.*", "", program.layers),
        port.precision,
        program.weights.size,
        [x.shape for x in port.graph.inputs + port.graph.outputs],
        [signal.features for signal in network.inputs],
        [str(label) for label in network.classifier.labels] if network.classifier else None,
    )
    digest = hashlib.sha256(ascii(layout).encode()).digest()
    version = 2 if hash_names(port) else 1  # version 2 appends the name hashes
    return struct.pack("<16sQ32s", b"portgui weights", version, digest)


def hash_names(port: Port) -> list[int]:
    """A 64-bit hash of each input's and output's name, if shapes cannot tell them all apart.

    The reader refuses a file that reorders them, and accepts one that renames them. Bit 0 marks a
    numbered name such as "dense_2": Keras renumbers those, so their index alone may change.
    """
    graph, network = port.graph, port.network
    if all(len({x.shape for x in group}) == len(group) for group in (graph.inputs, graph.outputs)):
        return []
    hashes = []
    occurrences = Counter[tuple[str, str]]()  # a layer with several outputs repeats its name
    for role, signals in ("input", network.inputs), ("output", network.outputs):
        spelling_counts = Counter(name.lower() for name in {signal.name for signal in signals})
        for signal in signals:
            lower_case = signal.name.lower()  # unless letter case alone tells two names apart
            key = role, lower_case if spelling_counts[lower_case] == 1 else signal.name
            occurrences[key] += 1
            digest = hashlib.sha256(ascii((key, occurrences[key])).encode()).digest()
            is_numbered = re.search(r"_[0-9]+\Z", signal.name) is not None
            hashes.append(int.from_bytes(digest[:8]) & ~1 | is_numbered)
    return hashes


def checksum(values: np.ndarray) -> int:
    """The sum of each 32-bit word times an odd number, in which any one change shows."""
    words, total = values.view("<u4"), 0
    for start in range(0, len(words), _WORDS_AT_ONCE):
        part = words[start : start + _WORDS_AT_ONCE].astype(np.uint64)
        total += int(part @ np.arange(2 * start + 1, 2 * (start + len(part)), 2, dtype=np.uint64))
    return total % 2**64


def write(path: Path, port: Port, program: Program) -> None:
    name_hashes = np.array(hash_names(port), "<u8")
    total = (checksum(program.weights) + checksum(name_hashes)) % 2**64
    with path.open("wb") as file:
        file.write(signature(port, program) + struct.pack("<Q", total))
        file.write(program.weights.data)
        file.write(name_hashes.data)
