"""Finding an earlier export, recovering its options, and comparing its interface."""

import json
import os
import pickle
import shutil
from pathlib import Path

import pytest

import core
from core import pipeline
from core.earlier_export import find_earlier_export, read_earlier_export
from core.errors import WouldChange
from core.job import Job
from core.request import Request
from gui.restoration import restore_options
from tests.fakes import snapshot
from tests.gui import models
from tests.gui.models import dense, layer
from tests.models import mlp, remove_optional_report_keys, save_scaler, saved_mlp

PREFIX = "Compared with the earlier export: "


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (directory := tmp_path / "root/project").mkdir(parents=True)
    monkeypatch.chdir(directory)
    saved_mlp(Path("model.pkl"))
    save_scaler(Path("scaler.pkl"))
    return directory


def export(model="model.pkl", **options):
    """Returns the changes that the report states."""
    report = core.port(model, **{"output": "out", "targets": "java", "build": False} | options)
    return "\n".join(note for note in report.notes if note.startswith(PREFIX))


@pytest.mark.parametrize("is_old_report", [False, True])
@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"preprocess": "scaler.pkl"}, {}, "preprocessing changes from scaler.pkl to none"),
        ({"input_scale": "1/255"}, {}, "scale changes from 1/255 to 1.0"),
        ({}, {"input_offset": -1}, "offset changes from 0 to -1"),
        ({"precision": "float32"}, {}, "precision changes from float32 to float64"),
        ({}, {"name": "other"}, "name changes from model_net to other"),
        ({"java_package": "a.b"}, {}, "package changes from a.b to model_net"),
    ],
)
def test_changed_option_is_stated(before, after, expected, is_old_report):
    assert export(**before) == ""
    if is_old_report:
        remove_optional_report_keys(Path("out"))
    assert expected in export(**after)
    assert export(**after) == ""


@pytest.mark.parametrize(
    ("training", "expected"),
    [
        ({"features": list("xwyz")}, "from (w, x, y, z) to (x, w, y, z)"),
        ({"features": list("wxy")}, "shape of input 'features' changes from 4 to 3"),
        ({"labels": list("abd")}, "classes changes from (a, b, c) to (a, b, d)"),
    ],
)
def test_changed_model_interface_is_stated(training, expected):
    export()
    saved_mlp(Path("model.pkl"), **training)
    assert expected in export()


def test_retraining_with_the_same_interface_changes_nothing():
    export(preprocess="scaler.pkl", input_scale=1 / 3)
    saved_mlp(Path("model.pkl"), seed=1)
    scaler = pickle.loads(Path("scaler.pkl").read_bytes())
    assert export(preprocess=scaler, input_scale="1/3", precision="float64") == ""


def test_scaler_content_is_compared():
    export(preprocess="scaler.pkl")
    save_scaler(Path("scaler.pkl"), offset=1)
    assert "scaler.pkl differs" in export(preprocess="scaler.pkl")
    remove_optional_report_keys(Path("out"))
    assert export(preprocess="scaler.pkl") == ""
    remove_optional_report_keys(Path("out"))
    os.utime("out/report.json", (1, 1))
    assert "scaler.pkl may differ" in export(preprocess="scaler.pkl")


def test_old_report_of_a_live_model_is_compared_by_its_notes():
    for options, change_count in ({"preprocess": "scaler.pkl", "input_scale": 1 / 3}, 0), ({}, 2):
        export(mlp(), preprocess="scaler.pkl", input_scale=1 / 3)
        remove_optional_report_keys(Path("out"))
        assert export(**options).count(PREFIX) == change_count


def test_keras_layer_counters_are_no_change_but_formulas_and_state_are():
    def export_network(counter, formula, **options):
        recurrent = layer("SimpleRNN", "rnn", "x", units=3, activation="tanh")
        name = f"lambda_{counter}"
        function = layer("Lambda", name, "rnn", function="helper", function_type="function")
        path = models.write(Path("net.h5"), recurrent, function, shape=(5, 4))
        return export(path, lambdas={name: formula}, **options)

    export_network(1, "x * 2")
    assert export_network(2, "x*2") == ""
    assert "'lambda_2' changes from x*2 to x*3" in export_network(2, "x * 3")
    assert "state between calls changes from off to on" in export_network(2, "x*3", stateful=True)


def test_output_activation_that_changes_the_label_rule_is_stated():
    export(models.write(Path("net.h5"), dense("a", "x", "softmax")))
    changes = export(models.write(Path("net.h5"), dense("a", "x", "sigmoid")))
    assert "from largest to multilabel" in changes


def test_only_accepted_changes_are_exported():
    export(targets="java,mex")
    before = snapshot(Path("out"))
    request = Request(Path("model.pkl"), Path("out"), ("java",), input_scale=2, build=False)
    with pytest.raises(WouldChange) as refusal:
        pipeline.port(request, accepted_changes=())
    scale_change, rename = refusal.value.changes
    assert "renamed to mex.outdated/" in rename
    with pytest.raises(WouldChange):
        pipeline.port(request, accepted_changes=[scale_change])
    assert snapshot(Path("out")) == before
    assert PREFIX + scale_change in pipeline.port(request, None, True, refusal.value.changes).notes


def test_missing_report_is_stated():
    export()
    Path("out/report.json").unlink()
    assert "report.json is missing" in export()


@pytest.mark.parametrize("is_old_report", [False, True])
@pytest.mark.parametrize("is_copied", [False, True])
@pytest.mark.parametrize(
    ("working_directory", "output"),
    [(".", None), (".", "build/port"), (".", "../port"), ("..", None), ("..", "project/out")],
)
def test_export_is_found_with_its_files(
    project, tmp_path, monkeypatch, working_directory, output, is_copied, is_old_report
):
    monkeypatch.chdir(working_directory)
    model, scaler = (os.path.relpath(project / name) for name in ("model.pkl", "scaler.pkl"))
    export(model, output=output, preprocess=scaler)
    directory = Path(output or "model_port").resolve()
    if is_old_report:
        remove_optional_report_keys(directory)
    if is_copied:
        copy = shutil.copytree(project.parent, tmp_path / "copy")
        project, directory = copy / "project", copy / directory.relative_to(project.parent)
    monkeypatch.chdir("/")
    model = project / "model.pkl"
    request = find_earlier_export(model, [project / "model_port"]).resolve_request(model)
    assert (request.output, request.preprocess) == (directory, (project / "scaler.pkl",))


def test_failed_attempt_restores_the_directory_that_it_was_meant_for(project):
    export()
    export(preprocess="scaler.pkl", build=True, toolchains={"java": "absent"})
    request = read_earlier_export(project / "out/failed").resolve_request(project / "model.pkl")
    assert (request.output, request.preprocess) == (project / "out", (project / "scaler.pkl",))


def test_backups_and_other_models_exports_are_not_found(project):
    export()
    Path("out").rename("backup")
    export(saved_mlp(Path("other.pkl")))
    assert find_earlier_export(project / "model.pkl", []) is None


@pytest.mark.parametrize(
    "values",
    [
        {"arguments": ["model.pkl", "--help"]},
        {"arguments": ["model.pkl", "--input-scale", "inf"]},
        {"arguments": ["model.pkl", "--preprocess", "a\0"]},
        {"arguments": [], "command": "python -m core.export 'model.pkl"},
        {"arguments": [], "command": "", "output": "\0"},
        {"arguments": [""], "digests": {}},
        {"format": 2},
    ],
)
def test_damaged_report_stops_neither_opening_nor_exporting(project, values):
    export(input_scale=2)
    path, model = Path("out/report.json"), project / "model.pkl"
    path.write_text(json.dumps(json.loads(path.read_text()) | values))
    restoration = restore_options(Job(), Request(model), [project / "out"], search=True)
    assert restoration.request.model == model
    assert export(input_scale=3, force=True)
