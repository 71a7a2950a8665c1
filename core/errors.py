"""The ways in which a job ends early."""

import traceback
from pathlib import Path

_MOST_LISTED = 10


class Refusal(Exception):
    """The call or an input cannot be served. The message names the cause and the way out."""


class WouldOverwrite(Refusal):
    """The export would replace files that the user wrote or edited. `force` allows it."""

    def __init__(self, folder: Path, files: tuple[str, ...]) -> None:
        super().__init__(folder, files)
        self.folder = folder
        self.files = files  # relative to the folder

    def __str__(self) -> str:
        listed = [f"  {name}" for name in self.files[:_MOST_LISTED]]
        if (rest := len(self.files) - _MOST_LISTED) > 0:
            listed.append(f"  and {rest} more")
        cause = (
            f"The export would replace files in {self.folder} that are not as portgui left them:"
        )
        way_out = "Move them, choose another folder with -o, or give --force to replace them."
        return "\n".join([cause, *listed, way_out])


class WouldChange(Refusal):
    """The export would change the earlier export's interface, and the caller asked to confirm."""

    def __init__(self, directory: Path, changes: tuple[str, ...]) -> None:
        super().__init__(directory, changes)
        self.directory = directory
        self.changes = changes  # one sentence each

    def __str__(self) -> str:
        cause = f"The export would change the port in {self.directory}:"
        return "\n  ".join([cause, *self.changes])


class BuildFailure(Exception):
    """A compiler or a built port failed. The message holds the tool's own words."""


class InternalError(Exception):
    """A defect in portgui, not in the input. The message names the layer or step, and the cause."""


def create_internal_error(activity: str, error: Exception) -> InternalError:
    """For an unexpected `error` that was caught during `activity`, such as "lowering 'dense'"."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return InternalError(
        f"portgui: internal error while {activity}: {type(error).__name__}: {str(error)[:200]} "
        f"({Path(frame.filename).name}, line {frame.lineno}). This is a defect in portgui; please "
        "report it with the model file."
    )


class Cancelled(Exception):
    """The user stopped the job."""
