"""Scoring the chunks of an archive in forked processes."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import Any

from dockline.check.checker import SerializedResult, TraceChecker
from dockline.formats.errors import RunError
from dockline.readers.chunks import CannotSplitError, Chunk, chunks_of, recordings_of
from dockline.readers.inputs import Input
from dockline.readers.options import ReadOptions
from dockline.readers.recordings import TOP, Offset

# Plain tuples pickle several times faster than named ones.
_Rows = list[tuple[Any, ...]]

_task: tuple[TraceChecker, ReadOptions]


def score_in_parallel(
    files: Sequence[Input],
    options: ReadOptions,
    checker: TraceChecker,
    jobs: int,
    take: Callable[[SerializedResult], None],
) -> tuple[Sequence[Input], Offset]:
    """Gives `take` the rows in order. Returns what is left, from the first chunk that cannot be read by itself."""
    chunks = chunks_of(files)
    under_way: deque[tuple[Chunk, Future[_Rows | None]]] = deque()
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _prepare, (checker, options))
    try:
        while True:
            under_way += [(chunk, pool.submit(_score, chunk)) for chunk in islice(chunks, 3 * jobs - len(under_way))]
            if not under_way:
                return [], TOP
            chunk, future = under_way.popleft()
            if (rows := future.result()) is None:
                return files[chunk.position :], chunk.start
            for row in rows:
                take(SerializedResult._make(row))
    except BrokenProcessPool:
        raise RunError(
            "a worker process died, so the check did not finish; if memory ran out, try fewer --jobs"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare(checker: TraceChecker, options: ReadOptions) -> None:
    global _task
    _task = checker, options
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _score(chunk: Chunk) -> _Rows | None:
    checker, options = _task
    try:
        return list(map(tuple, checker.rows(recordings_of(chunk, options))))
    except CannotSplitError:
        return None
