"""Verdicts, accuracy and chart data, given the original's answer."""

from dataclasses import replace

import numpy as np
import pytest

from core.check import Sampler
from core.check.original.messages import Answer
from core.data import Samples
from core.errors import Refusal
from core.graph import evaluate, ops
from core.network import Classifier, ReadOptions
from core.report import WorstSample
from tests.check.helpers import Evaluating, checked, network_of, weights

X = weights(20, 4)
DOUBLING = network_of(lambda x: x * 2.0)


def check(network=DOUBLING, data=None, spoil=None, precision=None, **answer):
    def reply(question):
        exact = {
            "outputs": evaluate(network.graph, question.inputs),
            "precision": network.precision,
        }
        return Answer("Original 1", **(exact | answer)), None

    return checked(network, data, Evaluating(spoil), precision, reply)


def test_agrees():
    report, result = check()
    assert (result.status, result.reason, result.error) == ("agrees", "", 0)
    assert (report.samples, report.tolerance, result.histogram.exact) == (1024, 1e-4, 1024)
    assert (report.reference.name, report.reference.is_original) == ("Original 1", True)
    assert report.machine.cpu


@pytest.mark.parametrize(
    ("original", "port", "limit"),
    [("float64", "float64", 1e-9), ("float64", "float32", 1e-4), ("float32", "float64", 1e-4)],
)
def test_the_limit_is_tight_only_where_both_sides_are_float64(original, port, limit):
    network = replace(DOUBLING, precision=original)
    for factor, status in (0.5, "agrees"), (2, "disagrees"):
        report, result = check(network, None, lambda y, f=factor: y * (1 + f * limit), port)
        assert (result.status, report.tolerance) == (status, limit)


def test_the_originals_rounding_widens_the_tolerance_and_says_so():
    report, result = check(network_of(lambda x: (x + 256.0) - 256.0), Samples((X,)))
    assert (result.status, report.tolerance) == ("agrees", 1e-4)
    assert "amplifies its own rounding" in report.notes[0]


def test_precision_that_the_port_gave_up_does_not_widen_the_tolerance():
    network = network_of(lambda x: (x + 256.0) - 256.0, precision="float64")
    _, result = check(network, Samples((X,)), precision="float32")
    assert result.status == "disagrees"
    assert "--precision float64" in result.reason


@pytest.mark.parametrize("data", [Samples((X,)), None])
def test_the_tolerance_never_widens_past_one_percent(data):
    _, result = check(network_of(lambda x: (ops.apply("sin", x) + 4e6) - 4e6), data)
    assert result.status == "disagrees"
    assert "own rounding" in result.reason


def test_only_random_samples_may_be_skipped_where_rounding_decides():
    network = network_of(lambda x: ops.apply("sin", ops.apply("floor", x * x * 1000.1)), (100,))
    report, result = check(network)
    assert result.status == "agrees"
    assert "rounding decides" in report.notes[-1]
    samples = Samples(tuple(Sampler(network).draw_check_samples()))
    assert check(network, samples)[1].status == "disagrees"


def test_outputs_that_do_not_vary_are_not_agreement():
    _, result = check(data=Samples((np.ones((5, 4)),)))
    assert result.status == "consistent"
    assert "hardly vary" in result.reason


def test_nan_from_the_port_disagrees():
    _, result = check(spoil=lambda y: np.where(y == y.max(), np.nan, y))
    assert (result.status, result.error) == ("disagrees", np.inf)
    assert sum(result.histogram.counts) == len(result.worst) == 1
    assert np.isfinite(result.scatter.y).all()


@pytest.mark.parametrize(
    ("answer", "recorded", "status", "name"),
    [
        ({"outputs": None, "doubt": "Cannot."}, False, "consistent", "evaluator"),
        ({"outputs": None, "doubt": "Cannot."}, True, "agrees", "recorded"),
        ({"half_precision": "float16"}, True, "agrees", "recorded"),
        ({"doubt": "Cannot."}, False, "consistent", "Original 1"),
        ({"doubt": "Cannot."}, True, "agrees", "recorded"),
        ({}, True, "agrees", "recorded"),
        ({}, False, "agrees", "Original 1"),
    ],
)
def test_the_best_reference_is_taken(answer, recorded, status, name):
    report, result = check(data=Samples((X,), (2 * X,) * recorded), **answer)
    assert result.status == status
    assert name in report.reference.name
    assert report.reference.is_original == (status == "agrees") == ("Cannot." not in result.reason)


def test_recorded_outputs_can_disagree():
    data = Samples((X,), (3 * X,))
    assert check(data=data, outputs=None, doubt="Cannot.")[1].status == "disagrees"
    assert check(data=data, half_precision="bfloat16")[1].status == "disagrees"
    _, result = check(data=data)
    assert result.status == "disagrees"
    assert "matches the file as Original 1 runs it" in result.reason
    assert "--input-scale" in result.reason


def test_recorded_outputs_outrank_a_rebuilt_reference_that_differs():
    assert check(data=Samples((X,), (2 * X,)), outputs=[3 * X])[1].status == "agrees"


@pytest.mark.parametrize(
    ("changes", "text"),
    [
        ({"assumptions": ("Layer 'pool' depends on the backend.",)}, "'pool'"),
        ({"options": ReadOptions(lambdas={"square": "x * 2"})}, "'square' was not checked"),
    ],
)
def test_only_recorded_outputs_confirm_an_assumption(changes, text):
    network = replace(DOUBLING, **changes)
    _, result = check(network)
    assert result.status == "consistent"
    assert text in result.reason
    assert check(network, Samples((X,), (2 * X,)))[1].status == "agrees"


def test_a_port_that_is_within_tolerance_but_less_accurate_fails():
    x = 0.5 + weights(200, 1) * 1e-5
    data = Samples((x,), truth=(x[:, 0] > 0.5) * 1, classifier=Classifier("threshold", (0, 1)))
    _, result = check(network_of(ops.relu, (1,)), data, lambda y: y + np.float32(4e-7))
    assert result.status != "disagrees"  # a few near ties
    data = replace(data, inputs=(x[:15],), truth=data.truth[:15])
    _, result = check(network_of(ops.relu, (1,)), data, lambda y: 1 - y)
    assert (result.status, result.accuracy) == ("disagrees", 0)
    assert result.error < 1e-4
    assert "accuracy is 0.0%" in result.reason


def test_each_column_of_a_regressor_is_scored():
    x = weights(10, 2) * np.float32([1000, 0.01]) + np.float32([0, 1000])
    _, result = check(
        network_of(ops.relu, (2,)), Samples((x,), truth=x), lambda y: y + np.float32([0, 0.02])
    )
    assert (result.status, result.error < 1e-4) == ("disagrees", True)
    assert "column 1" in result.reason


def test_rows_with_nan_or_infinity_are_counted_and_keep_their_numbers():
    x = X.copy()
    x[0, 1], x[3, 2], x[7, 3] = np.nan, np.inf, 100
    report, result = check(data=Samples((x,), truth=2 * X), spoil=lambda y: np.minimum(y, 150))
    assert (report.samples, report.samples_left_out) == (18, 2)
    (worst,) = result.worst
    assert worst == WorstSample(7, output=0, position=3, reference=200, port=150, error=0.25)


def test_only_imputed_nan_stays_in():
    def model(x):
        return ops.concatenate([ops.where(ops.apply("isnan", x[:1]), 0.5, x[:1]), x[1:]])

    x = X.copy()
    x[0, 0], x[1, 0], x[2, 1] = np.nan, np.inf, np.nan
    report, result = check(network_of(model, imputed=True), Samples((x,)))
    assert (result.status, report.samples_left_out) == ("agrees", 2)


def test_unusable_data_is_refused():
    with pytest.raises(Refusal, match="Every sample"):
        check(data=Samples((X * np.nan,)))
    tokens = network_of(lambda x: ops.take(weights(5, 2), x), (2,), vocabulary=5)
    with pytest.raises(Refusal, match=r"Sample 1 .* id 5"):
        check(tokens, Samples((np.array([[0.0, 4], [5, 1]]),)))


def scored(outputs, truth, classifier, spoil=None):
    x = np.array(outputs, np.float32)
    data = Samples((x,), truth=np.array(truth), classifier=classifier)
    return check(network_of(ops.relu, x.shape[1:]), data, spoil)


def test_the_most_probable_class():
    outputs = [[0.6, 0.4], [0.3, 0.7], [0.1, 0.9], [0.9, 0.1]]
    classes = Classifier("largest", ("no", "yes"))
    report, result = scored(outputs, [0, 0, 1, 0], classes, lambda y: y + np.array([0, 0.3]))
    assert (report.reference.accuracy, result.accuracy, result.labels_changed) == (0.75, 0.5, 1)
    assert vars(report.reference.confusion) == {"labels": ("no", "yes"), "counts": ((2, 1), (0, 1))}


def test_one_sigmoid_unit_is_1_above_a_half():
    _, result = scored([[0.5], [0.51], [0.2]], [0, 1, 1], Classifier("threshold", (0, 1)))
    assert result.accuracy == 2 / 3


def test_multilabel():
    outputs, classes = [[0.6, 0.9], [0.4, 0.1]], Classifier("multilabel", (0, 1))
    assert scored(outputs, [1, 0], classes)[1].accuracy == 1
    _, result = scored(outputs, [[True, True], [True, False]], classes)
    assert (result.accuracy, result.confusion) == (0.5, None)


def test_a_confusion_matrix_keeps_the_commonest_of_many_classes():
    truth = [*range(40), *range(10, 40)]
    _, result = scored(np.eye(40)[truth], truth, Classifier("largest", tuple(range(40))))
    assert result.confusion.labels == tuple(map(str, range(10, 40)))
    assert np.array_equal(result.confusion.counts, 2 * np.eye(30))


def test_regression():
    _, result = scored([[1], [2], [6], [9]], [[1], [3], [5], [np.nan]], None)
    fit = result.fit
    assert (fit.mae, fit.rmse, fit.r2) == pytest.approx((2 / 3, (2 / 3) ** 0.5, 0.75))
    assert (fit.points.x, fit.points.y, result.accuracy) == ((1, 3, 5), (1, 2, 6), None)


def test_chart_data_stays_small_and_keeps_the_outlier():
    x = weights(200_000, 4)
    x[123_456, 2] = 50
    _, result = check(data=Samples((x,)), spoil=lambda y: np.minimum(y * 1.00001, 60))
    assert len(result.scatter.x) <= 2000
    assert (100, 60) in zip(result.scatter.x, result.scatter.y, strict=True)
    assert sum(result.histogram.counts) + result.histogram.exact == len(x)
    assert (len(result.worst), result.worst[0].sample) == (10, 123_456)
