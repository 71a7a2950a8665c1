"""Odd names of files, folders, layers, features and classes, through every real toolchain."""

import csv
import io
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import core
from tests.fakes import ODD
from tests.models import KERAS_EXAMPLE, mlp, saved_mlp

OPTIONS = {"labels": ODD, "features": ODD, "step": " ".join(ODD)}


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd") / "mes données (1) 'a' \"b\" $HOME %s;&"
    folder.mkdir()
    model = saved_mlp(folder / "2 layers *\\u 模型\n(final).pkl", **OPTIONS)
    return core.port(model, folder / "-o é", name="odd"), folder / "-o é"


def printed(folder, *command):
    return subprocess.check_output(command, cwd=folder).decode()


def test_every_target_builds_and_agrees(odd):
    report, folder = odd
    assert [(t.status, t.reason) for t in report.targets.values()] == [("agrees", "")] * 3
    assert "<script>" not in (folder / "report.html").read_text("utf-8")
    for key in report.targets:
        assert "<script>" not in (folder / key / "README.md").read_text("utf-8").replace("\\>", "")


@pytest.mark.parametrize("command", [["cpp/odd"], ["java", "-jar", "java/odd.jar"]])
def test_labels_reach_a_csv_as_text(odd, tmp_path, command):
    rows = np.random.default_rng(0).normal(scale=3, size=(400, len(ODD)))
    np.savetxt(tmp_path / "rows.csv", rows, delimiter=",")
    labels = mlp(**OPTIONS).predict(pd.DataFrame(rows, columns=ODD))
    assert len(set(labels)) > len(ODD) / 2
    text = printed(odd[1], *command, tmp_path / "rows.csv")
    cells = [row[-1] for row in csv.reader(io.StringIO(text, newline=""))][-len(rows) :]
    assert cells == [f"'{label}" if label.startswith("=") else label for label in labels]


def test_cmake_takes_the_folder(odd, tmp_path):
    cpp = shutil.copytree(odd[1] / "cpp", tmp_path / "é b")  # CMake itself takes no ; in a path
    assert "Generating done" in printed(cpp, "cmake", "-S", ".", "-B", "build")


def test_labels_reach_matlab_as_text(odd):
    script = "test_odd; help odd; [~, label] = odd(ones(1, 8)); printf('<%s>', label{1})"
    (label,) = mlp(**OPTIONS).predict(pd.DataFrame(np.ones((1, 8)), columns=ODD))
    said = printed(odd[1] / "mex", "octave", "--no-gui", "--no-init-file", "-q", "--eval", script)
    assert "self-test passed" in said
    assert said.endswith(f"<{label}>")


@pytest.mark.parametrize(
    "file",
    [
        "keras_model.h5",
        "model.h5",
        "class.h5",
        "2 layers (final).h5",
        "main.h5",
        "std.h5",
        "模型.h5",
    ],
)
def test_awkward_file_names_export(tmp_path, monkeypatch, file):
    monkeypatch.chdir(tmp_path)
    (tmp_path / file).write_bytes(KERAS_EXAMPLE.model.read_bytes())
    report = core.port(file, build=False)
    assert report.output == file.replace(".h5", "_port")
    command = "g++", "-std=c++17", "-fsyntax-only", "main.cpp"
    assert printed(tmp_path / report.output / "cpp", *command) == ""
