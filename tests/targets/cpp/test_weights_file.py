from dataclasses import replace
from pathlib import Path

import pytest

from core.network import Classifier
from core.targets.cpp import sources, weights_file
from tests.targets.cpp.ports import dense, exported, port_of, recurrent, run


def signature(port):
    return weights_file.signature(port, sources.program_of(port))


def test_retraining_keeps_the_signature():
    assert signature(port_of(dense)) == signature(port_of(dense, seed=1, name="other"))


def test_whatever_changes_the_meaning_changes_the_signature():
    port = port_of(dense)
    [signal] = port.network.inputs
    reordered = replace(signal, features=signal.features[::-1])
    others = [
        port_of(dense, optimize="size"),
        replace(port, precision="float64"),
        replace(port, network=replace(port.network, classifier=Classifier("threshold", (5, 2)))),
        replace(port, network=replace(port.network, inputs=(reordered,))),
    ]
    assert len({signature(item) for item in (port, *others)}) == 5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[:-1], "truncated or damaged"),
        (lambda data: data[:16] + b"\2" + data[17:], "another portgui"),
        (lambda _: (exported(recurrent).folder / "recurrent_net.weights").read_bytes(), "another"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(change, message, tmp_path):
    built = exported(dense)
    (tmp_path / "w").write_bytes(change((built.folder / "dense_net.weights").read_bytes()))
    assert message in run(built.folder / built.name, "--weights", tmp_path / "w", status=2).stderr


def test_fuzzing_finds_only_clean_refusals(tmp_path):
    folder = exported(dense, build=False, optimize="size").folder
    fuzzer = Path(__file__).with_name("fuzz_weights.cpp")
    flags = ["-std=c++17", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    run("g++", *flags, "-I", folder, fuzzer, folder / "dense_net.cpp", cwd=tmp_path)
    printed = run("./a.out", folder / "dense_net.weights", "case", 0, 3000, cwd=tmp_path).stdout
    counts = list(map(int, printed.split()))
    assert sum(counts) == 3000
    assert min(counts) > 100
