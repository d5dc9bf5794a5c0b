"""The suite: which agent runs against which tools, as whom, under which policy."""

from pydantic import Field

from dockline.model.base import Authored, Document, Name, Some
from dockline.model.identity import Identity
from dockline.model.tools_config import ToolsConfig


class AgentConfig(Authored):
    routes: Name = Field(description="The YAML file that describes the deterministic router.")


class Suite(Document):
    policy: Name
    cases: Some[Name] = Field(description="Case files, and folders of them.")
    identities: dict[str, Identity] = Field(default_factory=dict)
    tools: ToolsConfig
    agent: AgentConfig | None = Field(None, description="A suite of probes needs none.")
