"""The stored model as real scikit-learn objects, for the check. Use it in a child process only.

They are filled from the inert stand-ins, so the file never decides what is imported or called:
only the classes in `catalog` and the NumPy functions in `features` are looked up.
"""

import importlib
import inspect
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
import scipy.special
import sklearn
from sklearn.base import BaseEstimator
from sklearn.preprocessing import FunctionTransformer

from core.errors import Refusal
from core.readers.sklearn import catalog
from core.readers.sklearn.arrays import dtype_of
from core.readers.sklearn.columns import names_of, width_of
from core.readers.sklearn.contents import contents_of
from core.readers.sklearn.features import function_name
from core.readers.sklearn.steps import Step, is_skipped
from core.readers.sklearn.stored import Global, Instance, Objects

_MODULES = catalog.MODULES | {"LabelBinarizer": "sklearn.preprocessing"}
_NUMBER_TYPES = {kind.__name__: kind for kind in (float, int, np.float32, np.float64, np.int64)}


@dataclass(frozen=True)
class Original:
    """Called with a batch, it gives what the port must give."""

    estimator: Any
    method: str
    features: tuple[str, ...]
    width: int | None

    def __call__(self, x: np.ndarray) -> np.ndarray:
        rows = x.reshape(-1, self.width or x.shape[-1])
        try:
            with warnings.catch_warnings(action="ignore"):
                given = pd.DataFrame(rows, columns=self.features) if self.features else rows.copy()
                result = getattr(self.estimator, self.method)(given)
        except Exception as error:
            raise Refusal(f"scikit-learn {sklearn.__version__} cannot run it: {error}") from None
        y = np.asarray(result.toarray() if scipy.sparse.issparse(result) else result)
        return y.reshape(x.shape if y.size == x.size else (*x.shape[:-1], -1))


def load_model(path: Path) -> Original:
    """Raises `Refusal`, here or when called, if the installed version cannot stand in for it."""
    step = Step("", contents_of(path).model())
    estimator = _Builder().build(step.stored)
    method = "predict_proba" if hasattr(estimator, "predict_proba") else "predict"
    return Original(estimator, method, names_of(step), width_of(step))


def load_preprocessor(path: Path) -> Original:
    step = Step("", contents_of(path).preprocessor())
    return Original(_Builder().build(step.stored), "transform", names_of(step), width_of(step))


class _Builder:
    def __init__(self) -> None:
        self._built: dict[int, Any] = {}

    def build(self, value: Any) -> Any:
        if not isinstance(value, Instance | Global | dict | list | tuple):
            return np.array(value) if isinstance(value, np.ndarray) else value
        if id(value) not in self._built:
            self._built[id(value)] = None  # cuts cycles
            try:
                self._built[id(value)] = self._convert(value)
            except RecursionError:
                raise Refusal("its objects nest too deeply") from None
        return self._built[id(value)]

    def _convert(self, value: Any) -> Any:
        match value:
            case Objects():
                return np.fromiter(map(self._element, value), object, len(value))
            case list() | tuple():
                return type(value)(map(self.build, value))
            case dict():
                return {key: self.build(member) for key, member in value.items()}
            case Global(name="NA"):
                return np.nan
            case Global() if name := function_name(value):
                return getattr(np, name, None) or getattr(scipy.special, name)
            case Global():
                return _NUMBER_TYPES.get(value.name)
            case Instance(Global(name="dtype")):
                return dtype_of(value)
            case Instance(Global(name="_new_Index"), (_, {"data": list() | np.ndarray()})):
                return self.build(value.arguments[1]["data"])
            case Instance(Global(name="_RemainderColsList")):
                return self.build(value.attributes.get("data"))
        return None if is_skipped(value) else self._estimator(Step("", value))

    def _element(self, value: Any) -> Any:
        return value if isinstance(value, str | int | float) else None

    def _estimator(self, step: Step) -> Any:
        if step.kind not in _MODULES:  # only a selector looks at one, for its name and `coef_`
            shell = type(step.kind if step.kind.isidentifier() else "Other", (BaseEstimator,), {})()
            plain = np.ndarray | str | float | int
            vars(shell).update({k: x for k, x in step.attributes.items() if isinstance(x, plain)})
            return shell
        real = getattr(importlib.import_module(_MODULES[step.kind]), step.kind, None)
        if real is None or _changed_meaning(step):
            raise Refusal(
                f"scikit-learn {sklearn.__version__} no longer computes {step.kind} as "
                f"{step.version} did"
            )
        estimator = object.__new__(real)
        defaults = {key: p.default for key, p in inspect.signature(real).parameters.items()}
        stored = {
            key: self.build(value)
            for key, value in step.attributes.items()
            if isinstance(key, str) and not callable(getattr(real, key, None))
        }
        vars(estimator).update(defaults | _later_attributes(step) | stored, n_jobs=None)
        if step.kind == "ColumnTransformer":  # before 1.4, "passthrough" stayed a word
            estimator.transformers_ = [
                (name, FunctionTransformer() if part == "passthrough" else part, columns)
                for name, part, columns in estimator.transformers_
            ]
        return estimator


def _changed_meaning(step: Step) -> bool:
    match step.kind:
        case "Normalizer":
            return step.release < (0, 23) and step.get("norm") == "max"
        case "QuantileTransformer":
            return step.release < (0, 21) and step.get("output_distribution") == "uniform"
    return False


def _later_attributes(step: Step) -> dict[str, Any]:
    """What `fit` stores today, where it follows from what earlier versions stored."""
    later: dict[str, Any] = {"n_features_in_": width} if (width := width_of(step)) else {}
    match step.kind:
        case "SimpleImputer":
            later |= dict.fromkeys(["_fit_dtype", "_fill_dtype"], np.dtype(float))
        case "MissingIndicator":
            later |= {"_precomputed": False}
        case "PolynomialFeatures" if isinstance(degree := step.get("degree"), int):
            count = step.get("n_output_features_")
            later |= {"_min_degree": 0, "_max_degree": degree, "_n_out_full": count}
        case "OrdinalEncoder":
            later |= {"_infrequent_enabled": False, "_missing_indices": {}}
        case "OneHotEncoder" if step.get("drop_idx_") is None:
            counts = [len(values) for values in step.get("categories_", ())]
            later |= {"_infrequent_enabled": False, "_n_features_outs": counts}
            later |= dict.fromkeys(["drop_idx_", "_drop_idx_after_grouping"])
    return later
