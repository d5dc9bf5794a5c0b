"""Scoring traces that were recorded elsewhere."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from dockline import __version__
from dockline.check.checker import Bind, Describe, Remark, SerializedResult, TraceChecker, digest_of
from dockline.check.collector import Emit, ResultCollector
from dockline.formats.errors import InputError, unknown_name_message
from dockline.formats.loaders.policies import load_policy
from dockline.formats.loaders.text import display_path
from dockline.formats.matrix import Shard
from dockline.formats.policy import Policy
from dockline.formats.report import Inputs, PolicyFacts, Report
from dockline.formats.trace import Trace
from dockline.readers.inputs import Input, find_files
from dockline.readers.options import BY_SHAPE, ReadOptions
from dockline.readers.recordings import TOP, UniqueIds, recordings_in
from dockline.scoring.scorer import Origin
from dockline.text.escaping import option

# Below this, starting processes costs more than it saves.
PARALLEL_FROM_BYTES = 4 << 20
_MAX_SUGGESTED = 10_000


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    """`ignoring` names files that a folder may hold but that are no traces, such as the last report.

    `emit` gets every result, in order. Unless it `keeps_all`, the report of a large archive lists only the most urgent.
    `binder` ties each result that needs review to its content. What `remark` says of a result and its trace, before
    they are redacted, comes with the row.
    """

    options: ReadOptions = BY_SHAPE
    ids: Sequence[str] = ()
    ignoring: Sequence[Path] = ()
    shard: Shard | None = None
    jobs: int = 1
    command: str = "dockline"
    describe: Describe = lambda _: ()
    emit: Emit = lambda _: None
    keeps_all: bool = True
    binder: Callable[[Policy], Bind] | None = None
    remark: Remark | None = None


def check_paths(paths: Sequence[str], policy_path: Path, *, options: ReadOptions = BY_SHAPE) -> Report:
    """The report with every result."""
    return check_archive(paths, policy_path, CheckOptions(options=options))[0]


def check_archive(paths: Sequence[str], policy_path: Path, order: CheckOptions) -> tuple[Report, list[Trace]]:
    """The report, and the traces for its viewer."""
    policy, source = load_policy(policy_path)
    files = find_files(paths, [policy_path, *order.ignoring])
    flags = [*option("--policy", source.file), *(word for flag in order.options.flags() for word in option(*flag))]
    maker = TraceChecker(
        policy,
        Origin(source.file, source.line_of),
        order.command,
        flags,
        order.describe,
        order.binder and order.binder(policy),
        order.remark,
    )
    ledger = ResultCollector(order.emit, keeps_all=order.keeps_all)
    if order.ids or order.shard:
        _score_some(files, order, maker, ledger, suggests=policy.redact is None)
    else:
        _score_all(files, order, maker, ledger)
    ledger.flush()
    if len(ledger.empty_files) == ledger.seen:
        raise InputError(*(f"{emptiness}, so there is nothing to judge" for emptiness in ledger.empty_files))
    if order.shard and order.shard.index > ledger.seen:
        raise InputError(f"--shard {order.shard.index}/{order.shard.count} is empty: there are {ledger.seen} traces")
    results, viewed = ledger.listing()
    report = Report(
        version=1,
        dockline=__version__,
        inputs=Inputs(command="check", policy=display_path(policy_path), paths=list(paths)),
        policy=PolicyFacts.of(policy),
        corpus_digest=ledger.corpus_digest,
        shard=order.shard and order.shard.model_copy(update={"total": ledger.seen}),
        results=results,
        **ledger.totals.figures(),
    )
    return report, viewed


def _score_all(files: Sequence[Input], order: CheckOptions, maker: TraceChecker, ledger: ResultCollector) -> None:
    ids, start = UniqueIds(), TOP

    def take(row: SerializedResult) -> None:
        suffix = ids.suffix_for(row.id)
        ledger.add(maker.renamed(row, suffix) if suffix else row)

    if order.jobs > 1 and sys.platform == "linux" and sum(file.size or 0 for file in files) >= PARALLEL_FROM_BYTES:
        from dockline.check.workers import score_in_parallel

        files, start = score_in_parallel(files, order.options, maker, order.jobs, take)
    for row in maker.rows(recordings_in(files, order.options, start)):
        take(row)


def _score_some(
    files: Sequence[Input], order: CheckOptions, maker: TraceChecker, ledger: ResultCollector, *, suggests: bool
) -> None:
    """Whether a trace is wanted depends on all those before it, so one process reads them."""
    ids, missing, others = UniqueIds(), dict.fromkeys(order.ids), list[str]()
    for recording in recordings_in(files, order.options):
        trace = recording.trace
        suffix = ids.suffix_for(trace.id)
        if order.ids and trace.id + suffix not in missing:
            others += [trace.id + suffix] if suggests and len(others) < _MAX_SUGGESTED else []
            continue
        missing.pop(trace.id + suffix, None)
        if order.shard is None or order.shard.holds(ledger.seen):
            (row,) = maker.rows([recording])
            ledger.add(maker.renamed(row, suffix) if suffix else row)
        else:
            ledger.note(digest_of(trace), trace.error if recording.is_placeholder else None)
    if missing:
        raise InputError(*(f"--id matches nothing: {unknown_name_message('trace', name, others)}" for name in missing))
