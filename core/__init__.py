"""portgui without its window: read a model, port it, build it and check it."""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from core.report import Report


def port(
    model: object,
    output: str | PathLike[str] | None = None,
    targets: str | Iterable[str] = (),
    **options: Any,
) -> Report:
    """Ports a model file, or a live Keras or scikit-learn object, into the folder `output`.

    The options are the fields of `core.request.Request`. Raises `core.errors.Refusal` where the
    command line ends with status 2; the report's `failed` stands for status 1.
    """
    from core import api

    return api.port(model, {"output": output, "targets": targets, **options})
