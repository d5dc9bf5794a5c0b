"""The suite: which agent runs against which tools, as whom, under which policy."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from dockline.formats.agent_config import AgentConfig
from dockline.formats.base import ConfigModel, Document, Moment, Name, Names, OneOrMany, OneOrMore, Regex
from dockline.formats.capabilities import AgentCapabilities
from dockline.formats.case import Case
from dockline.formats.coverage import OnUnchecked
from dockline.formats.errors import FieldError
from dockline.formats.identity import Identity
from dockline.formats.judge import JudgeConfig
from dockline.formats.repeats import RunCount
from dockline.formats.tools_config import ToolsConfig
from dockline.formats.user import UserConfig


class CassettesConfig(ConfigModel):
    path: Name = Field("cassettes", description="The folder that holds one cassette for each case.")
    ignore: OneOrMany[Regex] = Field(default_factory=list, description="Text that may differ from the recording.")
    ignore_fields: Names = Field(default_factory=list, description="Fields, at any depth, that may differ.")


def _is_loopback_address(text: str) -> str:
    found = re.fullmatch(r"(127\.\d+\.\d+\.\d+|localhost|\[::1\]):(\d{1,5})", text)
    if not found or not 0 < int(found[2]) < 65536:
        raise ValueError("expected a loopback address and a port, such as 127.0.0.1:9100")
    return text


class GatewayConfig(ConfigModel):
    listen: Annotated[str, AfterValidator(_is_loopback_address)] | None = Field(
        None, description="One address for the whole run, for a service that cannot be told a new one in each case."
    )


class Variant(ConfigModel):
    """What differs from the suite. Mappings are merged into the suite's, unless they name another kind."""

    agent: dict[str, Any] | None = None
    tools: dict[str, Any] | None = None
    policy: Name | None = None


def _are_plain_names(variants: dict[str, Variant]) -> dict[str, Variant]:
    for name in variants:
        if not re.fullmatch(r"\w[\w.+-]{0,63}", name):
            raise ValueError(f'"{name}" also names a folder of cassettes, so it may hold only letters, digits and ._+-')
    return variants


class Suite(Document):
    policy: Name
    cases: OneOrMore[Name] = Field(default_factory=list, description="Case files, and folders. `audit` needs none.")
    identities: dict[str, Identity] = Field(default_factory=dict)
    tools: ToolsConfig = Field(
        default_factory=ToolsConfig.model_construct, description="Not needed if every case has a `world`."
    )
    agent: AgentConfig | None = Field(None, description="A suite of probes needs none.")
    user: UserConfig | None = None
    variants: Annotated[dict[str, Variant], AfterValidator(_are_plain_names)] = Field(default_factory=dict)
    now: Moment | None = Field(None, description="The time that the agent is told. The default is the clock's.")
    drift: Literal["warn", "error"] = Field("warn", description="When the service's tools differ from the policy.")
    unchecked: OnUnchecked = Field("warn", description="When a clause names a field that never appears.")
    repeat: RunCount | None = Field(None, description="How often each case may run.")
    min_pass: RunCount | None = Field(None, description="How many runs of a case must pass. By default, all.")
    cassettes: CassettesConfig = Field(default_factory=CassettesConfig)
    gateway: GatewayConfig = Field(default_factory=GatewayConfig)
    judge: JudgeConfig | None = None

    def inconsistencies(self) -> Iterator[FieldError]:
        if self.tools.in_agent and (self.agent is None or not self.agent.capabilities.has_own_tools):
            yield FieldError(("tools", "in_agent"), '"in_agent" needs an "agent" that is a python, a command or a url')
        if self.tools.in_agent and self.tools.isolated and self.agent and self.agent.url:
            yield FieldError(
                ("tools", "isolated"), 'a running service has one state for all cases, so it is not "isolated"'
            )

    @property
    def has_tools(self) -> bool:
        return "tools" in self.model_fields_set

    @property
    def agent_capabilities(self) -> AgentCapabilities:
        """A suite with no agent has none to wait for."""
        return self.agent.capabilities if self.agent else AgentCapabilities(in_process=True)

    def runs_in_process(self, case: Case) -> bool:
        """Whether the case needs no model, no other program and no real server."""
        agent_is_local = self.agent is not None and self.agent.capabilities.in_process and not case.needs_user_model
        return self.tools.capabilities.in_process and (agent_is_local or not case.has_prompts)
