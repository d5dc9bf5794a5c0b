"""The run of the intact system: played now, or taken from a stored run."""

from pathlib import Path

from dockline.formats.errors import Diagnostic, InputError
from dockline.formats.loaders.text import display_path
from dockline.formats.report import Report, Result
from dockline.formats.trace import Trace
from dockline.results.assemble import assemble
from dockline.results.folder import OutFolder, read_report, read_traces
from dockline.run.case_runner import CaseRunner, has_twins
from dockline.run.corpus import LoadedCase, corpus_digest
from dockline.run.runner import in_order, reproduction


def _stored_traces(runner: CaseRunner, entries: list[LoadedCase], corpus: str, folder: OutFolder) -> list[Trace]:
    if not (folder.report.is_file() and folder.traces.is_file()):
        raise InputError(
            Diagnostic("holds no stored run; --from takes the --out folder of a run", display_path(folder.path))
        )
    report, traces = read_report(folder.report), {trace.id: trace for trace in read_traces(folder.traces)}
    variant = runner.plan.variant
    ids = [entry.case.id if variant is None else f"{entry.case.id}@{variant}" for entry in entries]
    if report.corpus_digest != corpus or not traces.keys() >= set(ids):
        raise InputError(Diagnostic("this run is of other cases; run the suite again", display_path(folder.report)))
    if not report.inputs.twin and any(has_twins(e.case, runner.options) and not e.case.twin for e in entries):
        raise InputError(
            Diagnostic("this run has no twin worlds; run it again with --twin", display_path(folder.report))
        )
    return [traces[name].model_copy(update={"id": entry.case.id}) for name, entry in zip(ids, entries, strict=True)]


def baseline(runner: CaseRunner, entries: list[LoadedCase], stored: Path | None) -> tuple[Report, list[Trace]]:
    """A stored run is scored again, by today's policy."""
    plan, options = runner.plan, runner.options
    corpus = corpus_digest(entries)
    results: list[Result]
    if stored is None:
        with in_order(lambda entry: runner.run_case(entry.case, entry.origin), entries, runner.jobs) as performed:
            traces, results = map(list, zip(*performed, strict=True))
    else:
        traces = _stored_traces(runner, entries, corpus, OutFolder(stored))
        results = [runner.scorer.score(trace, e.case, e.origin) for trace, e in zip(traces, entries, strict=True)]
    for result in results:
        result.case, result.reproduce = result.id, reproduction(plan, options, result.id)
    inputs = plan.inputs.model_copy(update={"cassettes": options.cassettes, "twin": options.twin})
    report, mask = assemble(results, plan.policy, inputs, corpus), runner.secrets.mask_text
    report.drift = [each.model_copy(update={"message": mask(each.message)}) for each in runner.preflight.drift]
    return report, traces
