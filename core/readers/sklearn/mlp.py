"""The layers and the labels of MLPClassifier and MLPRegressor."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from core.errors import Refusal
from core.graph import Tensor, ops
from core.network import Classifier
from core.readers.sklearn.steps import Step, as_numbers, is_text

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": ops.relu,
    "tanh": lambda x: ops.apply("tanh", x),
    "logistic": lambda x: ops.apply("sigmoid", x),
    "identity": lambda x: x,
    "softmax": ops.softmax,
    "exp": lambda x: ops.apply("exp", x),
}


@dataclass(frozen=True)
class Dense:
    name: str
    kernel: np.ndarray
    bias: np.ndarray
    activation: str

    def __call__(self, x: Tensor) -> Tensor:
        return _ACTIVATIONS[self.activation](ops.dense(x, self.kernel, self.bias))


def layers(step: Step) -> Iterator[Dense]:
    """The output function is the file's own: labels given as columns make it logistic."""
    kernels, biases = step.get_list("coefs_"), step.get_list("intercepts_")
    count = int(step.get_number("n_layers_", 2, min(len(kernels), len(biases)) + 1)) - 1
    if "out_activation_" not in step.attributes:
        raise Refusal("it lacks 'out_activation_'. Save it again")
    for at in range(count):
        last = at == count - 1
        yield Dense(
            "output" if last else f"hidden_{at + 1}",
            as_numbers(kernels[at], "weights", None, None),
            as_numbers(biases[at], "biases").ravel(),
            step.choice("out_activation_" if last else "activation", *_ACTIVATIONS),
        )


def classifier(step: Step, columns: int) -> Classifier:
    """`predict` takes its labels from the binarizer, which need not be `classes_`."""
    binarizer = step.child("", step["_label_binarizer"])
    labels = [
        label.decode(errors="replace") if isinstance(label, bytes) else label
        for label in binarizer.get_list("classes_")
    ]
    if not all(isinstance(label, str | int | float) for label in labels):
        raise Refusal("its class labels are neither numbers nor text. Fit it on such labels")
    if len(labels) != columns:
        raise Refusal(
            f"it gives {columns} probabilities, but has {len(labels)} class labels. "
            "Fit it on at least two classes"
        )
    several = (
        is_text(binarizer["y_type_"], "multilabel-indicator")
        and step["out_activation_"] != "softmax"
    )
    return Classifier("multilabel" if several else "largest", tuple(labels))
