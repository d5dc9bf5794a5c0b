"""`agent.python`: a function in a process apart from Dockline's, so that a hang or a crash costs only its case."""

import os
import re
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from dockline.agents.context import AgentContext
from dockline.agents.programs.command import find_program
from dockline.agents.programs.conversation import ProgramAgent, ProgramConversation
from dockline.agents.programs.pool import PooledWorker, WorkerPool
from dockline.agents.programs.worker_client import exchange, receive
from dockline.formats.agent import AgentRequest, AgentTools, Provider, WarmStart
from dockline.formats.agent_config import AgentConfig
from dockline.host import forks
from dockline.host.processes import Process, Program
from dockline.host.providers import url_variables

_WORKER = Path(__file__).with_name("worker.py")
_CASE_VARIABLES = ("DOCKLINE_CASE_DIR", "DOCKLINE_NOW", "DOCKLINE_MCP_URL", "DOCKLINE_MCP_TOKEN")
_DEPENDS_ON_THE_CASE = re.compile(r"\$\{(?:case\.|identity\.|DOCKLINE_CASE_DIR\b)")


def _default_interpreter(folder: Path) -> str:
    """The project's own Python if there is one, since Dockline is often installed apart from the agent's packages."""
    environments = filter(None, (os.environ.get("VIRTUAL_ENV"), str(folder / ".venv")))
    pythons = (Path(home, "Scripts/python.exe" if os.name == "nt" else "bin/python") for home in environments)
    found = next((str(python.absolute()) for python in pythons if python.exists()), None)
    return found or os.environ.get("DOCKLINE_PYTHON") or sys.executable


class FunctionAgent(ProgramAgent):
    def __init__(self, config: AgentConfig, context: AgentContext) -> None:
        super().__init__(config, context)
        at = ("agent", "interpreter")
        named = context.expand(config.interpreter, at) if config.interpreter else _default_interpreter(self.folder)
        self._python = find_program(named, self.environment, context, at)
        self.command = [self._python, str(_WORKER), config.python or ""]
        self.pool: WorkerPool | None = None
        self.fixed_urls: dict[Provider, str] = {}
        self.has_placeholder_keys = False
        if context.warm_start and (config.process == "reuse" or (config.process == "fork" and forks.CAN_FORK)):
            self._start_pool(context, context.warm_start)

    def _start_pool(self, context: AgentContext, run: WarmStart) -> None:
        varying = [name for name, text in run.tool_variables.items() if _DEPENDS_ON_THE_CASE.search(text)]
        constant = {name: text for name, text in run.tool_variables.items() if name not in varying}
        self.per_case = [*_CASE_VARIABLES, *varying]
        self.fixed_urls = run.fixed_urls(
            self.upstreams, lambda *ports: self.pool.owner_of(*ports) if self.pool else None
        )
        # If any case needs a real key, a placeholder would keep the app from loading that from its own .env file.
        keys = self.placeholder_keys(self.fixed_urls if run.needs_no_key else ())
        self.has_placeholder_keys = bool(keys)
        environment = self.environment | keys | context.expand_all(constant, ("tools", "env"))
        program = Program([self._python], self.folder, environment | url_variables(self.fixed_urls))
        self.pool = WorkerPool(program, self.config.python or "", self.per_case, reuse=self.config.process == "reuse")
        run.at_end(self.pool.close)

    def start(self, tools: AgentTools) -> "_FunctionConversation":
        return _FunctionConversation(self, tools)


class _FunctionConversation(ProgramConversation[FunctionAgent]):
    _process: Process | None = None
    _pooled: PooledWorker | None = None

    def prepare(self, request: AgentRequest) -> None:
        if self._process or self._pooled:
            return
        if (pool := self._agent.pool) and self._fits_the_import():
            worker = pool.take(self._agent.placeholder_keys(self._base_urls if self._tools.needs_no_key else ()))
            self._tools.at_end(lambda: pool.give_back(worker))
            worker.begin_case(dict.fromkeys(self._agent.per_case) | self.case_variables(request), self._base_urls)
            self._pooled = worker
        else:
            self._process = Process(self._agent.command, self._agent.folder, self.variables(request))
            self._tools.at_end(self._process.close)
            receive(self._process)

    def _fits_the_import(self) -> bool:
        """Whether the shared import has the proxy and keys that this case needs. A live rerun of a replay has not."""
        proxies = [
            {urlsplit(url).netloc for url in each.values()} for each in (self._base_urls, self._agent.fixed_urls)
        ]
        return proxies[0] == proxies[1] and (self._tools.needs_no_key or not self._agent.has_placeholder_keys)

    def _message(self, request: AgentRequest) -> dict[str, Any]:
        for_worker = {"resume_with": self._agent.config.approvals.python, "answers_input": self._tools.has_approvals}
        return super()._message(request) | for_worker

    def ask(self, request: AgentRequest, message: bytes) -> Any:
        if self._pooled:
            return self._pooled.ask(message)
        assert self._process is not None
        return exchange(self._process, message)
