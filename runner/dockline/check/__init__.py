"""Scoring traces that were recorded elsewhere."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dockline import __version__
from dockline.check.checker import (
    Describe,
    Emit,
    Finish,
    ResultCollector,
    SerializedResult,
    TraceChecker,
    ViewerQuota,
    digest_of,
)
from dockline.formats.coverage import Coverage, OnUnchecked
from dockline.formats.errors import InputError, unknown_name_message
from dockline.formats.loaders.documents import Source
from dockline.formats.policy import Policy
from dockline.formats.report import Inputs, PolicyFacts, Report
from dockline.formats.sections import Shard
from dockline.formats.trace import Trace
from dockline.readers.inputs import Input, find_files
from dockline.readers.options import BY_SHAPE, ReadOptions
from dockline.readers.recordings import TOP, UniqueIds, recordings_in
from dockline.scoring.coverage.counter import CoverageCounter
from dockline.scoring.scorer import Origin, Scorer
from dockline.text.escaping import option

# Below this, starting processes costs more than it saves.
PARALLEL_FROM_BYTES = 4 << 20
_MAX_SUGGESTED = 10_000


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    """`ignoring` names files that a folder may hold but that are no traces, such as the last report.

    `describe` gives a result's lines for the console, and `emit` gets all results, in order. Without `keeps_all`, the
    report of a large archive lists only the most urgent results.
    """

    reading: ReadOptions = BY_SHAPE
    ids: Sequence[str] = ()
    ignoring: Sequence[Path] = ()
    shard: Shard | None = None
    jobs: int = 1
    command: str = "dockline"
    describe: Describe = lambda _: ()
    emit: Emit = lambda _: None
    keeps_all: bool = True
    unchecked: OnUnchecked = "warn"


def check_archive(
    paths: Sequence[str],
    policy: Policy,
    source: Source,
    options: CheckOptions,
    finish: Finish,
    counter: CoverageCounter,
) -> tuple[Report, Sequence[Trace]]:
    """The report, and the traces for its viewer."""
    files = find_files(paths, [*source.paths, *options.ignoring])
    flags = [*option("--policy", source.file), *(word for flag in options.reading.flags() for word in option(*flag))]
    scorer, size = Scorer(policy, Origin.of(source)), sum(file.size or 0 for file in files)
    checker = TraceChecker(scorer, counter, finish, options.describe, options.command, flags, ViewerQuota(size))
    collector = ResultCollector(options.emit, counter, ViewerQuota(size), keeps_all=options.keeps_all)
    if options.ids or options.shard:
        _score_some(files, options, checker, collector, suggests=policy.redact is None)
    else:
        _score_all(files, options, checker, collector)
    collector.flush()
    if len(collector.empty_files) == collector.seen:
        raise InputError(*(f"{reason}, so there is nothing to judge" for reason in collector.empty_files))
    if options.shard and options.shard.index > collector.seen:
        raise InputError(
            f"--shard {options.shard.index}/{options.shard.count} is empty: there are {collector.seen} traces"
        )
    results, viewed = collector.listing()
    report = Report(
        version=1,
        dockline=__version__,
        inputs=Inputs(command="check", policy=source.file, paths=list(paths)),
        policy=PolicyFacts.of(policy),
        corpus_digest=collector.corpus_digest,
        shard=options.shard and options.shard.model_copy(update={"total": collector.seen}),
        coverage=Coverage(unchecked=options.unchecked, is_filtered=bool(options.ids), clauses=counter.clauses),
        problems=collector.problems.problems(),
        results=results,
        **collector.totals.figures(),
    )
    return report, viewed


def _score_all(
    files: Sequence[Input], options: CheckOptions, checker: TraceChecker, collector: ResultCollector
) -> None:
    ids, start = UniqueIds(), TOP

    def take(row: SerializedResult) -> None:
        suffix = ids.suffix_for(row.id)
        collector.add(checker.renamed(row, suffix) if suffix else row)

    if options.jobs > 1 and sys.platform == "linux" and sum(file.size or 0 for file in files) >= PARALLEL_FROM_BYTES:
        from dockline.check.workers import score_in_parallel

        files, start = score_in_parallel(files, options.reading, checker, options.jobs, take)
    for row in checker.rows(recordings_in(files, options.reading, start)):
        take(row)


def _score_some(
    files: Sequence[Input], options: CheckOptions, checker: TraceChecker, collector: ResultCollector, *, suggests: bool
) -> None:
    """Scores the traces of --id or --shard. One process reads them, as each choice depends on the traces before."""
    ids, missing, others = UniqueIds(), dict.fromkeys(options.ids), list[str]()
    for recording in recordings_in(files, options.reading):
        trace = recording.trace
        suffix = ids.suffix_for(trace.id)
        if options.ids and trace.id + suffix not in missing:
            others += [trace.id + suffix] if suggests and len(others) < _MAX_SUGGESTED else []
            continue
        missing.pop(trace.id + suffix, None)
        if options.shard is None or options.shard.holds(collector.seen):
            (row,) = checker.rows([recording])
            collector.add(checker.renamed(row, suffix) if suffix else row)
        else:
            collector.note(digest_of(trace), trace.error if recording.is_placeholder else None)
    if missing:
        raise InputError(*(f"--id matches nothing: {unknown_name_message('trace', name, others)}" for name in missing))
