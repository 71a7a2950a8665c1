"""The public methods of Model, called rightly and wrongly, and given damaged files."""

import json

import numpy as np
import pytest

from core.graph import Graph, evaluate, ops
from core.network import Classifier
from core.targets.java.model_json import write_model
from tests.targets.java import graphs
from tests.targets.java.ports import java, make_port, mlp, output_of, program

ROWS = np.array([[1, 2, 3], [-4, 0, 1]])

# Each changes the text of the 3-7-3 classifier.
DAMAGE = {
    "empty": (lambda text: "", "cut short"),
    "truncated": (lambda text: text[:-90], "cut short"),
    "trailing": (lambda text: text + "}", "the end of the file"),
    "binary": (lambda text: "\x89HDF\r\n\x1a\n", "not UTF-8"),
    "foreign": (lambda text: '{"class_name": "Sequential"}', "not a model.json from portgui"),
    "nested": (lambda text: '{"a": ' + "[" * 100_000, "levels deep"),
    "newer": (('"format": 1', '"format": 2'), "it has format 2"),
    "double": (("float32", "float64"), "not a float32 model"),
    "twice": (('"states": 0', '"states": 0, "states": 0'), "new in its object"),
    "shape": (('"shape": [3, 7]', '"shape": [3, 8]'), "node 1: its data does not fit"),
    "turned": (('"shape": [3, 7]', '"shape": [7, 3]'), "node 3: its shapes do not fit"),
    "huge": (('"shape": [3, 7]', '"shape": [65536, 65536]'), "too large"),
    "memory": (('"shape": [3]}', '"shape": [500000000]}'), "more working memory"),
    "cycle": (("[0, 1, 2]", "[3, 1, 2]"), "not earlier"),
    "op": (('"softmax"', '"softmin"'), "its op is not known"),
    "unlabelled": (('"0", ', ""), "labels do not fit"),
}


@pytest.fixture(scope="module")
def outcomes(jar_for, tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")
    x = ops.placeholder((1,))
    port = make_port(Graph((x,), (x,)), classifier=Classifier("threshold", (False, True)))
    write_model(port, folder / "threshold.json")
    write_model(make_port(graphs.stateful()), folder / "stateful.json")
    tokens = Graph((x,), (ops.take(np.array([10.0, 11, 12]), x),))
    write_model(make_port(tokens, inputs=[np.zeros((1, 1))]), folder / "tokens.json")
    text = jar_for().with_name("model.json").read_text()
    for name, (change, _) in DAMAGE.items():
        damaged = change(text) if callable(change) else text.replace(*change, 1)
        (folder / name).write_bytes(damaged.encode("latin-1"))
    (folder / "reformatted").write_text(json.dumps(json.loads(text), indent="\t", sort_keys=True))
    arguments = program("Calls.java", folder), *DAMAGE, "reformatted"
    printed = output_of(java("-Xmx200m", "-cp", jar_for(), *arguments, cwd=folder))
    return dict(line.split(": ", 1) for line in printed.splitlines())


def test_a_call_leaves_nothing_behind_for_the_next(outcomes):
    [wanted] = evaluate(mlp(3, 7, 3), [ROWS])
    [got] = json.loads(outcomes["rows"])
    np.testing.assert_allclose(got, wanted, rtol=1e-5)
    assert json.loads(outcomes["a"]) + json.loads(outcomes["b"]) == got
    assert outcomes["a"] == outcomes["a again"] == outcomes["reformatted"]


def test_threads_share_one_model(outcomes):
    assert outcomes["many threads"] == "[true]"


def test_labels_are_the_classes_and_nan_has_none(outcomes):
    first, last = np.array([0, 2, 5])[evaluate(mlp(3, 7, 3), [ROWS])[0].argmax(1)]
    assert outcomes["labels"] == f"[[{first}, null, {last}]]"
    assert outcomes["threshold"] == "[[False, True, null]]"


def test_it_tells_its_shapes(outcomes):
    assert outcomes["shapes"] == "[[[[3]], [[3]]]]"


def test_a_stream_is_its_calls_one_by_one(outcomes):
    assert outcomes["stream"] == outcomes["calls"]
    wanted = evaluate(graphs.stateful(), [ROWS])
    np.testing.assert_allclose(json.loads(outcomes["stream"]), wanted, rtol=1e-5)


def test_ids_are_truncated(outcomes):
    assert outcomes["id 2.9"] == "[[12.0]]"


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        ("short", "Sample 0 must have 3 values, but has 2"),
        ("null", "is null"),
        ("ragged", "Sample 1 must have 3 values, but has 4"),
        ("no rows", "at least one sample"),
        ("no batch", "at least one sample"),
        ("wrong batch", "Input 0 must have 6 values, but has 3"),
        ("overflowing batch", "must have 4294967298 values"),
        ("two inputs", "Expected 1 input arrays, but got 2"),
        ("no threads", "at least 1"),
        ("stateful rows", "call stream"),
        ("stateful run", "call stream"),
        ("no classifier", "not a classifier"),
        *(
            (f"id {id}", "ids from 0 to 2")
            for id in ("3.0", "-1.0", "NaN", "1.0E30", "on a thread")
        ),
        *((name, complaint) for name, (_, complaint) in DAMAGE.items()),
    ],
)
def test_bad_input_is_refused_with_its_cause(outcomes, call, complaint):
    assert outcomes[call].startswith("refused: ")
    assert complaint in outcomes[call]
