"""Samples saved as arrays: .npy, .npz and MATLAB's .mat. None of them may hold a pickle."""

import itertools
import math
import pickle
import re
import subprocess
import sys
import tokenize
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from core import limits
from core.data.table import folded
from core.errors import Refusal
from core.network import Signal
from core.readers.compression import unpacked_limit
from core.readers.formats import Format

_DAMAGE = (
    EOFError, LookupError, MemoryError, OSError, OverflowError, RuntimeError, SyntaxError,
    TypeError, ValueError, tokenize.TokenError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip


def read_arrays(path: Path, kind: Format) -> dict[str, np.ndarray]:
    """By name. Those that hold neither numbers nor text are left out."""
    try:
        arrays = {"npy": _npy, "npz": _npz, "mat": _mat}[kind](path)
    except _DAMAGE as error:
        pickled = re.search("pickle|Python objects", str(error))
        cause = "it holds pickled objects" if pickled else f"it is damaged ({error})"
        raise Refusal(f"{cause}. Save plain arrays of numbers.") from None
    usable = {
        name: x for name, x in arrays.items() if x.dtype.kind in "biufU" and x.size and x.ndim
    }
    if not usable:
        raise Refusal("it holds no array of real numbers. Save the samples as one, batch first.")
    return usable


def _npy(path: Path) -> dict[str, np.ndarray]:
    mapped = np.load(path, mmap_mode="r", allow_pickle=False)  # so a false size allocates nothing
    return {"x0": np.array(mapped)}


def _npz(path: Path) -> dict[str, np.ndarray]:
    with np.load(path, allow_pickle=False) as archive:
        if sum(member.file_size for member in archive.zip.infolist()) > unpacked_limit(path):
            raise Refusal("it unpacks past the limit for a file of its size. Use numpy.savez.")
        return {name: x for name, x in archive.items() if isinstance(x, np.ndarray)}


def _mat(path: Path) -> dict[str, np.ndarray]:
    most = min(limits.TENSOR_VALUES, unpacked_limit(path))
    command: list[str | Path] = [
        sys.executable,
        "-P",
        Path(__file__).with_name("matlab.py"),
        path,
        str(most),
    ]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        raise ValueError("it is no sound MAT-file")
    result: dict[str, np.ndarray] | str = pickle.loads(done.stdout)  # our own program wrote it
    if isinstance(result, str):
        raise Refusal(result)
    return result


def numbered(arrays: Mapping[str, np.ndarray], letter: str) -> list[str]:
    names = (f"{letter}{at}" for at in itertools.count())
    return list(itertools.takewhile(arrays.__contains__, names))


def input_names(arrays: Mapping[str, np.ndarray], signals: Sequence[Signal]) -> list[str]:
    """The inputs' own names; else x0, x1, ...; else the only array that can be meant."""
    matches = [
        [x.name] if x.name in arrays else [n for n in arrays if folded(n) == folded(x.name)]
        for x in signals
    ]
    names = [match[0] for match in matches if len(match) == 1]
    if len(set(names)) == len(signals):
        return names
    if len(signals) > 1 and any(not re.fullmatch(r"x\d+", name) for name in names):
        raise Refusal(
            f"its arrays name only {', '.join(map(repr, names))} of the model's inputs. Save one "
            f"array for each of {', '.join(repr(x.name) for x in signals)}."
        )
    if names := numbered(arrays, "x"):
        if len(names) != len(signals):
            raise Refusal(
                f"it holds {', '.join(names)}, but the model has {len(signals)} "
                f"input{'s' * (len(signals) > 1)}. Save one array for each: x0, x1, ..."
            )
        return names
    fitting = [name for name, x in arrays.items() if _fits(x.shape[1:], signals[0])]
    for names in [name for name in arrays if name.lower() == "x"], list(arrays), fitting:
        if len(names) == len(signals) == 1:
            return names
    found = ", ".join(f"{name} {x.shape}" for name, x in itertools.islice(arrays.items(), 10))
    raise Refusal(f"it is unclear which of {found} to use. Name the model's inputs x0, x1, ...")


def shaped(name: str, array: np.ndarray, signal: Signal) -> np.ndarray:
    """Sizes of 1 may be absent, and a sample may be flat. Axes are never swapped."""
    shape = sizes(signal)
    if array.dtype.kind == "U":
        raise Refusal(f"{name} holds text. Save it as numbers.")
    if math.prod(shape) == 1 and array.shape[:-1] == (1,):  # as a MAT-file holds a vector
        array = array.T
    if not _fits(array.shape[1:], signal) and array.shape != shape:
        hint = (
            "Transpose it" if _fits(array.shape[:-1], signal) else "Check that it is the right file"
        )
        raise Refusal(
            f"{name} has shape {array.shape}, but {signal.name!r} needs "
            f"({', '.join(['samples', *map(str, shape)])}). {hint}."
        )
    return np.asarray(array, np.result_type(array, np.float32)).reshape(-1, *shape)


def sizes(signal: Signal) -> tuple[int, ...]:
    return tuple(size or 1 for size in signal.shape)


def _fits(shape: Sequence[int], signal: Signal) -> bool:
    have, wanted = ([size for size in x if size != 1] for x in (shape, sizes(signal)))
    return have in (wanted, [math.prod(wanted)])
