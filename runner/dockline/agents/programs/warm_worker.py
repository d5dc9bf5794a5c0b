"""Imports a `python:` agent once for many cases. Like `worker.py`, it needs only Python 3.9 and its standard library.

It either serves one case after another itself, or forks a process that does so whenever Dockline asks.
"""

from __future__ import annotations

import json
import os
import random
import select
import signal
import socket
import stat
import sys
import threading
import time
import traceback
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dockline.agents.programs import worker
else:
    sys.path.insert(0, str(Path(__file__).parent))
    import worker

    # The app may have a module of the same name.
    del sys.path[0], sys.modules["worker"]

_THREAD_GRACE_SECONDS = 0.5


class _ListedName(str):
    """A variable's name that came from going through the whole environment."""


@contextmanager
def _noting_reads(names: list[str]) -> Iterator[set[str]]:
    """Yields those of the variables that the block asks for by name. Many libraries copy them all, and use none."""
    read: set[str] = set()
    plain: Any = type(os.environ)

    class Watched(plain):  # type: ignore[misc]
        def __iter__(self) -> Iterator[str]:
            return map(_ListedName, super().__iter__())

        def __contains__(self, name: object) -> bool:
            return isinstance(name, str) and self.get(_ListedName(name)) is not None

        def __getitem__(self, name: str) -> Any:
            if name in names and not isinstance(name, _ListedName):
                read.add(name)
            return super().__getitem__(name)

    os.environ.__class__ = Watched
    try:
        yield read
    finally:
        os.environ.__class__ = plain


@contextmanager
def _noting_unseeded() -> Iterator[weakref.WeakSet[random.Random]]:
    """Yields the generators that the block makes without a seed. Each fork would draw the same numbers from them."""
    unseeded: weakref.WeakSet[random.Random] = weakref.WeakSet()
    plain = random.Random.seed

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        with suppress(TypeError):
            (unseeded.add if a is None else unseeded.discard)(self)
        plain(self, a, version)

    random.Random.seed = seed  # type: ignore[method-assign]
    try:
        yield unseeded
    finally:
        random.Random.seed = plain  # type: ignore[method-assign]


def _open_files() -> dict[int, str]:
    found = {}
    for link in list(Path("/proc/self/fd").iterdir()):
        with suppress(OSError):
            found[int(link.name)] = str(link.readlink())
    return found


def _inspect_files(before: dict[int, str]) -> tuple[list[str], list[int]]:
    """Of what the import opened: what forks cannot share, and the files that each fork must open again."""
    import fcntl

    shared, read_only = [], []
    for number, name in _open_files().items():
        if name in before.values():
            continue
        mode, flags = os.fstat(number).st_mode, fcntl.fcntl(number, fcntl.F_GETFL)
        if stat.S_ISSOCK(mode):
            with socket.socket(fileno=os.dup(number)) as copy:
                if copy.type != socket.SOCK_DGRAM:
                    shared.append("a connection or an event loop open")
        elif stat.S_ISFIFO(mode):
            shared.append("a pipe open")
        elif stat.S_ISREG(mode) and flags & os.O_ACCMODE == os.O_RDONLY:
            read_only.append(number)
        elif stat.S_ISREG(mode) and not flags & os.O_APPEND:
            shared.append(f"{name} open for writing")
    return list(dict.fromkeys(shared)), read_only


def _running_threads() -> list[str]:
    deadline = time.monotonic() + _THREAD_GRACE_SECONDS
    while threading.active_count() > 1 and time.monotonic() < deadline:
        time.sleep(0.01)
    return [f'the thread "{t.name}" running' for t in threading.enumerate() if t is not threading.current_thread()]


def _reopen(number: int) -> None:
    """Gives this process a position of its own in the file."""
    own = os.open(f"/proc/self/fd/{number}", os.O_RDONLY)
    os.lseek(own, os.lseek(number, 0, os.SEEK_CUR), os.SEEK_SET)
    os.dup2(own, number, inheritable=os.get_inheritable(number))
    os.close(own)


def _tag_writer(variable: str) -> Callable[[bytes], object]:
    """Other processes see only the environment that a program started with, so a fork writes its tag into that."""
    try:
        import ctypes

        getenv = ctypes.CDLL(None).getenv
    except (ImportError, OSError):
        return lambda tag: None
    getenv.restype = ctypes.c_void_p
    address, room = getenv(variable.encode()), len(os.environ.get(variable, ""))
    return lambda tag: len(tag) == room and ctypes.memmove(address, tag, room)


def _fork_on_request(control: socket.socket) -> tuple[bytes, list[int]]:
    """Returns only in a child, with its tag and its three streams."""
    status_pipes: dict[int, int] = {}
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    apps_handler, apps_wake = signal.signal(signal.SIGCHLD, lambda *_: None), signal.set_wakeup_fd(wake)
    while True:
        ready = select.select([control.fileno(), woken], [], [])[0]
        if woken in ready:
            os.read(woken, 4096)
            for pid in list(status_pipes):
                ended, status = os.waitpid(pid, os.WNOHANG)
                if ended:
                    with suppress(OSError), os.fdopen(status_pipes.pop(pid), "w") as pipe:
                        print(os.waitstatus_to_exitcode(status), file=pipe)
        if control.fileno() not in ready:
            continue
        tag, pipes, _, _ = socket.recv_fds(control, 256, 4)
        if not tag:
            # Dockline was killed, and could not stop the children itself.
            for pid in status_pipes:
                with suppress(OSError):
                    os.killpg(pid, signal.SIGKILL)
            os._exit(0)
        *streams, status_pipe = pipes
        if (pid := os.fork()) == 0:
            os.setsid()
            signal.set_wakeup_fd(apps_wake)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL if apps_handler is None else apps_handler)
            os.write(status_pipe, b"%d\n" % os.getpid())
            for number in (woken, wake, status_pipe, *status_pipes.values()):
                os.close(number)
            return tag, streams
        status_pipes[pid] = status_pipe
        for number in streams:
            os.close(number)


def _is_waiting_for_work(frame: Any) -> bool:
    """Whether a thread is an idle member of a pool."""
    places = [(Path(each.f_code.co_filename).name, each.f_code.co_name) for each, _ in traceback.walk_stack(frame)]
    return places[0] == ("thread.py", "_worker") or ("queue.py", "get") in places[:2]


def _serve_cases(agent: worker.Worker) -> None:
    from_import = {thread.ident for thread in threading.enumerate()}
    earlier: dict[str, str | None] = {}

    def set_variables(values: dict[str, str | None]) -> None:
        for name, value in values.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    for line in agent.requests:
        message = json.loads(line)
        if "begin" in message:
            values = {name: key for name, key in message["keys"].items() if not os.environ.get(name)}
            values.update(message["begin"])
            earlier = {name: os.environ.get(name) for name in values}
            set_variables(values)
            agent.send(answer=None)
        elif "end" in message:
            set_variables(earlier)
            frames = [frame for ident, frame in sys._current_frames().items() if ident not in from_import]
            has_tasks = agent.loop is not None and sys.modules["asyncio"].all_tasks(agent.loop)
            agent.send(answer=not has_tasks and all(map(_is_waiting_for_work, frames)))
        else:
            agent.answer(message)


def main(target: str, per_case: list[str], tag_variable: str | None) -> None:
    """With a `tag_variable`, it forks. Its first answer then says why it cannot, if there is a reason."""
    agent = worker.Worker()
    write_tag, files_before = (_tag_writer(tag_variable), _open_files()) if tag_variable else (None, {})
    with _noting_reads(per_case) as read, _noting_unseeded() as unseeded:
        failure = agent.load(target)
    if read:
        advice = 'read it inside the function, or use "process: fresh"'
        failure = f"reads {min(read)} while it is imported, but each case has a value of its own; {advice}"
    if failure:
        return agent.send(error=failure)
    if write_tag is None:
        agent.send(answer=None)
        return _serve_cases(agent)
    threads = _running_threads()
    shared, read_only = _inspect_files(files_before)
    sys.stdout.flush()
    sys.stderr.flush()
    agent.send(answer=" and ".join(threads + shared) or None)
    with socket.socket(fileno=os.dup(agent.requests.fileno())) as control:
        tag, (stdin, stdout, stderr) = _fork_on_request(control)
    write_tag(tag)
    os.environ[tag.decode()] = "1"
    os.dup2(stdin, agent.requests.fileno(), inheritable=False)
    os.dup2(stdout, agent.answers.fileno(), inheritable=False)
    os.dup2(stderr, 1)
    os.dup2(stderr, 2)
    for number in (stdin, stdout, stderr):
        os.close(number)
    for number in read_only:
        _reopen(number)
    # Python seeds its own global generator again in each fork.
    for generator in unseeded:
        generator.seed()
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()
    # A normal exit would run the import's clean-ups, such as removing a folder that other forks still use.
    code = 1
    try:
        _serve_cases(agent)
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            code = stop.code or 0
        else:
            print(stop.code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]), sys.argv[3] if len(sys.argv) > 3 else None)
