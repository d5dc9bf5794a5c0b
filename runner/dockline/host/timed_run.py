"""Runs a program on one input, and measures how long it worked on that, without its start-up and exit."""

import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import IO

from dockline.host.processes import Process, Program, feed

_POLL_SECONDS = 0.004


def run_timed(
    program: Program, stdin: bytes, clock: Callable[[], float], on_start: Callable[[Process], object]
) -> tuple[bytes, float]:
    """The program's output, and the time from its first read of `stdin` to its last write. Raises ProcessError.

    If it reads nothing, or the system cannot tell when it does, the time runs from its start.
    """
    started, written_at = clock(), list[float]()
    read_end, write_end = os.pipe()
    theirs, ours = os.fdopen(read_end, "rb"), os.fdopen(write_end, "wb")
    with ExitStack() as on_failure:
        on_failure.enter_context(theirs)
        on_failure.enter_context(ours)
        sent = _fill(write_end, stdin)
        process = Process(program.command, program.folder, program.environment, stdin=read_end)
        on_start(process)
        on_failure.pop_all()

    def wait_for_first_read() -> float:
        """The last time at which the input was still untouched, so that a late look never shortens the result."""
        with theirs:
            unread_at, now = started, clock()
            while sent and _unread_bytes(theirs) == sent:
                unread_at = now
                if process.wait(0) is not None and _unread_bytes(theirs) == sent:
                    unread_at = started
                    break
                time.sleep(_POLL_SECONDS)
                now = clock()
        if not ours.closed:
            feed(ours, stdin[sent:])
        return unread_at

    if sent == len(stdin):
        ours.close()
    with ThreadPoolExecutor(1) as thread:
        first_read = thread.submit(wait_for_first_read)
        output = process.output(on_data=lambda: written_at.append(clock()))
    return output, (written_at or [clock()])[-1] - first_read.result()


def _fill(pipe: int, data: bytes) -> int:
    """Writes as much as fits. On Windows that is nothing, since it cannot be asked how much is left."""
    if sys.platform == "win32":
        return 0
    os.set_blocking(pipe, False)
    written = os.write(pipe, data)
    os.set_blocking(pipe, True)
    return written


def _unread_bytes(pipe: IO[bytes]) -> int:
    import fcntl
    import termios

    return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)
