"""What an export does to the earlier export in its directory."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from core.delivery import Delivery
from core.earlier_export import REPORT_FILE, read_earlier_export
from core.errors import Refusal, WouldChange
from core.interface_changes import list_changes
from core.report import Report
from core.request import Request
from core.targets import TARGETS
from core.targets.base import Port


@dataclass(frozen=True)
class Replacement:
    """`kept` and `renamed` hold the earlier export's targets that are not asked for now."""

    interface_changes: list[str]
    kept: list[str]
    renamed: dict[str, str]  # the new name of each directory

    def require_acceptance(self, directory: Path, accepted_changes: Collection[str]) -> None:
        changes = self.interface_changes + [
            f"{key}/ is not exported and no longer matches, so it is renamed to {name}/."
            for key, name in self.renamed.items()
        ]
        if not set(changes) <= set(accepted_changes):
            raise WouldChange(directory, tuple(changes))

    def format_notes(self) -> list[str]:
        notes = [f"Compared with the earlier export: {x}" for x in self.interface_changes]
        notes += [
            f"{key}/ holds an earlier export of this model; it was not checked again."
            for key in self.kept
        ]
        return notes + [
            f"{key}/ did not match this export, and is now {name}/."
            for key, name in self.renamed.items()
        ]


def plan_replacement(request: Request, report: Report, port: Port, output: Delivery) -> Replacement:
    changes = []
    if earlier := read_earlier_export(request.folder):
        changes = list_changes(earlier, report, request)
    elif output.earlier.within(TARGETS):
        changes = [f"{REPORT_FILE} is missing or unreadable, so inputs and outputs may differ."]
    others = [x for x in TARGETS if x not in request.target_keys and output.earlier.within([x])]
    kept = [key for key in others if _is_current(key, port, output)]
    renamed = {key: output.outdated_name(key) for key in others if key not in kept}
    return Replacement(changes, kept, renamed)


def _is_current(key: str, port: Port, output: Delivery) -> bool:
    """Whether a target that was not asked for has the sources that it would get now."""
    if key in output.earlier.broken:
        return False
    (sources := output.scratch / key).mkdir()
    try:
        TARGETS[key].generate(port, sources)
    except Refusal:
        return False
    return output.holds(key, sources)
