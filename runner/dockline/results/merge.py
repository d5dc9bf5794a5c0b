"""Joining the reports of shards into the one that a single machine would have written."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from dockline.formats.access import AccessAudit
from dockline.formats.coverage import Coverage
from dockline.formats.errors import Diagnostic, Diagnostics, InputError
from dockline.formats.loaders.text import display_path, file_error, files_under
from dockline.formats.report import VERDICTS, Report, Result
from dockline.formats.sections import Fuzzing, Resumed, Shard
from dockline.formats.trace import Trace
from dockline.results.assemble import with_results
from dockline.results.folder import OutFolder, read_report, read_traces


@dataclass(frozen=True)
class ShardReport:
    path: Path
    report: Report
    shard: Shard

    @property
    def own_results(self) -> list[Result]:
        """The results without the loosenings, which every shard repeats."""
        return [result for result in self.report.results if result.loosening is None]

    def facts(self) -> dict[str, Any]:
        """What all the shards of one run have in common."""
        report = self.report
        return {
            "number of shards": self.shard.count,
            "release of Dockline": report.dockline,
            "command line": report.inputs,
            "policy": report.policy,
            "corpus": (report.corpus_digest, self.shard.total),
            "set of variants": [(variant.name, variant.policy_digest) for variant in report.variants],
            "value of unchecked": report.coverage and report.coverage.unchecked,
            "set of clauses": report.coverage
            and [[each.clause for each in report.coverage.clauses], len(report.coverage.agents)],
        }


def _reports_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [file for file in files_under(path) if file.name == OutFolder(path).report.name]
    if not found:
        raise file_error(path, "holds no report.json; its shard did not finish")
    return found


def load_parts(paths: Sequence[Path]) -> list[ShardReport]:
    """Loads the reports in shard order. Raises InputError unless they are exactly the shards of one run."""
    problems, parts = Diagnostics(), []
    for path in paths:
        with problems.collecting():
            for file in _reports_in(path):
                report = read_report(file)
                if report.shard is None:
                    raise file_error(file, "is no shard; it was written without --shard")
                parts.append(ShardReport(file, report, report.shard))
    problems.raise_any()
    Diagnostics(_mismatches(parts)).raise_any()
    return sorted(parts, key=lambda part: part.shard.index)


def _mismatches(parts: list[ShardReport]) -> Iterator[Diagnostic]:
    first = parts[0]
    for part in parts:
        if differing := next((name for name, fact in part.facts().items() if fact != first.facts()[name]), None):
            yield Diagnostic(f"has another {differing} than {display_path(first.path)}", display_path(part.path))
        elif len(part.own_results) != (due := len(range(part.shard.index - 1, part.shard.total, part.shard.count))):
            yield Diagnostic(f"holds {len(part.own_results)} results, and its shard has {due}", display_path(part.path))
    seen = Counter(part.shard.index for part in parts)
    for index in sorted({*seen, *range(1, min(first.shard.count, len(parts) + 20) + 1)}):
        if seen[index] != 1:
            yield Diagnostic(
                f"shard {index}/{first.shard.count} is {'given more than once' if seen[index] else 'missing'}"
            )


def merged_report(parts: list[ShardReport]) -> Report:
    results = [result for row in zip_longest(*(part.own_results for part in parts)) for result in row if result]
    drift = {(each.message, each.file): each for part in parts for each in part.report.drift}
    # Each shard's judge drew its own sample, which no single run would have drawn.
    whole = parts[0].report.model_copy(update={"shard": None, "judge": None, "drift": list(drift.values())})
    whole.resumed = _resumed(parts, results)
    if len({part.report.suite_digest for part in parts}) > 1:
        whole.suite_digest = None
    if coverages := [part.report.coverage for part in parts if part.report.coverage]:
        whole.coverage = Coverage.merged(coverages)
    if searches := [part.report.fuzz for part in parts if part.report.fuzz]:
        whole.fuzz = Fuzzing.merged(searches)
    if audits := [part.report.audit for part in parts if part.report.audit]:
        whole.audit = AccessAudit.merged(audits)
    return with_results(whole, results)


def _resumed(parts: list[ShardReport], results: list[Result]) -> Resumed | None:
    if not (resumed := [part.report.resumed for part in parts if part.report.resumed]):
        return None
    again = [name for each in resumed for name in each.ran_again]
    return Resumed(attempt=max(each.attempt for each in resumed), ran_again=again, kept=len(results) - len(again))


def merged_loosenings(parts: list[ShardReport]) -> list[Result]:
    """Joins the shards' copies of each loosening. Each copy lists only the failures masked in its own shard."""
    if len({base and (base.suite, base.first_adoption) for base in (part.report.base for part in parts)}) > 1:
        raise InputError("the shards were not all run with the same --base")
    copies: dict[str, list[Result]] = {}
    for result in (result for part in parts for result in part.report.results if result.loosening):
        copies.setdefault(result.id, []).append(result)
    return [_folded(copies[name]) for name in sorted(copies)]


def _folded(copies: list[Result]) -> Result:
    parts = [copy.loosening for copy in copies if copy.loosening]
    if any((part.before, part.after) != (parts[0].before, parts[0].after) for part in parts):
        raise InputError(f"the shards were not all run with the same --base: they differ on {copies[0].id}")
    hides = sorted((masked for part in parts for masked in part.hides), key=lambda masked: masked.id)
    worst = min(copies, key=lambda copy: VERDICTS.index(copy.verdict))
    return worst.model_copy(update={"loosening": parts[0].model_copy(update={"hides": hides})})


def merged_traces(parts: list[ShardReport]) -> list[Trace] | None:
    """The traces of all shards in order, or None unless every shard came with its traces."""
    files = [OutFolder(part.path.parent).traces for part in parts]
    if parts[0].report.inputs.command != "run" or not all(file.exists() for file in files):
        return None
    groups = []
    for part, file in zip(parts, files, strict=True):
        traces = iter(read_traces(file))
        groups.append([list(islice(traces, len(result.runs or [result]))) for result in part.own_results])
        pairs = zip(part.own_results, groups[-1], strict=True)
        if next(traces, None) or not all(result.id in (trace.id for trace in group) for result, group in pairs):
            raise file_error(file, f"does not hold the traces of {display_path(part.path)}")
    return [trace for row in zip_longest(*groups) for group in row for trace in group or ()]
