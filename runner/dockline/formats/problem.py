"""A problem: the results that have one root cause."""

from typing import Literal

from pydantic import Field

from dockline.formats.base import StrictModel

MAX_RESULTS_LISTED = 1000


class Problem(StrictModel):
    rule: str = Field(description="The rule of the root cause, or `error` for runs that did not finish.")
    tool: str | None = None
    requirement: str | None = Field(None, description="The business rule's name, if it is one.")
    clause: str | None = Field(None, description="A path into the policy, for a clause of one tool or a business rule.")
    verdict: Literal["fail", "error", "review"]
    message: str = Field(description="What happened in the first result.")
    count: int = Field(description="How many results it has.")
    results: list[str] = Field(description=f"The ids of the first {MAX_RESULTS_LISTED:,} results.")
    knock_on: dict[str, int] = Field(default_factory=dict, description="How many results broke each other rule.")
