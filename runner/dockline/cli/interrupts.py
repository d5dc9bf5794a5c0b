"""Ctrl-C, and the SIGTERM of a cancelled job."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

EXIT_INTERRUPTED = 130


@contextmanager
def leaving_nothing_behind() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        from dockline.host.processes import shut_down

        shut_down()
        print("error: interrupted, so nothing was judged", file=sys.stderr, flush=True)
        # A normal exit would wait for the threads of the cases that were under way.
        os._exit(EXIT_INTERRUPTED)
    finally:
        signal.signal(signal.SIGTERM, previous)
