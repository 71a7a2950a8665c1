"""One export from start to finish. The command line, `core.port` and the window all call it."""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from core import check, data, readers
from core.command import arguments, command_line
from core.delivery import FAILED, Delivery, delivery
from core.earlier_export import REPORT_FILE
from core.errors import BuildFailure, Refusal
from core.interface_changes import compute_digests
from core.job import Job, Progress, Stage
from core.network import Network, Precision
from core.passes import simplify
from core.passes.integers import insert_range_checks
from core.precision import choose_precision, describe_precision
from core.replacement import Replacement, plan_replacement
from core.report import Report, TargetReport, html, summarise, to_json
from core.request import Request
from core.scratch import check_scratch
from core.targets import TARGETS
from core.targets.base import BuildOptions, Footprint, Missing, Port, Toolchain

_HTML = "report.html"

type Built = Toolchain | TargetReport  # what built a port, or why it was not built


def steps(request: Request) -> list[tuple[Stage, str]]:
    """Each stage and target that a finished export has reported as done, failed or skipped."""
    keys = request.target_keys
    planned: list[tuple[Stage, str]] = [("read", "")]
    planned += [("generate", key) for key in keys]
    if request.build:
        planned += [("build", key) for key in keys]
    if request.build and request.check:
        planned += [("check", key) for key in ("", *keys)]
    return [*planned, ("report", "")]


def port(
    request: Request,
    job: Job | None = None,
    repeatable: bool = True,
    accepted_changes: Collection[str] | None = None,
    live_model: object = None,
) -> Report:
    """Raises `Refusal` or `Cancelled` with the output folder as it was.

    Changes to an earlier export's interface go into the report's notes. Unless `accepted_changes`
    is None, any that it does not list raises `WouldChange`.

    `live_model` is the object that `request.model` was saved from. It is then the reference.
    """
    job = job or Job()
    request.validate()
    with _refusing_system_errors(request), ExitStack() as stack:
        with job.stage("read"):
            network, samples = _read(request)
            precision = request.precision or choose_precision(network)
            check_scratch(network, precision)
            output = stack.enter_context(delivery(request.folder, request.force, job))
            sampler, checker = check.Sampler(network), None
            if request.build and request.check:  # the original starts while the ports are built
                checker = stack.enter_context(
                    check.Check(sampler, precision, samples, job, live_model)
                )
            ported = create_port(request.port_name, sampler, precision, request.build_options)
        footprints = {key: _generate(key, ported, output.aside, job) for key in request.target_keys}
        output.refuse_early([*footprints, FAILED], [REPORT_FILE, _HTML])
        report = Report(
            name=ported.name,
            output=str(request.folder),
            command=command_line(request) if repeatable else "",
            arguments=tuple(arguments(_make_absolute(request))),
            digests=compute_digests(network),
            precision=precision,
            platform=request.platform or "",
            data=request.data.name if request.data else "seeded random values",
            notes=(*describe_precision(network, precision), *(samples.notes if samples else ())),
            targets={},
            model=summarise(network),
        )
        replacement = plan_replacement(request, report, ported, output)
        if accepted_changes is not None:
            replacement.require_acceptance(request.folder, accepted_changes)
        builds = _build_all(request, ported, output.aside, job)
        report = replace(report, targets={key: _unchecked(x) for key, x in builds.items()})
        if checker:
            report = _check(checker, report, ported, builds, output.aside, job)
        with job.stage("report"):
            targets = {
                key: _described(target, key, ported, builds[key], footprints[key])
                for key, target in report.targets.items()
            }
            return _deliver(request, replace(report, targets=targets), replacement, output, job)


@contextmanager
def _refusing_system_errors(request: Request) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(
            f"Cannot export to {request.folder}: {error}. Any earlier export there is as it was."
            " Free some space or check the permissions, or choose another folder with -o."
        ) from error
    except MemoryError as error:
        raise Refusal(
            f"There is not enough memory to export {request.model}."
            " Close other programs, or give fewer samples or a smaller --shape."
        ) from error


def _make_absolute(request: Request) -> Request:
    return replace(request, output=request.folder, force=False).map_paths(Path.absolute)


def _read(request: Request) -> tuple[Network, data.Samples | None]:
    network = readers.read(request.model, request.read_options)
    if network.problems:
        problems = "".join(f"\n  {problem}" for problem in network.problems)
        raise Refusal(f"{request.model} cannot be ported as it is:{problems}")
    if request.data is None:
        return network, None
    samples = data.load(request.data, network, request.label)
    return replace(network, classifier=samples.classifier or network.classifier), samples


def create_port(
    name: str, sampler: check.Sampler, precision: Precision, options: BuildOptions
) -> Port:
    graph = simplify(insert_range_checks(sampler.network, precision))
    self_test = check.create_self_test(sampler, precision)
    return Port(name, sampler.network, graph, precision, options, self_test)


def _generate(key: str, ported: Port, aside: Path, job: Job) -> Footprint:
    with job.stage("generate", key):
        (aside / key).mkdir()
        return TARGETS[key].generate(ported, aside / key)


def _build_all(request: Request, ported: Port, aside: Path, job: Job) -> dict[str, Built]:
    keys = request.target_keys
    if not request.build:
        return dict.fromkeys(keys, TargetReport("not built"))
    with ThreadPoolExecutor(len(keys)) as pool:
        try:
            running = {key: pool.submit(_build, key, ported, aside / key, job) for key in keys}
            return {key: build.result() for key, build in running.items()}
        except BaseException:
            job.cancelled.set()  # or the pool would wait for the other compilers
            raise


def _build(key: str, ported: Port, folder: Path, job: Job) -> Built:
    target = TARGETS[key]
    toolchain = target.find_toolchain(ported.options)
    if isinstance(toolchain, Missing):
        job.progress(Progress("build", key, "skipped"))
        return TargetReport("not built", toolchain.advice)
    try:
        with job.stage("build", key):
            target.build(ported, folder, toolchain, job.about(key))
    except BuildFailure as failure:
        return TargetReport("failed", str(failure), toolchain.description)
    return toolchain


def _unchecked(built: Built) -> TargetReport:
    return TargetReport("built") if isinstance(built, Toolchain) else built


def _check(
    checker: check.Check,
    report: Report,
    ported: Port,
    builds: dict[str, Built],
    aside: Path,
    job: Job,
) -> Report:
    """One program at a time, so that none disturbs another's timing."""
    toolchains = {key: built for key, built in builds.items() if isinstance(built, Toolchain)}
    for key in builds if toolchains else ("", *builds):
        if key not in toolchains:
            job.progress(Progress("check", key, "skipped"))
    if not toolchains:
        return report
    with job.stage("check"):
        checker.reference()
    targets = dict(report.targets)
    for key, toolchain in toolchains.items():
        try:
            with job.stage("check", key):
                targets[key] = checker.target(TARGETS[key], ported, aside / key, toolchain)
        except BuildFailure as failure:
            targets[key] = TargetReport("failed", str(failure))
    return checker.completed(replace(report, targets=targets))


def _described(
    target: TargetReport, key: str, ported: Port, built: Built, footprint: Footprint
) -> TargetReport:
    return replace(
        target,
        toolchain=built.description if isinstance(built, Toolchain) else built.toolchain,
        weight_bytes=footprint.weight_bytes,
        scratch_bytes=footprint.scratch_bytes,
        snippet=TARGETS[key].snippet(ported),
    )


def _deliver(
    request: Request, report: Report, replacement: Replacement, output: Delivery, job: Job
) -> Report:
    broken = [
        key
        for key, target in report.targets.items()
        if target.status in ("failed", "disagrees")
        or (target.status == "not built" and request.build and key in request.targets)
    ]
    report = replace(report, failed=bool(broken))
    if output.earlier.files and not set(broken) <= set(output.earlier.broken):
        note = f"The earlier export in {request.folder} is kept; this attempt is in {FAILED}/."
        notes = (*report.notes, note, *output.describe_stale_builds_beside())
        report = replace(report, output=str(request.folder / FAILED), notes=notes)
        _write(report, output.aside, job)
        output.put_beside()
        return report
    stale_builds = output.describe_stale_builds(replacement.kept, replacement.renamed)
    report = replace(report, notes=(*report.notes, *replacement.format_notes(), *stale_builds))
    _write(report, output.aside, job)
    output.replace(replacement.kept, replacement.renamed, broken)
    return report


def _write(report: Report, folder: Path, job: Job) -> None:
    (folder / REPORT_FILE).write_bytes(to_json(report).encode())
    html.write(report, folder / _HTML)
    job.stop_if_cancelled()
