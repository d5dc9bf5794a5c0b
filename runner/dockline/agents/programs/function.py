"""`agent.python`: a function, in a process of its own for each case, so that a hang or a crash costs only that case."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from dockline.agents.context import AgentContext
from dockline.agents.programs.command import find_program
from dockline.agents.programs.conversation import ProgramAgent, ProgramConversation
from dockline.formats.agent import AgentError, AgentRequest, AgentTools
from dockline.formats.agent_config import AgentConfig
from dockline.host.processes import MAX_OUTPUT_MIB, Process

_WORKER = Path(__file__).with_name("worker.py")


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
        self.command = [find_program(named, self.environment, context, at), str(_WORKER), config.python or ""]

    def start(self, tools: AgentTools) -> "_FunctionConversation":
        return _FunctionConversation(self, tools)


class _FunctionConversation(ProgramConversation[FunctionAgent]):
    """Exchanges one line of JSON at a time with `worker.py`."""

    _process: Process | None = None

    def _worker(self, request: AgentRequest) -> Process:
        if self._process is None:
            self._process = Process(self._agent.command, self._agent.folder, self.variables(request))
            self._tools.at_end(self._process.close)
            _receive(self._process)
        return self._process

    def prepare(self, request: AgentRequest) -> None:
        self._worker(request)

    def ask(self, request: AgentRequest, message: bytes) -> Any:
        process = self._worker(request)
        # If the worker has died, reading says why.
        with suppress(OSError):
            process.stdin.write(message + b"\n")
            process.stdin.flush()
        return _receive(process)


def _receive(process: Process) -> Any:
    line = process.stdout.readline(MAX_OUTPUT_MIB << 20)
    if not line.endswith(b"\n"):
        is_flood = len(line) == MAX_OUTPUT_MIB << 20
        process.wait(0 if is_flood else 2)
        process.stop(f"answered with more than {MAX_OUTPUT_MIB} MiB" if is_flood else None)
        raise AgentError(f"the agent {process.exit_description()}")
    message = json.loads(line, parse_constant=str)
    if "error" in message:
        raise AgentError(f"the agent {message['error']}")
    return message["answer"]
