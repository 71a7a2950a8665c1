"""Puts an export into its folder so that nothing is ever lost.

The export is built aside, under the folder's lock (`workspace`). The `manifest` tells portgui's own
files from the user's. The new files then take their places in `moves` that can be undone.
What the user built from sources that change (`user_builds`) moves to TARGET.outdated.
"""

import itertools
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from core.delivery.manifest import Manifest, digest, digests
from core.delivery.moves import is_inside, move_all
from core.delivery.user_builds import find_builds, find_port_names, is_build_input
from core.delivery.workspace import HOME, workspace
from core.errors import WouldOverwrite
from core.job import Job

FAILED = "failed"  # holds an attempt that must not replace a working export


@contextmanager
def delivery(folder: Path, force: bool, job: Job) -> Iterator[Delivery]:
    with workspace(folder.resolve(), job) as scratch:
        yield Delivery(folder.resolve(), scratch, force)


class Delivery:
    """Write the export into `aside`, then call `replace` or `put_beside`."""

    def __init__(self, folder: Path, scratch: Path, force: bool) -> None:
        self.folder = folder
        self.scratch = scratch
        self.aside = scratch / "new"
        self.aside.mkdir()
        self.earlier = Manifest.read(folder / HOME / Manifest.FILE, folder)
        self._force = force

    def holds(self, part: str, sources: Path) -> bool:
        """Whether the earlier export wrote these very sources into the subfolder `part`."""
        return digests(sources, f"{part}/").items() <= self.earlier.files.items()

    def outdated_name(self, part: str) -> str:
        """A free name for a subfolder that no longer matches the model."""
        suffixes = itertools.chain([""], (f"-{n}" for n in itertools.count(2)))
        names = (f"{part}.outdated{suffix}" for suffix in suffixes)
        return next(name for name in names if not os.path.lexists(self.folder / name))

    def refuse_early(self, parts: Collection[str], coming: Iterable[str]) -> None:
        """Raises, before the slow work, what `replace` would raise for these subfolders."""
        files = digests(self.aside) | dict.fromkeys(coming, "")
        self._in_the_way(files, self.earlier.within(parts))

    def replace(self, kept: Collection[str], renamed: dict[str, str], broken: list[str]) -> None:
        """Replaces the earlier export, but for the subfolders that are kept or renamed."""
        self._deliver("", self.earlier.within(kept), renamed, broken)

    def put_beside(self) -> None:
        """Delivers into FAILED, and leaves the earlier export as it is."""
        self._deliver(f"{FAILED}/", self._select_working_export(), {}, self.earlier.broken)

    def describe_stale_builds(self, kept: Collection[str], renamed: Mapping[str, str]) -> list[str]:
        """A note for each file of the user's that `replace` moves, given the same arguments."""
        return _describe_moves(self._find_stale_builds("", self.earlier.within(kept), renamed))

    def describe_stale_builds_beside(self) -> list[str]:
        """A note for each file of the user's that `put_beside` moves."""
        kept = self._select_working_export()
        return _describe_moves(self._find_stale_builds(f"{FAILED}/", kept, {}))

    def _select_working_export(self) -> dict[str, str]:
        last_attempt = self.earlier.within([FAILED])
        return {name: mark for name, mark in self.earlier.files.items() if name not in last_attempt}

    def _find_stale_builds(
        self, prefix: str, kept: Collection[str], renamed: Mapping[str, str]
    ) -> dict[str, str]:
        """Maps each file that the user built from sources that change to its destination."""
        staged = {
            prefix + path.relative_to(self.aside).as_posix(): path
            for path in self.aside.rglob("*")
            if path.is_file()
        }
        outgoing = {name: self.folder / name for name in self.earlier.files if name not in kept}
        names_by_directory: dict[PurePosixPath, list[str]] = {}
        for name in staged | outgoing:
            parts = PurePosixPath(name).parts
            depth = 2 if parts[0] == FAILED else 1
            if len(parts) > depth:
                names_by_directory.setdefault(PurePosixPath(*parts[:depth]), []).append(name)
        destinations: dict[str, str] = {}
        for directory, names in sorted(names_by_directory.items()):
            port_names = find_port_names(
                paths[name] for paths in (staged, outgoing) for name in names if name in paths
            )
            builds = [
                name
                for path in find_builds(self.folder / directory, port_names)
                if (name := path.relative_to(self.folder).as_posix()) not in names
                and is_inside(self.folder, name)
            ]
            if builds and any(
                name not in staged or digest(staged[name]) != digest(self.folder / name)
                for name in filter(is_build_input, names)
            ):
                part = directory.parts[0]
                outdated = renamed.get(part) or self.outdated_name(part)
                destinations |= {name: outdated + name.removeprefix(part) for name in builds}
        return destinations

    def _deliver(
        self, prefix: str, kept: dict[str, str], renamed: dict[str, str], broken: list[str]
    ) -> None:
        folder, files = self.folder, digests(self.aside, prefix)
        retired = self.earlier.within(renamed)
        replaced = self.earlier.files.keys() - kept.keys() - retired.keys()
        leaving, in_place = self._in_the_way(files, replaced)
        manifest = folder / HOME / Manifest.FILE
        Manifest(kept | files, broken).write(self.scratch / Manifest.FILE)
        moves = [(folder / name, self.scratch / "old" / name) for name in leaving]
        for name in retired:
            part, rest = name.split("/", 1)
            moves.append((folder / name, folder / renamed[part] / rest))
        stale_builds = self._find_stale_builds(prefix, kept, renamed)
        moves += [(folder / name, folder / moved) for name, moved in stale_builds.items()]
        for name in files:
            if name not in in_place:
                source = self.aside / name.removeprefix(prefix)
                source.touch()  # or make would keep an object that was built during this export
                moves.append((source, folder / name))
        if manifest.exists():
            moves.append((manifest, self.scratch / "old" / Manifest.FILE))
        move_all([*moves, (self.scratch / Manifest.FILE, manifest)], folder, self.scratch)

    def _in_the_way(
        self, files: dict[str, str], replaced: Iterable[str]
    ) -> tuple[list[str], set[str]]:
        """What must leave, and the files that are already there as they should be."""
        names = {self._obstacle(name) for name in (*files, *replaced)}
        found = {name: digest(self.folder / name) for name in sorted(filter(None, names))}
        in_place = {name for name, mark in found.items() if mark and mark == files.get(name)}
        leaving = [name for name in found if name not in in_place]
        users = [name for name in leaving if found[name] != self.earlier.files.get(name, "")]
        if users and not self._force:
            raise WouldOverwrite(self.folder, tuple(users))
        return leaving, in_place

    def _obstacle(self, name: str) -> str | None:
        """What stands at this place, or stands where one of its folders should be."""
        for place in itertools.accumulate(name.split("/"), "{}/{}".format):
            path = self.folder / place
            if not os.path.lexists(path):
                break
            if place == name or path.is_symlink() or not path.is_dir():
                return place
        return None


def _describe_moves(destinations: Mapping[str, str]) -> list[str]:
    return [
        f"{name} was built from the earlier sources, and is now {destination}. Build it again."
        for name, destination in destinations.items()
    ]
