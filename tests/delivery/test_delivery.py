import errno
import itertools
import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from core.delivery import delivery
from core.errors import Cancelled, Refusal, WouldOverwrite
from core.job import Job
from tests.fakes import snapshot, wait_until

FIRST = {"cpp/a.cpp": "1", "cpp/old/gone.h": "1", "cpp/same.h": "s", "java/A.java": "1"}
SECOND = {"cpp/a.cpp": "2", "cpp/new/come.h": "2", "cpp/same.h": "s", "report.json": "2"}


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def deliver(folder, files, force=False, job=None, kept=(), renamed=None):
    with delivery(folder, force, job or Job()) as output:
        fill(output.aside, files)
        output.replace(kept, renamed or {}, [])


def visible_files(folder):
    found = snapshot(folder).items()
    return {name: data.decode() for name, data in found if data is not None and name[0] != "."}


@pytest.fixture
def out(tmp_path):
    deliver(tmp_path / "out", FIRST)
    return tmp_path / "out"


def test_an_export_replaces_its_own_files_and_leaves_the_users(out):
    mine = {"notes.txt": "mine", "cpp/build/x.o": "mine"}
    fill(out, mine)
    deliver(out, SECOND)
    assert visible_files(out) == SECOND | mine
    assert not (out / "cpp/old").exists()
    assert [path.name for path in (out / ".portgui").iterdir()] == ["manifest.json"]


@pytest.mark.parametrize(
    "name", ["cpp/a.cpp", "cpp/old/gone.h", "cpp/same.h", "report.json", "cpp/new"]
)
def test_edited_and_foreign_files_need_force(out, name):
    fill(out, {name: "mine"})
    before = snapshot(out)
    with pytest.raises(WouldOverwrite, match="--force") as refused:
        deliver(out, SECOND)
    assert pickle.loads(pickle.dumps(refused.value)).files == (name,)
    assert snapshot(out) == before
    deliver(out, SECOND, force=True)
    assert visible_files(out) == SECOND


@pytest.mark.parametrize("manifest", ["", "[]", '{"format": 1, "files": 3}'])
def test_without_a_manifest_every_file_is_the_users(out, manifest):
    (out / ".portgui/manifest.json").write_text(manifest)
    with pytest.raises(WouldOverwrite):
        deliver(out, SECOND)


def test_a_newer_manifest_is_refused(out):
    (out / ".portgui/manifest.json").write_text('{"format": 2}')
    with pytest.raises(Refusal, match="newer portgui"):
        deliver(out, SECOND, force=True)


def test_nothing_outside_the_folder_is_touched(out, tmp_path):
    outside = {"a.cpp": "1"}
    fill(tmp_path / "outside", outside)
    (out / "link").symlink_to(tmp_path / "outside")
    manifest = json.loads((out / ".portgui/manifest.json").read_text())
    for name in "../outside/a.cpp", "link/a.cpp", str(tmp_path / "outside/a.cpp"):
        manifest["files"][name] = manifest["files"]["cpp/a.cpp"]
    (out / ".portgui/manifest.json").write_text(json.dumps(manifest))
    deliver(out, {"link/a.cpp": "2"}, force=True)
    assert visible_files(tmp_path / "outside") == outside
    assert visible_files(out) == {"link/a.cpp": "2"}


def test_a_full_disk_at_any_move_leaves_the_earlier_export(out, monkeypatch):
    before, rename = snapshot(out), Path.rename
    for failing in itertools.count():
        calls = itertools.count()

        def rename_or_fail(source, destination, calls=calls, failing=failing):
            if next(calls) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")
            rename(source, destination)

        monkeypatch.setattr(Path, "rename", rename_or_fail)
        try:
            deliver(out, SECOND, renamed={"java": "java.outdated"})
            break
        except OSError:
            assert snapshot(out) == before
    assert failing == 8
    assert visible_files(out) == SECOND | {"java.outdated/A.java": "1"}


DIE_AT_MOVE = """
import itertools, os, pathlib, sys
from core import processes
from tests.delivery.test_delivery import SECOND, deliver
calls, rename = itertools.count(), pathlib.Path.rename
def rename_or_die(source, destination):
    if next(calls) == int(sys.argv[2]):
        if sys.argv[3:]:
            processes._guardian.kill()
            processes._guardian.wait()
        os._exit(9)
    rename(source, destination)
pathlib.Path.rename = rename_or_die
deliver(pathlib.Path(sys.argv[1]), SECOND)
"""


@pytest.mark.parametrize("move", [2, 7])
def test_dying_among_the_moves_leaves_the_earlier_export(out, move):
    before = snapshot(out)
    assert subprocess.run([sys.executable, "-c", DIE_AT_MOVE, out, str(move)]).returncode == 9
    wait_until(lambda: len(list((out / ".portgui").iterdir())) == 1)
    assert snapshot(out) == before


def test_after_a_power_cut_the_next_export_restores_the_earlier_but_keeps_edits(out):
    subprocess.run([sys.executable, "-c", DIE_AT_MOVE, out, "5", "with the guardian"])
    fill(out, {"cpp/a.cpp": "edited since"})
    with delivery(out, False, Job()):
        assert visible_files(out) == FIRST | {"cpp/a.cpp": "edited since"}


def test_a_first_export_that_fails_leaves_no_folder(tmp_path):
    with pytest.raises(Cancelled), delivery(tmp_path / "a/b", False, Job()) as output:
        fill(output.aside, FIRST)
        raise Cancelled
    assert snapshot(tmp_path) == {}


def test_a_second_export_waits_for_the_first_and_can_be_cancelled(tmp_path):
    out, said = tmp_path / "out", []
    patient, impatient = Job(said.append), Job(said.append)
    with ThreadPoolExecutor() as pool, delivery(out, False, Job()) as output:
        second = pool.submit(deliver, out, SECOND, job=patient)
        third = pool.submit(deliver, out, {}, job=impatient)
        wait_until(lambda: len(said) == 2)
        impatient.cancelled.set()
        assert isinstance(third.exception(), Cancelled)
        fill(output.aside, FIRST)
        output.replace((), {}, [])
        assert visible_files(out) == FIRST
    second.result()
    assert visible_files(out) == SECOND


def test_a_mex_file_in_use_gets_advice(tmp_path, monkeypatch):
    deliver(tmp_path, {"mex/net.mexw64": "1"})

    def refuse(source, destination):
        raise PermissionError(errno.EACCES, "in use")

    monkeypatch.setattr(Path, "rename", refuse)
    with pytest.raises(Refusal, match="run `clear net`"):
        deliver(tmp_path, {"mex/net.mexw64": "2"})
    assert visible_files(tmp_path) == {"mex/net.mexw64": "1"}
