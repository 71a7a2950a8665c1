"""One step of each recurrent layer: (input, states) -> (output, states).

`states` is None when the loop asks for the shapes of the states: the cell then starts from zeros.
"""

from dataclasses import replace

from core.graph import Tensor, ops
from core.readers.keras.activations import Activation, sigmoid, tanh
from core.readers.keras.call import Call
from core.readers.keras.layers.convolution import slide
from core.readers.keras.layers.spatial import Format, Sizes, channels_last, per_axis
from core.readers.keras.registry import lowering
from core.readers.keras.validation import Count, Steps

type States = list[Tensor] | None
type Stepped = tuple[Tensor, list[Tensor]]

_OF_TRAINING = ("unit_forget_bias", "implementation", "use_cudnn", "dropout", "recurrent_dropout")


@lowering("SimpleRNNCell", ignores=_OF_TRAINING)
def simple(
    layer: Call,
    x: Tensor,
    states: States = None,
    *,
    units: Count,
    use_bias: bool = True,
    activation: Activation = tanh,
) -> Stepped:
    (h,) = states or [ops.full([units], 0)]
    given = ops.dense(x, layer.weights["kernel"], layer.weights["bias"] if use_bias else None)
    h = activation(given + ops.dense(h, layer.weight("recurrent_kernel", units, units)))
    return h, [h]


def _gated(gates: list[Tensor], c: Tensor, activation: Activation, gate: Activation) -> Stepped:
    entry, forget, candidate, output = gates
    c = gate(forget) * c + gate(entry) * activation(candidate)
    h = gate(output) * activation(c)
    return h, [h, c]


@lowering("LSTMCell", ignores=_OF_TRAINING)
def lstm(
    layer: Call,
    x: Tensor,
    states: States = None,
    *,
    units: Count,
    use_bias: bool = True,
    activation: Activation = tanh,
    recurrent_activation: Activation = sigmoid,
) -> Stepped:
    h, c = states or [ops.full([units], 0)] * 2
    given = ops.dense(x, layer.weights["kernel"], layer.weights["bias"] if use_bias else None)
    gates = given + ops.dense(h, layer.weight("recurrent_kernel", units, 4 * units))
    return _gated(ops.split(gates, 4), c, activation, recurrent_activation)


@lowering("GRUCell", ignores=_OF_TRAINING)
def gru(
    layer: Call,
    x: Tensor,
    states: States = None,
    *,
    units: Count,
    reset_after: bool = True,
    use_bias: bool = True,
    activation: Activation = tanh,
    recurrent_activation: Activation = sigmoid,
) -> Stepped:
    (h,) = states or [ops.full([units], 0)]
    recurrent = layer.weight("recurrent_kernel", units, 3 * units)
    bias = recurrent_bias = None
    if use_bias and reset_after:
        bias, recurrent_bias = layer.weight("bias", 2, 3 * units)
    elif use_bias:
        bias = layer.weight("bias", 3 * units)
    x_update, x_reset, x_new = ops.split(ops.dense(x, layer.weights["kernel"], bias), 3)
    if reset_after:
        h_update, h_reset, h_new = ops.split(ops.dense(h, recurrent, recurrent_bias), 3)
        h_new = recurrent_activation(x_reset + h_reset) * h_new
    else:
        h_update, h_reset = ops.split(ops.dense(h, recurrent[:, : 2 * units]), 2)
        h_new = ops.dense(recurrent_activation(x_reset + h_reset) * h, recurrent[:, 2 * units :])
    update = recurrent_activation(x_update + h_update)
    h = update * h + (1 - update) * activation(x_new + h_new)
    return h, [h]


@lowering("ConvLSTMCell", ignores=_OF_TRAINING)
def convolutional_lstm(
    layer: Call,
    x: Steps,
    states: States = None,
    *,
    filters: Count,
    kernel_size: Sizes,
    strides: Sizes = 1,
    padding: str = "valid",
    data_format: Format = None,
    dilation_rate: Sizes = 1,
    use_bias: bool = True,
    activation: Activation = tanh,
    recurrent_activation: Activation = sigmoid,
) -> Stepped:
    layer = replace(layer, per_step=True)
    x, restore = channels_last(x, data_format)
    kernel = layer.weight("kernel", *per_axis(kernel_size, x), x.shape[-1], 4 * filters)
    bias = layer.weights["bias"] if use_bias else None
    gates = slide(layer, ops.conv, x, kernel, bias, strides, dilation_rate, padding)
    h, c = states or [restore(ops.full((*gates.shape[:-1], filters), 0))] * 2
    recurrent = layer.weights["recurrent_kernel"]
    gates = gates + slide(layer, ops.conv, channels_last(h, data_format)[0], recurrent, None)
    return _gated([*map(restore, ops.split(gates, 4))], c, activation, recurrent_activation)


@lowering("StackedRNNCells", fixed={"reverse_state_order": False})
def stacked(layer: Call, x: Tensor, states: States = None) -> Stepped:
    rest, following = states, []
    for spec in layer.spec.layers:
        cell = layer.inner(spec)
        count = len(cell(x)[1])
        x, new = cell(x, rest and rest[:count])
        rest = rest and rest[count:]
        following += new
    return x, following
