import numpy as np
import pytest

from core.check import Sampler, create_self_test
from core.check.comparison import batch_sizes
from core.graph import evaluate, ops
from core.network import Classifier
from tests.check.helpers import network_of, weights


def random_samples(network):
    return Sampler(network).draw_check_samples()


def imputed(x):
    return ops.where(ops.apply("isnan", x), weights(*x.shape), x)


def test_they_are_seeded():
    first, second = (random_samples(network_of(ops.relu))[0] for _ in range(2))
    assert first.shape == (1024, 4)
    assert np.array_equal(first, second)


def test_they_lie_around_the_scalers_own_statistics():
    mean, deviation = np.array([5e4, -3, 0.002]), np.array([100, 7, 1e-5])
    network = network_of(lambda x: ops.apply("tanh", (x[::-1] - mean) / deviation), (3,))
    scaled = (random_samples(network)[0][:, ::-1] - mean) / deviation
    assert np.abs(scaled.mean(0)).max() < 0.2
    assert scaled.std(0) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: ops.apply("sigmoid", ops.dense(x, weights(4, 2) * 1e-4)),
        lambda x: ops.apply("log", x),
        lambda x: ops.take(weights(9, 2), x[0]) * x[1],
    ],
    ids=["tiny weights", "positive inputs only", "one column of ids"],
)
def test_the_scale_makes_outputs_finite_and_varied(function):
    network = network_of(function)
    (y,) = evaluate(network.graph, random_samples(network))
    assert np.isfinite(y).all()
    assert np.ptp(y, axis=0).max() > 0.01 * np.abs(y).max()


def test_a_classifier_is_not_driven_into_saturation():
    classes = Classifier("largest", tuple(range(9)))
    network = network_of(
        lambda x: ops.softmax(ops.dense(x, weights(4, 9) * 300)), classifier=classes
    )
    plain, chosen = (
        (evaluate(network.graph, x)[0].max(1) < 0.99).mean()
        for x in ([weights(1024, 4)], random_samples(network))
    )
    assert chosen > 5 * plain


def test_token_ids_are_in_range_and_padded_at_either_end():
    network = network_of(lambda x: ops.take(weights(500, 2), x), (8,), vocabulary=500)
    (ids,) = random_samples(network)
    assert set(np.unique(ids)) == set(range(500))
    assert 0.2 < (ids[:, 0] == 0).mean() < 0.4
    assert 0.2 < (ids[:, -1] == 0).mean() < 0.4


def test_whole_steps_are_masked_where_the_model_masks():
    network = network_of(lambda x: ops.where(ops.apply("equal", x, -1.0), 0.0, x), (6, 3))
    masked = random_samples(network)[0] == -1
    assert 0.1 < masked.mean() < 0.5
    assert np.array_equal(masked.all(-1), masked.any(-1))


def test_only_imputed_columns_hold_nan_and_never_in_the_self_test():
    network = network_of(lambda x: ops.concatenate([imputed(x[:2]), x[2:]]), imputed=True)
    assert np.isnan(random_samples(network)[0]).any(0).tolist() == [True, True, False, False]
    assert np.isfinite(create_self_test(Sampler(network), "float32").inputs[0]).all()
    assert np.isfinite(random_samples(network_of(imputed))[0]).all()  # it only tests for NaN


def test_categorical_columns_hold_their_categories():
    (x,) = random_samples(network_of(ops.relu, categories={1: (2.0, 0.1)}))
    assert set(x[:, 1].tolist()) == {2, 0.1}


def test_a_huge_model_gets_few_samples_and_small_batches():
    network = network_of(lambda x: ops.dense(x, weights(512, 512)), (2048, 512))
    assert len(random_samples(network)[0]) == 2
    assert batch_sizes(network.graph, None) == (1,)


@pytest.mark.parametrize(
    ("rows", "sizes"),
    [(None, (1, 8, 64, 512)), (154, (1, 8, 64, 154)), (3, (1, 3, 8, 64)), (10**6, (1, 8, 64, 512))],
)
def test_batch_sizes(rows, sizes):
    assert batch_sizes(network_of(ops.relu).graph, rows) == sizes


@pytest.mark.parametrize(("precision", "limit"), [("float32", 1e-4), ("float64", 1e-9)])
def test_self_test(precision, limit):
    self_test = create_self_test(Sampler(network_of(ops.relu)), precision)
    (x,), (y,) = self_test.inputs, self_test.outputs
    assert (x.dtype, y.dtype, self_test.tolerance) == (precision, precision, limit)
    assert np.array_equal(y, np.maximum(x, 0))


def test_gates_are_not_saturated_by_a_misleading_scaler():
    """The scaler suggests inputs near 255, but the layer behind it was fitted to inputs near 1."""
    network = network_of(lambda x: ops.apply("tanh", ops.dense(x / 255.0, weights(4, 8) * 255)))
    (y,) = evaluate(network.graph, random_samples(network))
    assert (np.abs(y) < 1).mean() > 0.75


def test_an_ill_conditioned_magnitude_is_avoided():
    network = network_of(lambda x: ops.apply("sin", ops.dense(x, weights(4, 2) * 2e4)))
    assert random_samples(network)[0].std() < 0.2


def test_samples_keep_the_digits_that_the_original_keeps():
    for precision in "float32", "float64":
        (x,) = random_samples(network_of(ops.relu, precision=precision))
        assert (x.astype(np.float32) == x).all() == (precision == "float32")
