"""The base classes for agents that are a function, a command or a service."""

import json
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any, Generic, TypeVar

from dotenv import dotenv_values
from msgspec.structs import replace

from dockline.agents.context import PLACEHOLDER_KEY, AgentContext
from dockline.agents.programs.answers import to_reply
from dockline.agents.programs.pauses import Answers, Pause, asks_in_text, find_pause
from dockline.agents.programs.reply_path import Event
from dockline.formats.agent import AgentError, AgentRequest, AgentTools, Provider
from dockline.formats.agent_config import AgentConfig
from dockline.formats.steps import MEASURES, Reply
from dockline.host.processes import ProcessError, inherited_environment
from dockline.host.providers import PROVIDERS, upstreams, url_variables
from dockline.text.values import as_text

_MAX_PAUSES = 25


def _with_totals(parts: Sequence[Reply]) -> Reply:
    """The last part of a turn, with the time and the usage of all its parts."""
    amounts = {name: [each for part in parts if (each := getattr(part, name)) is not None] for name in MEASURES}
    return parts[-1].replaced(**{name: sum(each) for name, each in amounts.items() if each})


def _answering(request: AgentRequest, question: str, answer: str) -> AgentRequest:
    exchange = [{"role": "assistant", "content": question}, {"role": "user", "content": answer}]
    return replace(request, prompt=answer, messages=[*request.messages, *exchange])


def _keys_of(providers: Iterable[Provider]) -> list[str]:
    return [name for provider in providers for name in PROVIDERS[provider].key_variables]


def _environment(config: AgentConfig, context: AgentContext) -> dict[str, str]:
    environment = inherited_environment() | context.expand_all(config.env, ("agent", "env"))
    if context.offline:
        environment.pop("ANTHROPIC_AUTH_TOKEN", None)
        environment |= dict.fromkeys(_keys_of(upstreams(environment)), PLACEHOLDER_KEY)
        context.secrets.add(PLACEHOLDER_KEY)
    # The gateway is on loopback, where a company's proxy cannot follow.
    exempt = ",".join(filter(None, (environment.get("no_proxy") or environment.get("NO_PROXY"), "127.0.0.1")))
    return environment | {"NO_PROXY": exempt, "no_proxy": exempt}


class ProgramAgent:
    def __init__(self, config: AgentConfig, context: AgentContext) -> None:
        self.config = config
        self.environment = _environment(config, context)
        self.folder = context.source.path.parent
        # An app that loads this file keeps the proxy's address, so the proxy must know where the file pointed.
        self.upstreams = upstreams(self.environment, dotenv_values(self.folder / ".env"))

    def placeholder_keys(self, providers: Iterable[Provider]) -> dict[str, str]:
        """Clients refuse to start without a key, even if none is ever used."""
        return {name: PLACEHOLDER_KEY for name in _keys_of(providers) if not self.environment.get(name)}


A = TypeVar("A", bound=ProgramAgent)


class ProgramConversation(ABC, Generic[A]):
    # The last turn's latency, if `ask` can tell it from the time around it.
    _own_seconds: float | None = None

    def __init__(self, agent: A, tools: AgentTools) -> None:
        self._agent = agent
        self._tools = tools
        # An agent that keeps history under the id must not find that of an earlier run.
        self._id_suffix = uuid.uuid4().hex
        urls = {provider: tools.model_url(provider, upstream) for provider, upstream in agent.upstreams.items()}
        self._base_urls = {provider: url for provider, url in urls.items() if url}

    def prepare(self, request: AgentRequest) -> None:
        """Does any setup that should not count towards the turn's latency."""

    @abstractmethod
    def ask(self, request: AgentRequest, message: bytes) -> Any:
        """Sends one JSON request to the agent, and returns its answer as text, a JSON value or a `Pause`."""

    def respond(self, request: AgentRequest) -> Reply:
        """Takes one turn. Each time that the agent pauses for an approval, it is sent the case's answer."""
        config, resumption = self._agent.config, dict[str, Any]()
        parts: list[Reply] = []
        for _ in range(_MAX_PAUSES + 1):
            answer, seconds = self._timed_answer(request, resumption)
            pause = answer if isinstance(answer, Pause) else find_pause([Event(answer)], config.approvals)
            # The outcome lets a pause come without any text.
            said = answer if pause is None else {"text": "", "outcome": "clarify"} | pause.beside
            parts.append(reply := to_reply(said, seconds, config.price))
            if pause is None and not asks_in_text(reply.text, config.approvals):
                return _with_totals(parts)
            if pause and reply.text.strip():
                self._tools.record(Reply(text=reply.text))
            pause = self.answerable(pause) if pause else Pause([reply.text], answer, {}, is_text=True)
            resumption = Answers(pause, config.approvals, self._tools.ask_approval).to_json()
            if pause.is_text:
                request, resumption = _answering(request, reply.text, as_text(resumption["resume"])), {}
        raise AgentError(f"the agent paused for an approval more than {_MAX_PAUSES} times in one turn")

    def answerable(self, pause: Pause) -> Pause:
        """The part of a pause that one message can answer."""
        return pause

    def _timed_answer(self, request: AgentRequest, resumption: dict[str, Any]) -> tuple[Any, float]:
        message = json.dumps(self._message(request) | resumption).encode()
        try:
            self.prepare(request)
            started = self._clock()
            answer = self.ask(request, message)
        except ProcessError as error:
            raise AgentError(f"the agent {error}") from None
        return answer, self._clock() - started if self._own_seconds is None else self._own_seconds

    def _clock(self) -> float:
        """Seconds on a clock that leaves out the time in which Dockline served the agent's calls."""
        return time.perf_counter() - self._tools.seconds_in_calls()

    def _message(self, request: AgentRequest) -> dict[str, Any]:
        message = {
            "prompt": request.prompt,
            "messages": request.messages,
            "conversation_id": f"{request.conversation_id}-{self._id_suffix}",
            "identity": request.identity and request.identity.to_json(),
            "mcp": asdict(address) if (address := self._tools.address()) else None,
            "now": request.now,
        }
        return message | {"base_urls": self._base_urls} if self._base_urls else message

    def variables(self, request: AgentRequest) -> dict[str, str]:
        """The whole environment of the agent's process."""
        keys = self._agent.placeholder_keys(self._base_urls if self._tools.needs_no_key else ())
        return {**self._agent.environment, **keys, **self.case_variables(request), **url_variables(self._base_urls)}

    def case_variables(self, request: AgentRequest) -> dict[str, str]:
        own = {**self._tools.environment(), "DOCKLINE_NOW": request.now or ""}
        if address := self._tools.address():
            own |= {"DOCKLINE_MCP_URL": address.url, "DOCKLINE_MCP_TOKEN": address.token}
        return own
