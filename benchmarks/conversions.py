"""Converts a Keras model for the peers. A recurrent one is converted in each way that is fast."""

from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import onnx
import tensorflow as tf
import tf2onnx
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2


def convert(file: Path, batch: int, folder: Path) -> None:
    model = keras.saving.load_model(file, compile=False)
    folder.mkdir(parents=True, exist_ok=True)
    rnn = next((layer for layer in model.layers if isinstance(layer, keras.layers.RNN)), None)
    specs = [tf.TensorSpec((batch, *model.input_shape[1:]), model.inputs[0].dtype, name="x")]
    if rnn and rnn.stateful:
        specs.append(tf.TensorSpec((batch, rnn.units), name="h0"))
    function = tf.function(_unrolled(model) if rnn else lambda x: model(x), input_signature=specs)
    if specs[0].dtype == tf.float32:
        frozen = convert_variables_to_constants_v2(function.get_concrete_function())
        converter = tf.lite.TFLiteConverter.from_concrete_functions([frozen])
        (folder / "plain.tflite").write_bytes(converter.convert())
    if rnn:
        onnx.save(_fused(model, batch), folder / "fused.onnx")
    tf2onnx.convert.from_function(function, specs, opset=17, output_path=str(folder / "plain.onnx"))


def _unrolled(model: keras.Model) -> Callable[..., object]:
    """Without a loop; a stateful model becomes (x, state) -> (y, state)."""
    rnn, dense = model.layers

    def forward(x: tf.Tensor, *state: tf.Tensor) -> object:
        states = list(state) or rnn.cell.get_initial_state(x.shape[0])
        for step in tf.unstack(x, axis=1):
            h, states = rnn.cell(step, states)
        return (dense(h), h) if state else dense(h)

    return forward


def _fused(model: keras.Model, batch: int) -> onnx.ModelProto:
    """On ONNX's own LSTM or GRU operator."""
    rnn, dense = model.layers
    kernel, recurrent_kernel, bias = rnn.get_weights()
    lstm = isinstance(rnn, keras.layers.LSTM)

    def gates(w: np.ndarray) -> np.ndarray:
        parts = np.split(w, 4 if lstm else 3, axis=-1)
        return np.concatenate([parts[i] for i in ((0, 3, 1, 2) if lstm else (0, 1, 2))], axis=-1)

    def value(name: str, *shape: int) -> onnx.ValueInfoProto:
        return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    constants = {
        "W": gates(kernel).T[None],
        "R": gates(recurrent_kernel).T[None],
        "B": gates(np.stack([bias, 0 * bias]) if lstm else bias).reshape(1, -1),
        "K": dense.get_weights()[0],
        "C": dense.get_weights()[1],
    }
    inputs, outputs = [value("x", batch, *model.input_shape[1:])], [value("y", batch, 1)]
    operands = ["t", "W", "R", "B"]
    if rnn.stateful:
        operands += ["", "h0"]
        inputs.append(value("h0", 1, 1, rnn.units))
        outputs.append(value("h", 1, 1, rnn.units))
    node = onnx.helper.make_node
    kind, options = ("LSTM", {}) if lstm else ("GRU", {"linear_before_reset": 1})
    nodes = [
        node("Transpose", ["x"], ["t"], perm=[1, 0, 2]),
        node(kind, operands, ["", "h"], hidden_size=rnn.units, **options),
        node("Squeeze", ["h", "first"], ["f"]),
        node("Gemm", ["f", "K", "C"], ["y"]),
    ]
    constants["first"] = np.array([0])
    stored = [onnx.numpy_helper.from_array(array, name) for name, array in constants.items()]
    graph = onnx.helper.make_graph(nodes, "rnn", inputs, outputs, stored)
    opsets = [onnx.helper.make_opsetid("", 17)]
    return onnx.helper.make_model(graph, ir_version=8, opset_imports=opsets)
