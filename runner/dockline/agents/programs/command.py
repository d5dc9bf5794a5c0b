"""`agent.command`: a process for each turn, with the request on its standard input."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dockline.agents.context import AgentContext
from dockline.agents.programs.answers import read_output
from dockline.agents.programs.conversation import ProgramAgent, ProgramConversation
from dockline.formats.agent import AgentRequest, AgentTools
from dockline.formats.agent_config import AgentConfig
from dockline.host.processes import Program
from dockline.host.timed_run import run_timed
from dockline.text.values import JsonPath, quote


def find_program(name: str, environment: Mapping[str, str], context: AgentContext, at: JsonPath) -> str:
    """The absolute path of a program. A name is looked up on PATH, and a relative path starts at the suite."""
    is_path = "/" in name or os.sep in name
    program = str(context.source.resolve(name).absolute()) if is_path else name
    if found := shutil.which(program, path=environment.get("PATH")):
        return str(Path(found).absolute())
    if context.source.resolve(name).is_file():
        hint = "make it executable, or put its interpreter first" if is_path else f'write it as "./{name}"'
        raise context.problem(at, f"{quote(name)} cannot be run as it is; {hint}")
    raise context.problem(at, f"no such program: {quote(name)}{'' if is_path else ' is not on PATH'}")


class CommandAgent(ProgramAgent):
    def __init__(self, config: AgentConfig, context: AgentContext) -> None:
        super().__init__(config, context)
        words = [context.expand(word, ("agent", "command", n)) for n, word in enumerate(config.command or ())]
        self.command = [find_program(words[0], self.environment, context, ("agent", "command")), *words[1:]]

    def start(self, tools: AgentTools) -> "_CommandConversation":
        return _CommandConversation(self, tools)


class _CommandConversation(ProgramConversation[CommandAgent]):
    def ask(self, request: AgentRequest, message: bytes) -> Any:
        program = Program(self._agent.command, self._agent.folder, self.variables(request))
        output, self._own_seconds = run_timed(
            program, message + b"\n", self._clock, lambda process: self._tools.at_end(process.stop)
        )
        return read_output(output)
