"""Seeded graphs of odd shapes, which between them reach every kernel and every fusion."""

import math

import numpy as np

from core.graph import Graph, State, in_layer, ops

CHANNELS = (1, 2, 3, 5, 8, 13, 16, 24, 33, 64, 70)


class Maker:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.inputs, self.states = [], []

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def sizes(self, count, low, high):
        return tuple(self.rng.integers(low, high + 1, count).tolist())

    def weights(self, *shape):
        return self.rng.normal(size=shape) / math.sqrt(math.prod(shape[:-1]))

    def input(self, *shape):
        self.inputs.append(ops.placeholder(shape))
        return self.inputs[-1]

    def dense(self, x, units):
        return ops.dense(x, self.weights(x.shape[-1], units), self.weights(units))

    def finish(self, x):
        return self.pick(
            lambda: x,
            lambda: ops.relu(x),
            lambda: ops.relu((x - self.weights(x.shape[-1])) * self.weights(x.shape[-1])),
            lambda: ops.clip(x + self.input(*x.shape), -0.5, 0.9),
            lambda: x * ops.apply("sigmoid", x),
            lambda: ops.concatenate([x, ops.relu(self.input(*x.shape))], self.pick(0, -1)),
            lambda: ops.softmax(x, self.pick(0, -1)),
            lambda: ops.moveaxis(ops.relu(x), -1, 0),
        )()

    def mlp(self):
        x = self.input(*self.pick((), (), (2,), (15,)), self.pick(1, 7, 32, 130, 300))
        for _ in range(2):
            x = ops.relu(self.dense(x, self.pick(*CHANNELS, 150, 260)))
        return self.dense(x, self.pick(1, 2, 3, 10))

    def narrow(self):
        x = self.input(*self.pick((), (), (3,)), self.pick(1, 7, 18))
        x = ops.apply("tanh", self.dense(x, self.pick(3, 18)) * self.weights(1))
        return self.dense(x, self.pick(1, 2, 5))

    def narrow_recurrent(self):
        return self.recurrent(units=5)

    def image(self, rank):
        space = self.sizes(rank, 7, (40, 19, 8)[rank - 1])
        return self.input(*space, self.pick(*CHANNELS[: 11 if rank < 3 else 7]))

    def geometry(self, rank):
        strides, gaps = self.pick(
            (1, 1), (1, 1), (self.sizes(rank, 1, 3), 1), (1, self.sizes(rank, 1, 3))
        )
        size = self.pick((3,) * rank, (3,) * rank, self.sizes(rank, 1, 7 if gaps == 1 else 3))
        return size, strides, gaps, self.pick("valid", "same", "causal")

    def conv(self):
        rank = self.pick(1, 1, 2, 2, 2, 3)
        x, (size, *rest) = self.image(rank), self.geometry(rank)
        x, filters = self.pick(x, -x, -x), self.pick(*CHANNELS)
        y = ops.conv(x, self.weights(*size, x.shape[-1], filters), self.weights(filters), *rest)
        if min(y.shape[:-1]) > 3 and self.pick(True, False):
            window = self.pick(2, 2, 3)
            y = ops.pool("max", ops.relu(y), window, window, "valid")
        return y

    def transposed(self):
        x = -self.image(self.pick(1, 2))
        size, strides = self.sizes(x.rank - 1, 1, 4), self.sizes(x.rank - 1, 1, 2)
        kernel = self.weights(*size, x.shape[-1], self.pick(1, 9, 32))
        lengths = [n * stride for n, stride in zip(x.shape, strides, strict=False)]
        return ops.conv_transpose(
            x, kernel, None, strides, 1, self.sizes(x.rank - 1, 0, 1), lengths
        )

    def depthwise(self):
        rank = self.pick(1, 2, 2, 3)
        x, (size, *rest) = self.image(rank), self.geometry(rank)
        return ops.depthwise(x, self.weights(*size, x.shape[-1], self.pick(1, 1, 2)), None, *rest)

    def pool(self):
        rank = self.pick(1, 2, 3)
        x = ops.pad(self.image(rank), [self.sizes(2, 0, 1) for _ in range(rank + 1)], -1)
        window, strides = self.sizes(rank, 1, 4), self.sizes(rank, 1, 3)
        return ops.pool(self.pick("max", "average"), x, window, strides, self.pick("valid", "same"))

    def reduction(self):
        x = self.input(*self.sizes(2, 1, 9), self.pick(*CHANNELS, 200))
        kind, axes = self.pick("sum", "max", "min", "prod"), self.pick(0, 1, 2, (0, 1), (0, 2))
        x = ops.apply("tanh", x) * 0.1 + 1
        return x - ops.reduce(kind, x, axes, keepdims=True) * 3

    def attention(self):
        x = self.input(self.pick(1, 5, 19), self.pick(*CHANNELS))
        heads, width = self.pick(1, 3), self.pick(4, 16, 21)
        q, k, v = (ops.reshape(self.dense(x, heads * width), (-1, heads, width)) for _ in "qkv")
        scores = ops.softmax(ops.einsum("thd,shd->hts", q, k) * 0.3)
        return ops.einsum("hts,shd->thd", scores, v)

    def lookup(self):
        ids = ops.clip(self.input(self.pick(1, 6)) * 3 + 4, 0, 8)
        rows = ops.take(self.weights(9, self.pick(*CHANNELS)), ids)
        return ops.take(rows, np.array([0, rows.shape[-1] - 1, 0]), -1)[::-1]

    def recurrent(self, initial=None, units=None):
        units = units or self.pick(*CHANNELS)
        x = self.input(self.pick(1, 2, 7), self.pick(1, 8, 20))

        def step(now, carried):
            h, c, older = carried
            i, f, g, o = ops.split(self.dense(now[0], 4 * units) + self.dense(h, 4 * units), 4)
            c = ops.apply("sigmoid", f) * c + ops.apply("sigmoid", i) * ops.apply("tanh", g)
            new = ops.apply("sigmoid", o + older) * ops.apply("tanh", c)
            return [new, c, h], [new, older]

        start = initial or [ops.full((units,), 0), self.input(units), ops.full((units,), 0.5)]
        last, emitted = ops.scan(step, [self.pick(x, ops.flip(x, 0))], start)
        self.states += map(State, initial or (), last, strict=False)
        return self.pick(last[0], last[1] + last[2], emitted[0], emitted[1] + last[0])

    def streaming(self):
        units = self.pick(*CHANNELS)
        return self.recurrent([ops.placeholder((units,)) for _ in range(3)], units)

    def graph(self, kinds):
        outputs = []
        for kind in kinds:
            with in_layer(f"{kind} {len(outputs)}"):
                outputs.append(self.finish(getattr(self, kind)()))
        return Graph(tuple(self.inputs), tuple(outputs), tuple(self.states))

    def samples(self, count):
        """Mostly zero in some rows, so that both ways of multiplying are taken."""
        keep = np.where(np.arange(count) < 24, 0.2, 1)
        return [
            (
                self.rng.normal(size=(count, *x.shape)).T
                * (keep > self.rng.random((count, *x.shape)).T)
            ).T
            for x in self.inputs
        ]


KINDS = ["mlp", *["conv"] * 3, "transposed", "depthwise", "pool"]
KINDS += ["reduction", "attention", "lookup", "recurrent"]
