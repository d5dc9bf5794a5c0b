"""The `mutate` command, which breaks the system on purpose to see which cases notice."""

from collections.abc import Sequence
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path

from dockline.app.pipeline import GateOptions, Pipeline
from dockline.formats.errors import InputError
from dockline.formats.loaders.text import file_error
from dockline.formats.report import Report
from dockline.formats.trace import Trace
from dockline.mutate.context import MutationContext
from dockline.mutate.runner import run_mutations
from dockline.mutate.suggestions import CaseFileOut
from dockline.results.folder import OutFolder, read_report, read_traces
from dockline.run.case_runner import RunOptions, has_twins, open_runner
from dockline.run.corpus import LoadedCase, corpus_digest
from dockline.run.plan import Plan, SuiteFiles, load_plan
from dockline.run.runner import cases_by_variant, report_of, run_corpus


def mutate(
    pipeline: Pipeline,
    files: SuiteFiles,
    options: RunOptions,
    wanted: Sequence[str],
    min_kill: Fraction,
    *,
    verify: bool,
    stored: Path | None,
) -> tuple[Report, Path | None]:
    """The report, and the file of suggested cases if there are any. Mutants are tried only if the intact suite passes.

    `stored` is the folder of a run whose traces are scored again, in place of a new run.
    """
    assert pipeline.folder is not None
    pipeline.start(GateOptions(), files.suite)
    plan = load_plan(*files)
    suggested, work = CaseFileOut(pipeline.folder.path, plan), cases_by_variant(plan, options)
    if len(work) > 1:
        names = ", ".join(variant.variant or "" for variant, _ in work)
        raise InputError(f"mutate proves one variant at a time; choose with --variant from: {names}")
    [(plan, entries)] = work
    with ExitStack() as stack:
        # A stored run needs neither the agent nor a server for each identity.
        runner = stack.enter_context(open_runner(plan, options, [] if stored else entries, pipeline.secrets))
        earlier = _stored_traces(plan, options, entries, OutFolder(stored)) if stored else None
        done = list(run_corpus(runner, entries, pipeline.finish_case, earlier))
        results, traces = [result for result, _ in done], [trace for _, [trace] in done]
        report = pipeline.gate(report_of([runner], results, corpus_digest(entries), len(entries)), traces)
        report.inputs.min_kill = float(min_kill)
        if report.verdict == "pass":
            passing = [(e.case, t) for e, t, r in zip(entries, traces, results, strict=True) if r.verdict == "pass"]
            if not passing:
                raise InputError("every case passes only by a sign-off, so none can catch a mutant")
            report.mutants = run_mutations(MutationContext(runner, passing, stack), wanted, verify=verify)
            if sum(mutant.killed for mutant in report.mutants) < min_kill * len(report.mutants):
                report.verdict = "fail"
    has_suggestions = suggested.write(report.mutants or [])
    return pipeline.write(report, traces), suggested.path if has_suggestions else None


def _stored_traces(plan: Plan, options: RunOptions, entries: list[LoadedCase], folder: OutFolder) -> list[Trace]:
    if not (folder.report.is_file() and folder.traces.is_file()):
        raise file_error(folder.path, "holds no stored run; --from takes the --out folder of a run")
    report, traces = read_report(folder.report), {trace.id: trace for trace in read_traces(folder.traces)}
    ids = [plan.result_id(entry.case) for entry in entries]
    if report.corpus_digest != corpus_digest(entries) or not traces.keys() >= set(ids):
        raise file_error(folder.report, "this run is of other cases; run the suite again")
    if not report.inputs.twin and any(has_twins(entry.case, options) and not entry.case.twin for entry in entries):
        raise file_error(folder.report, "this run has no twin worlds; run it again with --twin")
    return [traces[name] for name in ids]
