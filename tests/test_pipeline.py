import json
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

import core
from core import limits, pipeline
from core.errors import Cancelled, Refusal, WouldOverwrite
from core.graph import evaluate
from core.job import Job
from core.report import load
from core.request import Request
from core.targets.base import Measurement
from core.targets.java import JavaTarget
from tests.fakes import have_ended, program, sleeper, snapshot, wait_until
from tests.models import mlp, saved_mlp

REPORTS = {"report.json", "report.html", ".portgui/manifest.json"}


def compiler(folder, source):
    """It answers --version as g++ does, and otherwise runs `source`."""
    version = "import sys\nif '--version' in sys.argv: print('g++ (GCC) 12.2.0'); sys.exit()\n"
    return program(folder / "g++", version + source)


def export_command(model, out, *options):
    return [sys.executable, "-m", "core.export", model, "-o", out, *options]


@pytest.fixture
def model(tmp_path):
    return saved_mlp(tmp_path / "first.pkl")


@pytest.fixture
def retrained(tmp_path):
    (tmp_path / "later").mkdir()
    return saved_mlp(tmp_path / "later/first.pkl", seed=1)


@pytest.fixture
def out(model, tmp_path):
    core.port(model, tmp_path / "out", build=False)
    return tmp_path / "out"


def test_a_checked_export_has_the_same_sources_and_reports_every_step(model, out, tmp_path):
    events = []
    request = Request(model, tmp_path / "checked")
    report = pipeline.port(request, Job(progress=events.append))
    assert [target.status for target in report.targets.values()] == ["agrees"] * 3
    assert not report.failed
    assert load(request.folder / "report.json") == report
    ended = [(event.stage, event.target) for event in events if event.state == "done"]
    assert sorted(ended) == sorted(pipeline.steps(request))
    sources = {name: data for name, data in snapshot(out).items() if name not in REPORTS}
    checked = snapshot(request.folder)
    assert {name: checked[name] for name in sources} == sources
    built = {"cpp/libfirst_net.so", "cpp/first_net", "mex/first_net.mex", "java/first_net.jar"}
    assert checked.keys() - sources.keys() == built | REPORTS


def test_sources_do_not_depend_on_the_process_or_the_folder(model, out, tmp_path):
    command = export_command(model.name, "elsewhere", "--no-build")
    subprocess.run(command, cwd=tmp_path, check=True)
    first, second = snapshot(out), snapshot(tmp_path / "elsewhere")
    assert {name for name in first | second if first[name] != second[name]} <= REPORTS


def test_a_live_model_is_ported_like_its_file(tmp_path):
    report = core.port(mlp(), tmp_path / "live", "java", build=False, input_scale="1/2")
    file = saved_mlp(tmp_path / "model.pkl")
    core.port(str(file), str(tmp_path / "saved"), ["java"], build=False, input_scale=0.5)
    assert snapshot(tmp_path / "live/java") == snapshot(tmp_path / "saved/java")
    assert (report.name, report.command) == ("model_net", "")
    with pytest.raises(Refusal, match="is a dict"):
        core.port({}, tmp_path / "none")


def test_one_failing_target_does_not_stop_the_others(model, tmp_path):
    broken = compiler(tmp_path, "sys.exit('no way')")
    report = core.port(model, tmp_path / "out", "cpp,java", check=False, toolchains={"cpp": broken})
    assert report.failed
    assert [target.status for target in report.targets.values()] == ["failed", "built"]
    assert "no way" in report.targets["cpp"].reason
    assert (tmp_path / "out/java/first_net.jar").exists()


def test_a_failure_lands_beside_the_earlier_export_until_the_next_success(out, retrained, tmp_path):
    before, broken = snapshot(out), compiler(tmp_path, "sys.exit('no way')")
    report = core.port(retrained, out, "cpp", check=False, toolchains={"cpp": broken})
    assert load(out / "failed/report.json") == report
    assert Path(report.output) == out / "failed"
    after = snapshot(out)
    assert {name for name in before if before[name] != after[name]} == {".portgui/manifest.json"}
    core.port(retrained, out, build=False)
    assert snapshot(out).keys() == before.keys()


def test_a_port_that_disagrees_does_not_replace_the_earlier_export(model, out, monkeypatch):
    def run_wrongly(self, port, folder, toolchain, inputs, batches, job):
        return Measurement([1 - y for y in evaluate(port.graph, inputs)], {})

    monkeypatch.setattr(JavaTarget, "build", lambda *arguments: None)
    monkeypatch.setattr(JavaTarget, "run", run_wrongly)
    report = core.port(model, out, "java")
    assert (report.failed, report.targets["java"].status) == (True, "disagrees")
    assert Path(report.output) == out / "failed"


def test_a_missing_toolchain_fails_only_a_named_target(model, tmp_path):
    absent = dict.fromkeys(["cpp", "mex", "java"], tmp_path / "absent")
    events, request = [], Request(model, tmp_path / "all", toolchains=absent)
    report = pipeline.port(request, Job(progress=events.append))
    assert not report.failed
    assert all(target.status == "not built" and target.reason for target in report.targets.values())
    ended = [(event.stage, event.target) for event in events if event.state != "running"]
    assert sorted(ended) == sorted(pipeline.steps(request))
    assert pipeline.port(replace(request, output=tmp_path / "named", targets=("java",))).failed


def test_targets_left_out_stay_while_current_and_are_then_set_aside(model, retrained, out):
    java = snapshot(out / "java")
    report = core.port(model, out, "cpp", build=False)
    assert snapshot(out / "java") == java
    assert any("java/ holds an earlier export" in note for note in report.notes)
    report = core.port(retrained, out, "cpp", build=False)
    assert not (out / "java").exists()
    assert snapshot(out / "java.outdated") == java
    assert any("java.outdated" in note for note in report.notes)


def test_a_moved_build_of_the_users_is_in_the_notes(retrained, out):
    (out / "mex/first_net.mex").write_text("built by hand")
    report = core.port(retrained, out, build=False)
    assert any("is now mex.outdated/first_net.mex" in note for note in report.notes)


def test_an_edit_is_refused_before_any_build(retrained, out):
    (out / "cpp/main.cpp").write_text("mine")
    before, events = snapshot(out), []
    with pytest.raises(WouldOverwrite) as refused:
        pipeline.port(Request(retrained, out, check=False), Job(progress=events.append))
    assert refused.value.files == ("cpp/main.cpp",)
    assert "build" not in {event.stage for event in events}
    assert snapshot(out) == before
    core.port(retrained, out, build=False, force=True)
    assert (out / "cpp/main.cpp").read_text() != "mine"


def test_cancel_ends_the_compiler_and_keeps_the_earlier_export(retrained, out, tmp_path):
    before, job, pids = snapshot(out), Job(), tmp_path / "pids"
    slow = {"cpp": compiler(tmp_path, sleeper(pids))}
    with ThreadPoolExecutor() as pool:
        running = pool.submit(
            pipeline.port, Request(retrained, out, ("cpp",), toolchains=slow), job
        )
        wait_until(pids.exists)
        job.cancelled.set()
        assert isinstance(running.exception(), Cancelled)
    wait_until(lambda: have_ended(pids))
    assert snapshot(out) == before


@pytest.mark.parametrize("signal", [2, 9], ids=["interrupt", "kill"])
def test_a_signal_ends_the_compiler_and_keeps_the_earlier_export(retrained, out, tmp_path, signal):
    before, pids = snapshot(out), tmp_path / "pids"
    slow = f"cpp={compiler(tmp_path, sleeper(pids))}"
    command = export_command(retrained, out, "-t", "cpp", "--no-check", "--toolchain", slow)
    with subprocess.Popen(command, stderr=subprocess.PIPE) as portgui:
        wait_until(pids.exists)
        portgui.send_signal(signal)
        assert b"Traceback" not in portgui.stderr.read()
    wait_until(lambda: have_ended(pids) and not (out / ".portgui/lock").exists())
    assert snapshot(out) == before


def test_a_disk_that_takes_no_more_keeps_the_earlier_export(retrained, out):
    before = snapshot(out)
    done = subprocess.run(
        export_command(retrained, out, "--no-build"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr[:16]) == (2, "Cannot export to")
    assert snapshot(out) == before


def test_two_exports_at_once_leave_one_of_them_whole(model, retrained, tmp_path):
    both = tmp_path / "both"
    running = [subprocess.Popen(export_command(m, both, "--no-build")) for m in (model, retrained)]
    assert [each.wait() for each in running] == [0, 0]
    last = json.loads((both / "report.json").read_text())["model"]["path"]
    core.port(last, tmp_path / "alone", build=False)
    for key in "cpp", "mex", "java":
        assert snapshot(both / key) == snapshot(tmp_path / "alone" / key)


def test_too_much_scratch_memory_is_refused(retrained, out, monkeypatch):
    before = snapshot(out)
    monkeypatch.setattr(limits, "SCRATCH_BYTES", 8)
    with pytest.raises(Refusal, match=r"scratch memory .* at layer 'mlp/.*limit of 8 B"):
        core.port(retrained, out, "java", build=False)
    assert snapshot(out) == before
