"""Random graphs with random options, written and run by both installed generations of Keras."""

import json
import subprocess
import sys

import pytest

import core
from core.readers.keras.layers.refused import REFUSED
from core.readers.keras.registry import BUILT_IN
from tests.readers.keras.cases import CORPUS, Case
from tests.readers.keras.recipes import RECIPES

PACKAGES = ("keras", "tf_keras")
COUNT = 2 * len(RECIPES)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("random")
    arguments = [folder, ",".join(PACKAGES), "0", str(COUNT)]
    command = [sys.executable, "-m", "tests.readers.keras.writer", *arguments]
    subprocess.run(command, cwd=CORPUS.parents[1], check=True, capture_output=True)
    return folder


@pytest.mark.parametrize("package", PACKAGES)
def test_the_evaluator_agrees(written, package):
    cases = [Case(folder) for folder in sorted(written.glob(f"{package}-*"))]
    assert {case.facts["recipe"] for case in cases} == set(RECIPES)
    errors = {case.folder.name: case.error(keras_version=case.facts["version"]) for case in cases}
    assert {name: error for name, error in errors.items() if not error < 1e-4} == {}


@pytest.mark.parametrize(
    ("package", "recipe"), [("keras", "multi_head_attention"), ("tf_keras", "bidirectional")]
)
def test_the_compiled_ports_agree(written, tmp_path, package, recipe):
    case = Case(written / f"{package}-{list(RECIPES).index(recipe)}")
    data = case.folder / "expected.npz"
    report = core.port(
        case.model,
        tmp_path / "port",
        architecture=case.options.architecture,
        data=data,
        keras_version=case.facts["version"],
    )
    statuses = {name: target.status for name, target in report.targets.items()}
    assert statuses == dict.fromkeys(("cpp", "mex", "java"), "agrees")


@pytest.mark.parametrize("package", PACKAGES)
def test_every_layer_class_is_ported_or_refused_with_a_reason(written, package):
    classes = set(json.loads((written / f"{package}.json").read_text()))
    assert len(classes) > 100
    assert classes - {*BUILT_IN, *REFUSED, "Pipeline"} == set()
    assert not BUILT_IN.keys() & REFUSED.keys()
