"""The runs of one case: how many it gets, when to stop, and which of them gives its result."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dockline.formats.errors import Diagnostic, Diagnostics, FieldError, InputError
from dockline.formats.repeats import Repeats
from dockline.formats.report import Result, Run
from dockline.formats.trace import Trace
from dockline.reports.text import urgency
from dockline.run.case_runner import CaseRunner, RunOptions
from dockline.run.corpus import LoadedCase
from dockline.run.plan import Plan


def repeats_of(entry: LoadedCase, plan: Plan, options: RunOptions) -> Repeats:
    """A case's keys come before the flags, and those before the suite's keys."""
    # A cassette holds one run, so the keys alone do not repeat it.
    if options.repeats is None or (options.cassettes and not any(options.repeats)):
        return Repeats()
    return Repeats.of(entry.case, options.repeats, plan.suite)


def check_repeats(entries: Sequence[LoadedCase], plan: Plan, options: RunOptions) -> None:
    """Raises InputError if a case could never pass, or could not be recorded."""
    problems = Diagnostics()
    for entry in entries:
        repeats = repeats_of(entry, plan, options)
        if repeats.runs > 1 and options.cassettes == "record":
            raise InputError("a cassette holds one run of its case, so --record cannot be used with --repeat")
        if repeats.passes <= repeats.runs:
            continue
        message = f'{repeats} runs can never pass; raise "repeat" or --repeat, or lower "min_pass" or --min-pass'
        if entry.case.min_pass or entry.case.repeat:
            problems.append(entry.problem(FieldError(("min_pass" if entry.case.min_pass else "repeat",), message)))
        elif options.repeats and options.repeats.min_pass:
            problems.append(Diagnostic(message))
        else:
            problems.append(plan.source.problem(FieldError(("min_pass",), message)))
    Diagnostics(dict.fromkeys(problems)).raise_any()


@dataclass
class RunSeries:
    """Runs of a case that follow one another, because each may make the next needless."""

    entry: LoadedCase
    repeats: Repeats
    runs: list[tuple[Trace, Result]] = field(default_factory=list)

    @property
    def is_settled(self) -> bool:
        results, needed = [result for _, result in self.runs], self.repeats.passes
        left = self.repeats.runs - len(results)
        if not left or any(finding.breaks_invariant for result in results for finding in result.findings):
            return True
        passed, undecided = (sum(each.verdict == verdict for each in results) for verdict in ("pass", "review"))
        # A person may accept a review, so it is not yet a miss.
        return passed >= needed or passed + undecided + left < needed


def series_of(entry: LoadedCase, repeats: Repeats, options: RunOptions) -> list[RunSeries]:
    """If every run is wanted, each is a series of its own, so that they can overlap."""
    if repeats.min_pass and not options.stats:
        return [RunSeries(entry, repeats)]
    return [RunSeries(entry, Repeats()) for _ in range(repeats.runs)]


def run_until_settled(runner: CaseRunner, batch: list[RunSeries]) -> list[RunSeries]:
    due = batch
    while due:
        for series, run in zip(due, runner.run_cases([(s.entry.case, s.entry.origin) for s in due]), strict=True):
            series.runs.append(run)
        due = [series for series in due if not series.is_settled]
    return batch


def case_result(results: Sequence[Result], repeats: Repeats) -> Result:
    """The result of the run that decides the case, with a record of all the runs."""
    result = min(results, key=urgency) if repeats.min_pass is None else _deciding(results, repeats.min_pass)
    if repeats.runs > 1:
        result.runs, result.min_pass = list(map(Run.of, results)), repeats.min_pass
    return result


def _deciding(results: Sequence[Result], needed: int) -> Result:
    """Passes outweigh misses and errors. They never outweigh an invariant that broke or could not be evaluated."""
    grave = [each for each in results if each.may_break_invariant]
    passed, undecided = ([each for each in results if each.verdict == verdict] for verdict in ("pass", "review"))
    if len(passed) + len(undecided) < needed:
        return min(results, key=urgency)
    if grave:
        return min(grave, key=urgency)
    return passed[0] if len(passed) >= needed else undecided[0]
