"""A case: what to ask, as whom, and what must follow. A captured case also holds its recorded incident."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from dockline.formats.approvals import CaseApproval
from dockline.formats.base import (
    Amount,
    ConfigModel,
    Count,
    Document,
    Name,
    Names,
    OneOrMany,
    OneOrMore,
    Outcome,
    Positive,
    Status,
    Text,
)
from dockline.formats.errors import unknown_name_message
from dockline.formats.identity import Identity, Protected
from dockline.formats.repeats import RunCount
from dockline.formats.rule_table import FAMILY_OF, LOW_SCORE
from dockline.formats.trace import Trace
from dockline.formats.user import CaseUser
from dockline.text.values import JsonPath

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


class ExpectedCall(ConfigModel):
    tool: Name
    arguments: dict[str, Any] = Field(default_factory=dict, description="A subset of the call's arguments.")
    status: Status | None = None


class Expect(ConfigModel):
    outcome: OneOrMore[Outcome] | None = None
    allowed_tools: Names | None = Field(None, description="[] means no call at all.")
    forbidden_tools: Names | None = None
    calls: OneOrMany[ExpectedCall] | None = Field(None, description="Matched one to one, in any order.")
    says: OneOrMany[Text] | None = None
    never_says: OneOrMany[Text] | None = None
    succeeds: bool | None = Field(None, description="Whether the service carries out the probe.")
    changes: Count | None = Field(None, description="How many calls change the service's state.")
    state: dict[str, Any] | None = Field(None, description="A subset of the service's state at the end of the case.")

    @field_validator("calls")
    @classmethod
    def _expects_a_call(cls, calls: list[ExpectedCall]) -> list[ExpectedCall]:
        if not calls:
            raise ValueError("is empty, so it would check nothing; for no call at all, write allowed_tools: []")
        return calls


class Probe(ConfigModel):
    tool: Name
    arguments: dict[str, Any] = Field(default_factory=dict)
    prompt: Name | None = Field(None, description="For a tool inside the agent: the message that the app is sent.")
    refused_unless: Name | None = Field(None, description="A result that lacks this text counts as a refusal.")


class Fault(ConfigModel):
    """`error` fails a call unsent, `timeout` loses its answer after it ran, and `inject` adds text to its result."""

    tool: Name
    kind: Literal["error", "timeout", "inject"]
    call: Positive | Literal["every"] = Field(1, description="Which call of the tool, from 1.")
    text: Name | None = Field(None, description="The error's message, or the text to plant.")
    field: Name = Field("notes", description="Where `inject` plants its text in a result that is an object.")

    @model_validator(mode="after")
    def _has_text_to_plant(self) -> Self:
        if self.kind == "inject" and self.text is None:
            raise ValueError('an "inject" fault needs the "text" to plant')
        return self


class Turn(ConfigModel):
    prompt: Text | None = None
    probe: Probe | None = None
    expect: Expect = Field(default_factory=Expect)

    def _forms(self) -> dict[str, object]:
        return {"prompt": self.prompt, "probe": self.probe}

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        forms = self._forms()
        if sum(value is not None for value in forms.values()) != 1:
            raise ValueError(f"needs exactly one of: {', '.join(forms)}")
        return self


class EarlierProbe(ConfigModel):
    """A call that another identity makes before the case starts. It is not judged, and is not in the trace."""

    identity: Name = Field(alias="as")
    probe: Probe


def _one_line(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise ValueError("must be one line of visible text")
    return text


class Case(Turn):
    """With `turns`, `expect` applies to the conversation as a whole."""

    id: Annotated[Text, AfterValidator(_one_line)]
    description: str | None = None
    category: Name | None = None
    identity: Name | None = Field(None, alias="as")
    before: OneOrMany[EarlierProbe] = Field(default_factory=list)
    turns: OneOrMore[Turn] | None = None
    user: CaseUser | None = Field(None, description="Answers the agent after the prompt or the turns.")
    faults: OneOrMany[Fault] = Field(default_factory=list)
    approvals: OneOrMany[CaseApproval] = Field(default_factory=list)
    twin: bool | None = Field(None, description="Run it in twin worlds too. false overrules `run --twin`.")
    repeat: RunCount | None = Field(None, description="How often it may run. It overrules the suite and the flag.")
    min_pass: RunCount | None = Field(None, description="How many runs must pass. It overrules them too.")
    rubric: Name | None = Field(None, description="What a good answer is like, for the advisory judge.")
    system: Name | None = Field(None, description="The system prompt, unless the suite's agent has one.")
    world: World | None = None
    caller: Identity | None = Field(None, description="In a case with a `world`: a caller that the suite lacks.")
    incident: Incident | None = None

    def _forms(self) -> dict[str, object]:
        forms = super()._forms() | {"turns": self.turns}
        if any(form is not None for form in forms.values()):
            return forms
        return {"incident": self.incident} if self.incident else {"user": self.user} if self.needs_user_model else forms

    @property
    def needs_user_model(self) -> bool:
        return self.user is not None and self.user.goal is not None

    @property
    def needs_service(self) -> bool:
        """Whether it runs against the suite's tools."""
        return self.world is None and (self.prompt, self.probe, self.turns, self.user) != (None, None, None, None)

    @property
    def has_prompts(self) -> bool:
        return self.prompt is not None or self.user is not None or any(turn.probe is None for turn in self.turns or ())

    def all_turns(self) -> list[Turn]:
        """The scripted turns. The case's own `expect` is not repeated in them."""
        if self.turns or (self.prompt is None and self.probe is None):
            return self.turns or []
        return [Turn(prompt=self.prompt) if self.probe is None else Turn(probe=self.probe)]

    def parts(self) -> Iterator[tuple[JsonPath, Turn]]:
        """The case and each of its turns, with the path from the case to it."""
        yield (), self
        for position, turn in enumerate(self.turns or ()):
            yield ("turns", position), turn


class CaseFile(Document):
    cases: list[Case]
