import json
import subprocess
import sys

import pytest

from core.launcher import main
from tests.fakes import snapshot
from tests.models import KERAS_EXAMPLE, edited_keras_example, saved_mlp


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved_mlp(tmp_path / "m.pkl")


def unsupported(layers, weights):
    layers[-1]["class_name"] = "Mystery"
    layers[-1]["config"]["name"] = "riddle"


def test_json_is_the_report_and_nothing_else(tmp_path, capsys):
    assert main(["export", "m.pkl", "--no-build", "--json"]) == 0
    assert capsys.readouterr() == ((tmp_path / "m_port/report.json").read_text(), "")


def test_a_named_target_without_a_toolchain_ends_with_1(capsys):
    assert main(["export", "m.pkl", "-t", "java", "--toolchain", "java=absent", "--json"]) == 1
    printed = capsys.readouterr()
    assert json.loads(printed.out)["targets"]["java"]["status"] == "not built"
    assert "absent" in printed.err


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("absent.h5", ["absent.h5"]),
        ("notes.txt", ["notes.txt", "not a model"]),
        ("custom.h5", ["custom.h5", "riddle", "Mystery", "--plugin"]),
        ("m.pkl --data narrow.csv", ["narrow.csv", "4"]),
        ("m.pkl --name main", ["'main'", "--name"]),
        ("", ["MODEL"]),
    ],
)
def test_a_refusal_ends_with_2_and_keeps_the_earlier_export(tmp_path, capsys, words, named):
    (tmp_path / "notes.txt").write_text("Not a model.\n")
    (tmp_path / "narrow.csv").write_text("1,2\n3,4\n")
    edited_keras_example(tmp_path / "custom.h5", unsupported)
    assert main(["export", "m.pkl", "-o", "out", "--no-build"]) == 0
    before, _ = snapshot(tmp_path / "out"), capsys.readouterr()
    assert main(["export", *words.split(), "-o", "out"]) == 2
    printed = capsys.readouterr()
    assert not printed.out
    assert all(word in printed.err for word in named), printed.err
    assert snapshot(tmp_path / "out") == before


def test_inspect_counts_parameters_and_multiply_adds(capsys):
    assert main(["inspect", "m.pkl", "--json"]) == 0
    model = json.loads(capsys.readouterr().out)
    assert (model["parameters"], model["multiply_adds"]) == (4 * 6 + 6 + 6 * 3 + 3, 4 * 6 + 6 * 3)
    assert [layer["share"] for layer in model["layers"]] == [0, 24 / 42, 18 / 42]


def test_inspect_lists_what_cannot_be_ported(tmp_path, capsys):
    edited_keras_example(tmp_path / "custom.h5", unsupported)
    assert main(["inspect", "custom.h5"]) == 0
    assert "riddle" in capsys.readouterr().out.partition("Cannot be ported")[2]


def test_core_imports_no_qt_and_no_framework():
    source = f"""
import pkgutil, sys, core
assert "numpy" not in sys.modules
core.port("m.pkl", build=False), core.port({str(KERAS_EXAMPLE.model)!r}, build=False)
print(*{{"pandas", "scipy", "sklearn", "tensorflow", "keras", "tf_keras"}} & sys.modules.keys())
for module in pkgutil.walk_packages(core.__path__, "core."):
    if ".original" not in module.name:
        __import__(module.name)
print(*{{"PySide6", "pyqtgraph", "gui"}} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", source], text=True).split() == []
