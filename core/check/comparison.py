"""One export's check, from the samples to each target's verdict."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from core.check import differences, layers
from core.check.accuracy import describe_score_loss, labels_changed, score
from core.check.baseline import Baseline, choose_baseline
from core.check.machine import this_machine
from core.check.original.live import run_live_model
from core.check.original.messages import Answer, Question, Timing
from core.check.original.process import OriginalProcess
from core.check.rows import refuse_inexact_integers, usable
from core.check.samples import Arrays, Sampler, affordable
from core.check.tolerance import MAX_TOLERANCE, ErrorMeasure, get_row_errors
from core.data import Samples
from core.errors import BuildFailure
from core.graph import Graph
from core.job import Job
from core.network import Precision
from core.precision import find_float64_layers
from core.report import LayerError, Reference, Report, Speed, Status, TargetReport
from core.targets.base import Missing, Port, Target, Toolchain

_BATCHES = (1, 8, 64, 512)
_MOST_OWN_BATCH = 2048
_MAX_SKIPPED_FRACTION = 0.25  # of random samples; the user's own are never skipped


class Check:
    """Enter it before building, so that the original starts meanwhile.

    Once nothing else is running, call `reference`, then `target` for each port, then `completed`.
    """

    def __init__(
        self,
        sampler: Sampler,
        precision: Precision,
        data: Samples | None,
        job: Job,
        live_model: object = None,
    ) -> None:
        network = self._network = sampler.network
        self._graph, self._precision, self._job = sampler.graph, precision, job
        given = data or Samples(tuple(sampler.draw_check_samples()), classifier=network.classifier)
        self._samples, self._rows = usable(given, network)
        self._left_out = len(given.inputs[0]) - len(self._rows)
        self._max_skipped_rows = 0 if data else int(_MAX_SKIPPED_FRACTION * len(self._rows))
        self._inputs = [np.ascontiguousarray(x, precision) for x in self._samples.inputs]
        refuse_inexact_integers(network, precision, self._samples.inputs)
        self._batches = batch_sizes(self._graph, len(self._rows) if data else None)
        self._live_model = live_model
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        question = self._question(list(self._samples.inputs))
        process = OriginalProcess(replace(question, batches=self._batches), self._job)
        self._original = self._exits.enter_context(process)
        return self

    def __exit__(self, *exception: object) -> None:
        self._exits.close()

    def reference(self) -> Reference:
        """Waits for the original's answers, and has it timed."""
        baseline, timing = self._baseline, self._results[1]
        return Reference(
            baseline.name,
            is_original=not baseline.caveat,
            reason=baseline.caveat,
            speed=_speeds(timing.best),
            predict_speed=_speeds(timing.as_called),
            **vars(score(self._measure.expected[0], self._samples)),
        )

    def target(self, target: Target, port: Port, folder: Path, tools: Toolchain) -> TargetReport:
        """Raises `BuildFailure` if the port crashes."""
        expected = self._measure.expected
        measured = target.run(port, folder, tools, self._inputs, self._batches, self._job)
        if isinstance(measured, Missing):
            return TargetReport("built", measured.advice)
        actual = [y.reshape(like.shape) for y, like in zip(measured.outputs, expected, strict=True)]
        errors = self._measure.measure(actual)
        row_errors = get_row_errors(errors)
        status, reason = self._decide_verdict(actual, errors)
        classifier = self._samples.classifier
        has_diverged = row_errors.max() > self._measure.tolerance
        return TargetReport(
            status,
            reason,
            error=float(row_errors.max()),
            labels_changed=labels_changed(actual[0], expected[0], classifier)
            if classifier
            else None,
            speed=_speeds(measured.seconds_per_sample),
            layer_shares=measured.layer_shares,
            scatter=differences.points(expected, actual),
            histogram=differences.histogram(row_errors),
            worst=differences.worst_samples(actual, expected, errors, self._rows),
            layer_errors=self._by_layer(target, port, tools, row_errors) if has_diverged else (),
            **vars(score(actual[0], self._samples)),
        )

    def completed(self, report: Report) -> Report:
        """The report with all that is not a target's own."""
        return replace(
            report,
            samples=len(self._rows),
            samples_left_out=self._left_out,
            tolerance=self._measure.tolerance,
            notes=(*report.notes, *self._baseline.notes, *self._describe_tolerance()),
            machine=this_machine(),
            reference=self.reference(),
        )

    @cached_property
    def _results(self) -> tuple[Answer, Timing]:
        return self._original.finish()

    @cached_property
    def _baseline(self) -> Baseline:
        rebuilt, live = self._results[0], None
        if self._live_model is not None and not self._samples.outputs:
            live = run_live_model(self._live_model, self._network, self._samples.inputs, rebuilt)
        return choose_baseline(rebuilt, live, self._samples, self._network)

    @cached_property
    def _measure(self) -> ErrorMeasure:
        return self._create_measure(self._baseline.outputs, self._baseline.arithmetic)

    @cached_property
    def _rebuilt_measure(self) -> ErrorMeasure | None:
        """Against the rebuilt reference, where a better reference outranks it."""
        rebuilt = self._results[0]
        if rebuilt.outputs is None or self._baseline.is_rebuilt:
            return None
        return self._create_measure(rebuilt.outputs, rebuilt.precision)

    def _create_measure(self, expected: Arrays | None, arithmetic: str) -> ErrorMeasure:
        inputs, max_skipped_rows = self._samples.inputs, self._max_skipped_rows
        return ErrorMeasure(
            self._network, inputs, expected, arithmetic, self._precision, max_skipped_rows
        )

    def _decide_verdict(self, actual: Arrays, errors: Arrays) -> tuple[Status, str]:
        measure = self._measure
        if (error := get_row_errors(errors).max()) == np.inf:
            reason = "One side gives NaN or infinity where the other gives a number."
            return "disagrees", f"{reason} {self._get_precision_hint()}".strip()
        if error > measure.tolerance:
            return "disagrees", self._explain_disagreement(actual, errors)
        if loss := describe_score_loss(actual[0], measure.expected[0], self._samples):
            return "disagrees", f"{loss} {self._get_precision_hint()}".strip()
        caveats = [self._baseline.caveat]
        if not measure.has_varying_outputs():
            caveats.append(
                "The reference's outputs hardly vary over these samples, so a wrong port could "
                "match them. Give --data with varied, realistic samples."
            )
        reason = " ".join(filter(None, caveats))
        return ("consistent" if reason else "agrees"), reason

    def _explain_disagreement(self, actual: Arrays, errors: Arrays) -> str:
        rebuilt = self._rebuilt_measure
        if rebuilt and get_row_errors(rebuilt.measure(actual)).max() <= rebuilt.tolerance:
            return (
                f"The port matches the file as {self._results[0].name} runs it, but not "
                f"{self._baseline.name}. {self._baseline.hint}"
            )
        if hint := self._get_precision_hint():
            return hint
        if self._measure.is_rounding_excessive(errors):
            return (
                f"On these samples the model's own rounding moves its outputs by more than "
                f"{MAX_TOLERANCE:.0%}, so no port can reproduce them. Centre and scale large "
                "features in float64, in front of the model."
            )
        return self._baseline.hint

    def _get_precision_hint(self) -> str:
        network = self._network
        uses_float64 = network.precision == "float64" or find_float64_layers(network)
        if uses_float64 and self._precision == "float32":
            return "The original computes in float64, at least in part: try --precision float64."
        return ""

    def _describe_tolerance(self) -> Iterator[str]:
        measure = self._measure
        if (widest := measure.get_widest_tolerance()) > measure.tolerance:
            yield (
                "The original amplifies its own rounding in some values. Their tolerance is wider, "
                f"at most {widest:.1e}, and their errors are divided by the same factor."
            )
        if measure.skipped_rows:
            yield (
                f"In {len(measure.skipped_rows)} random samples, rounding decides some of the "
                "original's outputs. Those values were not compared."
            )

    def _by_layer(
        self, target: Target, port: Port, tools: Toolchain, row_errors: np.ndarray
    ) -> tuple[LayerError, ...]:
        if self._graph.states:
            rows = np.arange(np.argmax(row_errors > self._measure.tolerance) + 1)
        else:
            rows = np.argsort(-row_errors, kind="stable")[: affordable(self._graph, 8, 1e8, 1e5)]
        inputs = [x[rows] for x in self._samples.inputs]
        expected = self._original_layers(inputs) or layers.evaluated_layers(self._network, inputs)
        arithmetic = self._baseline.arithmetic
        try:
            return layers.layer_errors(target, port, tools, inputs, expected, arithmetic, self._job)
        except BuildFailure as failure:
            self._job.log(f"The layer-by-layer probe failed: {failure}")
            return ()

    def _original_layers(self, inputs: Arrays) -> layers.ByLayer:
        if not (self._results[0].outputs and self._network.framework == "keras"):
            return {}
        with OriginalProcess(replace(self._question(inputs), by_layer=True), self._job) as original:
            return original.finish()[0].layers

    def _question(self, inputs: Arrays) -> Question:
        return Question(self._network.path, self._network.options, inputs)


def batch_sizes(graph: Graph, rows: int | None) -> tuple[int, ...]:
    """From 1 up. A modest number of the user's own rows is a call that they may well make."""
    if graph.states:
        return (1,)
    most = affordable(graph, _MOST_OWN_BATCH, 1e9, 4e6)
    if rows and rows <= most:
        return tuple(sorted({rows, *(n for n in _BATCHES if n <= min(most, max(rows, 64)))}))
    return tuple(n for n in _BATCHES if n <= most)


def _speeds(seconds: Mapping[int, float]) -> tuple[Speed, ...]:
    return tuple(Speed(*pair) for pair in sorted(seconds.items()))
