"""`java -jar`: the self-test, and the rows of a CSV file."""

import csv
import io
import os
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from core.graph import Graph, ops
from core.network import Classifier
from tests.fakes import ODD
from tests.targets.java import graphs
from tests.targets.java.ports import TARGET, java, make_port, mlp, output_of


@pytest.fixture
def jar_of(jar_for, tmp_path):
    """The runtime is the same for every model, so only the JSON files need swapping."""

    def repack(port):
        TARGET.generate(port, tmp_path)
        with zipfile.ZipFile(jar_for()) as old, zipfile.ZipFile(tmp_path / "net.jar", "w") as new:
            for name in old.namelist():
                fresh = tmp_path / name.removeprefix("net/")
                new.writestr(name, fresh.read_bytes() if name.endswith(".json") else old.read(name))
        return tmp_path / "net.jar"

    return repack


def echo(width, **settings):
    x = ops.placeholder((width,))
    return make_port(Graph((x,), (x,)), **settings)


def predict(jar, text):
    jar.with_name("rows.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return java("-Duser.language=de", "-jar", jar, "rows.csv", cwd=jar.parent)


def test_the_self_test_passes(jar_for, jar_of):
    for jar in jar_for("float64"), jar_of(make_port(graphs.stateful())):
        assert output_of(java("-jar", jar)).startswith("self-test passed: 3 samples")


@pytest.mark.parametrize("change", [1e-3, np.nan])
def test_the_self_test_fails_on_other_answers(jar_of, change):
    port = make_port(mlp(3, 3))
    self_test = replace(port.self_test, outputs=[port.self_test.outputs[0] + change])
    done = java("-jar", jar_of(replace(port, self_test=self_test)))
    assert (done.returncode, done.stdout[:16]) == (1, "self-test FAILED")


def test_a_table_is_read_as_utf_8_in_any_locale(jar_of):
    jar = jar_of(echo(2, signal={"features": ("höhe", "b")}))
    assert output_of(predict(jar, "b;note;HÖHE\n2,5;text;1\n")) == "1.0,2.5\n"


def test_an_invalid_row_stops_it(jar_of):
    done = predict(jar_of(echo(2)), "1,2\n1,1e39")
    assert (done.returncode, done.stdout) == (2, "1.0,2.0\n")
    assert done.stderr == 'rows.csv, line 2, column 2: "1e39" is too large\n'


def test_a_missing_value_that_reaches_the_outputs_stops_it(jar_of):
    done = predict(jar_of(echo(2, signal={"imputed": True})), "1,2\n1,NA")
    assert done.returncode == 2
    assert "line 2 has no value" in done.stderr


def test_a_multilabel_model_gives_label_sets(jar_of):
    jar = jar_of(echo(3, classifier=Classifier("multilabel", (7, 'a "b"', "=c"))))
    lines = output_of(predict(jar, "1e-8,0,0.5\n1,0.6,0.9\n0,0.6,0\n")).splitlines()
    assert [row[3:] for row in csv.reader(lines)] == [[""], ['7;a "b";\'=c'], ['a "b"']]


def test_labels_stay_text(jar_of):
    jar = jar_of(echo(len(ODD), classifier=Classifier("largest", tuple(ODD))))
    np.savetxt(rows := io.StringIO(), np.eye(len(ODD)), delimiter=",")
    printed = output_of(predict(jar, rows.getvalue()))
    wanted = [label.replace("=", "'=").replace("\r", "\n") for label in ODD]
    assert [row[-1] for row in csv.reader(io.StringIO(printed))] == wanted


def test_a_file_of_format_1_still_opens(jar_for, tmp_path):
    """The manual's example is the stored format."""
    manual = (Path(__file__).parents[3] / "docs/java.md").read_text("utf-8")
    (tmp_path / "net").mkdir()
    (tmp_path / "net/model.json").write_text(manual.split("```json")[1].split("```")[0])
    done = java("-cp", f"{tmp_path}{os.pathsep}{jar_for()}", "net.Main", "-", input="3,4\n-9,1\n")
    assert output_of(done) == "11.5\n0.0\n"
