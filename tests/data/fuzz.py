"""Compares the three table readers on random tables, intact and damaged.

python -m tests.data.fuzz CPU_SECONDS [FIRST_SEED]
"""

import csv
import io
import itertools
import math
import random
import sys

import psutil

from core.data.numbers import MISSING
from tests.data import readers
from tests.data.readers import IMPUTED, MODELS, READERS

TOKENS = [*',;\t| \n\r"#.-+e01x_', "", "", "inf", "NA", "true", "\n\n", "é", "1,000", "age", "# "]


def create_value(rng, imputes):
    """A cell with a decimal point, and its value."""
    if imputes and rng.random() < 0.2:
        return rng.choice([str.upper, str.lower])(rng.choice(MISSING[1:])), IMPUTED
    if rng.random() < 0.1:
        value = rng.random() < 0.5
        return rng.choice([str, str.upper, str.lower])(str(value)), float(value)
    value = rng.gauss() * 10 ** rng.randint(-3, 6)
    text = format(value, rng.choice([".0f", ".1f", ".2f", ".5e", ""]))
    return text, float(text)


def create_table(rng, model):
    """A valid table, and its samples."""
    names = [
        name
        for x in MODELS[model]
        for name in x.features
        or ([x.name] if x.shape == (1,) else [f"{x.name}_{i}" for i in range(math.prod(x.shape))])
    ]
    imputes = any(x.imputed for x in MODELS[model])
    row_count = rng.choice([2, 3, 5, 8, 30, 230])
    samples = [[create_value(rng, imputes) for _ in names] for _ in range(row_count)]
    samples[-1][0] = "0.25", 0.25  # shows the decimal mark
    separator = rng.choice(",,;\t| ")
    decimal = rng.choice(".,") if separator in ";\t" and len(names) > 1 else "."
    rows = [[text.replace(".", decimal) for text, _ in sample] for sample in samples]
    if rng.random() < 0.7:
        rows.insert(0, [rng.choice([str, str.upper, str.lower])(name) for name in names])
        if rng.random() < 0.3:
            for row in rows:
                row.append("note" if row is rows[0] else rng.choice(["note", 'a "b"', "c\nd"]))
        order = rng.sample(range(len(rows[0])), len(rows[0]))
        rows = [[row[index] for index in order] for row in rows]
        if rng.random() < 0.2:
            rows = [[str(index - 1) if index else "id", *row] for index, row in enumerate(rows)]
    if len(names) > 1 and rng.random() < 0.3:
        rows.insert(rng.randrange(len(rows)), [])
    line_end = rng.choice(["\n", "\n", "\r\n"])
    quoting = rng.choice([csv.QUOTE_MINIMAL] * 3 + [csv.QUOTE_ALL])
    stream = io.StringIO()
    stream.write(rng.choice(["", "", "\ufeff"]))
    if len(names) > 1:
        stream.write(rng.choice(["", "", "Results\n\n", "# comment\n"]))
    csv.writer(stream, delimiter=separator, lineterminator=line_end, quoting=quoting).writerows(
        rows
    )
    return stream.getvalue(), [[value for _, value in sample] for sample in samples]


def damage_text(rng, text):
    for _ in range(rng.randint(1, 3)):
        offset = rng.randrange(1, min(len(text), rng.choice([30, 100, 10_000])) + 1)
        text = text[:offset] + rng.choice(TOKENS) + text[offset + rng.choice([0, 1, 1, 8]) :]
    return text


def check_seed(seed, directory):
    """Returns a description of the failure, or None.

    An intact table must give its samples. A damaged one may be refused, but the readers that accept
    it must agree, and the two programs must both accept it or both refuse it.
    """
    rng = random.Random(seed)
    model = rng.choice(list(MODELS))
    text, expected = create_table(rng, model)
    if rng.random() < 0.6:
        text, expected = damage_text(rng, text), None
    (path := directory / "fuzz.csv").write_bytes(text.encode())
    results = {name: read_table(model, path) for name, read_table in READERS.items()}
    accepted = [result for result in results.values() if not isinstance(result, str)]
    if expected:
        passed = accepted == [expected] * len(READERS)
    else:
        passed = all(result == accepted[0] for result in accepted)
        passed &= type(results["cpp"]) is type(results["java"])
    if passed:
        return None
    lines = (f"  {name}: {str(result)[:300]}" for name, result in results.items())
    return "\n".join([f"seed {seed}, model {model}: {text[:300]!r}", *lines])


def measure_cpu_seconds():
    process = psutil.Process()
    running = sum(sum(child.cpu_times()[:2]) for child in process.children())
    return sum(process.cpu_times()[:4]) + running


def main(cpu_seconds, first_seed=0):
    readers.CPP_FLAGS += ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    for model in MODELS:
        readers.build_cpp(model)
        readers.start_java(model)
    deadline, failure_count = measure_cpu_seconds() + cpu_seconds, 0
    for seed in itertools.count(first_seed):
        if seed % 20 == 0 and measure_cpu_seconds() > deadline:
            print(f"{seed - first_seed} tables, {failure_count} failures")
            return failure_count > 0
        if failure := check_seed(seed, readers.get_directory()):
            print(failure, flush=True)
            failure_count += 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
