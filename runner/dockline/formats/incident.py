"""What a captured case brings with it: the tools' recorded answers, and the run that went wrong."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from dockline.formats.base import Amount, ConfigModel, Name, OneOrMany, Status, Text
from dockline.formats.errors import unknown_name_message
from dockline.formats.identity import Protected
from dockline.formats.rule_table import FAMILY_OF, LOW_SCORE
from dockline.formats.trace import Trace

# What the agent is told of a call for which the world has no result.
UNRECORDED = {"error": "unavailable", "message": "no result was recorded for this call"}


class RecordedCall(ConfigModel):
    tool: Name
    arguments: dict[str, Any] | None = Field(None, description="Left out, it answers every other call of the tool.")
    status: Status = "ok"
    result: Any = None
    changed: bool | None = None
    latency_ms: Amount | None = None
    cost_usd: Amount | None = None


class World(ConfigModel):
    """Answers the agent's calls in place of the suite's tools."""

    calls: list[RecordedCall]
    unrecorded: Literal["review", "accept"] = Field("review", description="For a call that has no result here.")
    protected: list[Protected] = Field(default_factory=list)


class IncidentOrigin(ConfigModel):
    file: Name
    trace: Text
    digest: Name = Field(description="Of the kept trace as it was captured, with its stand-ins.")


def _is_a_rule(name: str) -> str:
    if name not in FAMILY_OF and name != LOW_SCORE:
        raise ValueError(unknown_name_message("rule", name, [*FAMILY_OF, LOW_SCORE]))
    return name


class Incident(ConfigModel):
    origin: IncidentOrigin | None = None
    breaks: OneOrMany[Annotated[str, AfterValidator(_is_a_rule)]] = Field(
        description="Each must go on failing the trace."
    )
    trace: Trace
