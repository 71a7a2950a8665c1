"""A running export: where its progress goes, how it is cancelled, and its child processes."""

import os
import shlex
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Literal

from core.errors import BuildFailure, Cancelled
from core.processes import end_tree, guarded

type Stage = Literal["read", "generate", "build", "check", "report"]

_POLL_SECONDS = 0.02
_LINES_KEPT = 200


@dataclass(frozen=True)
class Progress:
    stage: Stage
    target: str  # a target's key, or empty for work that serves them all
    state: Literal["running", "done", "failed", "skipped"]


@dataclass
class Job:
    """`log` and `progress` may be called from any thread. Set `cancelled` to stop the job."""

    log: Callable[[str], None] = lambda line: None
    cancelled: threading.Event = field(default_factory=threading.Event)
    progress: Callable[[Progress], None] = lambda progress: None

    def about(self, target: str) -> Job:
        """The same job, with the target's key before each line of the log."""
        return replace(self, log=lambda line: self.log(f"[{target}] {line}"))

    def stop_if_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled

    @contextmanager
    def stage(self, stage: Stage, target: str = "") -> Iterator[None]:
        """Reports the block as running, then as done or failed."""
        self.stop_if_cancelled()
        self.progress(Progress(stage, target, "running"))
        try:
            yield
        except BaseException:
            self.progress(Progress(stage, target, "failed"))
            raise
        self.progress(Progress(stage, target, "done"))

    def run(
        self,
        command: Sequence[str | Path],
        folder: Path,
        env: Mapping[str, str] | None = None,
        timeout: float = float("inf"),
    ) -> str:
        """Runs a program in `folder`, with `env` added, and returns its standard output.

        Its standard error goes to the log as it comes. Any failure is a `BuildFailure`.
        """
        self.stop_if_cancelled()
        words = [str(word) for word in command]
        program = Path(words[0]).name
        self.log(f"$ {shlex.join(words)}")
        complaints: deque[str] = deque(maxlen=_LINES_KEPT)
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
            with guarded(lambda: _start(words, folder, env or {}, output)) as child:
                relay = threading.Thread(
                    target=self._relay, args=(child.stderr, complaints), daemon=True
                )
                relay.start()
                try:
                    self._wait(child, program, timeout)
                finally:
                    if child.poll() is None:
                        end_tree(child.pid)
                        child.wait()
            relay.join(1)  # a server that the tool left behind may hold the pipe open
            output.seek(0)
            printed = output.read()
        self.stop_if_cancelled()
        if child.returncode:
            lines = printed.splitlines()[-_LINES_KEPT:]
            for line in lines:
                self.log(line)
            ending = f"{program} ended with status {child.returncode}."
            raise BuildFailure("\n".join([*lines, *complaints, ending]))
        return printed

    def _relay(self, stream: IO[str], kept: deque[str]) -> None:
        with stream:
            for line in stream:
                kept.append(line.rstrip())
                self.log(line.rstrip())

    def _wait(self, child: subprocess.Popen[str], program: str, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while child.poll() is None:
            if self.cancelled.wait(_POLL_SECONDS):
                raise Cancelled
            if time.monotonic() > deadline:
                raise BuildFailure(f"{program} gave no answer within {timeout:g} s.")


def _start(
    words: list[str], folder: Path, env: Mapping[str, str], output: IO[str]
) -> subprocess.Popen[str]:
    try:
        return subprocess.Popen(
            words,
            cwd=folder,
            env={**os.environ, **env},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise BuildFailure(f"Cannot start {words[0]}: {error.strerror}.") from error
