"""Where the backends of Keras compute different numbers from the same config.

`Call.runs_on` notes the layer as depending on the backend when the file records none, so each rule
asks only once the numbers really differ.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.keras.call import Call

type Pads = list[tuple[int, int]]


def _refuse_on(layer: Call, backend: str, difference: str) -> None:
    if layer.runs_on(backend):
        writer = layer.session.saved.writer
        raise Refusal(
            f"Keras {writer.version} on the {writer.backend} backend {difference}, which portgui "
            "does not reproduce. Load the model on TensorFlow, check its outputs and save it again"
        )


def _compute_totals(x: Tensor, spans: Sequence[int], strides: Sequence[int]) -> list[int]:
    """The padding that "same" needs on each axis; negative if the last inputs are never read."""
    axes = zip(x.shape, spans, strides, strict=False)
    return [span - 1 - (length - 1) % stride for length, span, stride in axes]


def _pad_as_theano(layer: Call, totals: list[int], befores: list[int]) -> Pads | None:
    """Theano pads a fixed amount in front, and keeps as many outputs as TensorFlow does."""
    if befores != [max(0, total) // 2 for total in totals] and layer.runs_on("theano"):
        return [(before, total - before) for before, total in zip(befores, totals, strict=True)]
    return None


def _refuse_early_torch_padding(layer: Call, totals: list[int]) -> None:
    """Before 3.9, torch cropped for a negative total, and swapped the axes of even padding."""
    is_swapped = not any(total % 2 for total in totals) and totals != totals[::-1]
    if (is_swapped or min(totals) < 0) and not layer.since(3, 9):
        _refuse_on(layer, "torch", "places this padding='same' differently")


def pad_convolution(layer: Call, x: Tensor, spans: list[int], strides: list[int]) -> Pads | str:
    """The padding argument of `ops.conv` for padding="same"."""
    totals = _compute_totals(x, spans, strides)
    if max(strides) > 1:
        _refuse_early_torch_padding(layer, totals)
    return _pad_as_theano(layer, totals, [span // 2 for span in spans]) or "same"


def pad_pooling(
    layer: Call, x: Tensor, sizes: list[int], strides: list[int], is_average: bool
) -> tuple[Tensor, Pads | str]:
    """The input and the padding argument of `ops.pool` for padding="same"."""
    totals = _compute_totals(x, sizes, strides)
    if not is_average or layer.since(3, 5):
        _refuse_early_torch_padding(layer, totals)
    if is_average and not layer.since(3, 16) and _averages_torch_padding(layer, x, sizes, totals):
        _refuse_on(layer, "torch", "counts uneven padding in the average")
    befores = [size - 2 if size > 2 and size % 2 else size - 1 for size in sizes]
    counts_padding = is_average and x.rank < 4 and layer.since(2, 0, 4) and not layer.since(2, 1, 5)
    if counts_padding and any(befores) and layer.runs_on("theano"):
        afters = [total - before for total, before in zip(totals, befores, strict=True)]
        widths = [(before, max(0, after)) for before, after in zip(befores, afters, strict=True)]
        return ops.pad(x, [*widths, (0, 0)]), [(0, min(0, after)) for after in afters]
    return x, _pad_as_theano(layer, totals, befores) or "same"


def _averages_torch_padding(layer: Call, x: Tensor, sizes: list[int], totals: list[int]) -> bool:
    """If any axis has uneven padding, torch adds zeros up to 3.4, then copies of the border."""
    if not any(total % 2 for total in totals):
        return False
    axes = zip(x.shape, sizes, totals, strict=False)
    # Copies change nothing in a window that holds one input value.
    return not layer.since(3, 5) or any(n > 1 and size > 2 and t > 0 for n, size, t in axes)


def compute_transposed_crop(layer: Call, surplus: int, span: int, stride: int) -> int:
    """How many of the `surplus` outputs a transposed convolution with "same" drops in front."""
    crop = max(0, surplus) // 2
    if crop != span // 2 and layer.runs_on("theano"):
        return span // 2
    if surplus > 0 and surplus % 2 and not layer.since(3, 15):
        if stride > 1:
            return crop + layer.runs_on("torch")
        if layer.since(3, 13):  # earlier versions raise an error on torch
            _refuse_on(layer, "torch", "drops the last output")
    return crop


def check_up_sampling(layer: Call) -> None:
    _refuse_on(layer, "theano", "has its own bilinear up-sampling")


def check_resizing(
    layer: Call, method: Any, antialias: Any, lengths: Sequence[tuple[int, int]] | None = None
) -> None:
    """For `keras.ops.image.resize`. `lengths` holds (old, new) for each axis, if known."""
    if method != "bicubic" or antialias or (lengths and all(a == b for a, b in lengths)):
        return
    _refuse_on(layer, "torch", "uses another bicubic kernel")
    if not lengths or any(512 * old % new for old, new in lengths):
        _refuse_on(layer, "jax", "does not round bicubic positions to 1/1024")


def check_normalized_axes(layer: Call, x: Tensor, axes: list[int]) -> None:
    """From 3.11 to 3.15, torch normalizes the last axes instead, if their sizes fit."""
    last = list(range(x.rank - len(axes), x.rank))
    is_contiguous = bool(axes) and axes[-1] - axes[0] == len(axes) - 1
    fits = all(x.shape[a] == x.shape[b] for a, b in zip(axes, last, strict=True))
    if is_contiguous and fits and axes != last and layer.since(3, 11) and not layer.since(3, 16):
        _refuse_on(layer, "torch", "normalizes the last axes instead of this `axis`")


def check_masking_in_place(layer: Call) -> None:
    """For a masked GlobalAveragePooling1D or Softmax. `x *= mask` overwrites a torch tensor."""
    if layer.shares_input and not layer.since(3, 13 if layer.kind == "Softmax" else 15):
        _refuse_on(layer, "torch", "overwrites the masked values of an input that others read too")


def check_symmetric_padding(layer: Call, widths: Any = None) -> None:
    """For `keras.ops.pad`, with its `widths` if they are known."""
    if (widths is None or np.max(widths) > 1) and not layer.since(3, 16):
        _refuse_on(layer, "torch", "repeats the border for mode='symmetric'")


def zeroes_unrolled_steps(layer: Call) -> bool:
    """Whether an unrolled, masked recurrent layer obeys zero_output_for_mask=True."""
    return not layer.runs_on("jax")


def outputs_initial_state(layer: Call, is_stacked: bool) -> bool:
    """Whether masked steps at the start of a rolled loop output the initial state, not zero."""
    if is_stacked:
        _refuse_on(layer, "jax", "outputs a state of its stacked cells at masked steps")
    return layer.runs_on("jax")
