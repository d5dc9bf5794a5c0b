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

from dockline.check.errors import WorkerError
from dockline.check.rows import Row, RowMaker
from dockline.readers.inputs import Input
from dockline.readers.options import ReadOptions
from dockline.readers.pieces import InseparableError, Piece, pieces_of, recordings_of
from dockline.readers.recordings import TOP, Bookmark

# Plain tuples pickle several times faster than named ones.
_Rows = list[tuple[Any, ...]]

_task: tuple[RowMaker, ReadOptions]


def score_in_parallel(
    files: Sequence[Input], options: ReadOptions, maker: RowMaker, jobs: int, take: Callable[[Row], None]
) -> tuple[Sequence[Input], Bookmark]:
    """Gives `take` the rows in order. Returns what is left, from the first piece that cannot be read by itself."""
    pieces = pieces_of(files)
    under_way: deque[tuple[Piece, Future[_Rows | None]]] = deque()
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
                take(Row._make(row))
    except BrokenProcessPool:
        raise WorkerError from None
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare(maker: RowMaker, options: ReadOptions) -> None:
    global _task
    _task = maker, options
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _score(piece: Piece) -> _Rows | None:
    maker, options = _task
    try:
        return list(map(tuple, maker.rows(recordings_of(piece, options))))
    except InseparableError:
        return None
