"""The attention layers."""

import math
from functools import reduce
from typing import Any

import numpy as np

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.keras.activations import sigmoid, single, tanh
from core.readers.keras.call import Call, Masked
from core.readers.keras.files.spec import ATTENTIONS
from core.readers.keras.formulas.elementwise import aligned, counting, not_equal
from core.readers.keras.layers.activation import masked_softmax
from core.readers.keras.layers.dense import check_bias
from core.readers.keras.registry import lowering
from core.readers.keras.validation import Count, Steps


def _lags(queries: int, keys: int) -> Tensor:
    """How many steps each query lies after each key."""
    return counting(queries)[:, None] - counting(keys)


def _all(masks: list[Tensor]) -> Tensor | None:
    return reduce(ops.minimum, masks) if masks else None


@lowering("Attention", "AdditiveAttention")
def attention(
    layer: Call,
    inputs: list[Tensor],
    mask: list[Tensor | None] | None = None,
    return_attention_scores: bool = False,
    use_causal_mask: bool = False,
    *,
    use_scale: bool = False,
    score_mode: str = "dot",
    causal: bool = False,
    dropout: float = 0.0,
) -> list[Masked | Tensor]:
    layer.refuse_streaming()
    if dropout:
        layer.refuse_training()
    if len(inputs) not in (2, 3) or len(mask or inputs) < 2:
        raise Refusal("it requires the inputs [query, value] or [query, value, key]")
    query, value, key = inputs if len(inputs) == 3 else (*inputs, inputs[1])
    if query.rank < 2 or not query.rank == value.rank == key.rank:
        raise Refusal("without a time axis, it attends across the rows of a batch")
    query_mask, value_mask = (mask or [None, None])[:2]
    scale: Any = layer.weights["scale"] if use_scale else 1.0
    if layer.kind == "Attention" and score_mode == "dot":
        scores = ops.matmul(query, ops.moveaxis(key, -1, -2)) * scale
    elif score_mode in ("dot", "concat"):
        pairs = query[..., None, :] + key[..., None, :, :]
        if layer.kind == "AdditiveAttention":
            scores = ops.reduce("sum", tanh(pairs) * scale, -1)
        else:
            scores = ops.reduce("sum", tanh(pairs * scale), -1)
            scores = scores * layer.weights["concat_score_weight"]
    else:
        raise Refusal(f"the option score_mode={score_mode!r} is not supported")
    masks = [] if value_mask is None else [value_mask[..., None, :]]
    masks += [_lags(*scores.shape[-2:]) >= 0] if causal or use_causal_mask else []
    weights = masked_softmax(scores, _all(masks), [-1], zeroes=layer.since(3, 16))
    y = ops.matmul(weights, value)
    y = y if query_mask is None else ops.where(query_mask[..., None], y, 0.0)
    return [
        Masked(y, None if layer.loses_listed_masks else query_mask),
        *[weights] * bool(return_attention_scores),
    ]


def _projected(layer: Call, role: str, x: Tensor, axes: int = 1) -> Tensor:
    """Contracts the last `axes` axes of x with the first ones of that projection's kernel."""
    weights = layer.spec.parts[f"{role}_dense"].weights
    kernel, bias = weights["kernel"], weights.get("bias")
    if kernel.shape[:axes] != x.shape[-axes:] or (axes == 1 and kernel.ndim != 3):
        raise Refusal(f"its {role} kernel {kernel.shape} does not fit the shape {x.shape}")
    flat = ops.reshape(x, (*x.shape[:-axes], -1))
    matrix = kernel.reshape(flat.shape[-1], -1)
    y = ops.dense(flat, matrix, None if bias is None else bias.ravel())
    y = ops.reshape(y, x.shape[:-axes] + kernel.shape[axes:])
    if bias is not None:
        check_bias(layer, bias, y.shape)
    return y


@lowering(
    *ATTENTIONS,
    ignores=("num_heads", "key_dim", "value_dim", "head_dim", "num_query_heads",
             "num_key_value_heads", "use_bias", "output_shape", "query_shape", "key_shape",
             "value_shape", "flash_attention", "softmax_robust_masking"),
)  # fmt: skip
def multi_head_attention(
    layer: Call,
    query: Steps,
    value: Steps,
    key: Steps | None = None,
    query_mask: Tensor | None = None,
    value_mask: Tensor | None = None,
    key_mask: Tensor | None = None,
    attention_mask: Any = None,
    return_attention_scores: bool = False,
    use_causal_mask: bool = False,
    *,
    attention_axes: list[int] | int | None = None,
    use_gate: bool = False,
    sliding_window: Count | None = None,
    dropout: float = 0.0,
) -> list[Masked | Tensor]:
    """The shapes of its weights tell the heads and their sizes."""
    layer.refuse_streaming()
    if dropout:
        layer.refuse_training()
    key = value if key is None else key
    if not query.rank == value.rank == key.rank:
        raise Refusal(
            f"query {query.shape}, value {value.shape} and key {key.shape} differ in rank"
        )
    masks = []
    is_masking = layer.since(2, 10)
    query_mask = layer.mask_of(query) if query_mask is None else query_mask
    if is_masking:
        masks += [] if query_mask is None else [query_mask[:, None]]
        for x, given in (value, value_mask), (key, key_mask):
            if (mask := layer.mask_of(x) if given is None else given) is not None:
                masks.append(mask[None, :])
    if use_causal_mask:
        masks.append(_lags(query.shape[0], value.shape[0]) >= 0)
    if sliding_window is not None:
        masks.append(ops.apply("abs", _lags(query.shape[0], value.shape[0])) < sliding_window)
    if attention_mask is not None:
        if not isinstance(attention_mask, Tensor):
            constant = aligned(attention_mask, max(2, np.ndim(attention_mask) - 1))
            attention_mask = ops.constant(constant)
        masks.append(not_equal(attention_mask, 0))
    listed = [attention_axes] if isinstance(attention_axes, int) else attention_axes
    axes = [layer.axis(a, query) for a in listed] if listed else list(range(query.rank - 1))
    if len(set(axes)) < len(axes):
        raise Refusal(f"attention_axes={attention_axes} names an axis twice")
    q, k, v = (_projected(layer, *x) for x in (("query", query), ("key", key), ("value", value)))
    scale = 1 / math.sqrt(q.shape[-1])
    q *= single(scale) if layer.since(3) else scale
    # Keras 3 has a fused path, where a query that is masked throughout attends to all alike.
    is_fused = layer.since(3, 7) and not (dropout or return_attention_scores or query.rank != 2)
    y, weights = _attended(q, k, v, axes, _all(masks), layer.since(3, 10) and not is_fused)
    y = y * sigmoid(_projected(layer, "gate", query)) if use_gate else y
    if layer.since(3, 8) and layer.kind == "MultiHeadAttention":
        layer.session.masks |= dict.fromkeys((query, key, value))  # Keras erases them for good
    output = Masked(_projected(layer, "output", y, 2), query_mask if is_masking else None)
    return [output, *[weights] * bool(return_attention_scores)]


def _attended(
    q: Tensor, k: Tensor, v: Tensor, axes: list[int], mask: Tensor | None, zeroes: bool
) -> tuple[Tensor, Masked]:
    """q, k and v are [..., heads, size]. The weights are [..., heads, *queries, *keys]."""
    if not axes:
        raise Refusal("its query has no axis to attend over")
    others = [axis for axis in range(q.rank - 1) if axis not in axes]
    order = [*others, *axes, q.rank - 1]
    queries, keys = ([x.shape[axis] for axis in axes] for x in (q, k))
    lead = [q.shape[axis] for axis in others]

    def matrices(x: Tensor) -> Tensor:
        x = ops.repeat(x, [1] * (x.rank - 2) + [q.shape[-2] // x.shape[-2], 1])
        return ops.reshape(ops.transpose(x, order), (*lead, -1, x.shape[-1]))

    scores = ops.matmul(matrices(q), ops.moveaxis(matrices(k), -1, -2))
    shaped = ops.reshape(scores, (*lead, *queries, *keys))
    while mask is not None and mask.rank < shaped.rank:
        mask = ops.expand_dims(mask, max(0, mask.rank - 2 * len(axes)))
    weights = masked_softmax(shaped, mask, list(range(-len(axes), 0)), zeroes)
    y = ops.reshape(
        ops.matmul(ops.reshape(weights, scores.shape), matrices(v)), (*lead, *queries, -1)
    )
    return ops.transpose(y, [*map(order.index, range(q.rank))]), Masked(weights, mask)
