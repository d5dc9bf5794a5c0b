"""Processes that a running program forks on request. They are watched and stopped as any other process is."""

import os
import select
import signal
import socket
import sys
import threading
from contextlib import suppress
from subprocess import TimeoutExpired

from dockline.host.processes import FORK_TAG, Process, ProcessError, Program, new_tag

# macOS has fork, but its system libraries crash in a child that does not start a new program.
CAN_FORK = sys.platform == "linux"
_EXIT_SECONDS = 5.0


class ForkServer(Process):
    """A program whose standard input is a socket. It forks for each tag that it is sent.

    Four pipes come with the tag: the child's three streams, and one for its id and then its exit code.
    """

    def __init__(self, program: Program) -> None:
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._sending = threading.Lock()
        with theirs:
            # The value is only room, which each child fills with its own tag.
            environment = {**program.environment, FORK_TAG: new_tag()}
            super().__init__(program.command, program.folder, environment, stdin=theirs.fileno())

    def fork(self) -> Process:
        """Raises ProcessError if the program has ended."""
        return _ForkedProcess(self)

    def send(self, tag: str, pipes: list[int]) -> None:
        with self._sending, suppress(OSError):
            socket.send_fds(self._control, [tag.encode()], pipes)

    def close(self) -> None:
        super().close()
        with self._sending:
            self._control.close()


class _ForkedProcess(Process):
    def __init__(self, server: ForkServer) -> None:
        self._watch(lambda tag: _Fork(server, tag))


class _Fork:
    """What `subprocess.Popen` offers, for a process that is the server's child."""

    def __init__(self, server: ForkServer, tag: str) -> None:
        stdin, stdout, stderr, status = (os.pipe() for _ in range(4))
        theirs = [stdin[0], stdout[1], stderr[1], status[1]]
        server.send(tag, theirs)
        for pipe in theirs:
            os.close(pipe)
        self.stdin, self.stdout, self.stderr = (
            os.fdopen(stdin[1], "wb"),
            os.fdopen(stdout[0], "rb"),
            os.fdopen(stderr[0], "rb"),
        )
        self._status = os.fdopen(status[0], "rb", buffering=0)
        self._waiting = threading.Lock()
        self.returncode: int | None = None
        if not (line := self._status.readline()):
            for stream in (self.stdin, self.stdout, self.stderr, self._status):
                stream.close()
            raise ProcessError("could not be forked")
        self.pid = int(line)

    def wait(self, timeout: float | None = None) -> int:
        with self._waiting:
            if self.returncode is None:
                status = select.poll()
                status.register(self._status, select.POLLIN)
                has_ended = status.poll(1000 * (_EXIT_SECONDS if timeout is None else timeout))
                if not has_ended and timeout is not None:
                    raise TimeoutExpired("a fork", timeout)
                with self._status:
                    # A server that has died reports no exit code.
                    self.returncode = int((has_ended and self._status.readline()) or -signal.SIGKILL)
            return self.returncode

    def _signal(self, number: int) -> None:
        if self.returncode is None:
            with suppress(OSError):
                os.kill(self.pid, number)

    def kill(self) -> None:
        self._signal(signal.SIGKILL)

    def terminate(self) -> None:
        self._signal(signal.SIGTERM)
