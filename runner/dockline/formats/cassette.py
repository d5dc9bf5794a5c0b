"""A cassette: what one case got from its model and its tools, so that it can run again without them."""

from typing import Any, Literal

from pydantic import Field

from dockline.formats.agent import Provider
from dockline.formats.base import Amount, Count, Status, StrictModel
from dockline.formats.identity import Identity, Protected
from dockline.formats.review import Day
from dockline.formats.trace import Twin


class ModelRequest(StrictModel):
    """Headers are never stored. `body` is the JSON value, or the text if it is not JSON."""

    provider: Provider
    method: str
    path: str
    body: Any = None


class ModelResponse(StrictModel):
    status: int
    content_type: str
    body: Any = None


class ModelExchange(StrictModel):
    request: ModelRequest
    response: ModelResponse


class StoredTool(StrictModel):
    name: str
    description: str
    input_schema: dict[str, Any]
    read_only: bool | None = None
    idempotent: bool | None = None
    raw: dict[str, Any] | None = None


class StoredCall(StrictModel):
    tool: str
    arguments: dict[str, Any]
    batch: int | None = None
    status: Status
    value: Any = None
    changed: bool | None = None
    latency_ms: Amount | None = None
    cost_usd: Amount | None = None
    raw: dict[str, Any] | None = None
    progress: list[dict[str, Any]] | None = None
    server: str | None = None
    approvals: list[dict[str, Any]] | None = None


class StoredMessage(StrictModel):
    """A request for a resource or a prompt with its answer, a notification, or a list of tools that has changed."""

    after_calls: Count = Field(description="How many calls had been sent before it.")
    method: str
    params: dict[str, Any] | None = None
    status: Status | None = None
    value: Any = None
    raw: dict[str, Any] | None = None
    tools: list[StoredTool] | None = None


class Cassette(StrictModel):
    version: Literal[1]
    case: str
    conversation: str | None = Field(None, description="A digest of what the case sends, to find it under a new id.")
    now: str
    recorded_on: Day | None = Field(None, description="By the real clock, in UTC.")
    identity: Identity | None = None
    model: list[ModelExchange] = Field(default_factory=list)
    user: list[ModelExchange] | None = Field(None, description="Those of the model that played the user.")
    calls: list[StoredCall] = Field(default_factory=list)
    batch_sizes: list[int] = Field(default_factory=list, description="How many calls the agent issued at a time.")
    latencies_ms: list[Amount | None] = Field(default_factory=list, description="Of the agent's own steps.")
    tools: list[StoredTool] = Field(default_factory=list)
    introduction: dict[str, Any] | None = Field(None, description="The real servers' capabilities and instructions.")
    messages: list[StoredMessage] | None = None
    protected: list[Protected] = Field(default_factory=list)
    state: Any = None
    twins: list[Twin] | None = None
