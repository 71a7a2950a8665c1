"""Compares lowered shapes with the shapes that a file records. Keras 2's HDF5 files record none."""

from typing import Any

from core.graph import Tensor
from core.network import Problem
from core.readers.keras.files.spec import Spec

# These are often built by hand or by adapt(), for another shape than the model gives them.
_BUILT_SEPARATELY = ("Normalization", "Embedding", "Discretization")


def _fits(x: Any, recorded: Any) -> bool:
    match recorded:
        case [None | int(), *sizes] if isinstance(x, Tensor):
            pairs = zip(sizes, x.shape, strict=False)
            return len(sizes) == x.rank and all(size in (None, actual) for size, actual in pairs)
    return True


class ShapeChecker:
    """It stops at the first difference, because every later shape follows from it."""

    def __init__(self, problems: list[Problem], is_enabled: bool) -> None:
        self._problems, self._is_enabled = problems, is_enabled

    def note_layer(self, spec: Spec) -> None:
        """Keras records RandomCrop's shape in training, and trusts a Lambda's output_shape."""
        if any(
            x.kind == "RandomCrop" or (x.kind == "Lambda" and x.config.get("output_shape"))
            for x in spec.walk()
        ):
            self._is_enabled = False

    def check_output(self, x: Any, recorded: Any, row: str) -> None:
        """x is an output of the layer `row`."""
        if self._is_enabled and not _fits(x, recorded):
            self._is_enabled = False
            message = (
                f"Its output has the shape {x.shape}, but the file records {tuple(recorded[1:])}, "
                "so Keras computed something that the config does not describe. Rebuild the model "
                "in the latest Keras, copy the weights and save it again."
            )
            self._problems.append(Problem(row, message))

    def note_nested_input(self, x: Any, model: Spec, name: str) -> None:
        """A nested model records the shapes of its own input, not those of this call."""
        declared = next(layer for layer in model.layers if layer.name == name)
        self._is_enabled &= _fits(x, declared.config.get("batch_shape"))

    def check_sequential_step(self, layer: Spec, x: Any, y: Any, following: Spec, row: str) -> None:
        """`layer` turned x into y. A layer records the shape of its first call only, which may
        have been in another model, so the next record counts only if this layer's holds."""
        is_reshaped = isinstance(x, Tensor) and isinstance(y, Tensor) and x.shape != y.shape
        is_recorded = is_reshaped and layer.built_for and _fits(x, layer.built_for)
        if is_recorded and not following.is_model and following.kind not in _BUILT_SEPARATELY:
            match following.built_for:
                case [_, *sizes] if len(sizes) == y.rank and not following.is_shared:
                    self.check_output(y, following.built_for, row)
