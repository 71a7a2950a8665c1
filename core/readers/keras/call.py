"""One call of a layer: what its lowering sees, and how the lowering is run."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from core.errors import Refusal
from core.graph import State, Tensor, ops
from core.graph.primitives import Reshape
from core.network import KERAS_BACKENDS, ReadOptions
from core.readers.keras import activations
from core.readers.keras.files.container import SavedModel
from core.readers.keras.files.nodes import leaves
from core.readers.keras.files.spec import Spec
from core.readers.keras.registry import Lowering, Registry
from core.readers.keras.validation import check_call


@dataclass(frozen=True)
class Masked:
    """What a lowering returns in place of a tensor to give it a mask: 1 where a step counts."""

    tensor: Tensor
    mask: Tensor | None


@dataclass
class Session:
    """What all the calls of one model share."""

    saved: SavedModel
    options: ReadOptions
    registry: Registry
    run: Callable[[Call, list[Any], dict[str, Any]], Any]
    masks: dict[Tensor, Tensor | None] = field(default_factory=dict)
    states: list[State] = field(default_factory=list)
    stateful: set[int] = field(default_factory=set)  # the layers that have states, by their weights
    row: str = ""  # of the layer that is being lowered
    backend_dependent_rows: dict[str, None] = field(default_factory=dict)  # if none is recorded

    def attach(self, x: Tensor, mask: Tensor | None) -> Tensor:
        """x with that mask: a copy, if other layers know it with another one."""
        if self.masks.setdefault(x, mask) is not mask:
            x = Tensor(Reshape(), (x,), x.shape)
            self.masks[x] = mask
        return x


@dataclass(frozen=True)
class Call:
    """The first argument of every lowering."""

    spec: Spec
    session: Session
    training: bool = False  # called with training=True
    per_step: bool = False  # inside TimeDistributed
    shares_input: bool = False  # another layer or an output reads its first input too

    @property
    def kind(self) -> str:
        return self.spec.kind

    @property
    def weights(self) -> dict[str, np.ndarray]:
        return self.spec.weights

    def weight(self, name: str, *shape: int | None) -> np.ndarray:
        """One of `weights`, which must have that shape. None stands for any size."""
        if (values := self.weights.get(name)) is None:
            raise Refusal(f"its config needs the weight {name!r}, which the file does not hold")
        sizes = zip(shape, values.shape, strict=False)
        if len(shape) != values.ndim or any(size not in (None, found) for size, found in sizes):
            raise Refusal(
                f"its {name} has the shape {values.shape}, where its config and input need {shape}"
            )
        return values

    def array(self, values: Any) -> np.ndarray:
        """Numbers from the config, rounded as Keras rounds them."""
        with np.errstate(over="ignore"):
            return np.asarray(values, np.float64 if self.spec.dtype == "float64" else np.float32)

    def since(self, *release: int) -> bool:
        """Whether that release of Keras, or a later one, wrote the file."""
        return self.session.saved.writer.since(*release)

    @property
    def is_standalone(self) -> bool:
        return self.session.saved.writer.is_standalone

    def runs_on(self, backend: str) -> bool:
        """Ask only if `backend` would give other numbers than TensorFlow, which is assumed."""
        writer = self.session.saved.writer
        if not (writer.is_standalone if backend == "theano" else writer.since(3)):
            return False
        if not writer.backend:
            self.session.backend_dependent_rows[self.session.row] = None
        elif writer.backend not in KERAS_BACKENDS:
            raise Refusal(
                f"its result depends on the backend, and portgui does not know {writer.backend!r}. "
                "Load the model on TensorFlow, check its outputs and save it again"
            )
        return backend == {"numpy": "jax"}.get(writer.backend, writer.backend)

    @property
    def loses_listed_masks(self) -> bool:
        """Keras 3.0 to 3.3 hand on no mask from a list of inputs."""
        return self.since(3) and not self.since(3, 4)

    def mask_of(self, x: Any) -> Tensor | None:
        return self.session.masks.get(x) if isinstance(x, Tensor) else None

    def axis(self, axis: int, x: Tensor) -> int:
        """Keras counts the batch as axis 0. This is the same axis in one sample."""
        if (found := sample_axis(axis, x.rank)) == 0 and x.rank > 1:
            self.refuse_streaming()
        return found

    def list_axes(self, axis: int | list[int] | None, x: Tensor) -> list[int]:
        """`axis` for each of several, in order."""
        axes = sorted(self.axis(a, x) for a in ([axis] if isinstance(axis, int) else axis or []))
        if len(set(axes)) < len(axes):
            raise Refusal(f"axis={axis} names an axis twice")
        return axes

    def inner(self, part: str | Spec) -> Call:
        return replace(self, spec=self.spec.parts[part] if isinstance(part, str) else part)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Lowers this layer: `layer.inner("cell")(x, states)`."""
        return self.session.run(self, list(args), kwargs)

    def refuse_training(self) -> None:
        if self.training:
            raise Refusal(
                "it is called with training=True, so its output is random or depends on the "
                "batch. Build the model without that argument and save it again"
            )

    @property
    def streams(self) -> bool:
        """Whether --stateful asks it to continue where the previous call ended."""
        return self.session.options.stateful and not self.per_step

    def refuse_streaming(self) -> None:
        if self.streams:
            raise Refusal(
                "it works across the steps of the sequence, which a stream gives in parts. "
                "Port the model without --stateful"
            )

    def keep(self, current: list[Tensor], following: list[Tensor]) -> None:
        """Makes the placeholders `current` hold the previous call's `following`."""
        if self.per_step or id(self.weights) in self.session.stateful:
            raise Refusal("a stateful layer can be called only once in a model")
        self.session.stateful.add(id(self.weights))
        self.session.states += map(State, current, following, strict=True)

    def activation(self, value: Any) -> activations.Activation:
        """An activation as a config spells it: a name, a function or a whole layer."""
        if isinstance(value, dict) and isinstance(value.get("config"), dict):
            if self.spec.parts.get("activation") is None or value != self.spec.config["activation"]:
                raise Refusal("a layer as this activation is not supported; use a function")
            return self.inner("activation")
        name, _ = activations.spelled(value)
        if self.session.registry.plugged(name):
            return self.inner(Spec(name, name, {}))
        known = activations.find_activation(value, self.session.saved)
        if not known:
            raise Refusal(
                f"the activation {name!r} is a custom function, whose code is not in the file. "
                f"Register it as @lowering({name!r}) in a --plugin FILE.py"
            )
        return known

    def lower(self, lowering: Lowering, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """Calls the lowering as Keras calls a layer, masks included."""
        mask = kwargs.pop("mask", None)
        if not args and lowering.arguments:
            key = "inputs" if "inputs" in kwargs else lowering.arguments[0]
            args = [kwargs.pop(key, None)]
        kwargs = {k: v for k, v in kwargs.items() if v is not None or lowering.takes(k)}
        if unknown := [key for key in kwargs if not lowering.takes(key)]:
            raise Refusal(f"the call argument {unknown[0]!r} is not supported")
        first = args[0] if args else None
        carried = [*map(self.mask_of, first)] if isinstance(first, list) else self.mask_of(first)
        is_given = any(leaf is not None for leaf in leaves(mask))
        if "mask" in lowering.arguments[len(args) :]:
            others = any(isinstance(x, Tensor) for x in leaves([args[1:], kwargs]))
            is_withheld = others and self.since(3)  # Keras 3 then finds no mask by itself
            kwargs["mask"] = mask if is_given else None if is_withheld else carried
        config = self.spec.config
        options = {
            key: self.activation(config[key])
            if key.endswith("activation")
            else lowering.read_option(config, key)
            for key in lowering.options
            if key in config
        }
        if lowering.is_built_in:
            check_call(lowering.function, self.kind, [self, *args], kwargs | options)
        result = lowering.function(self, *args, **kwargs, **options)
        kept = next(leaves(mask if is_given else carried), None) if lowering.keeps_mask else None
        return self.settle(result, kept)

    def settle(self, result: Any, mask: Tensor | None = None) -> Any:
        """Records the mask of each output; `mask` is for the first, unless it brings its own."""
        match result:
            case Masked(x, own):
                return self.session.attach(x, own)
            case Tensor():
                return self.session.attach(result, mask)
            case list():
                return [self.settle(x, None if i else mask) for i, x in enumerate(result)]
        return result


def sample_axis(axis: int, rank: int) -> int:
    if not -rank - 1 <= axis <= rank:
        raise Refusal(f"there is no axis {axis} in a tensor with {rank + 1} axes")
    if axis % (rank + 1) == 0:
        raise Refusal("it works along the batch axis, and so mixes the rows of a batch")
    return axis % (rank + 1) - 1


def spread(mask: Tensor, rank: int) -> Tensor:
    """A mask over the leading axes, shaped to broadcast against a tensor of that rank."""
    return ops.reshape(mask, mask.shape + (1,) * (rank - mask.rank))
