"""The original's process: `python -m core.check.original FOLDER`."""

import os
import sys
import time
from pathlib import Path

from core.check.original.answers import answer
from core.check.original.messages import GO, Question, collect, leave
from core.check.original.timing import measure


def main(folder: Path) -> None:
    question = collect(Question, folder)
    if question is None:
        sys.exit(f"{folder} holds no question")
    reply, prepare = answer(question)
    leave(reply, folder)
    calls = prepare(question.batches)
    while not (folder / GO).exists():
        time.sleep(0.02)
    leave(measure(calls), folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    os._exit(0)  # TensorFlow takes a second to unload
