import numpy as np
import pytest

from core.graph import Graph, evaluate, ops
from core.graph import primitives as p
from core.passes import simplify
from tests.targets.compiler.random_graphs import KINDS, Maker


def simplified(maker, *outputs):
    """The simplified graph's operations, after checking that its answers are the same."""
    graph = Graph(tuple(maker.inputs), outputs, tuple(maker.states))
    simple, samples = simplify(graph), maker.samples(3)
    for got, wanted in zip(evaluate(simple, samples), evaluate(graph, samples), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-9, atol=1e-12)
    return [x for x in simple.tensors if not x.is_constant and x.op != p.Input()]


def kinds(tensors):
    return [type(x.op) for x in tensors]


@pytest.mark.parametrize("seed", range(20))
def test_random_graphs_keep_their_answers(seed):
    maker = Maker(seed)
    assert simplified(maker, *maker.graph([*KINDS, "streaming"]).outputs)


def test_normalisation_folds_into_the_layer_before():
    maker = Maker(0)
    y = (maker.dense(maker.input(4), 3) - maker.weights(3)) / maker.weights(3) + 2
    assert kinds(simplified(maker, y)) == [p.Dense]


def test_a_mean_is_not_folded_into_the_layer_after():
    maker = Maker(0)
    y = maker.dense(maker.input(4) - np.full(4, 1.7e9), 3)
    assert kinds(simplified(maker, y)) == [p.Map, p.Dense]


def test_a_scale_by_row_is_not_folded():
    maker = Maker(0)
    y = maker.dense(maker.input(3, 4), 3) * maker.weights(3, 1)
    assert kinds(simplified(maker, y)) == [p.Dense, p.Map]


def test_zero_padding_folds_into_a_convolution():
    maker = Maker(0)
    padded = ops.pad(maker.input(5, 6, 2), [(1, 0), (2, 3), (0, 0)])
    y = ops.conv(padded, maker.weights(3, 3, 2, 4), strides=2, padding="same")
    assert kinds(simplified(maker, y)) == [p.Conv]


def test_channels_first_leaves_one_transpose_at_each_end():
    maker = Maker(0)
    x = maker.input(3, 6, 7)
    for _ in range(3):
        y = ops.conv(ops.moveaxis(x, 0, -1), maker.weights(3, 3, 3, 3), padding="same")
        x = ops.relu(ops.moveaxis(y, -1, 0) * maker.weights(3, 1, 1))
    assert kinds(simplified(maker, x)).count(p.View) == 2


def test_a_convolution_stops_at_the_last_pooled_position():
    maker = Maker(0)
    y = ops.relu(ops.conv(maker.input(13, 2), maker.weights(3, 2, 4)))
    tensors = simplified(maker, ops.pool("max", y, 2, 2, "valid"))
    assert kinds(tensors) == [p.Conv, p.Pool, p.Map]
    assert tensors[0].shape == (10, 4)


def test_a_loop_loses_its_input_product_and_its_unread_results():
    maker = Maker(0)

    def step(now, carried):
        new = ops.apply("tanh", maker.dense(now[0], 3) + maker.dense(carried[0], 3))
        return [new], [new, new * 2]

    _, emitted = ops.scan(step, [maker.input(5, 40)], [ops.full((3,), 0)])
    product, loop, _ = simplified(maker, emitted[1])
    assert (type(product.op), product.shape) == (p.Dense, (5, 3))
    assert len(loop.op.body.outputs) == 2
