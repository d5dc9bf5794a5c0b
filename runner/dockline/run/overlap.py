"""Work that overlaps on threads, with its results in the order of its items."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


@contextmanager
def in_order(work: Callable[[T], R], items: Iterable[T], jobs: int) -> Iterator[Iterator[R]]:
    """When the block is left early, work that has not begun is dropped, and that under way is not waited for."""
    if jobs == 1:
        yield map(work, items)
        return
    pool = ThreadPoolExecutor(jobs)
    try:
        yield pool.map(work, items)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
