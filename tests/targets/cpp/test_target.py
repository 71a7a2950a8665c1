import csv
import io
import shutil

import numpy as np
import pytest

from core.errors import BuildFailure
from core.graph import Graph, in_layer, ops
from core.job import Job
from core.network import Signal
from core.targets.base import BuildOptions, Missing
from core.targets.cpp import CppTarget
from tests.targets.cpp import ports
from tests.targets.cpp.ports import KINDS, convolutional, dense, export, exported, port_of, run

TARGET = CppTarget()


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize("kind", KINDS)
def test_the_program_passes_its_self_test(kind):
    built = exported(kind)
    assert "self-test passed" in run(built.folder / built.name).stdout


@pytest.mark.parametrize("kind", KINDS)
def test_run_gives_the_evaluators_answers_and_leaves_nothing(kind):
    built = exported(kind)
    before = set(built.folder.rglob("*"))
    inputs, wanted = built.samples(37)
    measured = TARGET.run(built.port, built.folder, built.toolchain, inputs, (), Job())
    assert [y.shape for y in measured.outputs] == [y.shape for y in wanted]
    assert built.measure_error(inputs, measured.outputs) <= built.port.self_test.tolerance
    assert set(built.folder.rglob("*")) == before
    assert not list(built.folder.rglob("*.o"))


def test_run_times_each_batch_and_each_layer(tmp_path):
    def uneven(random):
        x = ops.placeholder((4,))
        with in_layer("light"):
            hidden = ops.relu(ports.layer(random, x, 256))
        with in_layer("heavy"):
            y = ops.relu(ports.layer(random, hidden, 256))
        return Graph((x,), (y,)), [Signal("x", x.shape)], None

    built = export(port_of(uneven, optimize="size"), "cpp", tmp_path / "cpp")
    inputs, _ = built.samples(5)
    measured = TARGET.run(built.port, built.folder, built.toolchain, inputs, (1, 16), Job())
    assert list(measured.seconds_per_sample) == [1, 16]
    assert min(measured.seconds_per_sample.values()) > 0
    assert set(measured.layer_shares) == {"light", "heavy"}
    assert sum(measured.layer_shares.values()) == pytest.approx(1)


@pytest.mark.parametrize("kind", KINDS)
def test_the_snippet_runs(kind, tmp_path):
    built = exported(kind)
    program = ports.against_library(TARGET.snippet(built.port), tmp_path, built)
    zeros = [np.zeros((1, *x.shape)) for x in built.port.graph.inputs]
    wanted = ports.evaluate(built.port.graph, zeros)[0]
    printed = run(program).stdout
    numbers, _, label = printed.partition("label: ")
    np.testing.assert_allclose(np.array(numbers.split(), float), wanted.ravel(), atol=1e-4)
    if classifier := built.port.network.classifier:
        assert label == f"{classifier.labels[classifier.choose(wanted)[0]]}\n"


def test_the_same_network_gives_the_same_bytes(tmp_path):
    first, second = (export(port_of(dense), "cpp", tmp_path / n, build=False) for n in "ab")
    assert contents(first.folder) == contents(second.folder)


def test_labels_stay_text_in_csv(tmp_path):
    built = exported(convolutional)
    [x], [y] = built.samples(40)
    np.savetxt(tmp_path / "x.csv", x.reshape(40, -1), delimiter=",")
    printed = run(built.folder / built.name, tmp_path / "x.csv").stdout
    shown = ["'" + ports.AWKWARD[0], *ports.AWKWARD[1:]]
    assert [row[3] for row in csv.reader(io.StringIO(printed))] == [shown[i] for i in y.argmax(1)]


def test_the_self_test_fails_on_other_weights(tmp_path):
    built = exported(dense)
    other = export(port_of(dense, seed=1), "cpp", tmp_path / "cpp", build=False)
    done = run(built.folder / built.name, "--weights", other.folder / "dense_net.weights", status=1)
    assert "FAILED" in done.stdout


def test_zig_builds_where_there_is_no_compiler(tmp_path, monkeypatch):
    readelf = shutil.which("readelf")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CXX", raising=False)
    built = export(port_of(dense), "cpp", tmp_path / "cpp")
    assert built.toolchain.description.startswith("zig")
    assert "self-test passed" in run(built.folder / built.name).stdout
    assert "c++" not in run(readelf, "-d", built.folder / "libdense_net.so").stdout


def test_cxx_is_preferred_and_its_own_words_are_reported(tmp_path, monkeypatch):
    compiler = tmp_path / "my compiler"
    compiler.write_text("#!/bin/sh\necho out of luck >&2\nexit 1\n")
    compiler.chmod(0o755)
    monkeypatch.setenv("CXX", str(compiler))
    with pytest.raises(BuildFailure, match="out of luck"):
        export(port_of(dense), "cpp", tmp_path / "cpp")


def test_a_chosen_compiler_that_is_absent_is_named(tmp_path):
    missing = TARGET.find_toolchain(BuildOptions(toolchains={"cpp": tmp_path / "gone"}))
    assert isinstance(missing, Missing)
    assert "gone" in missing.advice
