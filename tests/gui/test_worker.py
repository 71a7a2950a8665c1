import psutil
import pytest
from PySide6.QtCore import QObject

from core.errors import Cancelled, Refusal
from gui import tasks
from gui.worker import Worker
from resources.examples import EXAMPLES


@pytest.fixture
def worker(qapp):
    worker = Worker(owner := QObject())
    yield worker
    worker.close()
    del owner


def ask(worker, answers):
    files = [EXAMPLES[1].data]
    worker.ask(tasks.sort_files, files, then=answers.append, otherwise=answers.append)


def test_a_crash_fails_one_call_and_the_rest_are_answered(qtbot, worker):
    before, answers = set(psutil.Process().children()), []
    ask(worker, answers)
    ask(worker, answers)
    (child,) = set(psutil.Process().children()) - before
    child.kill()
    qtbot.waitUntil(lambda: len(answers) == 2, timeout=120_000)
    assert isinstance(answers[0], Refusal)
    assert answers[1] == {"data": [EXAMPLES[1].data]}


def test_a_call_made_after_a_stop_goes_to_the_next_process(qtbot, worker):
    before, answers = set(psutil.Process().children()), []
    ask(worker, answers)
    (child,) = set(psutil.Process().children()) - before
    child.suspend()
    worker.stop()
    ask(worker, answers)
    qtbot.waitUntil(lambda: len(answers) == 2, timeout=120_000)
    assert isinstance(answers[0], Cancelled)
    assert answers[1] == {"data": [EXAMPLES[1].data]}
