"""Keras files of every version, read as data and lowered to the graph's primitives."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from core.graph import Graph, Tensor, in_layer, ops
from core.graph import primitives as p
from core.network import Classifier, Layer, Network, Precision, Problem, ReadOptions, Signal
from core.readers.front import Front
from core.readers.keras import comparison, inputs, layers
from core.readers.keras.call import Call, Masked, Session
from core.readers.keras.files.container import SavedModel, naming_file, open_model
from core.readers.keras.files.output_padding import lacks_output_padding
from core.readers.keras.files.spec import Spec
from core.readers.keras.files.writer import format_versions
from core.readers.keras.formulas.elementwise import truncated
from core.readers.keras.registry import Registry, lowering
from core.readers.keras.wiring import UNKNOWN, Sourced, Wiring, reporting_defects

__all__ = ["Call", "Masked", "SavedModel", "Spec", "layers", "load", "lowering", "read"]


def load(path: Path, options: ReadOptions) -> tuple[SavedModel, Registry]:
    """The file's content, not lowered. `registry.is_known(spec)` is false for a custom layer."""
    registry = Registry(options.plugins)
    return open_model(path, options, registry.is_known), registry


def read(path: Path, options: ReadOptions, front: Front) -> Network:
    saved, registry = load(path, options)
    with naming_file(options.architecture or path), reporting_defects(f"the model {path}"):
        network = lower(path, saved, options, registry, front)
        for writer in reversed(saved.possible_writers[:-1]):
            other = lower(path, replace(saved, writer=writer), options, registry, Front(options))
            if (layer := comparison.find_differing_layer(network, other)) is not None:
                versions = format_versions([each.version for each in saved.possible_writers])
                return comparison.require_version(network, layer, versions)
            if len(other.assumptions) > len(network.assumptions):
                network = replace(network, assumptions=other.assumptions)
        return network


def lower(
    path: Path, saved: SavedModel, options: ReadOptions, registry: Registry, front: Front
) -> Network:
    declared = inputs.declared(saved.model)
    signals, problems = inputs.resolved(declared, options)
    if not problems:
        signals = _with_vocabularies(signals, Wiring(saved, options, registry))
    wiring = Wiring(saved, options, registry)
    dtypes = {x.name: x.dtype for x in saved.model.layers if x.kind == "InputLayer"}
    outer, placeholders, fed = [], [], list[Sourced]()
    for signal in signals:
        if None in signal.shape:
            wiring.rows[signal.name] = Layer(signal.name, "InputLayer")
            outer.append(signal)
            fed.append((UNKNOWN, signal.name))
            continue
        entry = front.enter(signal)
        dtype = dtypes.get(signal.name, "float32")
        rows = (
            Layer(signal.name, "InputLayer", outputs=(entry.placeholder,), dtype=dtype),
            *entry.layers,
        )
        wiring.rows |= {row.name: row for row in rows}
        outer.append(entry.signal)
        placeholders.append(entry.placeholder)
        with in_layer(entry.source):
            is_cast = "int" in dtype and not signal.vocabulary
            fed.append((truncated(entry.tensor) if is_cast else entry.tensor, entry.source))
    for index, key in enumerate(saved.model.input_keys):  # callers know the keys, not the layers
        outer[index] = replace(outer[index], name=key)
    results = wiring.run(fed)
    problems += wiring.problems + _leftovers(wiring, results)
    tensors = tuple(x for x, _ in results)
    graph = None if problems else Graph(tuple(placeholders), tensors, tuple(wiring.session.states))
    return Network(
        path=path,
        options=options,
        framework="keras",
        version=saved.version,
        precision=_precision(saved.model),
        inputs=tuple(outer),
        outputs=tuple(
            Signal(row, x.shape if isinstance(x, Tensor) else (None,)) for x, row in results
        ),
        layers=tuple(wiring.rows.values()),
        graph=graph,
        problems=tuple(problems),
        classifier=_classifier(tensors[0]) if isinstance(tensors[0], Tensor) else None,
        notes=_notes(wiring, declared),
        assumptions=tuple(_list_assumptions(wiring.session)),
    )


def _with_vocabularies(signals: list[Signal], trial: Wiring) -> list[Signal]:
    """`Front` must know which inputs are token ids, and only a first lowering shows that."""
    specs = trial.session.saved.model.walk()
    if not any("Embedding" in x.kind or trial.session.registry.plugged(x.kind) for x in specs):
        return signals
    placeholders = tuple(ops.placeholder([n or 1 for n in signal.shape]) for signal in signals)
    trial.run([(x, "") for x in placeholders])
    made = tuple(x for row in trial.rows.values() for x in row.outputs)
    sizes = inputs.vocabularies(Graph(placeholders, made))
    pairs = zip(signals, placeholders, strict=True)
    return [Signal(signal.name, signal.shape, vocabulary=sizes.get(x)) for signal, x in pairs]


def _leftovers(wiring: Wiring, results: list[Sourced]) -> list[Problem]:
    """Options that found nothing to act on, and outputs that are no tensors."""
    options = wiring.session.options
    problems = [
        Problem("", f"--lambda names the layer {name!r}, which this model does not have.")
        for name in options.lambdas
        if name not in wiring.replaced
    ] + [
        Problem(row, "This output is a constant or a shape, not a value for each sample.")
        for x, row in results
        if not (x is UNKNOWN or isinstance(x, Tensor))
    ]
    is_lowered = not wiring.problems and all(x is not UNKNOWN for x, _ in results)
    if options.stateful and is_lowered and not wiring.session.states:
        message = "--stateful needs a recurrent layer or a causal convolution. Leave it out."
        problems.append(Problem("", message))
    return problems


def _precision(model: Spec) -> Precision:
    dtypes = {x.dtype.name for x in model.all_weights().values() if x.dtype.kind == "f"}
    return "float64" if "float64" in (dtypes or {x.dtype for x in model.walk()}) else "float32"


def _classifier(output: Tensor) -> Classifier | None:
    last = output
    while isinstance(last.op, p.Reshape):
        last = last.inputs[0]
    if output.rank != 1:
        return None
    labels = tuple(range(max(2, output.size)))
    match last.op:
        case p.Softmax() if last.shape[-1] == output.size > 1:
            return Classifier("largest", labels)
        case p.Map("sigmoid"):
            return Classifier("threshold" if output.size == 1 else "multilabel", labels)
    return None


def _list_assumptions(session: Session) -> Iterator[str]:
    if rows := list(session.backend_dependent_rows):
        yield (
            f"The result of {_format_layers(rows)} depends on the backend of Keras, which the file "
            "does not record. The port follows TensorFlow; give --keras-backend to settle it."
        )
    names = [
        spec.name
        for spec in session.saved.model.walk()
        if lacks_output_padding(spec) and session.registry.is_known(spec)
        if spec.config.get("strides") not in ([1], [1, 1], [1, 1, 1])
    ]
    if names and session.saved.generation == 3:
        yield (
            f"Keras 3.0 to 3.14 do not save output_padding, and no recorded shape shows it for "
            f"{_format_layers(names)}. The port assumes None; confirm it with the original's "
            "outputs in --data, or rebuild and save the model with Keras 3.15 or later."
        )


def _format_layers(names: list[str]) -> str:
    return f"layer{'s' * (len(names) > 1)} {', '.join(map(repr, names))}"


def _notes(wiring: Wiring, declared: list[Signal]) -> tuple[str, ...]:
    session = wiring.session
    notes = {
        "The file leaves input sizes open, and this port has them fixed. Padding a shorter "
        "sequence changes the answer unless the model masks the padding.": any(
            None in signal.shape for signal in declared
        ),
        "Recurrent layers and causal convolutions continue where the previous call ended. Reset "
        "the port between sequences.": session.options.stateful,
        "The original computes in half precision. The port computes in full precision, so its "
        "answers are the more exact ones.": any(
            x.dtype.endswith("float16") for x in session.saved.model.walk()
        ),
        "Theano trained this model, and the port computes its convolutions and pooling as Theano "
        "did.": session.saved.writer.backend == "theano",
    }
    return tuple(note for note, applies in notes.items() if applies)
