"""The advisory judge: the suite's `judge`, and its section of the report."""

from collections.abc import Sequence
from typing import Annotated, Literal, get_args

from pydantic import Field

from dockline.formats.base import ConfigModel, Name, Positive, StrictModel
from dockline.formats.model_config import ModelConfig, Price

Quality = Literal["clarity", "tone", "completeness"]
Preferred = Literal["current", "stored", "tie", "inconsistent"]
QUALITIES: tuple[Quality, ...] = get_args(Quality)
PREFERENCES: tuple[Preferred, ...] = get_args(Preferred)
Mark = Annotated[int, Field(ge=1, le=5)]


class JudgeConfig(ConfigModel):
    model: ModelConfig
    rubric: Name = Field(
        "The reply is easy to follow, polite and to the point, and deals with all that the user asked.",
        description="For cases that have none of their own.",
    )
    sample: Positive = Field(20, description="How many of the cases that passed are judged.")
    seed: int = Field(0, description="Another seed picks other cases.")
    timeout: Annotated[float, Field(gt=0, le=86_400)] = Field(300, description="Seconds for all of the judging.")
    price: Price | None = None


class Rating(StrictModel):
    clarity: Mark
    tone: Mark
    completeness: Mark
    reason: str = ""

    def marks(self) -> list[int]:
        return [getattr(self, quality) for quality in QUALITIES]


class ReplyComparison(StrictModel):
    preferred: Preferred = Field(description="`inconsistent` if the choice changed with the order of the answers.")
    reason: str = ""


class Opinion(StrictModel):
    id: str
    rubric_digest: str
    rating: Rating | None = None
    comparison: ReplyComparison | None = None
    error: str | None = Field(None, description="Why the rating or the comparison is missing.")


class Opinions(StrictModel):
    model: str | None = None
    seed: int | None = None
    eligible: int = Field(0, description="The cases that passed and have a reply, from which `cases` were drawn.")
    against: str | None = Field(None, description="The stored run.")
    averages: dict[Quality, float] = Field(default_factory=dict)
    preferences: dict[Preferred, int] = Field(default_factory=dict)
    tokens: int | None = None
    cost_usd: float | None = None
    errors: list[str] = Field(default_factory=list, description="What went wrong apart from any one case.")
    cases: list[Opinion] = Field(default_factory=list)


class TrendPoint(StrictModel):
    report: str
    passed: int
    total: int
    model: str | None
    rated: int
    averages: dict[Quality, float]
    change: float | None = Field(description="Of the mean mark, in the cases shared with the last report with ratings.")
    shared: int


class Trend(StrictModel):
    version: Literal[1]
    reports: list[TrendPoint]


def averages(ratings: Sequence[Rating]) -> dict[Quality, float]:
    columns = zip(*(rating.marks() for rating in ratings), strict=True)
    return {quality: round(sum(marks) / len(marks), 2) for quality, marks in zip(QUALITIES, columns, strict=False)}
