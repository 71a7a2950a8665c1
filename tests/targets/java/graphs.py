"""Graphs that between them take every primitive down each of its routes."""

import numpy as np

from core.graph import Graph, State, Tensor, ops
from core.graph import primitives as p
from core.graph.functions import FUNCTIONS

BINARY = ("add", "sub", "mul", "div", "max", "min", "less", "less_equal", "equal")


def weights(*shape):
    values = np.random.default_rng(shape).normal(size=shape) / np.sqrt(np.prod(shape[:-1]))
    return np.asarray(values, np.float32)


def dense(x, width):
    return ops.dense(x, weights(x.shape[-1], width), weights(width))


def conv(x, size, filters, **settings):
    return ops.conv(x, weights(*size, x.shape[-1], filters), weights(filters), **settings)


def depthwise(x, size, **settings):
    return ops.depthwise(x, weights(*size, x.shape[-1], 1), weights(x.shape[-1]), **settings)


def functions():
    x, other = ops.placeholder((5, 7)), ops.placeholder((5, 7))
    positive = ops.apply("abs", x) + 0.1
    operands = dict.fromkeys(BINARY, (x, other)) | {
        "pow": (positive, other),
        "select": (x < 0.5, x, other),
        **dict.fromkeys(("sqrt", "log", "log1p"), (positive,)),
    }
    return Graph((x, other), tuple(ops.apply(f, *operands.get(f, (x,))) for f in FUNCTIONS))


def broadcasts():
    x = ops.placeholder((6, 9, 5))
    outputs = []
    for whole in x, dense(x, 5):  # flat, then planar
        others = [0.25, weights(5), weights(9, 1), weights(6, 9, 5), ops.full((6, 9, 5), 2.0)]
        others += [x, x[0, 0], x[0, 0, 0], x[:, :1, :1], np.float32(3)]
        outputs += [ops.apply(f, whole, b) for f in ("add", "sub", "min") for b in others]
        outputs += [1.5 - whole, ops.where(x[0, 1] < 0.0, 2.0, whole), ops.apply("tanh", whole)]
    return Graph((x,), (*outputs, x[:, :1] * x[:1], x[0, 0, 0] + ops.full((3, 2), 1.0)))


def layouts():
    x, ids = ops.placeholder((4, 11, 3)), ops.placeholder((2, 3))
    chosen = ops.apply("abs", ids)
    planar = dense(x, 3)
    outputs = (
        x,
        x,
        ops.transpose(x, (2, 0, 1)),
        x[::-1, 2::3, 1],
        x[1, 2, 0],
        ops.repeat(x, (2, 1, 9)),
        ops.pad(planar, ((1, 0), (2, 3), (0, 1)), -1.5),
        ops.concatenate([x, weights(4, 11, 2), x]),
        dense(ops.reshape(planar, (66, 2)), 2) + ops.reshape(planar, (66, 2)),
        ops.take(weights(3, 10), chosen),
        ops.take(x, chosen, 1),
        ops.take(x, np.array([2, 0]), 2),
        ops.take(ops.full((3, 2), 7.0), chosen),
        ops.constant(weights(2, 2)),
        ops.full((3,), 4.0),
    )
    return Graph((x, ids, ops.placeholder((2,))), outputs)


def reductions():
    x = ops.placeholder((3, 13, 4))
    sources = x, dense(x, 4)
    kinds, axes = ("sum", "prod", "max", "min"), (0, 1, 2, (0, 1))
    outputs = [ops.reduce(kind, y, axis) for y in sources for kind in kinds for axis in axes]
    outputs += [ops.softmax(y, axis) for y in sources for axis in (0, 2)]
    return Graph((x,), (*outputs, ops.mean(x, (0, 1, 2)), ops.softmax(x * 30.0 - 100.0)))


def products():
    x, a = ops.placeholder((101,)), ops.placeholder((2, 7, 53))
    sparse = ops.relu(x - 0.5)
    outputs = [dense(y, n) for y in (x, sparse, x[:1], x[:5]) for n in (1, 2, 3, 10, 65, 700)]
    outputs += [
        dense(a, 20),
        ops.matmul(a, ops.transpose(a, (0, 2, 1))),
        ops.matmul(weights(2, 4, 7), a),
        ops.matmul(a, weights(2, 53, 1)),
        Tensor(p.Dense(), (x, ops.full((101, 4), 0.5), ops.full((4,), 0.0)), (4,)),
        Tensor(p.Dense(), tuple(map(ops.constant, (weights(3), weights(3, 4), weights(4)))), (4,)),
    ]
    return Graph((x, a), tuple(outputs))


def windows():
    line, image = ops.placeholder((23, 3)), ops.placeholder((9, 8, 5))
    volume, wide = ops.placeholder((4, 5, 3, 2)), ops.placeholder((7, 6, 17))
    outputs = [
        conv(line, (3,), 4, dilations=16, padding="causal"),
        conv(line, (12,), 70, strides=12, padding="same"),
        conv(line, (23,), 2),
        conv(wide, (5, 5), 40, strides=4),
        conv(ops.relu(ops.concatenate([wide] * 3)[:5] - 0.3), (3, 3), 24, padding="same"),
        conv(ops.concatenate([wide] * 3), (3, 2), 33, dilations=2, padding="same"),
        conv(image, (7, 7), 2, strides=2, padding="same"),
        conv(image, (1, 1), 7, strides=(3, 1)),
        conv(image[:, :1], (3, 1), 3, padding="same"),
        conv(volume, (2, 3, 2), 5, strides=(1, 2, 1), padding="same"),
        ops.conv_transpose(image, weights(3, 4, 5, 2), weights(2), 2, 1, (1, 1), (18, 16)),
        ops.conv(wide[..., :8], weights(2, 2, 4, 6)),
        depthwise(line, (5,), dilations=2, padding="same"),
        depthwise(image, (8, 7), padding="same"),
        depthwise(volume, (2, 2, 2)),
        ops.pool("max", volume, 2, 2, "same"),
    ]
    for x in image, wide, conv(image, (3, 3), 17, padding="same"):
        for settings in {}, {"padding": "same"}, {"strides": 2, "padding": "same"}:
            outputs += [conv(x, (3, 3), 8, **settings), depthwise(x, (3, 3), **settings)]
        for kind in "max", "average":
            outputs += [ops.pool(kind, x, 3, 1, "same"), ops.pool(kind, x, (2, 3), 2, "valid")]
    return Graph((line, image, volume, wide), tuple(outputs))


def long_planes():
    x = ops.placeholder((61, 59, 2))
    y = ops.relu(conv(x, (3, 3), 5, padding="same"))
    return Graph((x,), (ops.mean(dense(depthwise(y, (3, 3)), 4), (0, 1)), y[::9, ::7]))


def loops():
    x, start = ops.placeholder((6, 4)), ops.placeholder((5,))

    def swap(steps, carried):
        a, b = carried
        return [b, ops.apply("tanh", dense(steps[0], 5) + a * steps[1])], [a, ops.full((2,), 1.0)]

    def nested(steps, carried):
        [total], [sums] = ops.scan(lambda s, c: ([c[0] + s[0]], [c[0]]), steps, carried)
        return [total * 0.5], [sums]

    last, stacks = ops.scan(swap, [x, ops.constant(weights(6))], [start, ops.full((5,), 0.0)])
    [total], [sums] = ops.scan(nested, [x], [ops.full((), 1.0)])
    _, [mapped] = ops.scan(lambda steps, _: ([], [dense(steps[0], 2)]), [x], [])
    return Graph((x, start), (*last, *stacks, total, sums, mapped))


def stateful():
    x, a, b = ops.placeholder((3,)), ops.placeholder((4,)), ops.placeholder((4,))
    mixed = ops.apply("tanh", dense(x, 4) + dense(b, 4))
    return Graph((x,), (mixed + a,), (State(a, mixed), State(b, a)))


GRAPHS = [
    functions, broadcasts, layouts, reductions, products, windows, long_planes, loops, stateful,
]  # fmt: skip
