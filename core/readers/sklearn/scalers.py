"""The scalers, each computed as scikit-learn writes it: a mean is subtracted, never folded away."""

import numpy as np

from core.graph import Tensor, ops
from core.readers.sklearn.steps import Step, as_number


def _get_operand(step: Step, key: str, width: int) -> np.ndarray:
    """One value for each feature, or one for all, as in a scaler whose attributes a script set."""
    values = step.numbers(key)
    return values if values.shape in ((), (1,)) else step.numbers(key, width)


def _centre_and_scale(step: Step, width: int) -> tuple[np.ndarray | float, np.ndarray | float]:
    match step.kind:
        case "StandardScaler":
            centre, scales = step.get_flag("with_mean") and "mean_", step.get_flag("with_std")
        case "RobustScaler":
            centre = step.get_flag("with_centering") and "center_"
            scales = step.get_flag("with_scaling")
        case _:
            centre, scales = "", True
    return (
        _get_operand(step, centre, width) if centre else 0.0,
        _get_operand(step, "scale_", width) if scales else 1.0,
    )


def standardize(step: Step, x: Tensor) -> Tensor:
    centre, scale = _centre_and_scale(step, x.shape[-1])
    x = (x - centre) / scale
    is_clipped = step.kind == "MaxAbsScaler" and step.get_flag("clip", False)
    return ops.clip(x, -1.0, 1.0) if is_clipped else x


def unstandardize(step: Step, x: Tensor) -> Tensor:
    centre, scale = _centre_and_scale(step, x.shape[-1])
    return x * scale + centre


def min_max(step: Step, x: Tensor) -> Tensor:
    scale, offset = (_get_operand(step, key, x.shape[-1]) for key in ("scale_", "min_"))
    x = x * scale + offset
    if not step.get_flag("clip", False):
        return x
    low, high = (as_number(end, "feature_range") for end in step.get_list("feature_range", 2))
    return ops.clip(x, low, high)


def undo_min_max(step: Step, x: Tensor) -> Tensor:
    scale, offset = (_get_operand(step, key, x.shape[-1]) for key in ("scale_", "min_"))
    return (x - offset) / scale


def normalize(step: Step, x: Tensor) -> Tensor:
    match step.choice("norm", "l2", "l1", "max"):
        case "l1":
            norm = ops.reduce("sum", ops.apply("abs", x), -1, keepdims=True)
        case "l2":
            norm = ops.apply("sqrt", ops.reduce("sum", x * x, -1, keepdims=True))
        case _:
            sizes = x if step.release < (0, 23) else ops.apply("abs", x)
            norm = ops.reduce("max", sizes, -1, keepdims=True)
    tiny = 10 * float(np.finfo(float).eps)
    is_zero = ops.apply("equal", norm, 0.0) if step.release < (1, 0) else norm < tiny
    return x / ops.where(is_zero, 1.0, norm)


def binarize(step: Step, x: Tensor) -> Tensor:
    return ops.where(ops.apply("isnan", x), x, x > step.get_number("threshold"))
