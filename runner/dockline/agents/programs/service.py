"""`agent.url`: each turn is a POST to a running service."""

from typing import Any

import httpx2

from dockline.agents.context import AgentContext
from dockline.agents.programs.answers import read_output
from dockline.agents.programs.conversation import ProgramAgent, ProgramConversation
from dockline.formats.agent import AgentError, AgentRequest, AgentTools
from dockline.formats.agent_config import AgentConfig
from dockline.host.http import is_remote, read_body
from dockline.host.processes import MAX_OUTPUT_MIB


class ServiceAgent(ProgramAgent):
    def __init__(self, config: AgentConfig, context: AgentContext) -> None:
        super().__init__(config, context)
        at = ("agent", "url")
        try:
            self.url = httpx2.URL(context.expand(config.url or "", at))
        except httpx2.InvalidURL as error:
            raise context.problem(at, f"not a URL: {error}") from None
        if self.url.scheme not in ("http", "https") or not self.url.host:
            raise context.problem(at, "the URL must start with http:// or https://, and name a host")
        headers = {"Content-Type": "application/json"} | context.expand_all(config.headers, ("agent", "headers"))
        self.client = httpx2.Client(
            headers=httpx2.Headers({name: value.strip() for name, value in headers.items()}, encoding="utf-8"),
            # Longer than the turn's own time-out, which gives the clearer message.
            timeout=config.timeout + 1,
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=0),
            trust_env=is_remote(self.url.host),
        )

    def start(self, tools: AgentTools) -> "_ServiceConversation":
        return _ServiceConversation(self, tools)


class _ServiceConversation(ProgramConversation[ServiceAgent]):
    def ask(self, request: AgentRequest, message: bytes) -> Any:
        try:
            with self._agent.client.stream("POST", self._agent.url, content=message) as response:
                self._tools.at_end(response.close)
                body = read_body(response, MAX_OUTPUT_MIB)
        except httpx2.HTTPError as error:
            raise AgentError(f"the agent at {self._agent.url.netloc.decode()} gave no answer: {error!r}") from None
        if body is None:
            raise AgentError(f"the agent answered with more than {MAX_OUTPUT_MIB} MiB")
        if not response.is_success:
            raise AgentError(f"the agent answered HTTP {response.status_code}: {body.decode(errors='replace').strip()}")
        if response.headers.get("content-type", "").startswith("text/event-stream"):
            raise AgentError("the agent answered with an event stream; it must send its whole answer at once")
        return read_output(body)
