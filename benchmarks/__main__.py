"""Times every interface beside its peers, in one run, after checking the answers."""

import argparse
import logging
import os
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import cpp, export, java, mex
from benchmarks.case import Case, Row
from core.text import seconds_text

_PARTS: dict[str, Callable[[Case], Iterator[Row]]] = {
    "cpp": cpp.measure,
    "variants": cpp.measure_variants,
    "layers": cpp.measure_layers,
    "mex": mex.measure,
    "java": java.measure,
    "export": export.measure,
}


def _cases(arguments: argparse.Namespace) -> Iterator[Case]:
    from benchmarks import shapes, zoo

    drawn = [f"{kind}-{seed}" for seed in arguments.random for kind in shapes.KINDS]
    for name in arguments.models or drawn or zoo.MODELS:
        folder = arguments.folder.resolve() / name
        if not (folder / "case.json").exists():
            (zoo if name in zoo.MODELS else shapes).build(name, folder)
        yield Case(folder)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("models", nargs="*", help="such as lstm or conv2d-7; default: the zoo")
    parser.add_argument("--random", nargs="+", default=[], metavar="SEED", help="draw shapes")
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=list(_PARTS))
    parser.add_argument(
        "--folder", type=Path, default=Path("build/models"), help="keeps the models"
    )
    arguments = parser.parse_args()
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    logging.disable(logging.WARNING)
    ratios: dict[tuple[str, str], list[float]] = defaultdict(list)
    for case in _cases(arguments):
        for part in arguments.parts:
            for row in _PARTS[part](case):
                ratio = row.peer_seconds / row.seconds
                ours, theirs = seconds_text(row.seconds), seconds_text(row.peer_seconds)
                line = f"{case.name:14}{part:9}batch {row.batch:<8}{ours:>10}   {row.peer:32}"
                print(f"{line}{theirs:>10}{ratio:8.2f}x", flush=True)
                if part != "layers":
                    ratios[part, row.peer.partition(":")[0]].append(ratio)
    for (part, peer), found in ratios.items():
        mean = statistics.geometric_mean(found)
        print(f"{part} against {peer}: {mean:.2f}x over {len(found)} rows, worst {min(found):.2f}x")


if __name__ == "__main__":
    main()
