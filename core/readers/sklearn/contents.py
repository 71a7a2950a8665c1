"""Finds the model, or the preprocessor, among whatever was pickled with it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core import limits
from core.errors import Refusal
from core.readers.sklearn import catalog, pickles
from core.readers.sklearn.steps import kind_of, unwrapped
from core.readers.sklearn.stored import Instance, brief
from core.readers.sklearn.transformers import FORWARD

_PREDICTORS = (
    "MLPClassifier",
    "MLPRegressor",
    "MultiOutputRegressor",
    "TransformedTargetRegressor",
)
_TRANSFORMERS = (*FORWARD, "ColumnTransformer", "FeatureUnion")
_MOST_PIPELINES = 100
_CONTAINERS = ("OrderedDict", "defaultdict", "Bunch", "SimpleNamespace")
_SAVE_KERAS = (
    "a pickled Keras model. Load it in Python, call `model.save('model.keras')`, and port that."
)
_FOREIGN = {
    **dict.fromkeys(["keras", "tf_keras", "tensorflow", "scikeras"], _SAVE_KERAS),
    "torch": "a pickled PyTorch model. portgui ports Keras models and scikit-learn MLPs.",
}


@dataclass(frozen=True)
class Contents:
    """Each object comes with its place in the file, such as "['model']"."""

    path: Path
    packages: set[str]
    models: dict[Instance, str]
    transformers: dict[Instance, str]
    others: dict[Instance, str]

    def model(self) -> Instance:
        if len(self.models) > 1:
            raise Refusal(
                f"{self.path} holds several models: {listed(self.models)}. "
                "Save the one to port in a file of its own."
            )
        for model in self.models:
            return model
        for package in sorted(self.packages & _FOREIGN.keys()):
            raise Refusal(f"{self.path} is {_FOREIGN[package]}")
        if self.transformers and not self.others:
            raise Refusal(
                f"{self.path} holds a preprocessor, {listed(self.transformers)}, but no model. "
                "Give it as --preprocess, beside the model."
            )
        raise Refusal(
            f"{self.path} holds {listed(self.others) or 'only plain data'}, but no model that can "
            "be ported. Save a fitted MLPClassifier or MLPRegressor, alone or ending a Pipeline."
        )

    def spare_transformers(self) -> dict[Instance, str]:
        """Those that are stored beside the model and are not a step of it."""
        inside = set(_steps(self.model()))
        return {x: place for x, place in self.transformers.items() if x not in inside}

    @property
    def is_preprocessor(self) -> bool:
        return bool(self.transformers) and not (self.models or self.packages & _FOREIGN.keys())

    def preprocessor(self) -> Instance:
        if len(self.transformers) == 1:
            return next(iter(self.transformers))
        found = listed(self.transformers or self.models or self.others) or "only plain data"
        raise Refusal(
            f"{self.path} holds {found}, but --preprocess takes one fitted transformer that "
            "portgui can port, such as a scaler. Save that in a file of its own."
        )


def contents_of(path: Path) -> Contents:
    top, packages = pickles.load(path)
    found = Contents(path, packages, {}, {}, {})
    seen: set[int] = set()
    pending, pipelines = [(top, "", 0)], 0
    for value, place, depth in pending:  # it grows on the way
        value = unwrapped(value)
        if id(value) in seen or depth > limits.NESTING:
            continue
        seen.add(id(value))
        if (members := _members(value)) is not None:
            pending += [
                (member, f"{place}[{brief(key)}]"[:80], depth + 1)
                for key, member in members
                if isinstance(member, Instance | dict | list | tuple)
            ]
        elif isinstance(value, Instance):
            pipelines += kind_of(value) == "Pipeline"
            if pipelines > _MOST_PIPELINES:
                raise Refusal(f"{path} holds over {_MOST_PIPELINES} pipelines. Save one alone.")
            last = _last_step(value)
            is_model = last in _PREDICTORS or last in catalog.WRAPPERS
            group = found.transformers if last in _TRANSFORMERS else found.others
            (found.models if is_model else group)[value] = place
    return found


def listed(found: dict[Instance, str]) -> str:
    def spelled(value: Instance, place: str) -> str:
        kind, last = kind_of(value), _last_step(value)
        return (kind if kind == last else f"{kind} ending in {last}") + (place and f" at {place}")

    shown = [spelled(*pair) for pair in list(found.items())[:5]]
    return ", ".join(shown + ["..."] * (len(found) > 5))


def _members(value: Any) -> list[tuple[Any, Any]] | None:
    if isinstance(value, Instance) and value.maker.name in _CONTAINERS:
        value = value.entries or value.attributes
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list | tuple) else None


def _steps(value: Any) -> list[Instance]:
    """The estimators of a pipeline; nothing for any other value."""
    named = value.attributes.get("steps") if kind_of(value) == "Pipeline" else None
    pairs = named[: limits.LAYERS] if isinstance(named, list | tuple) else ()
    last = (pair[-1] for pair in pairs if isinstance(pair, list | tuple) and pair)
    return [unwrapped(stored) for stored in last if isinstance(stored, Instance)]


def _last_step(value: Any) -> str:
    for _ in range(limits.NESTING):
        if steps := _steps(value):
            value = steps[-1]
    return kind_of(value)
