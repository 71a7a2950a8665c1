"""Damaged files and invalid configs are refused; portgui's own defects are reported as such."""

import os
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from core.errors import InternalError, Refusal
from core.graph import ops
from core.hdf5 import store
from core.launcher import main
from core.readers import role_of
from tests.readers.keras.build import dense, layer, numbers, opened, problems, sequential
from tests.readers.keras.cases import CORPUS, Case

ZEROED_SECTOR = Path(__file__).with_name("zeroed_sector.h5")  # makes the library loop forever


def find_workers(pid=None):
    workers = []
    for child in psutil.Process(pid).children():
        with suppress(psutil.Error):
            workers += [child] if "core.hdf5.worker" in child.cmdline() else []
    return workers


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def test_a_hang_of_the_library_times_out(file, tmp_path, monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr(store, "READ_TIMEOUT_SECONDS", 0.5)
        assert main(["inspect", str(ZEROED_SECTOR)]) == 2
        assert "zeroed_sector.h5: it is damaged (the HDF5 library timed" in capsys.readouterr().err
        assert role_of(ZEROED_SECTOR) == "model"
        source = Case(CORPUS / "cnn-classifier--keras-2.15-keras").model
        with zipfile.ZipFile(path := tmp_path / "model.keras", "w") as archive:
            archive.writestr("config.json", zipfile.Path(source, "config.json").read_bytes())
            archive.write(ZEROED_SECTOR, "model.weights.h5")
        with pytest.raises(Refusal, match=r"model\.keras: it is damaged .*timed out"):
            opened(path)
    assert opened(sequential(file, [2], dense(2, 1))).graph


def test_the_timeout_applies_to_requests_only(file, monkeypatch):
    monkeypatch.setattr(store, "READ_TIMEOUT_SECONDS", 0.5)
    with store.open_store(sequential(file, [2], dense(2, 1))) as stored:
        time.sleep(0.7)
        assert stored.text("backend") == "tensorflow"


def test_a_crash_of_the_library_is_a_refusal(file, monkeypatch):
    def crash_and_read(self, paths):
        for worker in find_workers():
            worker.send_signal(signal.SIGSEGV)
        prefetch_arrays(self, paths)

    prefetch_arrays = store.Store.prefetch_arrays
    monkeypatch.setattr(store.Store, "prefetch_arrays", crash_and_read)
    with pytest.raises(Refusal, match=r"model\.h5: it is damaged \(the HDF5 library crashed"):
        opened(sequential(file, [2], dense(2, 1)))


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_signal_ends_portgui_and_its_worker(number, status):
    program = (
        "import signal, sys, core.launcher, core.hdf5.store as store;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "store.READ_TIMEOUT_SECONDS = 100; sys.exit(core.launcher.main())"
    )
    command = [sys.executable, "-c", program, "inspect", ZEROED_SECTOR]
    with subprocess.Popen(command, cwd=CORPUS.parents[1], stderr=subprocess.DEVNULL) as process:
        (worker,) = wait_until(lambda: find_workers(process.pid))
        wait_until(lambda: str(ZEROED_SECTOR) in (x.path for x in worker.open_files()))
        os.kill(process.pid, number)
        assert process.wait(30) == status
    with suppress(psutil.NoSuchProcess):
        wait_until(lambda: worker.status() == psutil.STATUS_ZOMBIE)


@pytest.mark.parametrize("error", [KeyError, TypeError, ValueError, OSError, NameError])
def test_a_crash_in_a_lowering_is_an_internal_error(file, monkeypatch, capsys, error):
    def crash(*args):
        raise error("planted")

    monkeypatch.setattr(ops, "dense", crash)
    with pytest.raises(InternalError, match=rf"layer 'a' \(Dense\): {error.__name__}"):
        opened(sequential(file, [2], dense(2, 1)))
    assert main(["inspect", str(file)]) == 3
    assert "internal error" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"filters": "1"}, "the option 'filters' must be an integer; got '1'"),
        ({"groups": 0}, "the option 'groups' must be a positive integer; got 0"),
        ({"strides": [1.5]}, "a list of which each item is an integer; got [1.5]"),
        ({"use_bias": "no"}, "the option 'use_bias' must be true or false"),
    ],
)
def test_an_invalid_option_is_named(file, options, message):
    config = {"filters": 1, "kernel_size": [2]} | options
    sequential(file, [3, 2], layer("Conv1D", numbers(2, 2, 1), numbers(1), **config))
    assert message in problems(file)[0]


@pytest.mark.parametrize("formula", ["x + 'a'", "x[:, 0.5]", "reshape(x, 3)", "relu(2, x)"])
def test_an_invalid_formula_is_a_problem_of_its_layer(file, formula):
    (message,) = problems(sequential(file, [3], layer("Mine")), lambdas={"a": formula})
    assert message.startswith("Layer 'a'")
