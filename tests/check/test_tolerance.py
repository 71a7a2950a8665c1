"""The scale of a value, and what other rows and columns can and cannot do to its tolerance."""

import numpy as np
import pytest

from core.check.scales import build_scale_graph, evaluate_with_scales
from core.check.tolerance import ErrorMeasure, compute_errors, get_row_errors
from core.graph import Graph, State, evaluate, ops
from core.network import Classifier
from tests.check.helpers import network_of, weights

NAN, INF = np.nan, np.inf


def get_scales(function, *rows):
    graph = network_of(function, np.shape(rows[0])).graph
    return evaluate_with_scales(build_scale_graph(graph), [np.array(rows, float)], 0)[1][0]


def find_failing_rows(network, x, outputs, arithmetic="float32"):
    measure = ErrorMeasure(network, [x], None, arithmetic, "float32")
    return np.flatnonzero(get_row_errors(measure.measure(outputs)) > measure.tolerance).tolist()


@pytest.mark.parametrize(
    ("actual", "expected", "error"),
    [(2.5, 2, 0.25), (NAN, 2, INF), (INF, 2, INF), (2, NAN, INF), (NAN, NAN, 0), (INF, INF, 0)],
)
def test_error_of_one_value(actual, expected, error):
    assert compute_errors(np.array([actual]), np.array([expected]), np.array([2.0])) == error


@pytest.mark.parametrize(
    ("function", "row", "scales"),
    [
        (lambda x: x * 2.0, [1e5, 1e-6], [2e5, 2e-6]),
        (lambda x: ops.dense(x, np.array([[4.0], [-3]])), [3, 4], [12 * 2**0.5]),  # cancellation
        (lambda x: ops.relu(ops.dense(x, np.array([[3.0], [4]]))), [-1, -1], [5]),
        (lambda x: ops.dense(x, np.array([[3.0], [4]])) * 10.0 + 1.7e9, [1, 1], [50]),
        (lambda x: (x - 1.7e9) / 100.0, [1.7e9], [1]),
        (lambda x: ops.apply("sigmoid", x), [-30], [10 / (1 + np.exp(30))]),
        (lambda x: ops.apply("tanh", x), [-9999], [1]),
        (lambda x: ops.reduce("prod", x - x[::-1], 0, keepdims=True), [3, 4], [5 * 2**0.5]),
    ],
)
def test_the_scale_is_that_of_the_terms(function, row, scales):
    assert get_scales(function, row)[0] == pytest.approx(scales)


def test_an_amplifying_layer_does_not_enlarge_the_scale_behind_a_product():
    def model(x):
        return ops.dense(ops.dense(x, np.array([[1.0], [-1]])), np.array([[1.0]]))

    assert get_scales(model, [1e9 + 2, 1e9])[0] == pytest.approx([2])


def test_nan_at_one_position_leaves_the_scale_of_the_others():
    scales = get_scales(lambda x: ops.dense(x, np.array([[4.0], [-3]])), [[3, 4], [NAN, 1]])
    assert scales[0, 0] == pytest.approx([12 * 3**0.5])


def test_scales_pass_through_loops_and_states():
    def accumulate(x):
        return ops.scan(lambda step, total: ([total[0] + step[0]], []), [x], [ops.full((1,), 0)])[
            0
        ][0]

    assert get_scales(accumulate, [[3.0], [-4], [0]])[0] == pytest.approx([5])
    x, state = ops.placeholder((1,)), ops.placeholder((1,))
    graph = Graph((x,), (total := x + state,), (State(state, total),))
    scales = evaluate_with_scales(build_scale_graph(graph), [np.array([[3.0], [-4]])], 0)[1][0]
    assert scales.ravel() == pytest.approx([3, 5])


@pytest.mark.parametrize("outlier_count", [0, 1, 40, 400])
def test_outlier_rows_hide_nothing(outlier_count):
    network = network_of(
        lambda x: ops.dense(ops.relu(ops.dense(x, weights(4, 16))), weights(16, 2))
    )
    x = np.concatenate([weights(40, 4), weights(outlier_count, 4, seed=1) * 9999])
    (y,) = evaluate(network.graph, [x], np.float32)
    assert find_failing_rows(network, x, [y]) == []
    y[7, 1] += 0.01
    assert find_failing_rows(network, x, [y]) == [7]


@pytest.mark.parametrize(
    "last_layer",
    [lambda y: y * np.array([1e5, 1e-6]), lambda y: ops.softmax(y + np.array([0, -30.0]))],
    ids=["regressor", "probabilities"],
)
def test_a_large_column_hides_nothing(last_layer):
    network, x = network_of(lambda x: last_layer(ops.dense(x, weights(4, 2)))), weights(3, 4)
    (y,) = evaluate(network.graph, [x], np.float32)
    assert find_failing_rows(network, x, [y]) == []
    assert find_failing_rows(network, x, [y * np.float32([1, 1.01])]) == [0, 1, 2]


def test_an_offset_in_the_bias_hides_nothing():
    network = network_of(lambda x: ops.dense(x, weights(4, 1) * 10, np.float32([101325])))
    (y,) = evaluate(network.graph, [x := weights(50, 4)], np.float32)
    assert find_failing_rows(network, x, [y]) == []
    assert len(find_failing_rows(network, x, [y + 2])) == 50


def test_one_columns_rounding_does_not_widen_another():
    network = network_of(lambda x: (x + np.array([256.0, 0])) - np.array([256.0, 0]), (2,))
    (y,) = evaluate(network.graph, [x := np.abs(weights(8, 2)) / 10 + 0.05], np.float32)
    assert find_failing_rows(network, x, [y]) == []
    assert len(find_failing_rows(network, x, [y * np.float32([1, 1.0003])])) == 8


def test_a_float32_port_may_round_a_probability_near_1():
    def get_both_classes(x):
        probability = ops.apply("sigmoid", x)
        return ops.concatenate([1.0 - probability, probability])

    network = network_of(get_both_classes, (1,), "float64", Classifier("largest", (0, 1)))
    x = weights(200, 1) * 5 - 20
    assert find_failing_rows(network, x, evaluate(network.graph, [x], np.float32), "float64") == []


def test_a_float32_port_may_not_round_a_timestamp():
    network, x = network_of(lambda x: x * 100.0 + 1.7e9, (1,), "float64"), weights(5, 1)
    assert find_failing_rows(network, x, evaluate(network.graph, [x], np.float32), "float64")


def test_tensorflows_elu_near_zero_is_no_false_alarm():
    network, x = network_of(lambda x: ops.apply("expm1", x)), -np.abs(weights(50, 4)) * 1e-5
    assert find_failing_rows(network, x, [np.exp(x) - 1]) == []
