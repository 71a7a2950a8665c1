"""The program that a `Worker` runs: it takes calls on standard input and answers on its output.

When its input closes, because of a cancel or because the window has gone, it ends.
"""

import os
import pickle
import queue
import struct
import sys
import threading
import time
import traceback
from typing import BinaryIO

from core.errors import Cancelled, InternalError, Refusal, create_internal_error
from core.job import Job

HEADER = struct.Struct("<Q")
GRACE_SECONDS = 0.5  # for a cancelled export to tidy up


def framed(message: object) -> bytes:
    body = pickle.dumps(message)
    return HEADER.pack(len(body)) + body


def serve() -> None:
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a plugin prints must not mix with the answers
    lock = threading.Lock()

    def send(kind: str, value: object) -> None:
        with lock:
            try:
                sink.write(framed((kind, value)))
                sink.flush()
            except OSError:
                job.cancelled.set()

    job = Job(log=lambda line: send("event", line), progress=lambda step: send("event", step))
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, calls, job), daemon=True).start()
    for body in iter(calls.get, b""):
        try:
            task, arguments = pickle.loads(body)
            send("answer", task(job, *arguments))
        except (Refusal, Cancelled) as error:
            send("error", error)
        except Exception as error:
            job.log(traceback.format_exc())
            if not isinstance(error, InternalError):
                error = create_internal_error("running a task of the window", error)
            send("error", error)
    sys.stderr.flush()
    os._exit(0)


def _listen(source: BinaryIO, calls: queue.SimpleQueue[bytes], job: Job) -> None:
    while header := source.read(HEADER.size):
        calls.put(source.read(HEADER.unpack(header)[0]))
    job.cancelled.set()
    calls.put(b"")
    time.sleep(GRACE_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    serve()
