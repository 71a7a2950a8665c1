"""Lambda layers and --lambda. bytecode.json holds the same functions from each Python."""

import base64
import json
import marshal
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.readers.keras.build import (
    functional,
    layer,
    numbers,
    opened,
    predict,
    problems,
    sequential,
)

BYTECODE = json.loads(Path(__file__).with_name("bytecode.json").read_text())
EXPRESSIONS = {
    "arithmetic": "x / 127.5 - 1",
    "slice": "x[:, -1, :]",
    "statements": "K.concatenate([K.mean(-x[:, -1:][:, ::2], axis=1, keepdims=True) * 0.5"
    " + x[:, :1] ** 2, K.cast(x[:, -1:] >= 0, 'float32')], axis=-1)",
    "imports": "tensorflow.math.abs(keras.backend.permute_dimensions(x, [0, 2, 1]))[..., None]",
    "comparisons": "(x < 1) * (x != -1) + (x > 2) % 3",
}
X = numbers(2, 4, 3)


def stored(file, code, defaults=None, closure=None):
    return sequential(file, X.shape[1:], layer("Lambda", function=[code, defaults, closure]))


@pytest.mark.parametrize("python", BYTECODE)
def test_bytecode_of_each_python(file, python):
    for name, expression in EXPRESSIONS.items():
        extras = ([2], [0.5]) if name == "statements" else ()
        network = opened(stored(file, BYTECODE[python][name], *extras))
        assert network.problems == ()
        assert network.layers[1].settings == {"expression": expression}
    assert "branches" in problems(stored(file, BYTECODE[python]["branch"]))[0]
    (message,) = problems(stored(file, BYTECODE[python]["global"]))
    assert "'SCALE', whose value is not in the file" in message
    assert "--lambda 'a=EXPRESSION'" in message


def test_bytecode_as_a_raw_string(file):
    code = base64.b64decode(BYTECODE["3.6"]["arithmetic"]).decode("raw_unicode_escape")
    assert_allclose(predict(stored(file, code), X), X / 127.5 - 1, rtol=1e-6)


def test_neither_stored_nor_typed_code_runs(file, tmp_path):
    source = f"open({str(tmp_path / 'marker')!r}, 'w').write('ran') and x"
    for body in source, source.removesuffix(" and x"):
        (code,) = [c for c in compile(f"lambda x: {body}", "", "eval").co_consts if c]
        assert problems(stored(file, base64.b64encode(marshal.dumps(code)).decode()))
        assert problems(file, lambdas={"a": body})
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize(
    ("expression", "wanted"),
    [
        ("3 * x**2", 3 * X**2),
        ("mean(x, axis=1) / sqrt(x.shape[-1])", X.mean(1) / np.sqrt(3)),
        ("K.sqrt(x)", np.sqrt(np.maximum(X, 0))),
        ("x - [1, 2, 3]", X - [1, 2, 3]),
        ("tf.reshape(x, (tf.shape(x)[0], -1))", X.reshape(2, -1)),
        ("K.reshape(x, (-1, 2, 6))", X.reshape(-1, 2, 6)),
        ("argmax(x, axis=1)", X.argmax(1)),
        ("where(x > 0, x // 0.3, sign(x))", np.where(X > 0, X // 0.3, np.sign(X))),
        ("cast(x * 4, 'int32')", np.trunc(X * 4)),
        ("K.batch_dot(x, x, axes=2)", X @ X.mT),
        ("tf.nn.space_to_depth(x[:, :2, :2, None], 2)", X[:, :2, :2].reshape(2, 1, 1, 4)),
    ],
)
def test_typed_formulas(file, expression, wanted):
    y = predict(stored(file, "unreadable"), X, lambdas={"a": expression})
    assert_allclose(y, wanted, atol=1e-6)


def test_a_formula_of_several_inputs_replaces_a_custom_layer(file):
    functional(file, [[2], [2]], (layer("Distance"), ["x0", "x1"]))
    assert_allclose(predict(file, [[1, 5]], [[3, 1]], lambdas={"a": "abs(x0 - x[1])"}), [[2, 4]])


@pytest.mark.parametrize(
    "expression",
    [
        "x - mean(x)",
        "x - mean(x, axis=0)",
        "x[0]",
        "x[::-1]",
        "x[..., 0, 0, 0]",
        "x / K.shape(x)[0]",
        "x + x[:, 0]",
        "x * [[[1]], [[2]]]",
        "reshape(x, (-1, 3))",
        "transpose(x)",
        "concatenate([x, x])",
        "squeeze(x[:, :1])",
        "x[:, 0] @ x[:, 1]",
        "einsum('bij,cij->bc', x, x)",
        "tile(x, [2, 1, 1])",
    ],
)
def test_rows_of_a_batch_never_mix(file, expression):
    (message,) = problems(stored(file, ""), lambdas={"a": expression})
    assert "batch" in message


@pytest.mark.parametrize(
    "expression",
    ["x +", "x.__class__", "[y for y in x]", "max(x, 1)", "x ^ x", "'x' * 9", "-" * 9000 + "x"],
)
def test_other_expressions_are_refused(file, expression):
    assert len(problems(stored(file, ""), lambdas={"a": expression})) == 1
