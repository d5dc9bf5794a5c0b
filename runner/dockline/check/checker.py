"""From a recording to all that the outputs need of it, as plain values that pass cheaply between processes."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from dockline.formats.policy import Policy, Redact
from dockline.formats.report import Result
from dockline.formats.review import Review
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
Bind = Callable[[Result, Trace], Review]
Remark = Callable[[Result, Trace], Any]


class SerializedResult(NamedTuple):
    """`id` is the one in the recording, which may repeat. `line` is the result, and `viewed` the trace, as JSON."""

    id: str
    digest: bytes
    kind: Kind
    rank: Rank
    line: str
    console: str
    viewed: str | None
    emptiness: str | None
    remark: Any


class ViewerQuota:
    """Admits the first traces of each rank to the viewer, so one that sees only some of them admits no fewer."""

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


def redact_recording(config: Redact | None, recording: Recording, result: Result | None = None) -> None:
    if config is None:
        return
    from dockline.privacy.redaction import redact

    trace = recording.trace
    if trace.error is None or recording.record is None:
        redact(config, trace, result)
        return
    # An error may quote a part of the record that never reached the trace.
    had_metadata = trace.metadata is not None
    trace.metadata = {**(trace.metadata or {}), "": recording.record.value}
    redact(config, trace, result)
    trace.metadata = dict(list(trace.metadata.items())[:-1]) if had_metadata else None


class TraceChecker:
    def __init__(
        self,
        policy: Policy,
        origin: Origin,
        command: str,
        flags: list[str],
        describe: Describe,
        bind: Bind | None,
        remark: Remark | None,
    ) -> None:
        self._scorer = Scorer(policy, origin)
        self._redact = policy.redact
        self._command = command
        self._flags = shell_words(*flags)
        self._describe = describe
        self._bind = bind
        self._remark = remark
        self._allowance = ViewerQuota()

    def rows(self, recordings: Iterable[Recording]) -> Iterator[SerializedResult]:
        for burst in batches(recordings, Recording.size):
            yield from self._rows(burst)

    def _rows(self, burst: list[Recording]) -> Iterator[SerializedResult]:
        names = [recording.trace.id for recording in burst]
        digests = [digest_of(recording.trace) for recording in burst]
        results = self._scorer.score_all([(each.trace, None, Origin(each.file, each.line_of)) for each in burst])
        remarks = [self._remark and self._remark(each, at.trace) for each, at in zip(results, burst, strict=True)]
        ranks, viewed = zip(*map(self._finish, burst, results), strict=True)
        lines, console = list(map(result_line, results)), list(map(self._console, results))
        emptiness = [recording.trace.error if recording.is_placeholder else None for recording in burst]
        return map(
            SerializedResult, names, digests, map(kind_of, results), ranks, lines, console, viewed, emptiness, remarks
        )

    def _finish(self, recording: Recording, result: Result) -> tuple[Rank, str | None]:
        """Completes the result, and gives its rank and, if the viewer has room, its trace."""
        for finding in result.findings:
            finding.file = recording.file_of(finding.step)
        result.reproduce = f"{self._command} check {_paths(*recording.files)} {self._flags}{_selector(result.id)}"
        if result.verdict == "review" and self._bind:
            result.review = self._bind(result, recording.trace)
        redact_recording(self._redact, recording, result)
        rank, viewed = (*urgency(result), not result.findings), None
        if self._allowance.has_room(rank, passed=result.verdict == "pass"):
            self._allowance.spend(rank, viewed := recording.trace.to_line())
        return rank, viewed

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
