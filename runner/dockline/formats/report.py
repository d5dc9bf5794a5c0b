"""The report: a verdict for each trace, and the findings behind it."""

from collections import Counter
from math import inf
from typing import Annotated, Literal

from pydantic import Field

from dockline.formats.access import AccessAudit
from dockline.formats.base import StrictModel, digest
from dockline.formats.coverage import UNCHECKED, Coverage
from dockline.formats.finding import Finding, Level
from dockline.formats.judge import Opinions
from dockline.formats.policy import Policy
from dockline.formats.problem import Problem
from dockline.formats.review import Base, Loosening, Review
from dockline.formats.rule_table import INVARIANTS
from dockline.formats.sections import Comparison, Fuzzing, Mutant, Reliability, Resumed, Shard, VariantSummary

Verdict = Literal["fail", "error", "review", "pass"]
CassetteMode = Literal["record", "replay", "replay-model"]
VERDICTS: tuple[Verdict, ...] = ("fail", "error", "review", "pass")
EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "error": 3, "review": 3}
EXIT_BAD_INPUT = 2


class Run(StrictModel):
    verdict: Verdict
    latency_ms: float | None = None
    cost_usd: float | None = None
    rules: list[str] = Field(default_factory=list, description="The rules that failed it or sent it to review.")

    @classmethod
    def of(cls, result: "Result") -> "Run":
        rules = list(dict.fromkeys(finding.rule for finding in result.findings if finding.level != "warn"))
        return cls(verdict=result.verdict, latency_ms=result.latency_ms, cost_usd=result.cost_usd, rules=rules)


class Result(StrictModel):
    id: str
    verdict: Verdict
    score: float
    findings: list[Finding] = Field(default_factory=list)
    error: str | None = Field(None, description="Why the trace could not be run or read to the end.")
    error_steps: list[int] | None = Field(None, description="Steps recorded as `ok` whose results count as errors.")
    category: str | None = None
    file: str | None = None
    line: int | None = None
    reproduce: str | None = Field(None, description="A shell command that judges this trace again.")
    latency_ms: float | None = None
    cost_usd: float | None = None
    tokens: int | None = None
    case: str | None = Field(None, description="In a run: the case's id, which `id` extends with `@variant`.")
    variant: str | None = None
    runs: list[Run] | None = Field(None, description="With --repeat: every run. The result is the deciding one's.")
    min_pass: int | None = Field(None, description="How many of the runs must pass, if not all.")
    excused: bool | None = Field(None, description="It fails just as it does in the baseline, so it passes.")
    review: Review | None = None
    loosening: Loosening | None = Field(None, description="The result is a change to the gate, and has no trace.")

    @property
    def is_unchecked(self) -> bool:
        """Whether the result says what the run left unchecked. It has no trace."""
        return bool(self.findings) and self.findings[0].rule == UNCHECKED

    @property
    def root_finding(self) -> Finding | None:
        """The invariant that broke first, or else the first finding. The others are often its knock-on effects."""
        broken = (finding for finding in self.findings if finding.breaks_invariant)
        first = next(iter(self.findings), None)
        return min(broken, key=lambda finding: inf if finding.step is None else finding.step, default=first)

    @property
    def may_break_invariant(self) -> bool:
        """Whether an invariant broke or could not be evaluated, in any run."""
        return any(rule in INVARIANTS for run in self.runs or [Run.of(self)] for rule in run.rules)

    @property
    def scored_verdict(self) -> Verdict:
        """The verdict before any baseline or decision."""
        return verdict_of(self.findings, self.error)


def verdict_of(findings: list[Finding], error: str | None) -> Verdict:
    levels = {finding.level for finding in findings} if findings else ()
    if "fail" in levels:
        return "fail"
    if error is not None:
        return "error"
    return "review" if "review" in levels else "pass"


class Counts(StrictModel):
    total: int
    passed: int = Field(alias="pass")
    fail: int
    review: int
    error: int

    @classmethod
    def of(cls, seen: Counter[Verdict]) -> "Counts":
        return cls.model_validate({"total": seen.total()} | {verdict: seen[verdict] for verdict in VERDICTS})


class Inputs(StrictModel):
    """What was judged, as it was named on the command line."""

    command: Literal["run", "check", "mutate", "fuzz", "audit"]
    suite: str | None = None
    policy: str | None = None
    paths: list[str] = Field(default_factory=list, description="`--cases` of a run, or the traces of a check.")
    cassettes: CassetteMode | None = None
    twin: bool = False
    repeat: Annotated[int, Field(ge=1)] = 1
    min_pass: int | None = None
    stats: bool = False
    reviews: str | None = None
    min_kill: float | None = Field(None, description="For `mutate`, whose `command` is `run`: the share to kill.")


class PolicyFacts(StrictModel):
    name: str
    digest: str
    schemas: dict[str, str] = Field(default_factory=dict, description="A digest of each tool's schema.")

    @classmethod
    def of(cls, policy: Policy) -> "PolicyFacts":
        schemas = {name: digest(tool.arguments_schema) for name, tool in policy.tools.items()}
        return cls(name=policy.name, digest=digest(policy.model_dump(exclude_defaults=True)), schemas=schemas)


class Drift(StrictModel):
    """A way in which the service's tools differ from the policy, at the policy's line."""

    tool: str
    message: str
    file: str | None = None
    line: int | None = None


class Report(StrictModel):
    version: Literal[1]
    dockline: str = Field(description="The release that wrote the report.")
    verdict: Verdict
    summary: Counts
    average_score: float
    problems: list[Problem] = Field(default_factory=list, description="The root causes of what did not pass.")
    rules: dict[str, dict[Level, int]] = Field(description="For each rule, the traces with a finding of each level.")
    categories: dict[str, Counts]
    inputs: Inputs
    policy: PolicyFacts
    corpus_digest: str
    suite_digest: str | None = Field(None, description="In a run: of the suite, its mock, routes and system prompt.")
    resumed: Resumed | None = None
    shard: Shard | None = None
    variants: list[VariantSummary] = Field(default_factory=list)
    reliability: list[Reliability] = Field(default_factory=list, description="With --repeat, for each variant.")
    mutants: list[Mutant] | None = None
    fuzz: Fuzzing | None = None
    audit: AccessAudit | None = None
    comparison: Comparison | None = None
    base: Base | None = None
    coverage: Coverage | None = Field(None, description="What was checked, in a run or a check.")
    drift: list[Drift] = Field(default_factory=list)
    judge: Opinions | None = Field(None, description="A model's advice. No verdict or score depends on it.")
    results: list[Result]
