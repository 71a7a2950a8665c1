"""What the port does to its inputs before the model sees them: scaling, then --preprocess."""

import math
from dataclasses import dataclass, replace

from core.errors import Refusal
from core.graph import Tensor, in_layer, ops
from core.network import Layer, Network, Problem, ReadOptions, Signal
from core.readers.sklearn.preprocessor import (
    PREPROCESS,
    ChainMismatch,
    Preprocessor,
    read_transformers,
)


@dataclass(frozen=True)
class Entry:
    """One input of the port, and the way from it to the model's own input."""

    signal: Signal  # for Network.inputs
    placeholder: Tensor  # for Graph.inputs
    tensor: Tensor  # what the model receives
    layers: tuple[Layer, ...] = ()  # they follow the input's own row in the layer table

    @property
    def source(self) -> str:
        """The name of the layer that feeds the model."""
        return self.layers[-1].name if self.layers else self.signal.name


class Front:
    """A reader calls `enter` for each input; `core.readers.read` then calls `finish`."""

    def __init__(self, options: ReadOptions) -> None:
        self._scale, self._offset = options.input_scale, options.input_offset
        if not (math.isfinite(self._scale) and math.isfinite(self._offset) and self._scale):
            raise Refusal("--input-scale must be finite and not 0, and --input-offset finite.")
        self._scales = (self._scale, self._offset) != (1, 0)
        self._transformers = read_transformers(options.preprocess)
        self._output_width: int | None = None  # of the last transformer
        self._mismatch = ""
        self._preprocessed: set[str] = set()

    def enter(self, signal: Signal) -> Entry:
        """`signal` is the model's own input: no size open, and `vocabulary` set for token ids."""
        shape = _sizes(signal)
        numeric = signal.vocabulary is None
        preprocessor = self._create_preprocessor(signal) if numeric else None
        raw = preprocessor.get_raw_signal(signal, shape) if preprocessor else None
        with in_layer(signal.name):
            x = placeholder = ops.placeholder(_sizes(raw or signal))
        entry = Entry(signal, placeholder, x)
        if self._scales and numeric:
            with in_layer(name := f"{signal.name} (scaled)"):
                x = x * self._scale + self._offset
            settings = {"scale": self._scale, "offset": self._offset}
            layer = Layer(name, "InputScaling", (signal.name,), settings=settings, outputs=(x,))
            entry = replace(entry, tensor=x, layers=(layer,))
        if not (preprocessor and raw):
            return entry
        self._preprocessed.add(signal.name)
        x, layers = preprocessor.lower(x, entry.source)
        outer = replace(raw, categories={}) if self._scales else raw
        return Entry(outer, placeholder, ops.reshape(x, shape), entry.layers + layers)

    def _create_preprocessor(self, signal: Signal) -> Preprocessor | None:
        """A mismatch becomes a problem, so that the model still opens in the window."""
        if not self._transformers:
            return None
        try:
            preprocessor = Preprocessor(self._transformers, signal.features)
        except ChainMismatch as mismatch:
            self._mismatch = str(mismatch)
            return None
        self._output_width = preprocessor.output_width
        return preprocessor

    def finish(self, network: Network) -> Network:
        """Adds notes on what was applied to which input, or problems if it fits none."""
        if network.graph is None:
            return network
        notes, problems = [], []
        if self._scales:
            scaled = [repr(x.name) for x in network.inputs if x.vocabulary is None]
            notes.append(
                f"The port itself computes x * {self._scale:.9g} + {self._offset:.9g} on "
                f"{', '.join(scaled)}: pass unscaled values."
            )
            if len(scaled) < len(network.inputs):
                notes.append("Token ids are not scaled.")
            if not scaled:
                problems.append(
                    "The model takes token ids, which cannot be scaled. "
                    "Leave out --input-scale and --input-offset."
                )
        if self._mismatch:
            problems.append(self._mismatch)
        elif self._transformers:
            name = " followed by ".join(x.path.name for x in self._transformers)
            fitting = " and ".join(map(repr, sorted(self._preprocessed)))
            notes.append(f"The port itself applies {name} to {fitting}: pass raw features.")
            if len(self._preprocessed) > 1:
                problems.append(
                    f"{name} fits the inputs {fitting} alike, so it is unclear which it belongs "
                    "to. Leave out --preprocess and transform that input before calling the port."
                )
            if not self._preprocessed:
                takes = ", ".join(
                    "token ids" if x.vocabulary else f"shape {x.shape}" for x in network.inputs
                )
                width = self._output_width or self._transformers[-1].output_width
                problems.append(
                    f"{name} gives {width} features, but the model takes {takes}. "
                    "Give --preprocess the transformer that the model was trained with."
                )
        if problems:
            return replace(network, graph=None, problems=tuple(Problem("", p) for p in problems))
        return replace(network, notes=(*notes, *network.notes))


def _sizes(signal: Signal) -> tuple[int, ...]:
    return tuple(size for size in signal.shape if size is not None)


def preprocessed_input(network: Network) -> int | None:
    """The position of the input that --preprocess transforms."""
    graph = network.graph
    made = [
        x for layer in network.layers if layer.name.startswith(PREPROCESS) for x in layer.outputs
    ]
    if graph is None or not made:
        return None
    needed = set(replace(graph, outputs=tuple(made), states=()).tensors)
    return next(position for position, x in enumerate(graph.inputs) if x in needed)
