"""Scoring recordings, and turning the results into plain values that pass cheaply between processes."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from dockline.formats.report import Result
from dockline.formats.trace import Trace
from dockline.readers.inputs import STDIN, STDIN_NAME
from dockline.readers.recordings import Recording
from dockline.readers.records import batches
from dockline.reports.text import urgency
from dockline.results.assemble import Kind, kind_of
from dockline.results.folder import result_line
from dockline.scoring.scorer import Origin, Scorer
from dockline.text.escaping import option, shell_words

MAX_VIEWED = 200
MAX_VIEWED_PASSES = 10
MAX_VIEWED_CHARACTERS = 4_000_000
_PLAIN_WORD = re.compile(r"\w[\w.-]*", re.ASCII)
_in_key_order = msgspec.json.Encoder(enc_hook=vars, order="deterministic").encode

# Sorts the most urgent first.
Rank = tuple[int, ...]
Describe = Callable[[Result], Iterable[str]]
# Gates and masks a result, given its recording and whether the viewer shows the trace. Its value is `masked_failures`.
Finish = Callable[[Result, Recording, bool], Any]


class SerializedResult(NamedTuple):
    """`id` is the one in the recording, which may repeat. `line` is the result, and `viewed` the trace, as JSON."""

    id: str
    digest: bytes
    kind: Kind
    rank: Rank
    line: str
    console: str
    viewed: str | None
    empty_reason: str | None
    masked_failures: Any


class ViewerQuota:
    """Admits the first traces of each rank to the viewer. A worker sees fewer, so it admits all that are needed."""

    def __init__(self) -> None:
        self._counts: Counter[Rank] = Counter()
        self._sizes: Counter[Rank] = Counter()

    def has_room(self, rank: Rank, *, passed: bool) -> bool:
        most = MAX_VIEWED_PASSES if passed else MAX_VIEWED
        return self._counts[rank] < most and self._sizes[rank] < MAX_VIEWED_CHARACTERS

    def spend(self, rank: Rank, viewed: str) -> None:
        self._counts[rank] += 1
        self._sizes[rank] += len(viewed)


def digest_of(trace: Trace) -> bytes:
    """Depends on what the trace says, not on its layout or the order of its keys."""
    try:
        text = _in_key_order(vars(trace))
    except (ValueError, RecursionError):
        text = json.dumps(trace.to_json(), sort_keys=True).encode()
    return hashlib.blake2b(text, digest_size=32).digest()


class TraceChecker:
    """`command` and `flags` make up the command that reproduces a result."""

    def __init__(self, scorer: Scorer, finish: Finish, describe: Describe, command: str, flags: list[str]) -> None:
        self._scorer, self._finish, self._describe = scorer, finish, describe
        self._command, self._flags = command, shell_words(*flags)
        self._quota = ViewerQuota()

    def rows(self, recordings: Iterable[Recording]) -> Iterator[SerializedResult]:
        for batch in batches(recordings, Recording.size):
            yield from self._rows(batch)

    def _rows(self, batch: list[Recording]) -> Iterator[SerializedResult]:
        names = [recording.trace.id for recording in batch]
        digests = [digest_of(recording.trace) for recording in batch]
        results = self._scorer.score_all([(each.trace, None, Origin(each.file, each.line_of)) for each in batch])
        ranks, viewed, masked = zip(*map(self._complete, batch, results), strict=True)
        lines, console = list(map(result_line, results)), list(map(self._console, results))
        empty_reason = [recording.trace.error if recording.is_placeholder else None for recording in batch]
        return map(
            SerializedResult, names, digests, map(kind_of, results), ranks, lines, console, viewed, empty_reason, masked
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
        return row._replace(line=result_line(result), console=self._console(result))

    def _console(self, result: Result) -> str:
        return "\n".join(self._describe(result))


@lru_cache(maxsize=1)
def _paths(*files: str) -> str:
    return shell_words(*[STDIN if file == STDIN_NAME else f"./{file}" if file[0] == "-" else file for file in files])


def _selector(name: str) -> str:
    if _PLAIN_WORD.fullmatch(name):
        return f" --id {name}"
    return f" {shell_words(*option('--id', name))}" if name.isprintable() else ""
