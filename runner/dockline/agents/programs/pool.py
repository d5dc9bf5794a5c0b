"""The processes of an `agent.python` that is imported once for many cases: `process: fork` or `reuse`."""

import json
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dockline.agents.programs.worker_client import exchange, receive
from dockline.formats.agent import AgentError, Provider
from dockline.host import forks
from dockline.host.processes import FORK_TAG, Process, ProcessError, Program
from dockline.host.sockets import holder_test

_WORKER = Path(__file__).with_name("warm_worker.py")
_END_SECONDS = 2.0


@dataclass(eq=False)
class PooledWorker:
    """A process that serves one case at a time. `base_urls` are that case's own addresses at the model proxy.

    `keys` are the placeholder keys that its cases get. `family` is its processes before its first case, and is None
    while the import is under way.
    """

    process: Process
    keys: Mapping[str, str]
    family: set[int] | None = None
    base_urls: Mapping[Provider, str] = field(default_factory=dict)
    is_ready: bool = False

    def begin_case(self, variables: Mapping[str, str | None], base_urls: Mapping[Provider, str]) -> None:
        if self.family is None:
            receive(self.process)
            self.family = self.process.family()
        self.base_urls = base_urls
        self.ask(json.dumps({"begin": variables, "keys": self.keys}).encode())

    def ask(self, message: bytes) -> Any:
        self.is_ready = False
        answer = exchange(self.process, message)
        self.is_ready = True
        return answer

    def end_case(self) -> bool:
        """Whether it can serve another case. Work that this case left running would count as the next one's."""
        if not self.is_ready:
            return False
        deadline = threading.Timer(_END_SECONDS, self.process.stop)
        deadline.daemon = True
        deadline.start()
        try:
            return self.ask(b'{"end": true}') is True and self.process.family() <= (self.family or set())
        except AgentError:
            return False
        finally:
            deadline.cancel()


class WorkerPool:
    """Starts the import at once. `program` is the app's Python, and `per_case` names the variables that cases set."""

    def __init__(self, program: Program, target: str, per_case: Sequence[str], *, reuse: bool) -> None:
        # A library that copies the whole environment gets a value that fails as a path and as an address.
        unusable = {name: f"/dev/null/{name}-was-read-at-import-but-differs-for-each-case" for name in per_case}
        command = [*program.command, str(_WORKER), target, json.dumps(list(per_case))]
        self._program = Program(command, program.folder, {**program.environment, **unusable})
        self._reuse, self._can_fork = reuse, forks.CAN_FORK
        self._lock, self._importing = threading.Lock(), threading.Lock()
        self._servers: list[forks.ForkServer] = []
        self._has_imported, self._is_closed = False, False
        self._failure: str | None = None
        self._workers: list[PooledWorker] = []
        self._idle: list[PooledWorker] = []
        if self._can_fork:
            # The first case tries again, and reports the error.
            with suppress(ProcessError):
                self._start_server()

    def take(self, keys: Mapping[str, str]) -> PooledWorker:
        """A worker that no other case is using. One that has had placeholder keys may have kept them in a client."""
        with self._lock:
            if worker := next((each for each in reversed(self._idle) if each.keys == keys), None):
                self._idle.remove(worker)
                return worker
        if fork := self._fork():
            worker = PooledWorker(fork, keys, {fork.pid})
        else:
            worker = PooledWorker(self._program.start(), keys)
        with self._lock:
            self._workers.append(worker)
        return worker

    def give_back(self, worker: PooledWorker) -> None:
        if self._reuse and worker.end_case():
            worker.base_urls, worker.is_ready = {}, False
            worker.process.stderr.data.clear()
            with self._lock:
                if not self._is_closed:
                    self._idle.append(worker)
                    return
        worker.process.close()
        with self._lock:
            self._workers.remove(worker)

    def owner_of(self, client_port: int, server_port: int) -> PooledWorker | None:
        """The worker that holds a connection to the model proxy, or whose descendant does."""
        holds, workers = holder_test(client_port, server_port), self._workers.copy()
        owners = [worker for worker in workers if holds(worker.process.pid)]
        owners = owners or [worker for worker in workers if any(map(holds, worker.process.family()))]
        return owners[0] if len(owners) == 1 else None

    def end_idle_workers(self) -> None:
        """Later cases then start without what earlier ones left in memory."""
        with self._lock:
            idle, self._idle = self._idle, []
            self._workers = [worker for worker in self._workers if worker not in idle]
        for worker in idle:
            worker.process.close()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            idle, self._idle = self._idle, []
        for process in (*(worker.process for worker in idle), *self._servers):
            process.close()

    def _start_server(self) -> None:
        with self._lock:
            if self._is_closed:
                raise AgentError("the run is over")
            self._servers.append(forks.ForkServer(replace(self._program, command=[*self._program.command, FORK_TAG])))
            self._has_imported = False

    def _fork(self) -> Process | None:
        """A copy of the process that imported the app, or None if a worker must import it by itself."""
        with self._importing:
            if self._failure:
                raise AgentError(self._failure)
            if not self._can_fork:
                return None
            # A case may have killed its parent. That one is closed with the run, as its other forks still work.
            if not self._servers or (self._has_imported and self._servers[-1].wait(0) is not None):
                self._start_server()
            server = self._servers[-1]
            if not self._has_imported and not self._wait_for_import(server):
                return None
        return server.fork()

    def _wait_for_import(self, server: forks.ForkServer) -> bool:
        """Returns whether the server can fork."""
        try:
            if (obstacle := receive(server)) and not self._reuse:
                advice = 'start that inside the function, or use "process: fresh" or "process: reuse"'
                raise AgentError(f"the agent cannot be forked, because its import leaves {obstacle}; {advice}")
        except AgentError as error:
            self._failure = str(error)
            server.stop()
            raise
        if obstacle:
            server.stop()
        self._has_imported, self._can_fork = True, not obstacle
        return self._can_fork
