"""The languages that a network is ported to."""

import pkgutil
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from core.targets.base import Target

_CLASSES = {"cpp": "CppTarget", "mex": "MexTarget", "java": "JavaTarget"}


class _Targets(Mapping[str, "Target"]):
    """Imports a target only when it is asked for."""

    def __getitem__(self, key: str) -> Target:
        target: Target = pkgutil.resolve_name(f"core.targets.{key}:{_CLASSES[key]}")()
        return target

    def __contains__(self, key: object) -> bool:
        return key in _CLASSES

    def __iter__(self) -> Iterator[str]:
        return iter(_CLASSES)

    def __len__(self) -> int:
        return len(_CLASSES)


TARGETS: Mapping[str, Target] = _Targets()
