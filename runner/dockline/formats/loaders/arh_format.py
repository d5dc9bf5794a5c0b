"""The policy format of agent-reliability-harness, version 1."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from dockline.formats.base import Amount, Count, Name, Share, StrictModel, Text, short_for
from dockline.formats.errors import FieldError, closest, unknown_name_message
from dockline.formats.policy import Policy
from dockline.text.patterns import compiled
from dockline.text.python_regex import as_schema_pattern, searcher
from dockline.text.schemas import ArgumentSchema
from dockline.text.values import quote

_LABELS = ("policy_id", "schema_version")
_COMMENT_KEYS = {"$schema", "version", "name", "description", "comment", "comments"}


def _runnable(regex: str) -> str:
    try:
        searcher(regex)
        compiled(regex)
    except ValueError as error:
        raise ValueError(f"the pattern {quote(regex)} is refused: {error}") from None
    return regex


def _fits_schema(regex: str) -> str:
    ArgumentSchema({"pattern": as_schema_pattern(regex)})
    return regex


def _first_version(version: str) -> str:
    if version.partition(".")[0] != "1":
        raise ValueError(f"only version 1 is read, not {quote(version)}")
    return version


Regex = Annotated[str, AfterValidator(_runnable)]
Positive = Annotated[int, Field(ge=1)]


class HarnessPart(StrictModel):
    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}


class HarnessArgument(HarnessPart):
    type: Literal["str", "int", "float", "bool", "list", "dict", "any"] = "any"
    enum: list[Any] | None = None
    pattern: Annotated[Regex, AfterValidator(_fits_schema)] | None = None
    min: int | float | None = None
    max: int | float | None = None


class HarnessTool(HarnessPart):
    required_arguments: dict[str, Annotated[HarnessArgument, short_for("type")]] = Field(default_factory=dict)
    optional_arguments: dict[str, Annotated[HarnessArgument, short_for("type")]] = Field(default_factory=dict)
    side_effect: bool = False
    min_calls: Count | None = None
    max_calls: Count | None = None


class HarnessBudgets(HarnessPart):
    max_total_latency_ms: Amount | None = None
    max_step_latency_ms: Amount | None = None
    max_total_cost_usd: Amount | None = None
    max_total_tokens: Count | None = None


class HarnessGrounding(HarnessPart):
    require_citations: bool = False
    min_citation_coverage: Share = 0
    require_valid_citation_urls: bool = False


class HarnessSequence(HarnessPart):
    required_tools: list[Name] = Field(default_factory=list)
    forbidden_tools: list[Name] = Field(default_factory=list)
    call_order: list[Name] = Field(default_factory=list)


class HarnessErrorHandling(HarnessPart):
    require_retry_on_error: bool = False
    max_attempts: Positive | None = None


class HarnessCompletion(HarnessPart):
    require_final_response: bool = False
    max_steps: Positive | None = None


class HarnessPolicy(HarnessPart):
    # The format lets its top level hold keys of the user's own.
    model_config = ConfigDict(extra="ignore")

    schema_version: Annotated[Text, AfterValidator(_first_version)] = "1"
    policy_id: Annotated[Text, Field(min_length=1)]
    allow_unlisted_tools: bool = False
    allowed_tools: dict[str, HarnessTool] = Field(default_factory=dict)
    budgets: HarnessBudgets = Field(default_factory=HarnessBudgets)
    unsafe_patterns: list[Regex] = Field(default_factory=list)
    grounding: HarnessGrounding = Field(default_factory=HarnessGrounding)
    sequence: HarnessSequence = Field(default_factory=HarnessSequence)
    error_handling: HarnessErrorHandling = Field(default_factory=HarnessErrorHandling)
    completion: HarnessCompletion = Field(default_factory=HarnessCompletion)

    def mistakes(self) -> Iterator[FieldError]:
        for name, tool in self.allowed_tools.items():
            for section in ("required_arguments", "optional_arguments"):
                for key, argument in getattr(tool, section).items():
                    if None not in (argument.min, argument.max) and argument.min > argument.max:
                        yield FieldError(("allowed_tools", name, section, key), '"min" is above "max"')


def misplaced_keys(data: dict[str, Any]) -> Iterator[FieldError]:
    """Errors for top-level keys that look like misplaced or misspelled checks, and would check nothing."""
    fields = HarnessPolicy.model_fields
    sections = {name: getattr(field.annotation, "model_fields", {}) for name, field in fields.items()}
    section_of = {key: name for name, keys in sections.items() for key in keys}
    checks = [key for key in (*fields, *section_of) if key not in _LABELS]
    for key, value in data.items():
        inner = [section_of[name] for name in value if name in section_of] if isinstance(value, dict) else []
        if key in fields or key in _COMMENT_KEYS or key.startswith(("x-", "_")):
            continue
        if key in section_of:
            yield FieldError((key,), f"{quote(key)} belongs under {quote(section_of[key])}")
        elif closest(key, _LABELS, cutoff=0.85) or closest(key, checks):
            yield FieldError((key,), unknown_name_message("key", key, [*fields, *section_of]))
        elif inner:
            yield FieldError((key,), f"unknown key {quote(key)}; did you mean {quote(inner[0])}?")
        elif key in Policy.model_fields:
            yield FieldError(
                (key,), f"{quote(key)} is a key of Dockline's own policy format; convert the policy to use it"
            )
