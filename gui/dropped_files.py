"""How dropped files become options of a request."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from core.request import Request

if TYPE_CHECKING:
    from core.readers import Role

type Files = dict[Role, list[Path]]


def merge_files(earlier: Files, later: Files) -> Files:
    """Transformers accumulate. In any other role, a later file replaces an earlier one."""
    files = earlier | later
    if "preprocessor" in files:
        paths = [*earlier.get("preprocessor", ()), *later.get("preprocessor", ())]
        files["preprocessor"] = list(dict.fromkeys(paths))
    return files


def apply_files(request: Request, files: Files) -> Request:
    """A new transformer goes last, or replaces one whose file no longer exists."""
    added_paths = [x for x in files.get("preprocessor", ()) if x not in request.preprocess]
    paths = [x if x.exists() or not added_paths else added_paths.pop(0) for x in request.preprocess]
    request = replace(request, preprocess=(*paths, *added_paths))
    if "data" in files and files["data"][0] != request.data:
        request = replace(request, data=files["data"][0], label=None)
    if "architecture" in files:
        request = replace(request, architecture=files["architecture"][0])
    return request


def describe_drop(request: Request, files: Files) -> str:
    """States the order of a chain of transformers, and names the files that are not used."""
    lines = [
        f"One {role} file is used at a time: {paths[0].name}, and not"
        f" {', '.join(path.name for path in paths[1:])}."
        for role, paths in files.items()
        if role != "preprocessor" and len(paths) > 1
    ]
    if "preprocessor" in files and len(request.preprocess) > 1:
        order = ", then ".join(path.name for path in request.preprocess)
        lines.append(
            f"The port applies {order}. Reorder or clear them under More options > Scaler."
        )
    return "\n".join(lines)
