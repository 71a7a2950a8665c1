"""Pickled scikit-learn models, read as data: scikit-learn is not imported, and nothing is run."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from core.errors import Refusal
from core.graph import Graph
from core.network import Layer, Network, Problem, ReadOptions, Signal
from core.readers.sklearn.columns import signal_of
from core.readers.sklearn.contents import Contents, contents_of, listed
from core.readers.sklearn.lowering import Flow, Lowering, refusing
from core.readers.sklearn.steps import Step

if TYPE_CHECKING:
    from core.readers.front import Front


def read(path: Path, options: ReadOptions, front: Front) -> Network:
    keras_options = {
        "--architecture": options.architecture,
        "--lambda": options.lambdas,
        "--plugin": options.plugins,
        "--stateful": options.stateful,
        "--keras-version": options.keras_version is not None,
        "--keras-backend": options.keras_backend is not None,
    }
    if flags := " and ".join(flag for flag, is_set in keras_options.items() if is_set):
        raise Refusal(f"{path} is a pickle, and only Keras models take {flags}. Leave that out.")
    contents = contents_of(path)
    step, lowering = Step("", contents.model()), Lowering()
    with refusing(path):
        signal = signal_of(step)
        (width,) = signal.shape
        entry = front.enter(replace(signal, shape=(width or 1,)))
        lowering.reserve(signal.name, *(layer.name for layer in entry.layers))
        raw = () if entry.layers else range(width or 0)
        flow = lowering.predict(step, Flow(entry.tensor if width else None, (entry.source,), raw))
        notes, problems = _bystanders(contents, width, options)
    problems += lowering.problems
    if not (width or problems):
        raise Refusal(f"{path} does not record how many features it takes. Fit it again.")
    if options.shapes not in ((), (entry.signal.shape,)) and not problems:
        raise Refusal(f"{path} takes {entry.placeholder.size} features. Leave out --shape.")
    outer = entry.signal if entry.layers else replace(entry.signal, categories=lowering.categories)
    if outer.categories:
        notes.append(
            "Some features are categories. A value that the model was not trained on gives NaN "
            "wherever scikit-learn would raise an error."
        )
    output = None if problems else flow.tensor
    name = "probabilities" if lowering.classifier else "prediction"
    first = Layer(signal.name, "Input", outputs=(entry.placeholder,) if width else ())
    return Network(
        path=path,
        options=options,
        framework="sklearn",
        version=step.version,
        precision=lowering.precision,
        inputs=(replace(outer, imputed=outer.imputed or lowering.imputed),),
        outputs=() if flow.tensor is None else (Signal(name, flow.tensor.shape),),
        layers=(first, *entry.layers, *lowering.layers),
        graph=None if output is None else Graph((entry.placeholder,), (output,)),
        problems=tuple(problems),
        classifier=lowering.classifier,
        notes=tuple(notes),
    )


def _bystanders(
    contents: Contents, width: int | None, options: ReadOptions
) -> tuple[list[str], list[Problem]]:
    """A scaler stored beside the model may or may not belong in front of it, so the user says."""
    spare = contents.spare_transformers()
    if not spare or any(path.samefile(contents.path) for path in options.preprocess):
        return [], []
    if options.preprocess or all(_fits_only_targets(Step("", x), width) for x in spare):
        return [f"The file also holds {listed(spare)}, which the port does not apply."], []
    message = (
        f"The file also holds {listed(spare)}, and does not say whether the model expects its "
        f"output. To put it in front, add --preprocess {contents.path}; otherwise save the model "
        "alone, or both as one Pipeline."
    )
    return [], [Problem("", message)]


def _fits_only_targets(step: Step, width: int | None) -> bool:
    return signal_of(step).shape == (1,) != (width,)
