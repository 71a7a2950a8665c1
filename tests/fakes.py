"""Odd text, stand-in programs and folder snapshots for the tests of the pipeline."""

import sys
import time

import psutil

ODD = [
    'say "hi" it\'s',
    "*/ /* \\",
    "\\u000a \\u0022 %s %d ??/",
    "<script>alert(1)</script> & --> ]]",
    "=1+1",
    "two\nlines\r\t\x1b[31m",
    "模型 é 😀",
    "${HOME} $(id) `id`;@x@ | {{ 7*7 }} %{ [red]",
]

# Starts a child of its own, writes both process ids into a file, and waits.
SLEEPER = """
import os, pathlib, subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
pathlib.Path(PIDS + ".part").write_text(f"{os.getpid()} {child.pid}")
os.replace(PIDS + ".part", PIDS)
time.sleep(300)
"""


def sleeper(pids):
    return f"PIDS = {str(pids)!r}\n{SLEEPER}"


def program(path, source):
    path.write_text(f"#!{sys.executable}\n{source}")
    path.chmod(0o755)
    return path


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def have_ended(pids):
    def has_ended(pid):
        try:
            return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(has_ended, pids.read_text().split()))


def snapshot(folder):
    """Every file's bytes, and None for every subfolder."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }
