import json
import subprocess
import sys

import pytest

from tests.readers.keras.cases import CORPUS

PLANT_CRASH = """
import sys
from core.graph import ops
from tests.readers.keras import fuzz

def crash(*args, **kwargs):
    raise KeyError("planted")

setattr(ops, sys.argv.pop(1), crash)
sys.exit(fuzz.main())
"""


def run_python(*arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=CORPUS.parents[1], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("kind", "count"),
    [("config", 400), ("bytecode", 3000), ("formula", 5000), ("hdf5", 25), ("weights", 200)],
)
def test_damage_gives_a_result_or_a_refusal(kind, count):
    done = run_python("-m", "tests.readers.keras.fuzz", kind, "--count", str(count))
    assert (done.stderr, done.returncode) == ("", 0)
    assert json.loads(done.stdout).keys() == {"ported", "refused"}


@pytest.mark.parametrize(
    ("kind", "function"), [("config", "conv"), ("config", "scan"), ("bytecode", "apply")]
)
def test_a_crash_in_a_lowering_fails_the_fuzzer(kind, function):
    done = run_python("-c", PLANT_CRASH, function, kind, "--count", "60")
    assert done.returncode == 1
    assert "KeyError('planted')" in done.stderr
