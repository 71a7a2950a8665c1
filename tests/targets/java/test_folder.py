"""The exported folder in someone else's build."""

import json
import os
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from core.graph import Graph, evaluate, ops
from core.job import Job
from core.network import Classifier
from core.targets.java.classes import cache_folder
from core.targets.java.plain_weights import find_stack
from tests.fakes import ODD, snapshot
from tests.targets.java import graphs
from tests.targets.java.ports import (
    JDK,
    TARGET,
    export,
    java,
    make_port,
    mlp,
    output_of,
    run,
    samples,
)

PACKAGE = "com.example.a_package_name_so_long.that_the_manifest_must_fold.its_line"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A port of more than a million distinct weights, 300 layers deep, and its jar."""
    port = make_port(mlp(1000, 1000, *[8] * 300), "large", package=PACKAGE)
    return port, export(port, tmp_path_factory.mktemp("large"))


def test_a_large_model_runs_with_default_settings(large):
    assert "passed" in output_of(java("-jar", large[1], quick=False))


def test_no_method_is_too_long_for_the_jit(large):
    """HotSpot leaves a method of more than 8,000 bytes to its interpreter."""
    names = [name[:-6] for name in zipfile.ZipFile(large[1]).namelist() if name.endswith(".class")]
    listing = output_of(
        run(Path(JDK.command[0]).with_stem("javap"), "-p", "-c", "-cp", large[1], *names)
    )
    assert 100 < max(map(int, re.findall(r"^ +(\d+): [a-z]+\w*", listing, re.MULTILINE))) < 8000


def test_two_models_share_a_class_path(large, jar_for, tmp_path):
    (tmp_path / "Both.java").write_text(f"""
        public class Both {{
            public static void main(String[] args) {{
                System.out.println(net.Model.load().predict(new double[3]).length);
                System.out.println({PACKAGE}.Model.load().predict(new float[1000]).length);
            }}
        }}""")
    path = os.pathsep.join(map(str, [jar_for("float64"), large[1]]))
    assert output_of(java("-cp", path, tmp_path / "Both.java")).split() == ["3", "8"]


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_javac_has_no_warning(jar_for, tmp_path, precision):
    sources = jar_for(precision).parent.glob("src/net/*.java")
    done = run(*JDK.command, "-J-XX:TieredStopAtLevel=1", "-Xlint:all", "-d", tmp_path, *sources)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_maven_builds_it(large, tmp_path):
    folder = shutil.copytree(large[1].parent, tmp_path / "copy")
    command = "mvn", "--offline", "--quiet", "-Dmaven.repo.local=/usr/share/maven-repo", "package"
    output_of(run(*command, cwd=folder, env=os.environ | {"MAVEN_OPTS": "-XX:TieredStopAtLevel=1"}))
    assert "passed" in output_of(java("-jar", folder / "target" / "large.jar"))


def test_the_same_port_gives_the_same_bytes_whatever_the_cache_holds(large, tmp_path, monkeypatch):
    port, jar = large
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def compiler_runs(name):
        log = []
        assert snapshot(export(port, tmp_path / name, log.append).parent) == snapshot(jar.parent)
        return sum(line.startswith("$ ") for line in log)

    assert compiler_runs("first") == 1
    [entry] = cache_folder().iterdir()
    entry.write_bytes(entry.read_bytes().replace(b"\xca\xfe", b"\0\0"))
    assert compiler_runs("damaged") == 1
    assert compiler_runs("mended") == 0


def test_the_snippet_runs(jar_for, tmp_path):
    odd = {"signal": {"features": tuple(ODD[:3])}, "classifier": Classifier("largest", (0, 2, 5))}
    (tmp_path / "Example.java").write_text(TARGET.snippet(make_port(mlp(3, 7, 3), **odd)))
    values, label = output_of(java("-cp", jar_for(), tmp_path / "Example.java")).splitlines()
    [[wanted]] = evaluate(mlp(3, 7, 3), [np.zeros((1, 3))])
    np.testing.assert_allclose(json.loads(values), wanted, rtol=1e-5)
    assert label == f"label: {(0, 2, 5)[wanted.argmax()]}"


def test_several_inputs_and_outputs_are_measured_and_have_a_snippet(tmp_path):
    port = make_port(graphs.loops(), precision="float64")
    jar = export(port, tmp_path / "java")
    before, x = snapshot(jar.parent), samples(port.graph, 5)
    result = TARGET.run(port, jar.parent, JDK, x, [8], Job())
    for got, wanted in zip(result.outputs, evaluate(port.graph, x), strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-13)
    assert list(result.seconds_per_sample) == [8]
    assert snapshot(jar.parent) == before
    (tmp_path / "Example.java").write_text(TARGET.snippet(port))
    assert len(json.loads(output_of(java("-cp", jar, tmp_path / "Example.java")))) == 5


def test_bare_weights_give_the_ports_answers(jar_for):
    folder, [x] = jar_for().parent, samples(mlp(3, 7, 3), 4)
    weights, biases = (
        json.loads((folder / f"{n}.json").read_text()) for n in ("weights", "biases")
    )
    powers = np.exp(np.maximum(x @ weights[0] + biases[0], 0) @ weights[1] + biases[1])
    wanted = evaluate(mlp(3, 7, 3), [x])[0]
    np.testing.assert_allclose(powers / powers.sum(1, keepdims=True), wanted, rtol=1e-12)
    assert "**Output function:** softmax." in (folder / "README.md").read_text("utf-8")


def test_only_a_plain_relu_stack_has_bare_weights():
    x = ops.placeholder((4,))

    def function_of(y):
        return (stack := find_stack(Graph((x,), (y,)))) and stack.output_function

    hidden = ops.relu(graphs.dense(x, 3))
    chance = ops.apply("sigmoid", graphs.dense(hidden, 1))
    assert function_of(chance) == "sigmoid"
    assert function_of(hidden) == "ReLU"
    assert function_of(graphs.dense(hidden, 2)).startswith("none")
    assert "second label" in function_of(ops.concatenate([1.0 - chance, chance]))
    assert function_of(graphs.dense(x * 0.5, 2)) is None
    assert function_of(graphs.dense(ops.relu(x), 2)) is None
    assert function_of(graphs.dense(graphs.dense(x, 3), 2)) is None
    assert function_of(graphs.dense(ops.maximum(graphs.dense(x, 3), 1.0), 2)) is None
    assert function_of(graphs.dense(hidden, 2) * 3.0) is None
