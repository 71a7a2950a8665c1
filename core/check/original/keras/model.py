"""A Keras file, run by the installed Keras of its generation."""

import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from core.check.original.keras import frameworks
from core.check.original.keras.config import STAND_IN, Sanitiser, computes_in
from core.check.original.keras.meanings import other_meaning
from core.check.original.keras.stand_ins import stand_in_class
from core.check.original.keras.weights import copy_weights
from core.check.original.messages import Answer
from core.check.original.timing import Call, Calls
from core.check.rounding import find_half_precision
from core.check.samples import Arrays, graph_of
from core.network import Network, Signal
from core.readers.keras import Spec, load
from core.readers.keras.inputs import declared

_XLA_SECONDS = 4.0  # no further batch size is compiled once compiling has taken this long
_XLA_LAYERS = 60


class KerasModel:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._saved, self._registry = load(network.path, network.options)
        self._keras, name = frameworks.installed(self._saved.generation)
        self._xla_seconds = _XLA_SECONDS if len(network.layers) <= _XLA_LAYERS else 0
        specs = list(self._saved.model.walk())
        is_exact = all(computes_in(x, network) == "float64" for x in specs if not x.is_model)
        self.about = Answer(
            f"{name} {self._keras.__version__}",
            precision="float64" if is_exact else "float32",
            half_precision=find_half_precision(spec.dtype for spec in specs),
        )

    def other_meaning(self, samples: Arrays) -> str:
        return other_meaning(self._network, samples, self._keras.__version__, self.about.name)

    def load(self, inputs: Arrays) -> None:
        model = self._saved.model
        self._examples = [
            self._fitted(x, signal) for x, signal in zip(inputs, declared(model), strict=True)
        ]
        sanitiser = Sanitiser(self._saved, self._registry, self._network)
        config = sanitiser.model(self._examples)
        replaced = sanitiser.stand_ins
        stand_in = stand_in_class(self._keras, self._network, replaced, _makes_masks(model))
        self._model = frameworks.build(self._keras, config, sanitiser.classes, {STAND_IN: stand_in})
        specs = [tf.TensorSpec(x.shape, x.dtype) for x in self._model.inputs]
        if any(x.parts["activation"].weights for x in model.walk() if "activation" in x.parts):
            self._traced(specs)  # a layer that serves as an activation is built by its first call
        with tempfile.TemporaryDirectory() as folder:
            self._model.load_weights(str(copy_weights(self._network.path, Path(folder), replaced)))
        for layer in self._model._flatten_layers():  # the loader overlooks those in nested models
            if isinstance(layer, self._keras.layers.Normalization):
                layer.finalize_state()
        self._compiled = self._traced(specs)
        if replaced:
            self._xla_seconds = 0
            names = ", ".join(map(repr, replaced))
            self.about = replace(
                self.about,
                doubt=f"Stored code is never run, so portgui's own reading of {names} stood in.",
                notes=(f"The original was timed with a NumPy stand-in for {names}.",),
            )
        elif self._saved.generation < 2:
            doubt = f"{self.about.name} ran portgui's translation of this Keras 1 model."
            self.about = replace(self.about, doubt=doubt)

    def _fitted(self, x: np.ndarray, signal: Signal) -> np.ndarray:
        """In the model's own shape and dtype, but not in one so narrow that the values wrap."""
        network = self._network
        spec = next((x for x in self._saved.model.layers if x.name == signal.name), None)
        dtype: str = computes_in(spec, network) if spec else network.precision
        if spec and "float" not in spec.dtype:
            fits = spec.dtype == "bool" or np.array_equal(x.astype(spec.dtype), np.trunc(x))
            dtype = spec.dtype if fits else "int64"
        if None not in signal.shape and not network.options.stateful:
            x = x.reshape(len(x), *signal.shape)
        return x.astype(dtype)

    def _traced(self, specs: list[Any], xla: bool = False) -> Any:
        function = tf.function(self._forward, autograph=False, jit_compile=xla or None)
        return function.get_concrete_function(*specs)

    def _forward(self, *inputs: Any) -> Any:
        return tf.nest.flatten(self._model(self._structured(inputs), training=False))

    def _structured(self, inputs: Any) -> Any:
        if len(inputs) == 1:
            return inputs[0]
        return tf.nest.pack_sequence_as(self._model.input, list(inputs))

    def _converted(self, inputs: Arrays) -> Arrays:
        pairs = zip(inputs, self._examples, strict=True)
        return [x.reshape(len(x), *like.shape[1:]).astype(like.dtype) for x, like in pairs]

    def run(self, inputs: Arrays) -> Arrays:
        count, inputs = len(inputs[0]), self._converted(inputs)
        if not self._network.options.stateful:
            return [y.numpy() for y in self._compiled(*map(tf.constant, inputs))]
        whole = self._compiled(*(tf.constant(x.reshape(1, -1, *x.shape[2:])) for x in inputs))
        calls = [y.numpy().reshape(count, -1, *y.shape[2:]) for y in whole]
        pairs = zip(calls, graph_of(self._network).outputs, strict=True)
        return [y if y[0].size == like.size else y[:, -1] for y, like in pairs]

    def layers(self, inputs: Arrays) -> dict[str, Arrays]:
        """Runs it eagerly, a sample at a time, and records what each layer returns."""
        if self._network.options.stateful:
            return {}
        samples: list[dict[str, Arrays]] = []

        def recording(call: Callable[..., Any], row: str) -> Callable[..., Any]:
            @wraps(call)
            def recorded(*args: Any, **kwargs: Any) -> Any:
                result = call(*args, **kwargs)
                samples[-1].setdefault(row, [np.array(y) for y in tf.nest.flatten(result)])
                return result

            return recorded

        def listen(model: Any, prefix: str) -> None:
            for layer in getattr(model, "operations", None) or model.layers:
                if isinstance(layer, self._keras.Model):
                    listen(layer, f"{prefix}{layer.name}/")
                else:
                    layer.call = recording(layer.call, prefix + layer.name)

        listen(self._model, "")
        for sample in zip(*self._converted(inputs), strict=True):
            samples.append({})
            self._forward(*(tf.constant(x[None]) for x in sample))
        return {
            row: [np.concatenate(parts) for parts in zip(*(s[row] for s in samples), strict=True)]
            for row, first in samples[0].items()
            if all(y.shape[:1] == (1,) and y.dtype.kind == "f" for y in first)
        }

    def calls(self, inputs: Arrays) -> Calls:
        """At its best it is a traced function, or one compiled by XLA, on ready-made tensors."""
        inputs = self._converted(inputs)
        tensors = [tf.constant(x) for x in inputs]
        predict: Call = partial(self._model.predict, self._structured(inputs), verbose=0)
        tuned: list[Call] = [partial(self._compiled, *tensors)]
        for call in [predict, *tuned]:
            call()
        if self._xla_seconds > 0:
            start = time.perf_counter()
            with suppress(tf.errors.OpError):  # XLA lacks some operations
                compiled = partial(self._traced(tensors, xla=True), *tensors)
                compiled()
                tuned.append(compiled)
            self._xla_seconds -= time.perf_counter() - start
        return Calls(len(inputs[0]), predict, tuned)


def _makes_masks(model: Spec) -> bool:
    return any(spec.kind == "Masking" or spec.config.get("mask_zero") for spec in model.walk())
