"""Samples and true answers from a data file: a text table, .xlsx, .npy, .npz or .mat."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.data.samples import Preview, Samples
from core.errors import Refusal
from core.network import Network
from core.readers.formats import DATA_FORMATS, Format, detect

__all__ = ["Preview", "Samples", "load", "preview"]


def load(path: Path, network: Network, label: str | None = None) -> Samples:
    """`label` is a column's name or position, several of them with commas, or an array's name."""
    from core.data import loading  # pandas is slow to import

    with _data_file(path) as kind:
        return loading.load(path, kind, network, label)


def preview(path: Path, network: Network | None = None) -> Preview:
    """Reads only the start of a text table. With the network, the suggested label is better."""
    from core.data import loading

    with _data_file(path) as kind:
        return loading.preview(path, kind, network)


@contextmanager
def _data_file(path: Path) -> Iterator[Format]:
    if (kind := detect(path)) not in DATA_FORMATS:
        what = {
            "empty": "empty",
            "lfs": "a Git LFS pointer, which `git lfs pull` turns into the data",
            "pickle": "a pickle, which is never loaded as data",
        }.get(kind, "not a data file")
        raise Refusal(f"{path} is {what}. Give a CSV table or an .xlsx, .npy, .npz or .mat file.")
    try:
        yield kind
    except Refusal as refusal:
        raise Refusal(f"{path}: {str(refusal).removeprefix(f'{path} ')}") from None
