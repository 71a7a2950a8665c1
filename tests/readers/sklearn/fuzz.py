"""Feeds damaged pickles to the reader, which must port them or refuse them cleanly.

A long run, under caps on memory and time: python -m tests.readers.sklearn.fuzz CPU_SECONDS [SEED]
It exits with status 1 if any input raised something other than a refusal.
"""

import copy
import io
import pickle
import random
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import joblib
import numpy as np

from core.errors import Refusal
from core.graph import evaluate
from core.network import ReadOptions, Signal
from core.readers import read, role_of
from core.readers.front import Front
from tests.readers.sklearn import zoo

JUNK = [
    None, True, -1, 0, 1, 3, 10**9, 10**400, 0.5, float("nan"), "", "drop", "passthrough", "max",
    b"x", [], [[]], [1, "a"], (), (1, 2), {}, {"a": 1}, slice(None, None, 0), slice("a", 3), np.log,
    print, np.zeros(0), np.zeros(()), np.ones(7), np.ones((7, 7)), np.ones((2, 3, 7)),
    np.arange(-3, 4),
    np.full(7, np.nan), np.array(list("abcdefg")), np.array([None] * 7), np.ones(7, complex),
    np.zeros((10**9, 0)), [10**400] * 7, np.ones(7, "i4, f8"),
]  # fmt: skip


def seeds(names):
    with warnings.catch_warnings(action="ignore"):
        models = [zoo.fitted(name)[0] for name in names]
    return models + [model[0] for model in models if hasattr(model, "steps")]


def _slots(value, depth=0):
    """Every (container, key) inside a model."""
    holder = vars(value) if hasattr(value, "get_params") else value
    if isinstance(holder, dict | list | tuple) and depth < 9:
        for key in list(holder) if isinstance(holder, dict) else range(min(len(holder), 5)):
            if isinstance(holder[key], tuple) and not isinstance(holder, tuple):
                holder[key] = list(holder[key])  # so that its elements can be replaced
            if not isinstance(holder, tuple):
                yield holder, key
            yield from _slots(holder[key], depth + 1)


def _with_wrong_values(rng, model):
    model = copy.deepcopy(model)
    slots = list(_slots(model))
    for holder, key in rng.choices(slots, k=rng.choice([1, 1, 2, 4, 8])):
        other, other_key = rng.choice(slots)
        holder[key] = rng.choice([*rng.choices(JUNK, k=6), model, other[other_key]])
    return model


def _saved(rng, model):
    if rng.random() < 0.7:
        return pickle.dumps(model, rng.randint(0, 5))
    compress = rng.choice([0, 0, 0, 0, 0, "zlib", "gzip", "bz2", "xz", "lzma", "lz4"])
    joblib.dump(model, stream := io.BytesIO(), compress=compress and (compress, 1))
    return stream.getvalue()


def mutant(rng, models):
    model = rng.choice(models)
    if rng.random() < 0.5:
        try:
            return pickle.dumps(_with_wrong_values(rng, model), rng.randint(2, 5))
        except RecursionError:
            pass
    data = bytearray(_saved(rng, model))
    for _ in range(rng.choice([1, 1, 1, 2, 8])):
        at, source, size = rng.randrange(len(data)), rng.randrange(len(data)), rng.randint(1, 12)
        match rng.randrange(5):
            case 0:
                data[at : at + size] = data[source : source + size]
            case 1:
                data[at:at] = rng.randbytes(rng.randint(1, 3))
            case 2:
                del data[at + 1 : at + 1 + rng.choice([size, size, len(data)])]
            case _:
                data[at] = rng.randrange(256)
    return bytes(data)


def attempt(path):
    """Any exception but a refusal is a fault."""
    try:
        if role_of(path) == "preprocessor":
            for paths in (path,), (path, path):
                Front(ReadOptions(preprocess=paths)).enter(Signal("x", (7,), tuple(zoo.NAMES)))
            return "ported"
        network = read(path)
        if network.graph is None:
            assert network.problems
            return "problems"
        evaluate(network.graph, [np.ones((2, *network.inputs[0].shape))])
        return "ported"
    except Refusal:
        return "refused"


def main(seconds, seed=0):
    import faulthandler
    import resource

    rng, counts, slowest = random.Random(seed), Counter(), 0.0
    models = seeds([*zoo.MODELS, *zoo.TRANSFORMERS])
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    folder, end = Path(tempfile.mkdtemp(prefix="fuzz")), time.process_time() + seconds
    while time.process_time() < end:
        (path := folder / "case.pkl").write_bytes(mutant(rng, models))
        faulthandler.dump_traceback_later(600, exit=True)
        start = time.process_time()
        try:
            counts[attempt(path)] += 1
        except Exception:
            counts["faults"] += 1
            print(
                path.rename(folder / f"{counts.total()}.pkl"), traceback.format_exc(-3), flush=True
            )
        slowest = max(slowest, time.process_time() - start)
    print(f"{dict(counts)}; the slowest took {slowest:.2f} s of {time.process_time():.0f} s")
    return int(counts["faults"] > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
