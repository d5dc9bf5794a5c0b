"""The `mutants` of a report."""

from pydantic import Field

from dockline.formats.base import StrictModel


class Suggestion(StrictModel):
    case: str = Field(description="The case's id. Survivors that one case kills share it.")
    yaml: str = Field(description="The case, as an entry of a case file.")
    verified: bool = Field(description="It was run: it passes on the intact system, and kills the mutant.")


class Mutant(StrictModel):
    id: str
    killed: bool
    cases: list[str] = Field(description="The cases that caught it; for a rule or a clause, the first five.")
    rules: list[str] = Field(description="The expected rules that fired.")
    description: str = ""
    expected_rules: list[str] = Field(default_factory=list, description="Only these count as a kill.")
    occasions: int = Field(0, description="How many cases the mutant changed.")
    file: str | None = Field(None, description="With `line`: the guard's file, or the policy's clause.")
    line: int | None = None
    suggestion: Suggestion | None = None
    advice: str | None = Field(None, description="For a survivor with no verified case: what else to do.")
