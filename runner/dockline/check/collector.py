"""What is kept of the results as they pass: totals, a digest, and the most urgent of them."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Sequence

from dockline.check.checker import MAX_VIEWED, MAX_VIEWED_CHARACTERS, Rank, SerializedResult, ViewerQuota
from dockline.formats.report import Result
from dockline.formats.trace import Trace
from dockline.reports import junit
from dockline.results.assemble import Totals

# Up to this many results are all listed. Of a larger archive, only the most urgent are.
ALL_LISTED = junit.MAX_LISTED
MOST_URGENT = 1000
_ROWS_AT_ONCE = 256

Emit = Callable[[Sequence[SerializedResult]], None]


class ResultCollector:
    def __init__(self, emit: Emit, *, keeps_all: bool) -> None:
        self.totals = Totals()
        self.seen = 0
        self.empty_files: list[str] = []
        self._corpus = hashlib.sha256()
        self._emit = emit
        self._keeps_all = keeps_all
        self._pending: list[SerializedResult] = []
        self._kept: defaultdict[Rank, list[tuple[int, str]]] = defaultdict(list)
        self._viewable: dict[int, str] = {}
        self._quota = ViewerQuota()

    @property
    def corpus_digest(self) -> str:
        return f"sha256:{self._corpus.hexdigest()}"

    def note(self, digest: bytes, empty_reason: str | None) -> None:
        """A trace of the corpus, whichever shard scores it."""
        self._corpus.update(digest)
        self.seen += 1
        if empty_reason is not None:
            self.empty_files.append(empty_reason)

    def add(self, row: SerializedResult) -> None:
        self.note(row.digest, row.empty_reason)
        self.totals.kinds[row.kind] += 1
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

    def listing(self) -> tuple[list[Result], list[Trace]]:
        """The results to list, in the order of the input, and the traces to show of them."""
        entries = [entry for rank in sorted(self._kept) for entry in self._kept[rank]]
        if self.totals.kinds.total() > ALL_LISTED and not self._keeps_all:
            entries = entries[:MOST_URGENT]
        results = {position: Result.model_validate(json.loads(line)) for position, line in entries}
        traces, missed, size = {}, 0, 0
        for position, result in results.items():
            text = self._viewable.get(position)
            if text is None or size >= MAX_VIEWED_CHARACTERS or (missed >= MAX_VIEWED and result.verdict != "pass"):
                continue
            traces[position] = Trace.model_validate(json.loads(text) | {"id": result.id})
            missed, size = missed + (result.verdict != "pass"), size + len(text)
        return [results[position] for position in sorted(results)], [traces[position] for position in sorted(traces)]
