"""Scoring the pieces of an archive in forked processes."""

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
from dockline.check.errors import WorkerError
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
    maker: TraceChecker,
    jobs: int,
    take: Callable[[SerializedResult], None],
) -> tuple[Sequence[Input], Offset]:
    """Gives `take` the rows in order. Returns what is left, from the first piece that cannot be read by itself."""
    pieces = chunks_of(files)
    under_way: deque[tuple[Chunk, Future[_Rows | None]]] = deque()
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _prepare, (maker, options))
    try:
        while True:
            under_way += [(piece, pool.submit(_score, piece)) for piece in islice(pieces, 3 * jobs - len(under_way))]
            if not under_way:
                return [], TOP
            piece, future = under_way.popleft()
            if (rows := future.result()) is None:
                return files[piece.position :], piece.start
            for row in rows:
                take(SerializedResult._make(row))
    except BrokenProcessPool:
        raise WorkerError from None
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare(maker: TraceChecker, options: ReadOptions) -> None:
    global _task
    _task = maker, options
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _score(piece: Chunk) -> _Rows | None:
    maker, options = _task
    try:
        return list(map(tuple, maker.rows(recordings_of(piece, options))))
    except CannotSplitError:
        return None
