"""The reference: recorded outputs, else a live model, else a rebuilt one, else the evaluator."""

from dataclasses import dataclass

from core.check.original.messages import Answer
from core.check.samples import Arrays
from core.data import Samples
from core.network import Network

_RECORDED = "the outputs recorded in the data file"
_RECORDING_HINT = "To compare with the original, give --data an .npz with its x0, ... and y0, ..."
_MISMATCH_HINT = (
    "If the inputs were scaled before y0 was computed, give --input-scale or --preprocess. "
    "Record y0 on a CPU, from this model's weights, and do not round it."
)


@dataclass(frozen=True)
class Baseline:
    name: str
    outputs: Arrays | None  # None stands for the evaluator's
    arithmetic: str  # the narrowest type that computed the outputs
    caveat: str = ""  # why a match does not confirm the port
    notes: tuple[str, ...] = ()
    is_rebuilt: bool = False
    hint: str = ""  # for a port that does not match


def choose_baseline(
    rebuilt: Answer, live: Answer | None, samples: Samples, network: Network
) -> Baseline:
    """The first of the four references that is available."""
    if samples.outputs:
        is_float64 = all(x.itemsize == 8 for x in (*samples.inputs, *samples.outputs))
        arithmetic = rebuilt.half_precision or (rebuilt.precision if is_float64 else "float32")
        outputs = list(samples.outputs)
        return Baseline(_RECORDED, outputs, arithmetic, notes=rebuilt.notes, hint=_MISMATCH_HINT)
    if live and live.outputs is not None:
        hint = "The live model computes something that its saved config does not describe."
        arithmetic = live.half_precision or live.precision
        return Baseline(live.name, live.outputs, arithmetic, live.doubt, rebuilt.notes, hint=hint)
    caveats = [live.doubt if live else "", *list_unchecked_assumptions(rebuilt, network)]
    caveat = " ".join(filter(None, caveats))
    caveat = caveat and f"{caveat} {_RECORDING_HINT}"
    if rebuilt.outputs is None:
        return Baseline("portgui's evaluator", None, network.precision, caveat, rebuilt.notes)
    notes = rebuilt.notes
    if rebuilt.half_precision:
        notes += ("The original computes in half precision; it was rerun in float32.",)
    return Baseline(rebuilt.name, rebuilt.outputs, rebuilt.precision, caveat, notes, True)


def list_unchecked_assumptions(rebuilt: Answer, network: Network) -> list[str]:
    """What the port and a reference that was rebuilt from the same file both take on trust."""
    formulas = [
        f"The formula that --lambda gives for {layer!r} was not checked."
        for layer in network.options.lambdas
    ]
    return [x for x in (rebuilt.doubt, *formulas, *network.assumptions) if x]
