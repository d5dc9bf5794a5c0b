"""The `run` command, and `replay`, which runs one stored case again."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path

import msgspec

from dockline.app.checkout import read_checkout
from dockline.app.coverage import coverage_of
from dockline.app.pipeline import GateOptions, Pipeline, stored_reviews
from dockline.app.resume import StoredRun, suite_digest
from dockline.formats.base import DEFAULT_SUITE
from dockline.formats.case import Case
from dockline.formats.errors import InputError, unknown_name_message
from dockline.formats.loaders.text import file_error
from dockline.formats.report import Report, Result
from dockline.formats.trace import Trace
from dockline.gate.sign_offs import file_beside
from dockline.results.comparison import CaseRun
from dockline.results.folder import OutFolder, StoredReport, read_report, read_traces
from dockline.run.case_runner import CaseRunner, RunOptions
from dockline.run.plan import Plan, SuiteFiles, load_plan
from dockline.run.runner import cases_by_variant, inputs_of, run_plan
from dockline.run.service import Transport
from dockline.text.values import quote

# Given the number of results to come, it gives a function to call with each.
Progress = Callable[[int], AbstractContextManager[Callable[[Result], object]]]


def run(
    pipeline: Pipeline,
    files: SuiteFiles,
    options: RunOptions,
    gate: GateOptions,
    progress: Progress = lambda _: nullcontext(lambda _: None),
    *,
    resume: bool = False,
    judge: bool = False,
    against: Path | None = None,
    warn: Callable[[str], object] = lambda _: None,
) -> Report:
    """Runs a suite. `against` is a stored run whose replies the judge compares with this one's.

    With `resume`, it goes on from the run in the pipeline's folder, and replaces that.
    """
    if judge:
        from dockline.judge.runner import advise, stored_run

        earlier = stored_run(against) if against else None
    pipeline.start(gate, files.suite, resumes=resume)
    plan = load_plan(*files)
    plan.inputs.reviews = gate.named_reviews
    plan = replace(plan, inputs=inputs_of(plan, options))
    work, files_digest = cases_by_variant(plan, options), suite_digest(plan)
    # Today's decisions and baseline apply to a resumed run, so they may change in between.
    named = gate.reviews, file_beside(files.suite), gate.baseline, pipeline.folder and pipeline.folder.path
    ignored = [path for path in named if isinstance(path, Path)]
    stored = StoredRun(pipeline.folder, plan, options, ignored) if resume and pipeline.folder else None
    checkout = read_checkout(files.suite.parent, ignored) if pipeline.folder else None
    if stored and not checkout:
        warn("without a git repository, --resume cannot tell whether your agent's code has changed")
    kept = stored.kept if stored else {}
    total, tools = sum(len(own) for _, own in work), plan.suite.tools
    if tools.in_agent and not tools.reset and any(entry.case.world for _, own in work for entry in own):
        warn('the app\'s real functions run even in a "world", writes included, and no "reset" undoes them')
    pipeline.count_coverage(variant for variant, _ in work)
    with ExitStack() as stack:
        audit = None if gate.base is None else pipeline.open_base(gate.base, files.suite, stack)
        with progress(total) as show:

            def on_open(runners: Sequence[CaseRunner]) -> None:
                if audit:
                    audit.compare_suite(plan, runners)
                if kept and audit and audit.has_changes and any(each.policy.redact for each, _ in work):
                    raise InputError(
                        "redacted traces cannot be scored under the base's gate; run again without --resume",
                    )
                for variant, entry in ((variant, entry) for variant, own in work for entry in own):
                    if done := kept.get(variant.result_id(entry.case)):
                        pipeline.keep_case(variant, entry.case, *done)
                        show(done[0])

            def on_result(variant: Plan, case: Case, result: Result, traces: list[Trace]) -> None:
                pipeline.finish_case(variant, case, result, traces)
                if stored and pipeline.folder and result.may_break_invariant:
                    # Otherwise an interrupt would bring the stored run back, and with it another try.
                    pipeline.folder.clear(traces=True)
                show(result)

            report, traces = run_plan(plan, options, pipeline.secrets, on_result, kept, on_open=on_open)
        report.suite_digest, report.resumed = files_digest, stored.next_attempt if stored else None
        variants = list(pipeline.variants.values())
        report.coverage = coverage_of(variants, plan.suite.unchecked, is_filtered=bool(options.case_ids))
        if audit:
            audit.run_changed_cases(options)
    if checkout and pipeline.folder:
        checkout = checkout.after_run(read_checkout(files.suite.parent, ignored, checkout.commit))
        pipeline.folder.checkout_json = msgspec.json.encode(checkout).decode()

    def conclude() -> Report:
        is_partial = bool(options.case_ids or options.variants)
        return pipeline.write(pipeline.gate(report, traces, plan.policy.redact, is_partial=is_partial), traces)

    if judge:
        # The verdicts are on disk before the judge starts, in case the job is killed while it waits.
        conclude()
        report.judge = advise(plan, report, traces, pipeline.secrets, earlier, options.jobs)
    return conclude()


def load_case_run(out: Path, result_id: str) -> CaseRun:
    """One result of a stored run, with its trace. Raises InputError."""
    folder = OutFolder(out)
    if not folder.report.exists() or not folder.traces.exists():
        raise file_error(out, "holds no stored run; do `dockline run` first")
    report = read_report(folder.report)
    if report.inputs.command != "run":
        raise file_error(folder.report, "is the report of a check, which has no case to run again")
    results = {result.id: result for result in report.results}
    if result_id not in results:
        raise file_error(folder.report, unknown_name_message("case", result_id, results))
    trace = next((trace for trace in read_traces(folder.traces) if trace.id == result_id), None)
    if trace is None or trace.run is None:
        raise file_error(folder.traces, f"holds no readable trace of {quote(result_id)}")
    Pipeline().mask_stored(StoredReport("", report, [trace]))
    return CaseRun(report, results[result_id], trace)


def replay(
    stored: CaseRun, suite: Path | None, cases: Sequence[Path], policy: Path | None, transport: Transport, command: str
) -> CaseRun:
    """Runs a stored case again, with the stored run's files and settings unless others are given."""
    inputs, old, pipeline = stored.report.inputs, stored.result, Pipeline()
    suite = suite or Path(inputs.suite or DEFAULT_SUITE)
    pipeline.start(GateOptions(stored_reviews(inputs)), suite)
    # The baseline may be gone by now. An excused result was no worse than it, so that result can take its place.
    pipeline.baseline = StoredReport("", stored.report, [stored.trace]) if old.excused else None
    plan = load_plan(
        suite, cases or list(map(Path, inputs.paths)), policy or (Path(inputs.policy) if inputs.policy else None)
    )
    cassettes = None if inputs.cassettes == "record" else inputs.cassettes
    variants = [old.variant] if old.variant else []
    options = RunOptions([old.case or old.id], transport, command, None, cassettes, inputs.twin, variants)
    report, traces = run_plan(plan, options, pipeline.secrets, pipeline.finish_case)
    report = pipeline.gate(report, traces, plan.policy.redact, is_partial=True)
    return CaseRun(report, report.results[0], traces[0])
