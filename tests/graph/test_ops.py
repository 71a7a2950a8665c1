import itertools

import numpy as np
import pytest

from core.errors import Refusal
from core.graph import Graph, State, evaluate, ops

RNG = np.random.default_rng(0)


def run(build, *arrays):
    inputs = tuple(ops.placeholder(x.shape[1:]) for x in arrays)
    return evaluate(Graph(inputs, (build(*inputs),)), arrays)[0]


@pytest.mark.parametrize(
    "key", [np.s_[1], np.s_[::-1, 1:3], np.s_[..., -1], np.s_[None, :, 3:0:-2, None], np.s_[:]]
)
def test_indexing_follows_numpy(key):
    x = RNG.normal(size=(2, 3, 4, 5))
    np.testing.assert_array_equal(run(lambda t: t[key], x), [sample[key] for sample in x])


def test_opposite_transposes_cancel():
    x = ops.placeholder((2, 3, 4))
    assert ops.moveaxis(ops.moveaxis(x, 0, -1), -1, 0) is x


def test_padding_and_repeating_follow_numpy():
    x = RNG.normal(size=(2, 3, 4))
    padded = run(lambda t: ops.pad(t, [(1, 2), (3, 0)], 7), x)
    np.testing.assert_array_equal(padded, np.pad(x, [(0, 0), (1, 2), (3, 0)], constant_values=7))
    np.testing.assert_array_equal(
        run(lambda t: ops.repeat(t, [2, 3]), x), x.repeat(2, 1).repeat(3, 2)
    )


@pytest.mark.parametrize("equation", ["abc,acd->adb", "abc,dce->bed", "abc,dec->a"])
def test_einsum_follows_numpy(equation):
    sizes = dict(zip("abcde", (2, 3, 4, 5, 6), strict=True))
    a, b = (RNG.normal(size=(2, *map(sizes.get, t))) for t in equation[:7].split(","))
    wanted = [np.einsum(equation, *pair) for pair in zip(a, b, strict=True)]
    np.testing.assert_allclose(run(lambda *t: ops.einsum(equation, *t), a, b), wanted)


@pytest.mark.parametrize(
    ("size", "stride", "gap", "crop"), list(itertools.product((1, 3, 4), (1, 2, 3), (1, 2), (0, 2)))
)
def test_transposed_convolution_scatters_each_input(size, stride, gap, crop):
    x, kernel, bias = (RNG.normal(size=shape) for shape in [(2, 5, 3), (size, 3, 4), 4])
    wanted = np.zeros((2, 40, 4)) + bias
    for i, tap in itertools.product(range(5), range(size)):
        wanted[:, i * stride + tap * gap] += x[:, i] @ kernel[tap]
    got = run(lambda t: ops.conv_transpose(t, kernel, bias, stride, gap, [crop], [18]), x)
    np.testing.assert_allclose(got, wanted[:, crop : crop + 18])


def test_average_pooling_leaves_out_the_padding():
    x = np.array([[[1.0], [3.0], [8.0]]])
    assert run(lambda t: ops.pool("average", t, 2, 2, "same"), x).ravel().tolist() == [2, 8]


def test_a_scan_carries_its_state():
    def running_sum(x):
        return ops.scan(lambda s, c: ([c[0] + s[0]],) * 2, [x], [ops.full((2,), 0)])[1][0]

    x = RNG.normal(size=(3, 4, 2))
    np.testing.assert_allclose(run(running_sum, x), x.cumsum(1))


def test_a_stateful_graph_takes_rows_as_calls():
    x, total = ops.placeholder((1,)), ops.placeholder((1,))
    graph = Graph((x,), (total + x,), (State(total, total + x),))
    assert evaluate(graph, [np.ones((3, 1))])[0].ravel().tolist() == [1, 2, 3]


@pytest.mark.parametrize("token", [-1, 3, np.nan])
def test_an_id_outside_the_table_is_refused(token):
    with pytest.raises(Refusal, match="ids from 0 to 2"):
        run(lambda ids: ops.take(np.eye(3), ids), np.array([[0, token]]))
