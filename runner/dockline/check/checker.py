"""Scores recordings into rows that pass cheaply between processes, and collects the rows for the report."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from dockline.formats.report import Result
from dockline.formats.trace import Trace
from dockline.formats.trace_lines import TraceLines
from dockline.readers.inputs import STDIN, STDIN_NAME
from dockline.readers.recordings import Recording
from dockline.readers.records import batches
from dockline.reports import junit
from dockline.reports.text import urgency
from dockline.results.assemble import Kind, Totals, kind_of
from dockline.results.folder import result_line
from dockline.results.problems import Cause, ProblemCollector, cause_of
from dockline.scoring.coverage.counter import ClauseCounts, CoverageCounter
from dockline.scoring.scorer import Origin, Scorer
from dockline.scoring.trace_view import TraceView
from dockline.text.escaping import option, shell_words

# The characters of traces that the viewer gets: in all, and of those that pass.
MAX_VIEWED = 16_000_000
MAX_VIEWED_PASSES = 5_000_000
# Of an archive that is too large to show whole, a sample of the passes is enough.
SAMPLE_OF_PASSES = 50_000
_PLAIN_WORD = re.compile(r"\w[\w.-]*", re.ASCII)
_in_key_order = msgspec.json.Encoder(enc_hook=vars, order="deterministic").encode

# Sorts the most urgent first.
Rank = tuple[int, ...]
Describe = Callable[[Result], Iterable[str]]
# Gates and masks a result, given its recording and whether the viewer shows the trace. Its value is `masked_failures`.
Finish = Callable[[Result, Recording, bool], Any]
# Up to this many results are all listed. Of a larger archive, only the most urgent are.
ALL_LISTED = junit.MAX_LISTED
MOST_URGENT = 1000
_ROWS_AT_ONCE = 256


class SerializedResult(NamedTuple):
    """`id` is the one in the recording, which may repeat. `line` is the result, and `viewed` the trace, as JSON."""

    id: str
    digest: bytes
    kind: Kind
    cause: Cause | None
    rank: Rank
    line: str
    console: str
    viewed: str | None
    empty_reason: str | None
    masked_failures: Any
    # The first row of a batch carries the counts of all its traces.
    coverage: ClauseCounts | None


class ViewerQuota:
    """Admits the first traces of each rank to the viewer. A worker sees fewer, so it admits all that are needed."""

    def __init__(self, archive_bytes: int) -> None:
        self._for_passes = MAX_VIEWED_PASSES if archive_bytes <= MAX_VIEWED else SAMPLE_OF_PASSES
        self._sizes: Counter[Rank] = Counter()

    def has_room(self, rank: Rank, *, passed: bool) -> bool:
        return self._sizes[rank] < (self._for_passes if passed else MAX_VIEWED)

    def spend(self, rank: Rank, viewed: str) -> None:
        self._sizes[rank] += len(viewed)


def digest_of(trace: Trace) -> bytes:
    """A hash of the trace's content. Its layout and the order of its keys do not count."""
    try:
        text = _in_key_order(vars(trace))
    except (ValueError, RecursionError):
        text = json.dumps(trace.to_json(), sort_keys=True).encode()
    return hashlib.blake2b(text, digest_size=32).digest()


class TraceChecker:
    """Scores recordings in batches. `command` and `flags` make up the command that reproduces a result."""

    def __init__(
        self,
        scorer: Scorer,
        counter: CoverageCounter,
        finish: Finish,
        describe: Describe,
        command: str,
        flags: list[str],
        quota: ViewerQuota,
    ) -> None:
        self._scorer, self._finish, self._describe = scorer, finish, describe
        self._command, self._flags = command, shell_words(*flags)
        self._counter, self._quota = counter, quota

    def rows(self, recordings: Iterable[Recording]) -> Iterator[SerializedResult]:
        for batch in batches(recordings, Recording.size):
            yield from self._rows(batch)

    def _rows(self, batch: list[Recording]) -> Iterator[SerializedResult]:
        names = [recording.trace.id for recording in batch]
        digests = [digest_of(recording.trace) for recording in batch]
        counts: list[ClauseCounts | None] = [None] * len(batch)

        def count(views: list[TraceView]) -> None:
            counts[0] = self._counter.count(views)

        results = self._scorer.score_all([(each.trace, None, Origin(each.file, each.line_of)) for each in batch], count)
        ranks, viewed, masked = zip(*map(self._complete, batch, results), strict=True)
        lines, console = list(map(result_line, results)), list(map(self._console, results))
        empty_reason = [recording.trace.error if recording.is_placeholder else None for recording in batch]
        return map(
            SerializedResult,
            names,
            digests,
            map(kind_of, results),
            map(cause_of, results),
            ranks,
            lines,
            console,
            viewed,
            empty_reason,
            masked,
            counts,
        )

    def _complete(self, recording: Recording, result: Result) -> tuple[Rank, str | None, Any]:
        """Gives the result's rank, its trace if the viewer has room, and what `finish` returned."""
        for finding in result.findings:
            finding.file = recording.file_of(finding.step)
        result.reproduce = f"{self._command} check {_paths(*recording.files)} {self._flags}{_selector(result.id)}"
        rank, viewed = (*urgency(result), not result.findings), None
        is_viewed = self._quota.has_room(rank, passed=result.verdict == "pass")
        masked_failures = self._finish(result, recording, is_viewed)
        if is_viewed:
            self._quota.spend(rank, viewed := recording.trace.to_line())
        return rank, viewed, masked_failures

    def renamed(self, row: SerializedResult, suffix: str) -> SerializedResult:
        result = Result.model_validate(json.loads(row.line))
        result.id += suffix
        # The new id depends on the other files, which the command does not name.
        result.reproduce = result.reproduce and result.reproduce.removesuffix(_selector(row.id))
        return row._replace(cause=cause_of(result), line=result_line(result), console=self._console(result))

    def _console(self, result: Result) -> str:
        return "\n".join(self._describe(result))


@lru_cache(maxsize=1)
def _paths(*files: str) -> str:
    return shell_words(*[STDIN if file == STDIN_NAME else f"./{file}" if file[0] == "-" else file for file in files])


def _selector(name: str) -> str:
    if _PLAIN_WORD.fullmatch(name):
        return f" --id {name}"
    return f" {shell_words(*option('--id', name))}" if name.isprintable() else ""


Emit = Callable[[Sequence[SerializedResult]], None]


class ResultCollector:
    def __init__(self, emit: Emit, counter: CoverageCounter, quota: ViewerQuota, *, keeps_all: bool) -> None:
        self._counter = counter
        self.totals = Totals()
        self.problems = ProblemCollector()
        self.seen = 0
        self.empty_files: list[str] = []
        self._corpus = hashlib.sha256()
        self._emit = emit
        self._keeps_all = keeps_all
        self._pending: list[SerializedResult] = []
        self._kept: defaultdict[Rank, list[tuple[int, str]]] = defaultdict(list)
        self._viewable: dict[int, str] = {}
        self._quota = quota

    @property
    def corpus_digest(self) -> str:
        return f"sha256:{self._corpus.hexdigest()}"

    def note(self, digest: bytes, empty_reason: str | None) -> None:
        """Counts a trace towards the corpus digest, whichever shard scores it."""
        self._corpus.update(digest)
        self.seen += 1
        if empty_reason is not None:
            self.empty_files.append(empty_reason)

    def add(self, row: SerializedResult) -> None:
        self.note(row.digest, row.empty_reason)
        self.totals.kinds[row.kind] += 1
        if row.cause:
            self.problems.add(row.cause)
        if row.coverage:
            self._counter.add(row.coverage)
        kept = self._kept[row.rank]
        if len(kept) < ALL_LISTED or self._keeps_all:
            kept.append((self.seen, row.line))
        if row.viewed is not None and self._quota.has_room(row.rank, passed=row.kind[0] == "pass"):
            self._quota.spend(row.rank, row.viewed)
            self._viewable[self.seen] = row.viewed
        self._pending.append(row)
        if len(self._pending) >= _ROWS_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        if self._pending:
            self._emit(self._pending)
            self._pending = []

    def listing(self) -> tuple[list[Result], TraceLines]:
        """The results to list, in the order of the input, and the traces to show of them."""
        entries = [entry for rank in sorted(self._kept) for entry in self._kept[rank]]
        if self.totals.kinds.total() > ALL_LISTED and not self._keeps_all:
            entries = entries[:MOST_URGENT]
        results = {position: Result.model_validate(json.loads(line)) for position, line in entries}
        lines, size = {}, 0
        for position, result in results.items():
            if size < MAX_VIEWED and (text := self._viewable.pop(position, None)) is not None:
                lines[result.id] = text
                size += len(text)
        return [results[position] for position in sorted(results)], TraceLines(lines)
