"""The check with its real child process and real ports."""

import pickle
import threading

import psutil
import pytest

import core
from core import pipeline
from core.check import Check, Sampler
from core.errors import Cancelled, Refusal
from core.graph import Graph
from core.job import Job
from core.readers import read
from core.report.verdicts import first_diverging_layer
from tests.fakes import wait_until
from tests.models import mlp, saved_mlp


class Marking:
    def __init__(self, marker):
        self.marker = marker

    def __reduce__(self):
        return open, (str(self.marker), "w")


def originals():
    children = psutil.Process().children(recursive=True)
    return [x for x in children if x.status() != "zombie" and "core.check.original" in x.cmdline()]


def test_the_original_and_the_port_are_timed_at_the_same_sizes(tmp_path):
    report = core.port(saved_mlp(tmp_path / "m.pkl"), tmp_path / "out", "cpp")
    reference, result = report.reference, report.targets["cpp"]
    assert result.status == "agrees"
    for speeds in reference.speed, reference.predict_speed, result.speed:
        assert [speed.batch for speed in speeds] == [1, 8, 64, 512]
        assert all(speed.seconds_per_sample > 0 for speed in speeds)


def test_a_pickle_that_would_write_a_marker_leaves_none(tmp_path):
    model, path = mlp(), tmp_path / "m.pkl"
    model.extra = Marking(tmp_path / "marker")
    path.write_bytes(pickle.dumps(model))
    try:
        network = read(path)
    except Refusal as refusal:
        assert "open" in str(refusal)
    else:
        with Check(Sampler(network), "float64", None, Job()) as check:
            assert check.reference().is_original
    assert not (tmp_path / "marker").exists()


def test_a_faulty_port_is_probed_layer_by_layer(tmp_path, monkeypatch):
    def faulty(graph):
        return Graph(graph.inputs, tuple(y + 0.5 if y.shape == (3,) else y for y in graph.outputs))

    monkeypatch.setattr(pipeline, "simplify", faulty)
    monkeypatch.setattr("core.check.layers.simplify", faulty)
    path = saved_mlp(tmp_path / "m.pkl")
    report = core.port(path, tmp_path / "out", "cpp")
    result = report.targets["cpp"]
    assert (result.status, report.failed) == ("disagrees", True)
    assert result.layer_errors[0].error < 1e-9
    assert first_diverging_layer(report, result) == read(path).layers[-1].name


def test_a_crash_of_the_original_leaves_the_evaluator(tmp_path):
    network = read(saved_mlp(tmp_path / "m.pkl"))
    network.path.unlink()
    with Check(Sampler(network), "float64", None, Job()) as check:
        reference = check.reference()
    assert (reference.name, reference.is_original) == ("portgui's evaluator", False)
    assert "could not be run" in reference.reason


def test_a_cancel_ends_the_original(tmp_path):
    job = Job(cancelled=threading.Event())
    with Check(Sampler(read(saved_mlp(tmp_path / "m.pkl"))), "float64", None, job) as check:
        wait_until(originals)
        job.cancelled.set()
        with pytest.raises(Cancelled):
            check.reference()
    assert not originals()
