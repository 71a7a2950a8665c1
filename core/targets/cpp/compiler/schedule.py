"""Decides which calls work on many samples at once, and places buffers in the scratch memory."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from core.graph import primitives as p
from core.targets.cpp.compiler.calls import Call, Repeat, walk
from core.targets.cpp.compiler.memory import Buffer
from core.targets.cpp.compiler.weights import Weights

_FEW_ROWS = 12  # a dense layer with fewer rows per sample gains from sharing its weights
_SMALL_STEP = 1024  # values; below this, a step gains from filling its vectors across samples
_MOST_TILE_BYTES = 8 << 20
_TILES = (144, 48, 24, 8)


@dataclass(frozen=True)
class Plan:
    items: Sequence[Call | Repeat]
    tile: int
    scratch: int
    offsets: dict[Buffer, int]  # of the buffers in scratch memory
    one_sample: set[Buffer]  # those that one sample after another uses

    @property
    def by_sample(self) -> bool:
        return any(isinstance(item, Repeat) and not item.count for item in self.items)


def schedule(calls: Sequence[Call | Repeat], weights: Weights) -> Plan:
    """Large steps run a sample at a time, so that their tensors stay in the cache."""
    single = place(calls, 1, weights)
    if not (shared := _shared_weights(calls)):
        return single
    items: list[Call | Repeat] = []
    for together, run in itertools.groupby(calls, _suits_tile):
        body = list(run)
        items += body if together else [Repeat("i", None, body)]
    itemsize = weights.dtype.itemsize
    largest = 144 if shared * itemsize > 512 << 10 else 48 if shared * itemsize > 96 << 10 else 24
    plans = (place(items, tile, weights) for tile in _TILES if tile <= largest)
    return next(
        (x for x in plans if (x.scratch - single.scratch) * itemsize <= _MOST_TILE_BYTES), single
    )


def _has_few_rows(call: Call) -> bool:
    core = call.step.core
    return (
        core is not None and isinstance(core.op, p.Dense) and core.size < _FEW_ROWS * core.shape[-1]
    )


def _suits_tile(item: Call | Repeat) -> bool:
    if isinstance(item, Repeat):
        return all(map(_suits_tile, item.body))
    core = item.step.core
    slides = core is not None and isinstance(core.op, p.Conv | p.Depthwise | p.Pool)
    return _has_few_rows(item) or (not slides and item.step.value.size <= _SMALL_STEP)


def _shared_weights(items: Sequence[Call | Repeat]) -> int:
    """How many weights the samples of a tile would share; 0 if that is too little of the work."""
    total = shared = weights = 0
    for item in items:
        together = _suits_tile(item)
        for call, times in walk([item]):
            core = call.step.core
            work = times * (call.step.value.size + (0 if core is None else core.multiply_adds))
            total += work
            if together and core is not None and _has_few_rows(call):
                shared += work
                weights += core.inputs[1].size
    return weights if 50 * shared > total else 0


def place(items: Sequence[Call | Repeat], tile: int, weights: Weights) -> Plan:
    spans: dict[Buffer, tuple[int, int]] = {}
    repeats: list[tuple[int, int, Repeat]] = []  # inner ones first
    clock = itertools.count()

    def visit(body: Sequence[Call | Repeat]) -> None:
        for item in body:
            now = next(clock)
            if isinstance(item, Repeat):
                visit(item.body)
                repeats.append((now, next(clock), item))
                continue
            for buffer in (access.buffer for access in item.function.arguments):
                if buffer.pointer is None:
                    spans[buffer] = spans.get(buffer, (now,))[0], now

    visit(items)
    one_sample = set()
    for start, end, repeat in repeats:
        for buffer, (first, last) in spans.items():
            if start < first and last < end:
                if repeat.count is None:
                    one_sample.add(buffer)
            elif first < end and start < last:  # it outlives one round, so it outlives them all
                spans[buffer] = min(first, start), max(last, end)

    def room(buffer: Buffer) -> int:
        others = 0 if buffer in one_sample else tile - 1
        return weights.whole_lines(others * buffer.size + weights.whole_lines(buffer.size))

    sizes = {buffer: room(buffer) for buffer in spans}
    offsets = _pack(spans, sizes)
    scratch = max((offsets[b] + sizes[b] for b in offsets), default=0)
    return Plan(items, tile, scratch, offsets, one_sample)


def _pack(spans: dict[Buffer, tuple[int, int]], sizes: dict[Buffer, int]) -> dict[Buffer, int]:
    """Largest first, each at the lowest offset that no buffer alive at the same time covers."""
    rivals: dict[Buffer, list[Buffer]] = {}
    alive: list[Buffer] = []
    for buffer in sorted(spans, key=spans.__getitem__):
        alive = [other for other in alive if spans[other][1] >= spans[buffer][0]]
        rivals[buffer] = alive.copy()
        for other in alive:
            rivals[other].append(buffer)
        alive.append(buffer)
    offsets: dict[Buffer, int] = {}
    for buffer in sorted(spans, key=lambda b: -sizes[b]):
        at = 0
        for start, size in sorted((offsets[b], sizes[b]) for b in rivals[buffer] if b in offsets):
            if at + sizes[buffer] > start:
                at = max(at, start + size)
        offsets[buffer] = at
    return offsets
