"""Feeds the reader damaged input. Anything but a result or a refusal is a failure.

python -m tests.readers.keras.fuzz config|bytecode|formula|hdf5|weights --cpu-seconds 600
"""

import argparse
import base64
import itertools
import json
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from unittest import mock

import h5py
import numpy as np
import psutil

from core.errors import Refusal
from core.graph import evaluate, ops
from core.hdf5 import store
from core.readers import read, role_of
from core.readers.keras.formulas import expressions, stored
from core.readers.keras.formulas.table import OPERATIONS
from core.readers.keras.registry import BUILT_IN
from core.readers.keras.validation import get_signature
from tests.readers.keras.cases import CORPUS, Case

MEMORY_BYTES = 3 << 30
CPU_SECONDS = 10
ODD_VALUES = [
    None, True, False, 0, 1, -1, 2, 3, 1000, 10**5, 10**8, 10**30, 0.5, 1e300, float("nan"), "",
    "same", "causal", "channels_first", [], [0], [2, 2], [10**4, 10**4], [[1]], {},
]  # fmt: skip
OPERANDS = [
    *map(repr, ODD_VALUES), *["x0", "x1", "x2"] * 6, *["1", "-1", "2"] * 2, "x", "x0[:, 0, 0]",
    "[x0, x0]", "[x0, 1]", "x0.shape", "x0.shape[0]", "(-1, 12)", "[0, 2, 1]", "[1, 1]", "()",
    "[[0, 0], [1, 1], [0, 2]]", "[[1], [2, 3]]", "np.arange(3)", "'int32'", "'reflect'", "...",
    "'bij,bkj->bik'", "np.array([[1., 2], [3, 4], [5, 6]])", "1e999", "1e999 * 0",
]  # fmt: skip


def _config(case):
    if case.options.architecture:
        return case.options.architecture.read_text()
    if zipfile.is_zipfile(case.model):
        return zipfile.Path(case.model, "config.json").read_text()
    with h5py.File(case.model) as file:
        return file.attrs["model_config"]


def _places(tree):
    for key in list(tree) if isinstance(tree, dict) else range(len(tree)):
        if not str(key).endswith(("_initializer", "_regularizer", "_constraint")):
            yield tree, key
            if isinstance(tree[key], dict | list):
                yield from _places(tree[key])


def _list_cases(corpus):
    directories = sorted(path.parent for path in corpus.rglob("expected.npz"))
    return [Case(path) for path in directories if "sklearn" not in path.name]


def _read_and_evaluate(path, options):
    graph = read(path, options).graph
    if graph and sum(x.size for x in graph.tensors) + graph.multiply_adds < 10**5:
        evaluate(graph, [np.zeros((1, *x.shape)) for x in graph.inputs])
    return graph


def configs(draw, folder, corpus):
    cases = [(case, _config(case)) for case in _list_cases(corpus)]

    def attempt():
        case, text = draw.choice(cases)
        config = json.loads(text)
        for _ in range(draw.randint(1, 3)):
            places = list(_places(config)) or [({"config": {}}, "config")]
            (tree, key), (other, at) = draw.choice(places), draw.choice(places)
            copy = json.loads(json.dumps(other[at]))
            tree[key] = draw.choice([*draw.sample(ODD_VALUES, 4), copy, draw.choice([*BUILT_IN])])
            tree[key] = json.loads(json.dumps(tree[key]))
            if draw.random() < 0.1:
                del tree[key]
        (path := folder / "model.json").write_text(json.dumps(config))
        return _read_and_evaluate(case.model, replace(case.options, architecture=path))

    return attempt


def bytecodes(draw, folder, corpus):
    samples = json.loads(Path(__file__).with_name("bytecode.json").read_text())
    codes = [base64.b64decode(code) for each in samples.values() for code in each.values()]

    def attempt():
        code = bytearray(draw.choice(codes))
        for _ in range(draw.randint(1, 4)):
            at, other = draw.randrange(len(code)), draw.choice(codes)
            start = draw.randrange(len(other))
            patch = draw.choice([draw.randbytes(1), other[start : start + draw.randint(0, 8)]])
            code[at : at + draw.choice([len(patch)] * 5 + [1])] = patch
        extras = ([2], [0.5]) if b"concatenate" in code else (None, None)
        formula = stored.formula([base64.b64encode(code).decode(), *extras], {})
        return formula.evaluate(ops.placeholder((4, 3))) is not None

    return attempt


def create_formula_fuzzer(draw, directory, corpus):
    """Every operation and operator, with operands of every type."""
    inputs = [ops.placeholder(shape) for shape in ((4, 3), (3,), (4, 2, 4))]
    names = {function: name for name, function in OPERATIONS.items()}
    operators = [
        "{} + {}", "{} @ {}", "{} ** {}", "-{}", "{}[{}]", "{}[:, {}]", "{}[{}:{}:{}]", "{}.shape",
        "{}[:, {}:{}:{}]", "{}.as_list()", "len({})", "int({})", "abs({})", "K.epsilon({})",
    ]  # fmt: skip

    def attempt():
        operands = draw.choices(OPERANDS, k=8)
        if draw.random() < 0.2:
            text = draw.choice(operators).format(*(f"({operand})" for operand in operands))
        else:
            function, name = draw.choice([*names.items()])
            parameters = get_signature(function).parameters.values()
            text = "{}({})".format(name, ", ".join(
                f"{parameter.name}={operand}"
                for parameter, operand in zip(parameters, operands, strict=False)
                if parameter.default is parameter.empty or draw.random() < 0.5
            ))  # fmt: skip
        try:
            return expressions.parse(text).evaluate(inputs) is not None
        except Exception as error:
            error.add_note(text)
            raise

    return attempt


def create_hdf5_fuzzer(draw, directory, corpus):
    """Changed bytes, zeroed sectors and truncation, in a bare file or inside an archive."""
    store.READ_TIMEOUT_SECONDS = 1
    cases = _list_cases(corpus)

    def damage(content):
        content = bytearray(content)
        used = np.flatnonzero(np.frombuffer(content, np.uint8))
        for _ in range(draw.randint(1, 4)):
            offset = max(0, int(draw.choice(used)) + draw.randint(-4, 4))
            if draw.random() < 0.2:
                offset, patch = offset // 512 * 512, bytes(512)
            else:
                patch = draw.choice([draw.randbytes(draw.randint(1, 8)), b"\xff" * 8, b"\0"])
            content[offset : offset + len(patch)] = patch
        return content[: draw.randrange(len(content))] if draw.random() < 0.02 else content

    def attempt():
        case, path = draw.choice(cases), directory / "model"
        if zipfile.is_zipfile(case.model) and draw.random() < 0.9:
            with zipfile.ZipFile(case.model) as source, zipfile.ZipFile(path, "w") as archive:
                for name in source.namelist():
                    content = source.read(name)
                    archive.writestr(name, damage(content) if name.endswith(".h5") else content)
        else:
            path.write_bytes(damage(case.model.read_bytes()))
        if draw.random() < 0.1:
            role_of(path)
        return _read_and_evaluate(path, case.options)

    return attempt


def create_weights_fuzzer(draw, directory, corpus):
    """A valid file in which some arrays have another shape, as with the wrong architecture."""
    cases, read_array = _list_cases(corpus), store.Store.array

    def read_misshapen(self, path):
        values = read_array(self, path)
        if draw.random() < 0.8:
            return values
        shape = [draw.choice([size, size, size, size + 1, 1, 0]) for size in values.shape]
        shape = draw.choice([shape, shape, shape[1:], shape[::-1], [*shape, 1], [2, *shape], []])
        return np.ones(shape, draw.choice([values.dtype] * 4 + [bool, np.int8]))

    def attempt():
        case = draw.choice(cases)
        with mock.patch.object(store.Store, "array", read_misshapen):
            return _read_and_evaluate(case.model, case.options)

    return attempt


FUZZERS = {
    "config": configs,
    "bytecode": bytecodes,
    "formula": create_formula_fuzzer,
    "hdf5": create_hdf5_fuzzer,
    "weights": create_weights_fuzzer,
}


class TooSlow(BaseException):
    pass


def _stop(*_):
    raise TooSlow


def _measure_cpu_seconds():
    """Of this process and its HDF5 workers, running or ended."""
    process = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=FUZZERS)
    parser.add_argument("--seed", type=int, default=0, help="of the first attempt")
    parser.add_argument("--corpus", type=Path, default=CORPUS)
    budget = parser.add_mutually_exclusive_group(required=True)
    budget.add_argument("--count", type=int)
    budget.add_argument("--cpu-seconds", type=float)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGPROF, _stop)
    outcomes, draw, next_measurement = Counter(), random.Random(), 0.0
    with tempfile.TemporaryDirectory() as folder:
        attempt = FUZZERS[options.kind](draw, Path(folder), options.corpus)
        for seed in itertools.islice(itertools.count(options.seed), options.count):
            if options.cpu_seconds and time.monotonic() > next_measurement:
                if _measure_cpu_seconds() >= options.cpu_seconds:
                    break
                next_measurement = time.monotonic() + 1
            draw.seed(seed)
            signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
            try:
                outcomes["ported" if attempt() else "refused"] += 1
            except Refusal:
                outcomes["refused"] += 1
            except (Exception, TooSlow) as error:
                outcomes["failed"] += 1
                _print_failure(seed, error.__cause__ or error)
    print(json.dumps(outcomes))
    return int("failed" in outcomes)


def _print_failure(seed, error):
    frames = [x for x in traceback.extract_tb(error.__traceback__) if "keras" in x.filename]
    location = f"{Path(frames[-1].filename).name}:{frames[-1].lineno}"
    notes = getattr(error, "__notes__", ())
    print(f"seed {seed}: {location} {error!r:.200}", *notes, file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
