import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.errors import BuildFailure, Cancelled
from core.job import Job
from tests.fakes import have_ended, sleeper, wait_until


def python(source):
    return [sys.executable, "-c", source]


def test_output_is_returned_whole_and_the_environment_is_added(tmp_path):
    printed = Job().run(python("import os; print(os.environ['A'] * 10**6)"), tmp_path, {"A": "a"})
    assert printed == "a" * 10**6 + "\n"


def test_the_log_gets_a_line_while_the_tool_still_runs(tmp_path):
    def log(line):
        if line == "[cpp] ready":
            (tmp_path / "seen").touch()

    source = """
import os, sys, time
print("ready", file=sys.stderr, flush=True)
while not os.path.exists("seen"): time.sleep(0.01)
print("went on")
"""
    assert Job(log).about("cpp").run(python(source), tmp_path, timeout=60) == "went on\n"


def test_a_failure_holds_the_words_of_both_streams(tmp_path):
    source = "import os; os.write(1, b'out\\n'); os.write(2, b'bad \\xff'); os._exit(3)"
    with pytest.raises(BuildFailure, match=r"out\nbad \ufffd\n.* ended with status 3"):
        Job().run(python(source), tmp_path)


def test_a_missing_program_is_a_failure(tmp_path):
    with pytest.raises(BuildFailure, match=r"Cannot start .*absent"):
        Job().run([tmp_path / "absent"], tmp_path)


def test_a_silent_program_is_ended_at_its_timeout(tmp_path):
    with pytest.raises(BuildFailure, match=r"no answer within 0\.1 s"):
        Job().run(python("import time; time.sleep(300)"), tmp_path, timeout=0.1)


def test_cancel_ends_the_whole_tree(tmp_path):
    job, pids = Job(), tmp_path / "pids"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(job.run, python(sleeper(pids)), tmp_path)
        wait_until(pids.exists)
        job.cancelled.set()
        assert isinstance(running.exception(), Cancelled)
    wait_until(lambda: have_ended(pids))


def test_no_child_outlives_a_killed_portgui(tmp_path):
    pids = tmp_path / "pids"
    source = f"from core.job import Job; Job().run({python(sleeper(pids))!r}, '.')"
    with subprocess.Popen(python(source)) as portgui:
        wait_until(pids.exists)
        assert not have_ended(pids)
        portgui.kill()
    wait_until(lambda: have_ended(pids))
