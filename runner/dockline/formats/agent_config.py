"""The suite's `agent`."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from dockline.formats.base import ConfigModel, Name, Positive, Regex, Shorthand, Text, short_for
from dockline.formats.capabilities import AgentCapabilities
from dockline.formats.model_config import ModelConfig, Price
from dockline.formats.tools_config import Command, Headers, Seconds
from dockline.text.selectors import parse_selector

# Each kind's key in the suite, and what it can do.
KINDS = {
    "routes": AgentCapabilities(in_process=True, deterministic=True),
    "model": AgentCapabilities(),
    **dict.fromkeys(("python", "command", "url"), AgentCapabilities(has_own_tools=True)),
}
_PROGRAMS = tuple(kind for kind, capabilities in KINDS.items() if not capabilities.in_process)
_ONLY_FOR = {
    "env": ("python", "command"),
    "interpreter": ("python",),
    "process": ("python",),
    **dict.fromkeys(("headers", "body", "reply", "identities"), ("url",)),
    "approvals": ("python", "command", "url"),
    "max_steps": ("model",),
    "system": _PROGRAMS,
    "timeout": _PROGRAMS,
    "price": _PROGRAMS,
    "deterministic": _PROGRAMS,
}


def _names_a_function(target: str) -> str:
    if not re.fullmatch(r".+:[\w.]+", target):
        raise ValueError('expected "module:function" or "path/to/file.py:function"')
    return target


def _is_a_selector(text: str) -> str:
    parse_selector(text)
    return text


Function = Annotated[Name, AfterValidator(_names_a_function)]
Selector = Annotated[Name, AfterValidator(_is_a_selector)]


class ReplyConfig(ConfigModel):
    """Where a service's answer holds the reply. A plain string stands for `path`."""

    path: Selector = Field(description="The path to the text, in a JSON answer or in each streamed event.")
    where: dict[Selector, Any] = Field(default_factory=dict, description="Read only events with these values.")
    event: Name | None = Field(None, description="Read only server-sent events of this name.")
    last: bool = Field(False, description="Each event holds the whole reply so far, so the last one counts.")
    until: dict[Selector, Any] | Name | None = Field(
        None, description="The values, name or text of an event without which the stream was cut off."
    )


class PauseConfig(ConfigModel):
    """How an agent shows that it has paused for an approval, and how it is sent the answer."""

    path: Selector | None = Field(None, description="The path to the requests, in an answer or in a streamed event.")
    where: dict[Selector, Any] = Field(default_factory=dict, description="Look only in what has these values.")
    event: Name | None = Field(None, description="Look only in server-sent events of this name.")
    text: Regex | None = Field(None, description="A reply that matches is a request. The next prompt answers it.")
    grant: Any = Field(None, description="The value that means yes.")
    deny: Any = Field(None, description="The value that means no.")
    python: Function | None = Field(None, description="The function that resumes, if it is not the agent's own.")
    url: Name | None = Field(None, description="Where to post the answer, if not to the agent's url.")
    body: dict[str, Any] | None = Field(None, description="The JSON to post, with placeholders such as ${resume}.")


class AgentCredentials(ConfigModel):
    headers: Headers = Field(description="Extra or overriding HTTP headers.")


class AgentConfig(ConfigModel):
    routes: Name | None = Field(None, description="The YAML file that describes the deterministic router.")
    model: ModelConfig | None = None
    python: Function | None = Field(None, description="module:function")
    command: Command | None = None
    url: Name | None = None

    system: Name | None = Field(None, description="A file with the system prompt.")
    timeout: Seconds = Field(120, description="Seconds for one turn.")
    price: Price | None = None
    deterministic: bool = Field(False, description="In twin worlds, run it again and compare its replies too.")
    env: dict[str, Text] = Field(default_factory=dict)
    interpreter: Name | None = Field(None, description="The Python that has the agent's packages.")
    process: Literal["fresh", "fork", "reuse"] = Field(
        "fresh", description="Each case gets a new process, a fork of one import, or a process that others have used."
    )
    headers: dict[str, Name] = Field(default_factory=dict)
    body: dict[str, Any] | None = Field(None, description="The JSON to post, with placeholders such as ${prompt}.")
    reply: Annotated[ReplyConfig, short_for("path"), Shorthand({"type": "string"})] | None = None
    identities: dict[str, AgentCredentials] = Field(default_factory=dict, description="What differs for each identity.")
    approvals: PauseConfig = Field(default_factory=PauseConfig)
    max_steps: Positive = Field(20, description="Requests to the model in one turn.")

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        kinds = [kind for kind in KINDS if getattr(self, kind) is not None]
        if len(kinds) != 1:
            raise ValueError(f"needs exactly one of: {', '.join(KINDS)}")
        for key, takers in _ONLY_FOR.items():
            if key in self.model_fields_set and kinds[0] not in takers:
                raise ValueError(f'"{key}" does nothing for a "{kinds[0]}" agent; it is for: {", ".join(takers)}')
        for key, taker in {"python": "python", "url": "url", "body": "url", "event": "url"}.items():
            if getattr(self.approvals, key) is not None and kinds[0] != taker:
                raise ValueError(f'"approvals.{key}" does nothing for a "{kinds[0]}" agent; it is for: {taker}')
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    @property
    def capabilities(self) -> AgentCapabilities:
        return KINDS[self.kind]._replace(deterministic=True) if self.deterministic else KINDS[self.kind]
