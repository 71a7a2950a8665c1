"""A program that writes the arrays of a MAT-file to standard output, or why it cannot.

It is a process of its own because SciPy's reader crashes on some damaged files.
"""

import math
import pickle
import sys

import numpy as np
import scipy.io

_NOT_PLAIN = ("struct", "object", "sparse", "function", "opaque")


def _arrays(path: str, most_values: int) -> dict[str, np.ndarray] | str:
    try:
        declared = scipy.io.whosmat(path, appendmat=False)
    except NotImplementedError:
        return "it is a version 7.3 MAT-file. Save it with save(FILE, ..., '-v7')."
    shapes = {name: shape for name, shape, kind in declared if kind not in _NOT_PLAIN}
    if sum(map(math.prod, shapes.values())) > most_values:
        return "its arrays are past the limit for a file of its size. Save fewer samples."
    stored = scipy.io.loadmat(path, appendmat=False, variable_names=list(shapes))
    found = {name: _uncelled(stored[name]) for name in shapes}
    return {name: array for name, array in found.items() if not array.dtype.hasobject}


def _uncelled(array: np.ndarray) -> np.ndarray:
    """A cell array of texts, as MATLAB keeps labels."""
    if array.dtype != object or not all(x.dtype.kind == "U" and x.size == 1 for x in array.flat):
        return array
    return np.array([x.item() for x in array.flat], str).reshape(array.shape)


if __name__ == "__main__":
    pickle.dump(_arrays(sys.argv[1], int(sys.argv[2])), sys.stdout.buffer)
