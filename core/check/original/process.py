"""Runs the original in a child process, while the main process does other work."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import core
from core.check.original.messages import GO, Answer, Question, Timing, collect, leave
from core.check.scratch import scratch_folder
from core.errors import BuildFailure
from core.job import Job

_THREAD_COUNTS = (
    "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS",
    "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS",
)  # fmt: skip
_ENVIRONMENT = dict.fromkeys(_THREAD_COUNTS, "1") | {
    "CUDA_VISIBLE_DEVICES": "-1",
    "KERAS_BACKEND": "tensorflow",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "PYTHONWARNINGS": "ignore",
}


class OriginalProcess:
    """Answers as soon as it is entered, but times only once `finish` is called."""

    def __init__(self, question: Question, job: Job) -> None:
        self._question, self._job = question, job
        self._own_job = Job(job.log)  # so that ending it does not cancel the export

    def __enter__(self) -> Self:
        self._exits = ExitStack()
        self._folder = self._exits.enter_context(scratch_folder())
        self._running = self._exits.enter_context(ThreadPoolExecutor(1)).submit(self._run)
        return self

    def __exit__(self, *exception: object) -> None:
        self._own_job.cancelled.set()
        self._exits.close()

    def finish(self) -> tuple[Answer, Timing]:
        (self._folder / GO).touch()
        while wait([self._running], 0.02).not_done:
            self._job.stop_if_cancelled()
        complaint = ""
        try:
            self._running.result()
        except BuildFailure as failure:
            complaint = " ".join(str(failure).splitlines()[-2:])
        crashed = Answer("", doubt=f"The original could not be run: {complaint}")
        return collect(Answer, self._folder) or crashed, collect(Timing, self._folder) or Timing()

    def _run(self) -> None:
        leave(self._question, self._folder)
        paths = [str(Path(core.__file__).parents[1]), os.environ.get("PYTHONPATH")]
        own = dict.fromkeys(["KERAS_HOME", "TMPDIR"], str(self._folder))
        own["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        command = [sys.executable, "-P", "-m", "core.check.original", str(self._folder)]
        self._own_job.run(command, Path.cwd(), _ENVIRONMENT | own)
