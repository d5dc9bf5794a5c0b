"""What waits for a person, and the file that holds their decisions."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from dockline.formats.base import ConfigModel, Document, Name, StrictModel, Text

LOOSENING = "loosening"


def _is_a_day(text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError("expected a date, such as 2027-03-31") from None


def _says_something(text: str) -> str:
    if not text.strip():
        raise ValueError("is blank")
    return text


Day = Annotated[str, AfterValidator(_is_a_day)]
Words = Annotated[Text, AfterValidator(_says_something)]


class ReviewDecision(ConfigModel):
    """A person's decision on one result."""

    id: Words
    decision: Literal["accept", "reject"]
    by: Words
    why: Words
    date: Day
    expires: Day | None = Field(None, description="The last day, in UTC, on which it holds.")
    digest: Name = Field(description="Of the content that was judged.")
    covers: dict[str, Name] = Field(default_factory=dict, description="What passed thanks to a loosening.")


class ReviewsFile(Document):
    decisions: list[ReviewDecision] = Field(default_factory=list)


class SignOff(StrictModel):
    decision: Literal["accept", "reject"]
    by: str
    why: str
    date: str
    expires: str | None = None


class Review(StrictModel):
    digest: str | None = Field(None, description="What a decision is bound to. Null if none can be made.")
    earlier_digests: list[str] = Field(default_factory=list, description="The same, as release 1.0 worked it out.")
    parts: dict[str, str] | None = Field(None, description="Ids and digests, whose decisions together stand for one.")
    sign_off: SignOff | None = None
    lapsed: str | None = Field(None, description="Why the recorded decision does not hold.")


class MaskedFailure(StrictModel):
    """A case that the base's gate would have stopped."""

    id: str
    verdict: str
    findings: list[str]
    digest: str


class Loosening(StrictModel):
    """A change that lets the gate pass more than the base's does, or might."""

    before: Any = None
    after: Any = None
    hides: list[MaskedFailure] = Field(default_factory=list)
    note: str | None = None


class Base(StrictModel):
    """What `--base` named."""

    name: str
    suite: str | None = Field(None, description="What was compared, from the repository's root; for `check`, a policy.")
    first_adoption: bool = Field(False, description="The base has no suite at all or, for `check`, not that policy.")
    renames: list[str] | None = Field(None, description="Names that were replaced throughout, and loosen nothing.")
