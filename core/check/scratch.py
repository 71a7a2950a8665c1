"""A private folder for the user's samples and weights."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.processes import if_killed


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """It is removed even if portgui is killed."""
    folder = tempfile.TemporaryDirectory(prefix="portgui-check-")
    with if_killed(shutil.rmtree, folder.name), folder:
        yield Path(folder.name)
