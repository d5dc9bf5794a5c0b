"""What a captured case brings with it: the tools' recorded answers, and the run that went wrong."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from dockline.model.base import Amount, Authored, Many, Name, Status, Text
from dockline.model.catalog import FAMILY_OF, LOW_SCORE
from dockline.model.identity import Protected
from dockline.model.problems import unknown
from dockline.model.trace import Trace


class RecordedCall(Authored):
    tool: Name
    arguments: dict[str, Any] | None = Field(None, description="Left out, it answers every other call of the tool.")
    status: Status = "ok"
    result: Any = None
    changed: bool | None = None
    latency_ms: Amount | None = None
    cost_usd: Amount | None = None


class World(Authored):
    """Answers the agent's calls in place of the suite's tools."""

    calls: list[RecordedCall]
    unrecorded: Literal["review", "accept"] = Field("review", description="For a call that has no result here.")
    protected: list[Protected] = Field(default_factory=list)


class IncidentOrigin(Authored):
    file: Name
    trace: Text
    digest: Name = Field(description="Of the kept trace as it was captured, with its stand-ins.")


def _is_a_rule(name: str) -> str:
    if name not in FAMILY_OF and name != LOW_SCORE:
        raise ValueError(unknown("rule", name, [*FAMILY_OF, LOW_SCORE]))
    return name


class Incident(Authored):
    origin: IncidentOrigin | None = None
    breaks: Many[Annotated[str, AfterValidator(_is_a_rule)]] = Field(description="Each must go on failing the trace.")
    trace: Trace
