"""Which function lowers which transformer. A new one also needs a line in `catalog`."""

from collections.abc import Callable

from core.errors import Refusal
from core.graph import Tensor
from core.readers.sklearn import catalog, distributions, encoders, features, missing, scalers
from core.readers.sklearn.selectors import select
from core.readers.sklearn.steps import Step

type Lower = Callable[[Step, Tensor], Tensor]

_REVERSIBLE: dict[str, tuple[Lower, Lower]] = {
    "StandardScaler": (scalers.standardize, scalers.unstandardize),
    "RobustScaler": (scalers.standardize, scalers.unstandardize),
    "MaxAbsScaler": (scalers.standardize, scalers.unstandardize),
    "MinMaxScaler": (scalers.min_max, scalers.undo_min_max),
    "PowerTransformer": (distributions.power, distributions.undo_power),
    "QuantileTransformer": (distributions.quantile, distributions.undo_quantile),
    "FunctionTransformer": (features.function, features.undo_function),
    "PCA": (features.project, features.undo_project),
    "IncrementalPCA": (features.project, features.undo_project),
    "TruncatedSVD": (features.project, features.undo_project),
}
INVERSE = {kind: undo for kind, (_, undo) in _REVERSIBLE.items()}
FORWARD: dict[str, Lower] = {
    **{kind: lower for kind, (lower, _) in _REVERSIBLE.items()},
    **dict.fromkeys(catalog.SELECTORS, select),
    "Normalizer": scalers.normalize,
    "Binarizer": scalers.binarize,
    "PolynomialFeatures": features.polynomial,
    "SimpleImputer": missing.impute,
    "Imputer": missing.impute,
    "MissingIndicator": missing.indicate,
    "OneHotEncoder": encoders.one_hot,
    "OrdinalEncoder": encoders.ordinal,
}


def unknown(step: Step, way_out: str) -> Refusal:
    if step.kind in catalog.WRAPPERS:
        return Refusal("it holds no fitted model. Fit it with refit=True")
    return Refusal(f"this kind of step cannot be ported. {way_out}")
