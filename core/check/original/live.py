"""Runs the object that the caller of `core.port` passed, in the caller's own process."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from core.check.original.messages import Answer
from core.check.original.preprocessing import create_preprocessing
from core.check.samples import Arrays, graph_of
from core.network import Network
from core.precision import choose_precision

_NAME = "the live model"
_MAX_VALUES_PER_CALL = 1 << 21


def run_live_model(
    model: Any, network: Network, inputs: Sequence[np.ndarray], rebuilt: Answer
) -> Answer:
    """`outputs` is None if the model raises. Its weights and states are left as they were."""
    live = replace(rebuilt, name=_NAME, outputs=None, doubt="")
    try:
        with warnings.catch_warnings(action="ignore"):
            inputs = create_preprocessing(network)(list(inputs))
            if network.framework == "sklearn":
                outputs = [_run_estimator(model, inputs[0].astype(choose_precision(network)))]
            elif network.options.stateful:
                return _confirm_stream(_LiveKerasModel(model), inputs, rebuilt)
            else:
                outputs = _run_keras_model(_LiveKerasModel(model), network, inputs)
        pairs = zip(outputs, graph_of(network).outputs, strict=True)
        return replace(live, outputs=[y.reshape(len(inputs[0]), *x.shape) for y, x in pairs])
    except Exception as error:
        message = " ".join(str(error).split())[:200]
        return replace(live, doubt=f"The live model raised {type(error).__name__}: {message}.")


def _run_estimator(estimator: Any, x: np.ndarray) -> np.ndarray:
    from core.readers.sklearn.original import Original

    method = "predict_proba" if hasattr(estimator, "predict_proba") else "predict"
    names = tuple(getattr(estimator, "feature_names_in_", ()))
    return Original(estimator, method, names, x.shape[-1])(x)


class _LiveKerasModel:
    """A model of Keras 3 on any backend, or of tf-keras."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._is_keras_3 = any(x.__module__.startswith("keras.") for x in type(model).__mro__)
        self._is_keras_3 &= hasattr(sys.modules.get("keras"), "ops")
        self.input_shapes = [tuple(x.shape) for x in model.inputs]
        if self._is_keras_3:
            keras = sys.modules["keras"]
            self._tree, self._to_numpy = keras.tree, keras.ops.convert_to_numpy
            self._to_tensor = keras.ops.convert_to_tensor
        else:
            tf = sys.modules["tensorflow"]
            self._tree, self._to_numpy, self._to_tensor = tf.nest, np.array, tf.constant

    def call(self, inputs: Arrays) -> Arrays:
        """One eager call on the CPU, since a GPU may multiply in reduced precision."""
        with self._use_cpu():
            tensors = [
                self._to_tensor(x.astype(getattr(spec.dtype, "name", spec.dtype)))
                for x, spec in zip(inputs, self._model.inputs, strict=True)
            ]
            if len(tensors) > 1:
                tensors = [self._tree.pack_sequence_as(self._model.input, tensors)]
            outputs = self._tree.flatten(self._model(tensors[0], training=False))
            arrays = map(self._to_numpy, outputs)
        return [y if y.dtype == np.float64 else y.astype(np.float32) for y in arrays]

    @contextmanager
    def start_from_zero_states(self) -> Iterator[None]:
        layers = [x for x in self._model._flatten_layers() if getattr(x, "stateful", False)]
        states = self._tree.flatten([getattr(layer, "states", None) or [] for layer in layers])
        backups = [(state, self._to_numpy(state).copy()) for state in states if state is not None]
        for state, values in backups:
            state.assign(np.zeros_like(values))
        try:
            yield
        finally:
            for state, values in backups:
                state.assign(values)

    def _use_cpu(self) -> AbstractContextManager[object]:
        if self._is_keras_3 and sys.modules["keras"].backend.backend() != "tensorflow":
            return nullcontext()  # their weights cannot leave the device implicitly
        scope: AbstractContextManager[object] = sys.modules["tensorflow"].device("/CPU:0")
        return scope


def _run_keras_model(model: _LiveKerasModel, network: Network, inputs: Arrays) -> Arrays:
    graph, row_count = graph_of(network), len(inputs[0])
    inputs = [
        x if None in shape[1:] else x.reshape(row_count, *shape[1:])
        for x, shape in zip(inputs, model.input_shapes, strict=True)
    ]
    fixed_batch_size = model.input_shapes[0][0]
    step = fixed_batch_size or max(1, _MAX_VALUES_PER_CALL // max(x.size for x in graph.tensors))
    step = 1 if graph.states else step
    batches = []
    with model.start_from_zero_states():
        for start in range(0, row_count, step):
            rows = np.arange(start, min(start + step, row_count))
            padded_rows = np.resize(rows, fixed_batch_size or len(rows))
            batches.append([y[: len(rows)] for y in model.call([x[padded_rows] for x in inputs])])
    return [np.concatenate(parts) for parts in zip(*batches, strict=True)]


def _confirm_stream(model: _LiveKerasModel, inputs: Arrays, rebuilt: Answer) -> Answer:
    """Under --stateful the rows form one sequence, of which the live model may take only a prefix.

    Its outputs replace those of the rebuilt reference at the end of that prefix.
    """
    if rebuilt.outputs is None:
        raise ValueError("--stateful needs a rebuilt reference for the rest of the stream")
    row_count, steps_per_row = inputs[0].shape[:2]
    batch_size, step_count = model.input_shapes[0][:2]
    prefix_rows, remainder = divmod(step_count or row_count * steps_per_row, steps_per_row)
    if remainder or prefix_rows > row_count:
        raise ValueError(f"it takes {step_count} steps, which no whole number of the rows gives")
    sequences = [x[:prefix_rows].reshape(1, -1, *x.shape[2:]) for x in inputs]
    with model.start_from_zero_states():
        results = model.call([np.repeat(x, batch_size or 1, 0) for x in sequences])
    outputs = [y.copy() for y in rebuilt.outputs]
    for output, result in zip(outputs, results, strict=True):
        rows = result[0].reshape(-1, *output.shape[1:])
        output[prefix_rows - len(rows) : prefix_rows] = rows
    return replace(rebuilt, name=f"{_NAME} and {rebuilt.name}", outputs=outputs, doubt="")
