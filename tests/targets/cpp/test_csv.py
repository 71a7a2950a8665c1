"""What the program prints for a table. tests/data/test_readers.py tests how it reads one."""

import csv

import numpy as np
import pytest

from core.graph import Graph, ops
from core.network import Classifier, Signal
from tests.targets.cpp.ports import branched, dense, export, exported, port_of, recurrent, run

ROWS = b"1,2,3,4,5,6,7,8\n-1,0.5,3e-1,4,5,6,7,0\n"


@pytest.fixture
def predict(tmp_path):
    def predict(text, built=None, status=0):
        built = built or exported(dense)
        (tmp_path / "x.csv").write_bytes(text)
        return run(built.folder / built.name, "x.csv", cwd=tmp_path, status=status)

    return predict


@pytest.mark.parametrize("kind", [dense, recurrent, branched])
def test_each_row_gets_its_outputs(kind):
    built = exported(kind)
    inputs, outputs = built.samples(9)
    rows, wanted = (np.hstack([x.reshape(9, -1) for x in xs]) for xs in (inputs, outputs))
    text = "\n".join(",".join(map(str, row)) for row in rows)
    printed = run(built.folder / built.name, "-", input=text).stdout
    got = np.loadtxt(printed.splitlines(), delimiter=",")
    np.testing.assert_allclose(
        got[:, : wanted.shape[1]], wanted, atol=built.port.self_test.tolerance
    )


def test_a_value_beyond_float32_is_an_error(predict):
    assert len(predict(ROWS.replace(b"0.5", b"3.4028235e38")).stdout.splitlines()) == 2
    assert "is too large" in predict(ROWS.replace(b"0.5", b"1e39"), status=2).stderr


def test_a_nan_output_gets_no_label_and_leaves_other_rows_alone(predict):
    first, *others = predict(b"inf,-inf,inf,-inf,inf,-inf,inf,-inf\n" + ROWS).stdout.splitlines()
    assert first.removeprefix("-") == "nan,"
    assert others == predict(ROWS).stdout.splitlines()


def test_a_bad_token_is_named_by_its_line(predict):
    text = b"1," * 33 + b"1\n" + b"10," * 33 + b"1\n"
    assert "line 2: a token id" in predict(text, exported(branched), status=2).stderr


def test_a_multilabel_model_gives_label_sets_and_imputes_one_column(predict, tmp_path):
    def multilabel(random):
        x = ops.placeholder((3,))
        is_imputed = ops.apply("isnan", x) * np.float32([1, 0, 0])
        graph = Graph((x,), (ops.where(is_imputed, 1.0, x),))
        classifier = Classifier("multilabel", (7, 'a "b"', "=c"))
        return graph, [Signal("x", x.shape, imputed=True)], classifier

    built = export(port_of(multilabel, optimize="size"), "cpp", tmp_path / "cpp")
    lines = predict(b"1e-8,0,0.5\nNA,0.6,0.9\n0,0.6,0\n", built).stdout.splitlines()
    assert [row[3:] for row in csv.reader(lines)] == [[""], ['7;a "b";\'=c'], ['a "b"']]
    assert "line 2 has no value" in predict(b"1,1,1\n1,NA,1\n", built, status=2).stderr
