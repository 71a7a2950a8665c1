"""Puts a question to the framework that the model came from."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from core import readers
from core.check.original.messages import Answer, Question
from core.check.original.preprocessing import create_preprocessing
from core.check.original.timing import Calls
from core.check.samples import Arrays, graph_of
from core.errors import Refusal
from core.network import Network

_VALUES_AT_ONCE = 1 << 21


class Original(Protocol):
    """Its methods may raise anything. `inputs` are scaled and preprocessed; `samples` are not."""

    about: Answer  # without outputs

    def other_meaning(self, samples: Arrays) -> str:
        """Why the installed version would not compute what the file's writer did, if so."""

    def load(self, inputs: Arrays) -> None: ...

    def run(self, inputs: Arrays) -> Arrays: ...

    def layers(self, inputs: Arrays) -> dict[str, Arrays]: ...

    def calls(self, inputs: Arrays) -> Calls: ...


def answer(question: Question) -> tuple[Answer, Callable[[Sequence[int]], list[Calls]]]:
    """The answer, and a function that warms up the calls for each batch size."""
    network = readers.read(question.path, question.options)
    original = _open(network)
    step = _rows_at_once(network, len(question.inputs[0]))
    try:
        enter = create_preprocessing(network)
        original.load(enter([x[:step] for x in question.inputs]))
        if question.by_layer:
            found = replace(original.about, layers=original.layers(enter(question.inputs)))
        elif reason := original.other_meaning(question.inputs):
            found = replace(original.about, doubt=reason)
        else:
            parts = [
                original.run(enter([x[at : at + step] for x in question.inputs]))
                for at in range(0, len(question.inputs[0]), step)
            ]
            found = replace(original.about, outputs=_joined(parts, question, network))
    except Exception as failure:
        return replace(original.about, doubt=_why(failure, original.about.name)), lambda _: []

    def prepare(batches: Sequence[int]) -> list[Calls]:
        return [
            original.calls(enter([x[np.arange(batch) % len(x)] for x in question.inputs]))
            for batch in batches
        ]

    return found, prepare


def _open(network: Network) -> Original:
    if network.framework == "sklearn":
        from core.check.original.estimator import Estimator

        return Estimator(network)
    from core.check.original.keras.model import KerasModel

    return KerasModel(network)


def _rows_at_once(network: Network, rows: int) -> int:
    """--stateful is defined by the original's answer to the whole stream."""
    graph = graph_of(network)
    if graph.states:
        return rows if network.options.stateful else 1
    return max(1, _VALUES_AT_ONCE // max(x.size for x in graph.tensors))


def _joined(parts: list[Arrays], question: Question, network: Network) -> Arrays:
    return [
        np.concatenate(pieces).reshape(len(question.inputs[0]), *like.shape)
        for pieces, like in zip(zip(*parts, strict=True), graph_of(network).outputs, strict=True)
    ]


def _why(failure: Exception, framework: str) -> str:
    if isinstance(failure, Refusal):
        return f"{str(failure).rstrip('.')}."
    cause: BaseException = failure
    while inner := cause.__cause__ or cause.__context__:  # Keras wraps it in whole configs
        cause = inner
    words = " ".join(str(cause).split())
    return f"{framework} cannot run this file ({type(cause).__name__}: {words[:200]})."
