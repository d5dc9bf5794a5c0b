"""The run of the intact system: played now, or taken from a stored run."""

from pathlib import Path

from dockline.files.text import shown
from dockline.model.problems import InputError, Problem
from dockline.model.report import Report, Result
from dockline.model.trace import Trace
from dockline.reports.assemble import assemble
from dockline.reports.folder import OutFolder, read_report, read_traces
from dockline.run.company import Company, has_twins
from dockline.run.corpus import Entry, corpus_digest
from dockline.run.runner import in_order, reproduction


def _stored_traces(company: Company, entries: list[Entry], corpus: str, folder: OutFolder) -> list[Trace]:
    if not (folder.report.is_file() and folder.traces.is_file()):
        raise InputError(Problem("holds no stored run; --from takes the --out folder of a run", shown(folder.path)))
    report, traces = read_report(folder.report), {trace.id: trace for trace in read_traces(folder.traces)}
    variant = company.plan.variant
    ids = [entry.case.id if variant is None else f"{entry.case.id}@{variant}" for entry in entries]
    if report.corpus_digest != corpus or not traces.keys() >= set(ids):
        raise InputError(Problem("this run is of other cases; run the suite again", shown(folder.report)))
    if not report.inputs.twin and any(has_twins(e.case, company.options) and not e.case.twin for e in entries):
        raise InputError(Problem("this run has no twin worlds; run it again with --twin", shown(folder.report)))
    return [traces[name].model_copy(update={"id": entry.case.id}) for name, entry in zip(ids, entries, strict=True)]


def baseline(company: Company, entries: list[Entry], stored: Path | None) -> tuple[Report, list[Trace]]:
    """A stored run is scored again, by today's policy."""
    plan, options = company.plan, company.options
    corpus = corpus_digest(entries)
    results: list[Result]
    if stored is None:
        with in_order(lambda entry: company.perform(entry.case, entry.origin), entries, company.jobs) as performed:
            traces, results = map(list, zip(*performed, strict=True))
    else:
        traces = _stored_traces(company, entries, corpus, OutFolder(stored))
        results = [company.scorer.score(trace, e.case, e.origin) for trace, e in zip(traces, entries, strict=True)]
    for result in results:
        result.case, result.reproduce = result.id, reproduction(plan, options, result.id)
    inputs = plan.inputs.model_copy(update={"cassettes": options.cassettes, "twin": options.twin})
    report, mask = assemble(results, plan.policy, inputs, corpus), company.secrets.mask_text
    report.drift = [each.model_copy(update={"message": mask(each.message)}) for each in company.survey.drift]
    return report, traces
