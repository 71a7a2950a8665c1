"""Ways to add one layer with random options to a model, for either generation of Keras.

Each takes a `Draw` and a tensor. Keras rejects many draws; those are simply drawn again.
"""

import random

import numpy as np

RECIPES = {}


class Draw(random.Random):
    """`layers` is keras.layers or tf_keras.layers."""

    def __init__(self, seed, keras):
        super().__init__(seed)
        self.keras, self.layers = keras, keras.layers
        self.is_3 = hasattr(keras, "ops")
        self.tensors = []

    def one(self, *options):
        return self.choice(options)

    def flag(self):
        return self.random() < 0.5

    def size(self, top=4):
        return self.randint(1, top)

    def sizes(self, x, top=3):
        return [self.size(top) for _ in x.shape[2:]]

    def axis(self, x):
        return self.choice([a for a in range(1 - len(x.shape), len(x.shape)) if a])

    def spatial(self, pattern, x):
        return getattr(self.layers, pattern.format(len(x.shape) - 2))

    def format(self):
        return self.one("channels_last", "channels_last", "channels_first")

    def activation(self):
        special = ("deserialize", "get", "serialize", "threshold", "exponential", "glu")
        names = [n for n in dir(self.keras.activations) if n[0] != "_" and n not in special]
        return self.choice(names)

    def like(self, x, axes=slice(None)):
        """Another tensor of the model whose shape agrees with that of x."""
        shape = tuple(x.shape)
        alike = [t for t in self.tensors if len(t.shape) == len(shape)]
        return self.choice([t for t in alike if tuple(t.shape)[axes] == shape[axes]])

    def window(self, x):
        strided = self.flag()
        return {
            "kernel_size": self.sizes(x, 4),
            "strides": self.sizes(x) if strided else 1,
            "dilation_rate": 1 if strided else self.sizes(x, 2),
            "padding": self.one("valid", "same", "same"),
            "data_format": self.format(),
            "use_bias": self.flag(),
            "activation": self.one(None, self.activation()),
        }

    def cell(self, kind):
        options = {"units": self.size(), "use_bias": self.random() < 0.8}
        options["activation"] = self.one("tanh", "tanh", "softsign", "elu")
        if kind != "SimpleRNN":
            options["recurrent_activation"] = self.one("sigmoid", "hard_sigmoid")
        return options | ({"reset_after": self.flag()} if kind == "GRU" else {})

    def loop(self):
        keys = ("return_state", "go_backwards", "zero_output_for_mask", "unroll")
        return {key: self.random() < 0.3 for key in keys} | {
            "return_sequences": self.random() < 0.7
        }

    def recurrent(self):
        kind = self.one("SimpleRNN", "LSTM", "GRU")
        return getattr(self.layers, kind)(**self.cell(kind), **self.loop())


def recipe(*ranks):
    """`ranks` are those of the samples that it takes."""

    def register(function):
        RECIPES[function.__name__] = function, ranks or (1, 2, 3, 4)
        return function

    return register


@recipe()
def dense(d, x):
    inner = d.one(d.activation(), d.activation(), d.layers.LeakyReLU(0.1), d.layers.PReLU())
    return d.layers.Dense(d.size(6), inner, use_bias=d.flag())(x)


@recipe()
def activation(d, x):
    layers = d.layers
    return d.one(
        layers.Activation(d.activation()),
        layers.ReLU(d.one(None, 0.8), d.one(0, 0.2), d.one(0, 0.3, 0.9)),
        layers.LeakyReLU(d.random()),
        layers.ELU(d.random()),
        layers.PReLU(shared_axes=d.one(None, [1], [len(x.shape) - 1])),
        layers.Softmax(d.one(d.axis(x), [1, len(x.shape) - 1])),
        layers.Dropout(0.3),
        layers.GaussianNoise(0.3),
    )(x)


@recipe(2)
def einsum_dense(d, x):
    equation, shape, bias = d.one(
        ("abc,cd->abd", (None, 3), "d"),
        ("abc,cde->abde", (x.shape[1], 2, 3), "be"),
        ("abc,bcd->ad", 4, None),
        ("...x,xy->...y", 3, "y"),
        ("abc,bd->adc", (3, x.shape[2]), "d"),
    )
    return d.layers.EinsumDense(equation, shape, d.activation(), bias)(x)


@recipe(2, 3, 4)
def convolution(d, x):
    options = d.window(x)
    if len(x.shape) == 3 and d.flag():
        options["padding"] = "causal"
    groups = d.one(1, 1, 2, x.shape[-1])
    return d.spatial("Conv{}D", x)(groups * d.size(3), groups=groups, **options)(x)


@recipe(2, 3)
def depthwise(d, x):
    options = d.window(x) | {"depth_multiplier": d.size(2)}
    if d.flag():
        return d.spatial("DepthwiseConv{}D", x)(**options)(x)
    return d.spatial("SeparableConv{}D", x)(d.size(), **options)(x)


@recipe(2, 3, 4)
def transposed(d, x):
    extra = d.one(None, [size - 1 for size in d.sizes(x, 2)])
    options = d.window(x) | ({"output_padding": extra} if extra else {})
    return d.spatial("Conv{}DTranspose", x)(d.size(), **options)(x)


@recipe(2, 3)
def generation_specific(d, x):
    if d.is_3:
        layer = d.spatial(d.one("AdaptiveMaxPooling{}D", "AdaptiveAveragePooling{}D"), x)
        return layer(tuple(d.sizes(x, min(x.shape[1:]))), d.format())(x)
    options = d.window(x)
    del options["dilation_rate"]
    return d.spatial("LocallyConnected{}D", x)(d.size(), implementation=d.size(3), **options)(x)


@recipe(2, 3, 4)
def pooling(d, x):
    layer = d.spatial(d.one("MaxPooling{}D", "AveragePooling{}D"), x)
    return layer(d.sizes(x, 4), d.one(None, d.sizes(x)), d.one("valid", "same"), d.format())(x)


@recipe(2, 3, 4)
def global_pooling(d, x):
    layer = d.spatial(d.one("GlobalMaxPooling{}D", *["GlobalAveragePooling{}D"] * 2), x)
    return layer(data_format=d.format(), keepdims=d.flag())(x)


@recipe(2, 3, 4)
def borders(d, x):
    sides = [(d.size(3) - 1, d.size(2) - 1) for _ in x.shape[2:]]
    layer = d.spatial(d.one("ZeroPadding{}D", "Cropping{}D"), x)
    if len(sides) == 1:
        return layer(d.one(1, sides[0]))(x)
    return layer(d.one(1, sides), data_format=d.format())(x)


@recipe(2, 3, 4)
def up_sampling(d, x):
    if len(x.shape) == 3:
        return d.layers.UpSampling1D(d.size())(x)
    method = {"interpolation": d.one("nearest", "bilinear", "bicubic")} if len(x.shape) == 4 else {}
    return d.spatial("UpSampling{}D", x)(d.sizes(x), data_format=d.format(), **method)(x)


@recipe(3)
def resizing(d, x):
    methods = [
        "bilinear",
        "nearest",
        "bicubic",
        "area",
        "lanczos3",
        "lanczos5",
        "gaussian",
        "mitchellcubic",
    ]
    options = {"crop_to_aspect_ratio": d.random() < 0.3}
    if d.is_3:
        options |= {"data_format": d.format(), "pad_to_aspect_ratio": d.random() < 0.3}
        options |= {"antialias": d.flag(), "fill_value": 0.5}
    return d.layers.Resizing(d.size(12), d.size(12), d.choice(methods), **options)(x)


@recipe(3)
def image_preparation(d, x):
    size = d.size(9), d.size(9)
    return d.one(
        d.layers.CenterCrop(*size),
        d.layers.RandomCrop(*size),
        d.layers.RandomFlip(),
        d.layers.RandomZoom(0.2),
        d.layers.Rescaling(d.one(0.5, [d.random() for _ in range(x.shape[-1])]), -0.3),
    )(x)


@recipe()
def reshaping(d, x):
    axes = list(range(1, len(x.shape)))
    return d.one(
        d.layers.Flatten(d.format()),
        d.layers.Permute(d.sample(axes, len(axes))),
        d.layers.Reshape((-1, d.size())),
        d.layers.RepeatVector(d.size()),
    )(x)


@recipe()
def normalization(d, x):
    learned = {"center": d.flag(), "scale": d.flag(), "epsilon": d.one(0.01, 0.1)}
    axes = d.one(d.axis(x), [1, len(x.shape) - 1][: len(x.shape) - 1])
    at = d.axis(x)
    stated = np.linspace(0.5, 2, x.shape[at]).tolist()
    layers = d.layers
    return d.one(
        lambda: layers.BatchNormalization(at, trainable=d.flag(), **learned),
        lambda: layers.LayerNormalization(axes, **learned),
        lambda: layers.LayerNormalization(axes, epsilon=0.1, rms_scaling=True),
        lambda: layers.RMSNormalization(axes, epsilon=0.1),
        lambda: layers.GroupNormalization(d.one(1, 2, -1), d.one(-1, 1), **learned),
        lambda: layers.UnitNormalization(axes),
        lambda: layers.Normalization(d.one(None, axes), invert=d.flag()),
        lambda: layers.Normalization(-1, stated, stated),
        lambda: layers.SpectralNormalization(layers.Dense(3)),
    )()(x)


@recipe()
def merge(d, x):
    kind = d.one("Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum")
    others = [d.like(x) for _ in range(d.size(2))]
    if d.random() < 0.2:
        others[0] = d.layers.Dense(x.shape[-1])(d.layers.Flatten()(x))
    return getattr(d.layers, kind)()([x, *others])


@recipe()
def concatenate(d, x):
    return d.layers.Concatenate(d.axis(x))([x, d.like(x, slice(2))])


@recipe()
def dot(d, x):
    y = d.choice(d.tensors)
    return d.layers.Dot(d.one(-1, 1, (d.axis(x), d.axis(y))), d.flag())([x, y])


@recipe(2)
def recurrent(d, x):
    return d.recurrent()(x)


@recipe(2)
def initial_state(d, x):
    flat = d.layers.Flatten()(x)
    layer = d.recurrent()
    count = 2 if isinstance(layer, d.layers.LSTM) else 1
    states = [d.layers.Dense(layer.cell.units, "tanh")(flat) for _ in range(2 * count)]
    if d.flag():
        return d.layers.Bidirectional(layer)(x, initial_state=states)
    return layer(x, initial_state=states[:count])


@recipe(2)
def stacked_cells(d, x):
    kinds = d.choices(("SimpleRNN", "LSTM", "GRU"), k=d.size(3))
    cells = [getattr(d.layers, f"{kind}Cell")(**d.cell(kind)) for kind in kinds]
    return d.layers.RNN(d.one(cells, cells[0]), **d.loop())(x)


@recipe(2)
def bidirectional(d, x):
    mode = d.one("concat", "sum", "mul", "ave", None)
    return d.layers.Bidirectional(d.recurrent(), mode, backward_layer=d.one(None, d.recurrent()))(x)


@recipe(3, 4)
def convolutional_lstm(d, x):
    options = d.window(x[:, 0]) | {"activation": "tanh", "return_sequences": d.flag()}
    layer = getattr(d.layers, f"ConvLSTM{len(x.shape) - 3}D")
    return layer(d.size(3), return_state=d.flag(), go_backwards=d.flag(), **options)(x)


def _submodel(d, shape):
    """A few layers as a model of their own, parts of it frozen."""
    outer, d.tensors = d.tensors, [d.keras.Input(shape)]
    try:
        for name in d.choices(("dense", "normalization", "recurrent", "pooling", "nested"), k=3):
            grow(d, name, d.tensors[-1])
        model = d.keras.Model(d.tensors[0], d.tensors[-1])
    finally:
        d.tensors = outer
    for layer in [model, *model.layers]:
        if d.random() < 0.2:
            layer.trainable = d.flag()
    return model


@recipe(2, 3, 4)
def time_distributed(d, x):
    inner = d.layers.Dense(3, "softmax") if d.flag() else _submodel(d, tuple(x.shape[2:]))
    return d.layers.TimeDistributed(inner)(x)


@recipe()
def nested(d, x):
    model = _submodel(d, tuple(x.shape[1:]))
    return [model(x), model(d.like(x))][: d.size(2)]


@recipe()
def shared(d, x):
    layer = d.layers.Dense(x.shape[-1], "tanh")
    return d.one(layer, d.keras.Sequential([d.layers.Dense(x.shape[-1]), layer]))(layer(x))


@recipe(2)
def attention(d, x):
    if d.flag():
        layer = d.layers.AdditiveAttention(d.flag())
    else:
        layer = d.layers.Attention(d.flag(), d.one("dot", "concat"))
    value = d.like(x, slice(2, None))
    inputs = [x, value, d.like(value)][: d.one(2, 3)]
    return layer(inputs, use_causal_mask=d.flag(), return_attention_scores=d.flag())


@recipe(2, 2, 3)
def multi_head_attention(d, x):
    options = {"use_bias": d.flag(), "dropout": d.one(0.0, 0.1)}
    if d.is_3 and d.flag():
        options |= {"use_gate": d.flag(), "sliding_window": d.one(None, 2)}
    if d.is_3 and d.random() < 0.3:
        layer = d.layers.GroupQueryAttention(d.size(), 4, d.one(1, 2), **options)
    else:
        options |= {"output_shape": d.one(None, (2, 3)), "attention_axes": d.one(None, (1,), (2,))}
        layer = d.layers.MultiHeadAttention(d.size(3), d.size(), d.one(None, 3), **options)
    value = d.like(x, slice(0))
    key = d.one(None, d.like(value, slice(2)))
    return layer(x, value, key, use_causal_mask=d.flag(), return_attention_scores=d.flag())


@recipe()
def operators(d, x):
    y = d.like(x)
    return d.one(
        lambda: 1.5 - x * y / 2,
        lambda: abs(-x) ** 1.5 + np.linspace(0, 1, x.shape[-1], dtype="float32"),
        lambda: x[:, ::-1],
        lambda: x[..., None][:, :2],
    )()


@recipe()
def functions(d, x):
    import tensorflow as tf

    axis, y, o = d.axis(x), d.like(x), d.keras.ops if d.is_3 else None
    repeats = [d.size(2) for _ in x.shape[1:]]
    widths = [[0, 0]] + [[1, 1]] * (len(x.shape) - 1)
    mode, table = d.one("constant", "reflect", "symmetric"), np.ones((x.shape[-1], 2), "float32")
    return d.one(
        (lambda: tf.math.reduce_std(x, axis), lambda: o.std(x, axis)),
        (lambda: tf.reduce_max(x, axis, True), lambda: o.max(x, axis, True)),
        (lambda: tf.reduce_logsumexp(x, axis), lambda: o.logsumexp(x, axis)),
        (lambda: tf.cumsum(x, axis), lambda: o.cumsum(x, axis)),
        (lambda: tf.norm(x, axis=axis), lambda: o.norm(x, axis=axis)),
        (lambda: tf.math.l2_normalize(x, axis), lambda: o.normalize(x, axis)),
        (lambda: tf.nn.softmax(x, axis), lambda: o.log_softmax(x, axis)),
        (lambda: tf.nn.gelu(x), lambda: o.gelu(x)),
        (lambda: tf.nn.leaky_relu(x, 0.1), lambda: o.leaky_relu(x, 0.1)),
        (lambda: tf.clip_by_value(x, -0.2, 0.5), lambda: o.clip(x, -0.2, 0.5)),
        (lambda: tf.where(x > 9, x, y), lambda: o.where(x > 9, x, y)),
        (lambda: tf.stack([x, y], axis), lambda: o.stack([x, y], axis)),
        (lambda: tf.concat([x, y], axis), lambda: o.concatenate([x, y], axis)),
        (lambda: tf.split(x, [1, -1], axis), lambda: o.split(x, [1], axis)),
        (lambda: tf.unstack(x, axis=axis), lambda: o.unstack(x, axis=axis)),
        (lambda: tf.reverse(x, [axis]), lambda: o.flip(x, axis)),
        (lambda: tf.roll(x, 1, axis), lambda: o.roll(x, 1, axis)),
        (lambda: tf.repeat(x, 2, axis), lambda: o.repeat(x, 2, axis)),
        (lambda: tf.tile(x, [1, *repeats]), lambda: o.tile(x, [1, *repeats])),
        (lambda: tf.gather(x, [0, 0], axis=axis), lambda: o.take(x, np.array([0, -1]), axis)),
        (lambda: tf.pad(x, widths, mode), lambda: o.pad(x, widths, mode)),
        (lambda: tf.matmul(x, table), lambda: o.matmul(x, table)),
        (lambda: tf.einsum("bij,bkj->bik", x, y), lambda: o.einsum("bij,bkj->bik", x, y)),
        (lambda: tf.image.resize(x, (3, 5)), lambda: o.image.resize(x, (3, 5))),
        (
            lambda: tf.reshape(x, [tf.shape(x)[0], -1, tf.shape(x)[1]]),
            lambda: o.reshape(x, (-1, int(np.prod(x.shape[1:])))),
        ),
    )[d.is_3]()


@recipe()
def stored_lambda(d, x):
    k = d.random()
    function = d.one(lambda t: t, lambda t: (t - k) ** 2 / 3, lambda t, n=2: abs(t[..., :n]))
    return d.layers.Lambda(function, **{"output_shape": function(x).shape[1:]} if d.is_3 else {})(x)


@recipe(1)
def encoding(d, x):
    ids = d.layers.Discretization([-0.5, 0.1, 0.7])(x)
    return d.layers.CategoryEncoding(4, d.one("one_hot", "multi_hot", "count"))(ids)


def grow(d, name, x):
    """Tries the recipe until Keras builds and runs it. Returns whether that happened."""
    function, ranks = RECIPES[name]
    for _ in range(6 if len(x.shape) - 1 in ranks else 0):
        try:
            result = function(d, x)
            made = list(result) if isinstance(result, list | tuple) else [result]
            if all(len(y.shape) > 1 and 0 < np.prod(y.shape[1:]) < 3000 for y in made):
                d.tensors += made[::-1]
                return True
        except Exception:  # Keras rejects options with errors of every kind
            continue
    return False
