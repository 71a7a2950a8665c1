"""The names of a transformer's output columns, and their match with the next step's input."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from core.readers.sklearn import catalog, columns, encoders, features, missing, selectors
from core.readers.sklearn.steps import Step, as_list, is_dropped, is_skipped

type Names = tuple[str, ...]


def create_default_names(width: int) -> Names:
    """scikit-learn's names for the columns of an array."""
    return tuple(f"x{index}" for index in range(width))


def get_output_names(step: Step, names: Names) -> Names:
    """`get_feature_names_out(names)` of a step that has been lowered without a problem."""
    if is_skipped(step.stored):
        return names
    match step.kind:
        case "Pipeline":
            for named_step in step.get_tuples("steps", 2):
                names = get_output_names(step.child(*named_step), names)
        case "FeatureUnion":
            pairs = step.get_tuples("transformer_list", 2)
            parts = [(key, x, names) for key, x in pairs if x is not None]
            return _join_parts(step, parts)
        case "ColumnTransformer":
            parts = [
                (key, x, _select(names, columns.selected(step, key, selection, len(names))))
                for key, x, selection in step.get_tuples("transformers_", 3)
                if not is_dropped(x)
            ]
            return _join_parts(step, parts)
        case "PCA" | "IncrementalPCA" | "TruncatedSVD":
            return tuple(f"{step.kind.lower()}{index}" for index in range(len(step["components_"])))
        case "SimpleImputer" | "Imputer":
            imputed = _select(names, missing.kept_columns(step, len(names)))
            if step.get_flag("add_indicator", False):
                return imputed + _get_indicator_names(step.child("", step["indicator_"]), names)
            return imputed
        case "MissingIndicator":
            return _get_indicator_names(step, names)
        case "PolynomialFeatures":
            terms = features.get_polynomial_terms(step, len(names))
            return tuple(_format_term(_select(names, term)) for term in terms)
        case "OneHotEncoder":
            return tuple(
                f"{name}_{category}"
                for name, categories, dropped_index in zip(
                    names,
                    step.get_list("categories_"),
                    encoders.get_dropped_indices(step),
                    strict=True,
                )
                for index, category in enumerate(as_list(categories, "categories_"))
                if index != dropped_index
            )
        case kind if kind in catalog.SELECTORS:
            return _select(names, selectors.get_selected_columns(step, len(names)))
    return names


def _get_indicator_names(step: Step, names: Names) -> Names:
    indices = missing.get_indicated_columns(step, len(names))
    return tuple(f"missingindicator_{name}" for name in _select(names, indices))


def _select(names: Names, indices: Sequence[int] | np.ndarray) -> Names:
    return tuple(names[int(index)] for index in indices)


def _format_term(factors: Names) -> str:
    powers = Counter(factors).items()
    return " ".join(name if power == 1 else f"{name}^{power}" for name, power in powers) or "1"


def _join_parts(step: Step, parts: list[tuple[str, object, Names]]) -> Names:
    is_prefixed = step.get("verbose_feature_names_out", True) is not False
    return tuple(
        f"{key}__{name}" if is_prefixed and isinstance(key, str) else name
        for key, stored, names in parts
        if names and not is_dropped(stored)
        for name in get_output_names(step.child(key, stored), names)
    )


def match_columns(available: Names, required: Names) -> list[int] | None:
    """The index in `available` of each required column; None if the names do not determine it."""
    counts = Counter(available)
    if all(counts[name] == 1 for name in required):
        indices = {name: index for index, name in enumerate(available)}
        return [indices[name] for name in required]
    if len(available) == len(required) and _is_renamed(available, required):
        return list(range(len(required)))
    return None


def _is_renamed(available: Names, required: Names) -> bool:
    """Whether `required` lists the same columns in the same order, in another spelling."""
    old_names, new_names = ([*map(_normalize, names)] for names in (available, required))
    pairs = list(zip(old_names, new_names, strict=True))
    suffixes = {new[len(old) :] if new.startswith(old) else None for old, new in pairs}
    prefixes = {new.removesuffix(old) if new.endswith(old) else None for old, new in pairs}
    if any(len(affixes) == 1 and None not in affixes for affixes in (suffixes, prefixes)):
        return True
    stem = new_names[0].rstrip("0123456789")
    numberings = ([f"{stem}{start + index}" for index in range(len(pairs))] for start in (0, 1))
    return new_names in numberings and set(old_names).isdisjoint(new_names)


def _normalize(name: str) -> str:
    """Without a ColumnTransformer's prefix, the letter case, and the ".0" of a float category."""
    return re.sub(r"^.*__|\.0$", "", name.casefold())
