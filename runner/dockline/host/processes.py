"""Runs a user's program, and makes sure that no hang, flood of output or child process outlives its case."""

import atexit
import os
import secrets
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Protocol, cast

import psutil

MAX_OUTPUT_MIB = 16
_TAG = "DOCKLINE_PROCESS_"
# A fork has its parent's variables, so it holds its tag as the value of this one.
FORK_TAG = "DOCKLINE_FORK"
_TAIL_CHARACTERS = 1500
# These are kept from children, which could otherwise write the CI step's outputs and summary.
_RUNNER_FILES = ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE")
_running: set["Process"] = set()
_shutting_down = threading.Event()


class ProcessError(Exception):
    """A program failed. The message follows the program's name, as in "timed out after 5 s"."""


def inherited_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _RUNNER_FILES}


def new_tag() -> str:
    """The name of a variable that marks a process and all its descendants."""
    return _TAG + secrets.token_hex(8).upper()


class Child(Protocol):
    """The part of `subprocess.Popen` that a `Process` uses."""

    pid: int
    stdin: Any
    stdout: Any
    stderr: Any
    returncode: Any

    def wait(self, timeout: float | None = None) -> int: ...

    def kill(self) -> None: ...

    def terminate(self) -> None: ...


class PipeReader:
    """Reads a pipe to its end on its own thread, and stops the process if the output exceeds the limit."""

    def __init__(self, pipe: IO[bytes], process: "Process", on_data: Callable[[], object] = lambda: None) -> None:
        self.data, self._on_data = bytearray(), on_data
        self._thread = threading.Thread(target=self._read, args=(pipe, process), daemon=True)
        self._thread.start()

    def _read(self, pipe: IO[bytes], process: "Process") -> None:
        with pipe:
            while chunk := os.read(pipe.fileno(), 1 << 16):
                self.data += chunk
                self._on_data()
                if len(self.data) > MAX_OUTPUT_MIB << 20:
                    process.stop(f"wrote more than {MAX_OUTPUT_MIB} MiB of output")
                    return

    def wait(self) -> None:
        self._thread.join(timeout=2)


class Process:
    """A running program with piped streams. `stop` kills it and all its descendants, even detached ones."""

    def __init__(
        self, command: Sequence[str], folder: Path, environment: Mapping[str, str], stdin: int = subprocess.PIPE
    ) -> None:
        def start(tag: str) -> Child:
            try:
                return subprocess.Popen(
                    command,
                    cwd=folder,
                    env={**environment, tag: "1"},
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:
                raise ProcessError(f"could not be started: {command[0]}: {getattr(error, 'strerror', error)}") from None

        self._watch(start)

    def _watch(self, start: Callable[[str], Child]) -> None:
        self._tag = new_tag()
        self.stopped_because: str | None = None
        # Reading the variables of every process on the machine would take longer than a short case does.
        self._unrelated = set(psutil.pids())
        self._popen = start(self._tag)
        self.pid = self._popen.pid
        self._stopping = threading.Lock()
        _running.add(self)
        if _shutting_down.is_set():
            self.stop("was stopped with Dockline")
        self.stdin, self.stdout = cast(IO[bytes], self._popen.stdin), cast(IO[bytes], self._popen.stdout)
        self.stderr = PipeReader(cast(IO[bytes], self._popen.stderr), self)

    def communicate(self, stdin: bytes, timeout: float | None = None) -> bytes:
        """Sends `stdin` and returns the standard output. Raises ProcessError unless it exits with 0 in time."""
        feed(self.stdin, stdin)
        return self.output(timeout)

    def output(self, timeout: float | None = None, on_data: Callable[[], object] = lambda: None) -> bytes:
        """As `communicate`, for a process that gets its input in another way."""
        # Waiting with a time-out would poll, and notice the exit late.
        deadline = threading.Timer(timeout or 0, lambda: self.stop(f"timed out after {timeout:g} s"))
        deadline.daemon = True
        try:
            stdout = PipeReader(self.stdout, self, on_data)
            if timeout is not None:
                deadline.start()
            code = self.wait(None)
        finally:
            deadline.cancel()
            self.stop()
        stdout.wait()
        self.stderr.wait()
        if code != 0 or self.stopped_because:
            raise ProcessError(self.exit_description())
        return bytes(stdout.data)

    def wait(self, timeout: float | None) -> int | None:
        """The exit code, or None if it is still running."""
        with suppress(subprocess.TimeoutExpired):
            return self._popen.wait(timeout)
        return None

    def stop(self, because: str | None = None) -> None:
        with self._stopping:
            self.stopped_because = self.stopped_because or because
            if self not in _running:
                return
            if hasattr(os, "killpg"):
                with suppress(OSError):
                    os.killpg(self._popen.pid, signal.SIGKILL)
            self._popen.kill()
            self._popen.wait()
            # Repeated, because a child may start another process while the list is being read.
            for _ in range(20):
                if not (left := self.family() - {self.pid}):
                    break
                for pid in left:
                    with suppress(psutil.Error):
                        psutil.Process(pid).kill()
                time.sleep(0.01)
            _running.discard(self)

    def terminate(self) -> None:
        self._popen.terminate()

    def close(self) -> None:
        """Stops the process and closes its pipes. For callers that used the pipes directly."""
        self.stop()
        for pipe in filter(None, (self.stdin, self.stdout)):
            with suppress(OSError):
                pipe.close()

    def family(self) -> set[int]:
        """The ids of the process and of its living descendants."""
        found, pids = {self.pid}, set(psutil.pids())
        # An id that was free for a while may be a descendant's by now.
        self._unrelated &= pids
        for pid in pids - self._unrelated - found:
            with suppress(psutil.Error):
                variables = psutil.Process(pid).environ()
                if self._tag in variables or variables.get(FORK_TAG) == self._tag:
                    found.add(pid)
                elif variables:
                    # A descendant has the tag from its start. While it loads a program, it may show no variables.
                    self._unrelated.add(pid)
        return found

    def exit_description(self) -> str:
        """Says why the process ended, and quotes the end of its standard error. Call `stop` first."""
        self.stderr.wait()
        code = self._popen.returncode
        cause = self.stopped_because or (f"was ended by signal {-code}" if code < 0 else f"exited with code {code}")
        tail = bytes(self.stderr.data[-4 * _TAIL_CHARACTERS :]).decode(errors="replace").strip()
        if len(tail) > _TAIL_CHARACTERS:
            tail = "…" + tail[-_TAIL_CHARACTERS:]
        separator = "\n" if "\n" in tail else " "
        return f"{cause}; its standard error ends:{separator}{tail}" if tail else cause


@dataclass(frozen=True)
class Program:
    """A command that is ready to start."""

    command: Sequence[str]
    folder: Path
    environment: Mapping[str, str]

    def start(self) -> Process:
        return Process(self.command, self.folder, self.environment)

    def run(self, timeout: float, stdin: bytes = b"") -> bytes:
        return self.start().communicate(stdin, timeout)


def feed(pipe: IO[bytes], data: bytes) -> None:
    """Writes to a pipe and closes it, on a thread, since a program need not read its input."""

    def write() -> None:
        with suppress(OSError), pipe:
            pipe.write(data)

    threading.Thread(target=write, daemon=True).start()


@atexit.register
def shut_down() -> None:
    """Stops every process, and any that another thread is about to start."""
    _shutting_down.set()
    for process in _running.copy():
        process.stop("was stopped with Dockline")
