"""The loop over time: recurrent layers, Bidirectional and TimeDistributed."""

from dataclasses import replace
from typing import Any

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.keras import backend_rules
from core.readers.keras.call import Call, Masked, spread
from core.readers.keras.files.nodes import leaves
from core.readers.keras.files.spec import CELLS
from core.readers.keras.registry import lowering
from core.readers.keras.validation import Features, NonEmpty, Steps, check_value

_CELL_KINDS = {*CELLS.values(), "StackedRNNCells"}
_OF_THE_LAST_AXIS = ("Dense", "Embedding", "Dropout", "Activation")


def _passed_on(layer: Call, mask: Tensor | None) -> Tensor | None:
    return None if layer.since(3, 16) else mask


def _sequence(inputs: Any, initial_state: Any, mask: Any) -> tuple[Tensor, list[Any], Any]:
    """Keras 2 passes the initial state as further inputs."""
    x, *more = [*leaves(inputs)] or [None]
    states = more or [state for state in leaves(initial_state) if state is not None]
    check_value("its input", x, Steps)
    check_value("initial_state", states, list[Tensor])
    return x, states, _get_first_mask(mask)


def _get_first_mask(mask: Any) -> Tensor | None:
    first: Tensor | None = next(leaves(mask), None)
    check_value("mask", first, Features | None)
    return first


@lowering("RNN", *CELLS, fixed={"time_major": False, "num_constants": 0})
def recurrent(
    layer: Call,
    sequences: Any,
    initial_state: Any = None,
    mask: Any = None,
    *,
    return_sequences: bool = False,
    return_state: bool = False,
    go_backwards: bool = False,
    stateful: bool = False,
    unroll: bool = False,
    zero_output_for_mask: bool = False,
) -> list[Masked | Tensor]:
    x, initial, mask = _sequence(sequences, initial_state, mask)
    cell = layer.inner("cell")
    if any(s.config.get(k) for s in cell.spec.walk() for k in ("dropout", "recurrent_dropout")):
        layer.refuse_training()
    if go_backwards:
        layer.refuse_streaming()
    if not all(
        x.kind in _CELL_KINDS or layer.session.registry.plugged(x.kind)
        for x in [cell.spec, *cell.spec.layers]
    ):
        raise Refusal(f"its cell {cell.spec.name!r} is not a recurrent cell")
    output, states = cell(ops.placeholder(x.shape[1:]))
    shapes = [state.shape for state in states]
    is_kept = stateful or layer.streams
    if initial and is_kept:
        raise Refusal("a stateful layer cannot take an initial state as well")
    if initial and [getattr(state, "shape", None) for state in initial] != shapes:
        raise Refusal(f"its initial state must be tensors of the shapes {shapes}")
    start = initial or [ops.placeholder(s) if is_kept else ops.full(s, 0) for s in shapes]
    is_early = layer.is_standalone and not layer.since(2, 2, 5)
    if is_early and len(cell.spec.layers) > 1 and (initial or return_state or mask is not None):
        raise Refusal("Keras 2.2.4 and earlier order the states of stacked cells differently")
    # A masked step repeats the previous output. That starts at zero, or early on at the state.
    repeats_state = output is states[0] and ((is_early and not unroll) or not (initial or is_kept))
    if mask is not None and not (zero_output_for_mask or unroll):
        is_stacked = bool(cell.spec.layers)
        if initial or is_kept or (len(cell.spec.layers) > 1 and not layer.since(3, 10)):
            repeats_state |= backend_rules.outputs_initial_state(layer, is_stacked)
    elif mask is not None and zero_output_for_mask and unroll:
        zero_output_for_mask = backend_rules.zeroes_unrolled_steps(layer)
    # Unrolled, Keras zeroes the sequence afterwards, by a mask that go_backwards does not reverse.
    zeroes_after = zero_output_for_mask and unroll and return_sequences
    zero_output_for_mask = zero_output_for_mask and not zeroes_after
    holds = mask is not None and not zero_output_for_mask and not repeats_state

    def step(slices: list[Tensor], old: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        y, new = cell(slices[0], old[: len(shapes)])
        if mask is None:
            return new, [y]
        counts = slices[1]
        new = [ops.where(spread(counts, a.rank), a, b) for a, b in zip(new, old, strict=False)]
        if repeats_state and not zero_output_for_mask:
            return new, new[:1]
        y = ops.where(spread(counts, y.rank), y, old[-1] if holds else 0.0)
        return new + [y] * holds, [y]

    inputs = [x] if mask is None else [x, mask]
    inputs = [ops.flip(each, 0) for each in inputs] if go_backwards else inputs
    last, (ys,) = ops.scan(step, inputs, start + [ops.full(output.shape, 0)] * holds)
    if is_kept:
        layer.keep(start, last[: len(shapes)])
    if zeroes_after and mask is not None:
        ys = ops.where(spread(mask, ys.rank), ys, 0.0)
    if return_sequences:
        result = Masked(ys, _passed_on(layer, layer.mask_of(x) if mask is None else mask))
    elif holds:
        result = Masked(last[-1], None)
    else:
        is_last = output is states[0] and (mask is None or not zero_output_for_mask)
        result = Masked(last[0] if is_last else ys[-1], None)
    return [result, *(last[: len(shapes)] if return_state else ())]


@lowering("Bidirectional", fixed={"num_constants": 0})
def bidirectional(
    layer: Call,
    sequences: Any,
    initial_state: Any = None,
    mask: Any = None,
    *,
    merge_mode: str | None = "concat",
) -> list[Masked | Tensor]:
    layer.refuse_streaming()
    x, initial, mask = _sequence(sequences, initial_state, mask)
    half = len(initial) // 2
    is_sequence = bool(layer.spec.parts["forward_layer"].config.get("return_sequences"))

    def run(role: str, start: list[Tensor]) -> list[Tensor]:
        spec = layer.spec.parts[role]
        if not layer.is_standalone:
            spec = replace(spec, config=spec.config | {"zero_output_for_mask": is_sequence})
        return list(leaves(layer.inner(spec)(x, initial_state=start, mask=mask)))

    forward, *states = run("forward_layer", initial[:half])
    backward, *more_states = run("backward_layer", initial[half:])
    backward = ops.flip(backward, 0) if is_sequence else backward
    match merge_mode:
        case "concat":
            ys = [ops.concatenate([forward, backward])]
        case "sum" | "ave":
            ys = [(forward + backward) / (2 if merge_mode == "ave" else 1)]
        case "mul":
            ys = [forward * backward]
        case None:
            ys = [forward, backward]
        case _:
            raise Refusal(f"the option merge_mode={merge_mode!r} is not supported")
    kept = _passed_on(layer, layer.mask_of(x) if mask is None else mask) if is_sequence else None
    return [*(Masked(y, kept) for y in ys), *states, *more_states]


@lowering("TimeDistributed")
def time_distributed(layer: Call, inputs: Any, mask: Any = None) -> list[Masked]:
    inner = replace(layer.inner("layer"), per_step=True)
    xs, mask = list(leaves(inputs)), _get_first_mask(mask)
    check_value("its input", xs, NonEmpty[list[Features]])
    if inner.kind in _OF_THE_LAST_AXIS and not inner.spec.parts and xs[0].rank > 1:
        ys = [inner(inputs)]
        masks = [layer.mask_of(ys[0])]
    else:
        ys, masks = _each_step(inner, xs, mask, isinstance(inputs, list))
    if layer.since(3):
        return [Masked(y, _passed_on(layer, mask)) for y in ys]
    steps = None if mask is None else ops.reduce("max", mask, range(1, mask.rank))
    return [Masked(y, steps if m is None else m) for y, m in zip(ys, masks, strict=True)]


def _each_step(
    inner: Call, xs: list[Tensor], mask: Tensor | None, is_list: bool
) -> tuple[list[Tensor], list[Tensor | None]]:
    """The stacked outputs of a layer, and their stacked masks."""
    has_mask: list[bool] = []

    def step(slices: list[Tensor], _: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        if len(slices) > len(xs):
            slices = [inner.session.attach(slices[0], slices[-1]), *slices[1:-1]]
        ys = list(leaves(inner(slices if is_list else slices[0])))
        masks = [inner.mask_of(y) for y in ys]
        has_mask.extend(m is not None for m in masks)
        return [], ys + [m for m in masks if m is not None]

    inner_masks = [mask] if mask is not None and mask.rank > 1 else []
    _, stacked = ops.scan(step, xs + inner_masks, [])
    masks = iter(stacked[len(has_mask) :])
    return stacked[: len(has_mask)], [next(masks) if has else None for has in has_mask]
