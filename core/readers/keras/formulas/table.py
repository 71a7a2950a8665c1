"""The one table of operations behind operation layers, Lambda layers and --lambda."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

from core.errors import Refusal
from core.graph import Tensor
from core.readers.keras.validation import Constraint, NonEmpty, check_call, get_signature

MIXES_ROWS = "it mixes the rows of a batch, or depends on how many there are"


class _Batch:
    """The first size of every shape. It can be put into another shape, and nothing else."""

    def __repr__(self) -> str:
        return "batch"


BATCH = _Batch()
type Batch = Annotated[Any, Constraint("the batch size", lambda size: size is BATCH)]
type Sizes = NonEmpty[list[int | Batch]]
type Axes = int | list[int] | None
OPERATIONS: dict[str, Callable[..., Any]] = {}
_LIBRARIES = ("tf", "K", "ops")  # TensorFlow, Keras 2's backend, and keras.ops, which follows NumPy
_SPELLINGS = {
    r"(tensorflow|tf)(\.compat\.v2)?\.": "tf.",
    r"(tf\.)?(tf_)?(keras\.)?(backend|K)\.": "K.",
    r"((tf\.)?keras\.)?activations\.(?=gelu)": "tf.",
    r"((tf\.)?keras\.)?(ops\.|activations\.(?!hard_sigmoid))": "ops.",
    r"(np|numpy|math|tf\.experimental\.numpy)\.": "ops.",
    r"tf\.(compat\.v1\.)?(math|nn|linalg|image|dtypes|__operators__|raw_ops)\.": "tf.",
    r"tf\.compat\.v1\.(?!image)": "tf.",
    r"ops\.(nn|numpy|image|linalg)\.": "ops.",
}
_SYNONYMS = {
    "x": "x1 a input inputs input_tensor tensor features logits value values xs t params images "
    "indices",
    "y": "x2 b",
    "axis": "axes dim reduction_indices",
    "keepdims": "keep_dims",
    "axes": "perm pattern",
    "shape": "newshape",
    "negative_slope": "alpha",
    "key": "slice_spec",
    "low": "clip_value_min min_value x_min",
    "high": "clip_value_max max_value x_max",
    "repeats": "multiples n rep",
    "method": "interpolation",
    "depth": "num_classes",
    "limit": "stop",
    "delta": "step",
}


def operation[F: Callable[..., Any]](names: str) -> Callable[[F], F]:
    """A name without a library means the same in all three."""

    def register(function: F) -> F:
        for name in names.split():
            spellings = [name] if "." in name else [f"{library}.{name}" for library in _LIBRARIES]
            OPERATIONS.update(dict.fromkeys(spellings, function))
        return function

    return register


def canonical(name: str) -> str:
    """tf.math.abs is tf.abs, and np.sqrt is ops.sqrt."""
    if "compat.v1.image" not in name:  # its resizing differs
        for pattern, library in _SPELLINGS.items():
            name = re.sub(f"^({pattern})", library, name)
    return name


def find(name: str) -> Callable[..., Any]:
    if function := OPERATIONS.get(canonical(name)):
        return function
    raise Refusal(f"the operation {name!r} is not supported")


def operate(name: str, args: Sequence[Any], kwargs: Mapping[str, Any] | None = None) -> Any:
    function = find(name)
    signature = get_signature(function)
    known = {}
    for key, value in (kwargs or {}).items():
        meanings = [key, *(own for own, others in _SYNONYMS.items() if key in others.split())]
        if own := next((own for own in meanings if own in signature.parameters), None):
            known[own] = value
        elif key != "name" and value is not None and value is not False:
            raise Refusal(f"the argument {key!r} of {name} is not supported")
    check_call(function, name, args, known)
    return function(*args, **known)


def batched(x: Any) -> Tensor:
    if not isinstance(x, Tensor):
        raise Refusal("this operation is supported on the model's tensors only, not on constants")
    return x
