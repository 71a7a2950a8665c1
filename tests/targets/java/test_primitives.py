"""The runtime against the evaluator."""

import numpy as np
import pytest

from core.check.tolerance import compute_errors
from core.graph import Graph, evaluate, ops
from core.targets.java.model_json import write_model
from tests.targets.java import graphs
from tests.targets.java.ports import java, make_port, output_of, program, samples

SPECIAL = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1, -1, 1e30, -1e30, 88.7, -88.7, 100, -100, 1e-30]
CURVES = "exp", "expm1", "tanh", "sigmoid", "erf"


def special_values():
    x, other = (np.array(grid).reshape(-1, 1, 1) for grid in np.meshgrid(SPECIAL, SPECIAL))
    return graphs.functions(), [np.tile(values, (1, 5, 7)) for values in (x, other)]


def spoiled_rows(graph):
    inputs = samples(graph, 70)
    for x in inputs:
        x.reshape(70, -1)[[3, 30, 31], [0, 1, -1]] = np.nan, np.inf, np.nan
    return graph, inputs


def curves():
    x = ops.placeholder((1000,))
    sizes = np.concatenate([np.geomspace(1e-30, 1, 20_000), np.linspace(0, 87, 80_000)])
    values = np.concatenate([sizes, -sizes]).reshape(-1, 1000)
    return Graph((x,), tuple(ops.apply(name, x) for name in CURVES)), [values]


CASES = {make.__name__: (graph := make(), samples(graph, 70)) for make in graphs.GRAPHS} | {
    "special_values": special_values(),
    "spoiled_products": spoiled_rows(graphs.products()),
    "spoiled_windows": spoiled_rows(graphs.windows()),
    "spoiled_reductions": spoiled_rows(graphs.reductions()),
    "curves": curves(),
}


def inputs_of(name):
    return [x.astype(np.float32) for x in CASES[name][1]]


@pytest.fixture(scope="module", params=["float32", "float32 -XX:-UseFMA", "float64"])
def probed(request, jar_for, tmp_path_factory):
    """One JVM runs every case: its precision, its folder, and what it printed."""
    precision, *flags = request.param.split()
    root = tmp_path_factory.mktemp("probe")
    for name, (graph, _) in CASES.items():
        (root / name).mkdir()
        with np.errstate(all="ignore"):
            write_model(make_port(graph, precision=precision), root / name / "model.json")
        for at, x in enumerate(inputs_of(name)):
            x.astype(precision).tofile(root / name / f"x{at}")
    source = program("Probe.java", root, precision)
    done = java(*flags, "-cp", jar_for(precision), source, *CASES, cwd=root, quick=False)
    return precision, root, output_of(done).splitlines()


def answers(probed, name, dtype):
    precision, root, _ = probed
    with np.errstate(all="ignore"):
        for at, wanted in enumerate(evaluate(CASES[name][0], inputs_of(name), dtype)):
            yield np.fromfile(root / name / f"y{at}", precision).reshape(wanted.shape), wanted


def get_column_scales(expected):
    """Each column's largest magnitude, but at least 1 or the largest of all columns."""
    leading_axes = tuple(range(max(1, expected.ndim - 1)))
    columns = np.abs(expected).max(leading_axes, initial=0, where=np.isfinite(expected))
    return np.maximum(columns, min(1, columns.max()) or 1)


@pytest.mark.parametrize("name", [name for name in CASES if name != "special_values"])
def test_it_gives_the_evaluators_answers(probed, name):
    limit = {"float32": 2e-5, "float64": 1e-13}[probed[0]]
    for index, (actual, expected) in enumerate(answers(probed, name, np.float64)):
        errors = compute_errors(actual, expected, get_column_scales(expected))
        assert errors.max() < limit, f"output {index}"


def test_functions_treat_nan_infinity_and_huge_values_as_numpy_does(probed):
    for got, wanted in answers(probed, "special_values", probed[0]):
        np.testing.assert_allclose(got, wanted, rtol=1e-6, atol=1e-37)


def test_curves_keep_their_relative_accuracy(probed):
    units = {"float32": 3, "float64": 32}[probed[0]]
    for name, (got, wanted) in zip(CURVES, answers(probed, "curves", np.float64), strict=True):
        assert (abs(got - wanted) <= units * abs(np.spacing(wanted.astype(got.dtype)))).all(), name


def test_no_answer_depends_on_the_batch_the_threads_or_earlier_calls(probed):
    lines = probed[2]
    assert len(lines) == 8 * len(CASES)
    assert [line for line in lines if not line.endswith(": same")] == []
