"""Which function lowers which layer class. Plugins register theirs with the same decorator."""

import inspect
import runpy
from annotationlib import Format
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from core.errors import Refusal
from core.readers.keras.files.nodes import decode_option
from core.readers.keras.files.spec import Spec
from core.readers.keras.validation import check_value, get_signature

_COMMON_KEYS = {
    "name", "trainable", "dtype", "autocast", "batch_input_shape", "input_dtype", "seed",
    "rng_type",
}  # fmt: skip
_UNDECODED_KEYS = ("function", "node_def")
_TRAINING_KEYS = ("_initializer", "_regularizer", "_constraint")


def is_setting(key: str) -> bool:
    """False for the config keys that no layer needs at inference."""
    return key not in _COMMON_KEYS and not key.endswith(_TRAINING_KEYS)


@dataclass(frozen=True)
class Lowering:
    function: Callable[..., Any]
    keeps_mask: bool
    ignores: Collection[str]
    fixed: Mapping[str, object]
    is_built_in: bool  # then its annotations are enforced

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        return list(
            inspect.signature(self.function, annotation_format=Format.STRING).parameters.values()
        )[1:]

    @cached_property
    def arguments(self) -> list[str]:
        """Those of the layer's `call`."""
        return [p.name for p in self._parameters if p.kind is p.POSITIONAL_OR_KEYWORD]

    def takes(self, argument: str) -> bool:
        is_open = any(p.kind is p.VAR_KEYWORD for p in self._parameters)
        return argument in self.arguments or (is_open and argument not in self.options)

    @cached_property
    def options(self) -> list[str]:
        """The config keys that it reads."""
        return [p.name for p in self._parameters if p.kind is p.KEYWORD_ONLY]

    def objections(self, config: Mapping[str, Any]) -> list[str]:
        """An option that nothing reads may change the answer, so each one is named."""
        needed = (p.name for p in self._parameters if p.default is p.empty)
        missing = [key for key in needed if key in self.options and key not in config]
        return (
            [f"its config lacks {key!r}" for key in missing]
            + [*self._find_invalid(config)]
            + [
                f"the option {key}={value!r:.60} is not supported"
                for key, value in config.items()
                if is_setting(key) and key not in self.options and key not in self.ignores
                if value is not None and value != self.fixed.get(key)
            ]
        )

    def _find_invalid(self, config: Mapping[str, Any]) -> Iterator[str]:
        for key in self.options if self.is_built_in else ():
            if key in config:
                annotation = get_signature(self.function).parameters[key].annotation
                try:
                    check_value(f"the option {key!r}", self.read_option(config, key), annotation)
                except Refusal as refusal:
                    yield str(refusal)

    def read_option(self, config: Mapping[str, Any], key: str) -> Any:
        """A built-in lowering gets tuples and arrays decoded."""
        is_encoded = self.is_built_in and key not in _UNDECODED_KEYS
        return decode_option(key, config[key]) if is_encoded else config[key]


BUILT_IN: dict[str, Lowering] = {}
_registering = ContextVar("registering", default=BUILT_IN)


def lowering[F: Callable[..., Any]](
    *kinds: str,
    keeps_mask: bool = False,
    ignores: Collection[str] = (),
    fixed: Mapping[str, object] | None = None,
) -> Callable[[F], F]:
    """Registers `function(layer, *arguments, **options)` for the Keras classes `kinds`.

    Its positional parameters are those of the class's `call`, and its keyword-only ones are config
    keys. Any other key is refused, unless it `ignores` it or finds it at its `fixed` value.
    `keeps_mask` hands the mask of the first input on to the output.
    """

    def register(function: F) -> F:
        entry = Lowering(function, keeps_mask, ignores, fixed or {}, _registering.get() is BUILT_IN)
        _registering.get().update(dict.fromkeys(kinds, entry))
        return function

    return register


class Registry:
    """The built-in lowerings, and those of the user's plugins."""

    def __init__(self, plugins: Iterable[Path] = ()) -> None:
        self._plugged: dict[str, Lowering] = {}
        token = _registering.set(self._plugged)
        try:
            for path in plugins:
                self._run(path)
        finally:
            _registering.reset(token)

    @staticmethod
    def _run(path: Path) -> None:
        try:
            runpy.run_path(str(path))
        except Exception as error:
            raise Refusal(
                f"{path}: the plugin failed with {type(error).__name__}: {error}. "
                "docs/adding-a-layer.md shows how to write one."
            ) from None

    def plugged(self, kind: str) -> Lowering | None:
        """Keras names a registered class "package>Class"."""
        return self._plugged.get(kind) or self._plugged.get(kind.rpartition(">")[2])

    def find(self, spec: Spec) -> Lowering | None:
        if plugged := self.plugged(spec.kind):
            return plugged
        if spec.custom_reason:
            return None
        return BUILT_IN.get("keras.ops" if spec.is_operation else spec.kind)

    def is_known(self, spec: Spec) -> bool:
        """Whether it is one of Keras's own classes, and one that portgui ports."""
        return spec.is_model or (self.find(spec) is not None and not self.plugged(spec.kind))
