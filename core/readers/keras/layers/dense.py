"""Layers that multiply by a matrix, or look rows up in one."""

import numpy as np

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.keras.activations import Activation, linear, sigmoid
from core.readers.keras.call import Call, Masked
from core.readers.keras.formulas.elementwise import not_equal, one_hot
from core.readers.keras.formulas.products import einsum
from core.readers.keras.registry import lowering
from core.readers.keras.validation import Count, Features, NonEmpty, Numbers, Vector

LORA = ("lora_rank", "lora_alpha")  # Keras merges the adapter into the kernel when it saves


@lowering("Dense", keeps_mask=True, ignores=LORA)
def dense(
    layer: Call,
    x: Features,
    *,
    units: int | None = None,
    use_bias: bool = True,
    activation: Activation = linear,
) -> Tensor:
    kernel = layer.weight("kernel", x.shape[-1], units)
    return activation(ops.dense(x, kernel, layer.weights["bias"] if use_bias else None))


@lowering("EinsumDense", ignores=(*LORA, "output_shape"))
def einsum_dense(
    layer: Call,
    x: Tensor,
    *,
    equation: str,
    bias_axes: str | None = None,
    activation: Activation = linear,
) -> Tensor:
    y = einsum(equation, x, layer.weights["kernel"])
    if bias_axes:
        check_bias(layer, layer.weights["bias"], y.shape)
        y = y + layer.weights["bias"]  # Keras stores it shaped to broadcast
    return activation(y)


def check_bias(layer: Call, bias: np.ndarray, shape: tuple[int, ...]) -> None:
    """Keras 3.7 to 3.15 added a bias with one long axis to the last or first axis of that size."""
    long = [axis - bias.ndim for axis, size in enumerate(bias.shape) if size > 1]
    taken = [axis for axis in (-1, -len(shape)) if shape[axis] == bias.size][:1]
    if len(long) == 1 and taken not in ([], long) and layer.since(3, 7) and not layer.since(3, 16):
        raise Refusal(
            "with these sizes, Keras 3.7 to 3.15 added its bias along another axis on TensorFlow "
            "than on the other backends. Use model.save() in a later Keras"
        )


@lowering("MaxoutDense")
def maxout_dense(
    layer: Call, x: Vector, *, units: Count, nb_feature: Count, use_bias: bool = True
) -> Tensor:
    kernel = np.hstack(list(layer.weight("kernel", nb_feature, x.shape[-1], units)))
    y = ops.dense(x, kernel, layer.weights["bias"].ravel() if use_bias else None)
    return ops.reduce("max", ops.reshape(y, (nb_feature, units)), 0)


@lowering("Highway", ignores=("transform_bias",))
def highway(
    layer: Call, x: Tensor, *, use_bias: bool = True, activation: Activation = linear
) -> Tensor:
    weights = layer.weights
    bias, carry_bias = (weights["bias"], weights["carry_bias"]) if use_bias else (None, None)
    gate = sigmoid(ops.dense(x, weights["carry_kernel"], carry_bias))
    return activation(ops.dense(x, weights["kernel"], bias)) * gate + (1 - gate) * x


@lowering("Embedding", ignores=(*LORA, "input_length"), fixed={"sparse": False})
def embedding(
    layer: Call, x: Tensor | Numbers, *, input_dim: int, output_dim: int, mask_zero: bool = False
) -> Masked | np.ndarray:
    table = layer.weight("embeddings", input_dim, output_dim)
    if not isinstance(x, Tensor):  # positions from tf.range, the same for every sample
        return ops.take(table, np.asarray(x)).values
    return Masked(ops.take(table, x), not_equal(x, 0) if mask_zero else None)


@lowering("CategoryEncoding", fixed={"sparse": False})
def category_encoding(
    layer: Call, x: Tensor, *, num_tokens: Count, output_mode: str = "multi_hot"
) -> Tensor:
    if output_mode not in ("one_hot", "multi_hot", "count") or x.rank != 1:
        raise Refusal(f"output_mode={output_mode!r} is not supported for the shape {x.shape}")
    hits = one_hot(x, num_tokens)
    if output_mode == "one_hot":
        return hits[0] if x.size == 1 and not layer.since(3) else hits
    return ops.reduce("sum" if output_mode == "count" else "max", hits, 0)


@lowering("Discretization", ignores=("num_bins", "epsilon"), fixed={"sparse": False})
def discretization(
    layer: Call, x: Tensor, *, bin_boundaries: NonEmpty[list[float]], output_mode: str = "int"
) -> Tensor:
    bins = ops.reduce("sum", x[..., None] >= layer.array(bin_boundaries), -1)
    if output_mode == "int":
        return ops.where(ops.apply("isnan", x), x, bins)
    raise Refusal(f"output_mode={output_mode!r} is not supported; follow 'int' by CategoryEncoding")
