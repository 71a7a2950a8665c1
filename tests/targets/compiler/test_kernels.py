import numpy as np
import pytest

from core.graph import Graph, evaluate, ops
from core.graph.functions import FUNCTIONS
from tests.targets.compiler.engine import Engine
from tests.targets.compiler.random_graphs import KINDS, Maker

BUILDS = {
    "gcc": {},
    "double": {"precision": "float64"},
    "clang": {"command": ["clang++"]},
    "plain": {"command": ["g++", "-DPORTGUI_PLAIN"]},
    "size": {"optimize": "size"},
    "fast-math": {"command": ["g++", "-ffast-math", "-nostartfiles"]},
    "unoptimised": {"command": ["g++", "-O0"]},
}


@pytest.mark.parametrize(("seed", "build"), list(enumerate(BUILDS)))
def test_random_graphs_agree_with_the_evaluator(seed, build, tmp_path):
    maker = Maker(seed)
    Engine(maker.graph(KINDS), tmp_path, **BUILDS[build]).check(maker.samples(3))


@pytest.mark.parametrize("seed", range(2))
def test_tiles_of_samples_agree_with_the_evaluator(seed, tmp_path):
    maker = Maker(seed)
    engine = Engine(maker.graph(["mlp", "mlp", "recurrent", "lookup", "reduction"]), tmp_path)
    assert engine.program.tile > 1
    engine.check(maker.samples(engine.program.tile + 37))


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_samples_across_lanes_agree_with_the_evaluator(precision, tmp_path):
    maker = Maker(3)
    engine = Engine(maker.graph(["narrow", "narrow", "narrow_recurrent"]), tmp_path, precision)
    assert "across the vector lanes" in engine.program.layers
    engine.check(maker.samples(2 * engine.program.tile + 11))


def test_a_deep_layer_is_split(tmp_path):
    maker = Maker(0)
    x = maker.input(2500)
    engine = Engine(Graph((x,), (ops.relu(maker.dense(x, 100)),)), tmp_path)
    assert len(engine.program.steps) == 3
    engine.check(maker.samples(11))


def test_raw_inputs_on_a_large_offset_keep_their_digits(tmp_path):
    maker = Maker(0)
    x, kernel = maker.input(60, 16), np.multiply.outer([1, -2, 1], np.eye(16))
    graph = Graph((x,), (ops.conv(x, kernel),))
    Engine(graph, tmp_path).check([maker.rng.integers(100_000, 100_010, (2, 60, 16))])


@pytest.mark.parametrize("build", ["gcc", "clang", "double"])
def test_rows_after_a_relu_agree_whether_few_or_most_are_zero(build, tmp_path):
    maker = Maker(0)
    sizes = [(64, 64), (45, 140), (70, 50)]
    outputs = [maker.dense(ops.relu(maker.input(29, depth)), units) for depth, units in sizes]
    engine = Engine(Graph(tuple(maker.inputs), tuple(outputs)), tmp_path, **BUILDS[build])
    assert "pointwise<" in engine.program.layers
    engine.check([(x.T + np.array([0, 2, -9])).T for x in maker.samples(3)])


def test_a_stream_agrees_with_the_evaluator(tmp_path):
    maker = Maker(0)
    Engine(maker.graph(["streaming"] * 3), tmp_path).check(maker.samples(9))


@pytest.mark.parametrize("build", ["gcc", "double", "plain"])
def test_functions_are_accurate_from_tiny_to_infinite_inputs(build, tmp_path):
    sizes = np.concatenate([np.geomspace(1e-30, 1e30, 301), np.linspace(0, 20, 401), [np.inf]])
    x = np.concatenate([sizes, -sizes, [np.nan]]).astype(np.float32)[None]
    inputs = [x, np.roll(x, 5, axis=1), np.roll(x, 11, axis=1)]
    operands = tuple(ops.placeholder(x.shape[1:]) for _ in inputs)
    arity = {name: getattr(f, "nin", 3 if name == "select" else 1) for name, f in FUNCTIONS.items()}
    graph = Graph(operands, tuple(ops.apply(name, *operands[:n]) for name, n in arity.items()))
    engine = Engine(graph, tmp_path, **BUILDS[build])
    with np.errstate(over="ignore"):
        wanted = [y.astype(engine.dtype) for y in evaluate(graph, inputs)]
    facts = np.finfo(engine.dtype)
    for level in engine.levels:
        for name, got, y in zip(FUNCTIONS, engine.run(level, inputs), wanted, strict=True):
            np.testing.assert_allclose(got, y, 5 * facts.eps, 2 * facts.tiny, err_msg=name)


def test_a_row_of_nan_stays_nan_and_changes_no_other_row(tmp_path):
    maker = Maker(0)
    x = maker.input(200)
    graph = Graph((x,), (ops.softmax(maker.dense(ops.relu(maker.dense(x, 128)), 5)),))
    engine, [clean] = Engine(graph, tmp_path), maker.samples(20)
    spoiled = clean.copy()
    spoiled[:4] = np.nan
    for level in engine.levels:
        [before], [after] = engine.run(level, [clean]), engine.run(level, [spoiled])
        assert np.isnan(after[:4]).all()
        np.testing.assert_array_equal(after[4:], before[4:])


def test_an_id_outside_its_table_is_an_error(tmp_path):
    ids = ops.placeholder((2,))
    engine = Engine(Graph((ids,), (ops.take(np.eye(3), ids),)), tmp_path)
    assert engine.run(0, [[[0, 2.9]]])[0].tolist() == [[[1, 0, 0], [0, 0, 1]]]
    for token in -1, 3, np.nan, np.inf, 1e30:
        assert engine.run(0, [[[0, token]]]) is None
