"""Opens a model with the options of its earlier export. This is a task for a worker."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core import command
from core.job import Job
from core.request import Request
from core.targets import TARGETS
from core.targets.names import default_name


@dataclass(frozen=True)
class Restoration:
    request: Request
    notice: str = ""  # empty if there is no earlier export
    plugins: tuple[Path, ...] = ()  # that the earlier export ran; they are not in `request`
    has_label_choice: bool = False  # whether `request.label` is settled, even if it is None


def restore_options(
    job: Job, request: Request, directories: Sequence[Path], search: bool
) -> Restoration:
    """Files that `request` already names take precedence over the earlier export's.

    With `search`, exports near the model count too. Nothing that a report names is run: plugins
    need the user's consent, and toolchains come from the preferences.
    """
    from core import earlier_export, readers

    if search:
        export = earlier_export.find_earlier_export(request.model, directories)
    else:
        export = earlier_export.read_earlier_export(directories[0])
    if export is None:
        return Restoration(request)
    recorded = export.resolve_request(request.model)
    is_weights_file = readers.role_of(request.model) == "weights"
    restored = replace(
        recorded,
        name=None if recorded.name == default_name(request.model) else recorded.name,
        targets=() if recorded.target_keys == [*TARGETS] else tuple(recorded.target_keys),
        architecture=request.architecture or (recorded.architecture if is_weights_file else None),
        preprocess=request.preprocess or recorded.preprocess,
        plugins=(),
        toolchains=request.toolchains,
        check=True,
        build=True,
        force=False,
    )
    missing_paths = [x for x in (*restored.preprocess, *recorded.plugins) if not x.exists()]
    if request.data:
        label = restored.label if request.data == restored.data else None
        restored = replace(restored, data=request.data, label=label)
    elif restored.data and not restored.data.exists():
        missing_paths.append(restored.data)
        restored = replace(restored, data=None, label=None)
    lines = [f"Restored the options of the export in {export.directory}: {_list_options(restored)}"]
    if not export.has_all_options:
        lines.append("Its report does not record every option. Review them before you export.")
    if recorded.preprocess and restored.preprocess != recorded.preprocess:
        names = ", ".join(path.name for path in recorded.preprocess)
        lines.append(f"That export applied {names}; the files that you dropped replace that.")
    lines += [f"That export used {path}, which no longer exists." for path in missing_paths]
    plugins = tuple(filter(Path.exists, recorded.plugins))
    has_label_choice = restored.data is not None and restored.data == recorded.data
    return Restoration(restored, "\n".join(lines), plugins, has_label_choice)


def _list_options(request: Request) -> str:
    brief_request = replace(request.map_paths(lambda x: Path(x.name)), output=None, toolchains={})
    return shlex.join(command.arguments(brief_request)[1:]) or "all at their defaults."
