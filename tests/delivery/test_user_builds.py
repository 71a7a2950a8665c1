"""What a user built from an earlier export does not answer after the next, and is not lost."""

import os
import shlex
import shutil
import sys
import time

import pytest

from core import pipeline
from core.delivery import delivery
from core.job import Job
from core.request import Request
from tests.delivery.test_delivery import deliver, fill, visible_files
from tests.models import saved_mlp
from tests.targets.cpp.ports import run

BUILDS = {
    name: f"binary {name}"
    for name in (
        "mex/net.mex", "mex/net.mexa64", "mex/net.mexw64", "mex/net.mexmaca64",
        "cpp/net", "cpp/a.out", "cpp/libnet.so", "cpp/build/net", "cpp/build/libnet.a",
        "cpp/build/Release/net.exe",
        "java/net.jar", "java/target/net.jar", "java/target/classes/com/net/model.json",
        "java/classes/net/model.json",
    )
}  # fmt: skip
UNRELATED = dict.fromkeys(
    (
        "mex/helper.mex", "mex/net.mex.bak", "mex/backup/net.mex", "cpp/backup/net",
        "cpp/build/CMakeCache.txt", "java/library.jar", "java/classes/net/Model.class",
    ),
    "unrelated",
)  # fmt: skip
OUTDATED = {name.replace("/", ".outdated/", 1): text for name, text in BUILDS.items()}


def create_sources(weights, name="net"):
    return {
        f"cpp/{name}_layers.hpp": weights,
        f"mex/{name}_layers.hpp": weights,
        "java/pom.xml": f"<finalName>{name}</finalName>",
        "java/model.json": weights,
    }


@pytest.fixture
def out(tmp_path):
    deliver(tmp_path, create_sources("1"))
    fill(tmp_path, BUILDS | UNRELATED)
    return tmp_path


@pytest.mark.parametrize("name", ["net", "renamed"])
def test_stale_builds_move_and_are_reported(out, name):
    with delivery(out, False, Job()) as output:
        fill(output.aside, create_sources("2", name))
        notes = output.describe_stale_builds((), {})
        output.replace((), {}, [])
    assert visible_files(out) == create_sources("2", name) | OUTDATED | UNRELATED
    assert {note.split()[0] for note in notes} == set(BUILDS)
    assert any("is now mex.outdated/net.mexa64." in note for note in notes)


def test_builds_of_unchanged_sources_stay(out):
    files = create_sources("1") | {"mex/README.md": "new", "mex/net.m": "new"}
    deliver(out, files)
    assert visible_files(out) == files | BUILDS | UNRELATED


def test_builds_follow_a_retired_target_and_stay_in_a_kept_one(out):
    deliver(out, {"cpp/net_layers.hpp": "1"}, kept=["java"], renamed={"mex": "mex.outdated"})
    actual = visible_files(out)
    assert {name for name in BUILDS if name not in actual} == {n for n in BUILDS if "mex" in n}
    assert actual["mex.outdated/net.mex"] == BUILDS["mex/net.mex"]


def test_earlier_outdated_builds_are_not_overwritten(out):
    deliver(out, create_sources("2"))
    fill(out, {"mex/net.mex": "second"})
    deliver(out, create_sources("3"))
    assert visible_files(out).items() >= (OUTDATED | {"mex.outdated-2/net.mex": "second"}).items()


def test_builds_move_without_a_manifest(out):
    shutil.rmtree(out / ".portgui")
    deliver(out, create_sources("2"), force=True)
    assert visible_files(out) == create_sources("2") | OUTDATED | UNRELATED


def test_a_failed_attempt_moves_only_builds_of_the_previous_attempt(out):
    for weights, note_count in ("2", 0), ("3", 1):
        with delivery(out, False, Job()) as output:
            fill(output.aside, create_sources(weights))
            assert len(output.describe_stale_builds_beside()) == note_count
            output.put_beside()
        assert not (out / "failed/mex/net.mex").exists()
        fill(out, {"failed/mex/net.mex": weights})
    assert visible_files(out).items() >= (BUILDS | {"failed.outdated/mex/net.mex": "2"}).items()


def test_new_sources_are_newer_than_objects_built_during_the_export(out):
    with delivery(out, False, Job()) as output:
        fill(output.aside, create_sources("2"))
        os.utime(output.aside / "cpp/net_layers.hpp", (time.time() - 60,) * 2)
        fill(out, {"cpp/build/net.cpp.o": "built from 1"})
        output.replace((), {}, [])
    source, built = out / "cpp/net_layers.hpp", out / "cpp/build/net.cpp.o"
    assert source.stat().st_mtime >= built.stat().st_mtime


def test_cmake_rebuilds_with_the_new_weights(tmp_path):
    cpp = tmp_path / "out/cpp"
    (tmp_path / "x.csv").write_text("1,2,3,4\n")
    predictions = []
    for seed in 0, 1:
        model = saved_mlp(tmp_path / "model.pkl", seed=seed)
        options = {"name": "net", "targets": ("cpp",), "optimize": "size", "build": False}
        pipeline.port(Request(model=model, output=tmp_path / "out", **options))
        assert not (cpp / "build/net").exists()
        if seed == 0:
            run("cmake", "-B", "build", cwd=cpp)
        run("cmake", "--build", "build", cwd=cpp)
        predictions.append(run(cpp / "build/net", tmp_path / "x.csv").stdout)
    assert predictions[0] != predictions[1]
    assert run(tmp_path / "out/cpp.outdated/build/net", tmp_path / "x.csv").stdout == predictions[0]


def test_a_loaded_mex_file_stops_answering_after_an_export(tmp_path):
    def format_export_command(seed):
        model = saved_mlp(tmp_path / f"model{seed}.pkl", seed=seed)
        options = ["--name", "net", "-t", "mex", "--optimize", "size", "--no-build"]
        command = [sys.executable, "-m", "core.export", model, "-o", tmp_path / "out", *options]
        return shlex.join(map(str, command)).replace("'", "''")

    code = f"""
        function identifier = get_error()
          try, net(1:4); catch e, identifier = e.identifier; end
        end
        assert(system('{format_export_command(0)}'), 0);
        addpath('{tmp_path}/out/mex'); build_net;
        first = net(1:4); pause(0.1); assert(net(1:4), first);
        assert(system('{format_export_command(1)}'), 0);
        assert(get_error(), 'net:stale'); assert(get_error(), 'net:stale');
        clear net; rehash;
        assert(get_error(), 'net:notBuilt');
        build_net; test_net;
        assert(any(net(1:4) ~= first));
    """
    run("octave-cli", "--norc", "--quiet", "--eval", code)
    assert (tmp_path / "out/mex.outdated/net.mex").is_file()
