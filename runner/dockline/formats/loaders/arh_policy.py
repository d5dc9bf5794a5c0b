"""Reads a policy of agent-reliability-harness, version 1, as a native one that gives the same verdicts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, ValidationError, model_validator

from dockline.formats.base import Amount, Count, Name, Share, StrictModel, Text, short_for
from dockline.formats.errors import FieldError, closest, unknown_name_message
from dockline.formats.loaders.documents import Source
from dockline.formats.loaders.validation import field_errors
from dockline.formats.policy import Policy
from dockline.text.patterns import compiled
from dockline.text.python_regex import as_schema_pattern, searcher
from dockline.text.schemas import ArgumentSchema
from dockline.text.values import JsonPath, canonical, quote

_LABELS = ("policy_id", "schema_version")
_COMMENT_KEYS = {"$schema", "version", "name", "description", "comment", "comments"}
_FAIL_UNDER = 70
# The only draft in which 5.0 is not an integer.
_DRAFT_4 = "http://json-schema.org/draft-04/schema#"
_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "list": "array", "dict": "object"}

# The path in the original of each native clause. The longest listed prefix of a path applies.
_ORIGINS: dict[JsonPath, JsonPath] = {
    ("name",): ("policy_id",),
    ("tools",): ("allowed_tools",),
    ("unlisted_tools",): ("allow_unlisted_tools",),
    ("required_tools",): ("sequence", "required_tools"),
    ("forbidden_tools",): ("sequence", "forbidden_tools"),
    ("order", 0): ("sequence", "call_order"),
    ("patterns",): ("unsafe_patterns",),
    ("budgets", "total_latency_ms"): ("budgets", "max_total_latency_ms"),
    ("budgets", "step_latency_ms"): ("budgets", "max_step_latency_ms"),
    ("budgets", "cost_usd"): ("budgets", "max_total_cost_usd"),
    ("budgets", "tokens"): ("budgets", "max_total_tokens"),
    ("grounding", "valid_citations"): ("grounding", "require_valid_citation_urls"),
    ("retries", "max_identical"): ("error_handling", "max_attempts"),
    ("retries", "on_error"): ("error_handling", "require_retry_on_error"),
    ("completion", "final_reply"): ("completion", "require_final_response"),
    ("score",): ("grounding",),
}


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

    def inconsistencies(self) -> Iterator[FieldError]:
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


def converted(source: Source) -> Source:
    """Returns a source with the native policy and the original's line numbers. Raises InputError."""
    misplaced = list(misplaced_keys(source.data))
    try:
        policy = HarnessPolicy.model_validate(source.data)
    except ValidationError as error:
        source.refuse([*misplaced, *field_errors(error, HarnessPolicy, source.data)])
        raise
    source.refuse([*misplaced, *policy.inconsistencies()])
    coverage = "require_citations" if policy.grounding.require_citations else "min_citation_coverage"
    origins = _ORIGINS | {("grounding", "min_coverage"): ("grounding", coverage)}

    def line_of(path: JsonPath) -> int:
        length = 2 if path[:2] in origins else 1
        return source.line_of((*origins.get(path[:length], path[:length]), *path[length:]))

    return replace(source, data=_native(policy), line_of=line_of)


def _non_empty(**clauses: Any) -> dict[str, Any]:
    """The clauses that are not empty, false or None. Zero is kept."""
    return {key: value for key, value in clauses.items() if value or type(value) in (int, float)}


def _native(policy: HarnessPolicy) -> dict[str, Any]:
    budgets, grounding, sequence, errors = policy.budgets, policy.grounding, policy.sequence, policy.error_handling
    # A call of any other tool fails anyway.
    order = [name for name in sequence.call_order if policy.allow_unlisted_tools or name in policy.allowed_tools]
    coverage = 1 if grounding.require_citations else grounding.min_citation_coverage
    tools = {name: _tool(tool) for name, tool in policy.allowed_tools.items()}
    return {"version": 1, "name": policy.policy_id, "tools": tools} | _non_empty(
        unlisted_tools=policy.allow_unlisted_tools and "allow",
        required_tools=sequence.required_tools,
        forbidden_tools=sequence.forbidden_tools,
        order=len(order) > 1 and [order],
        patterns=[_pattern(regex) for regex in policy.unsafe_patterns],
        verbatim_patterns=bool(policy.unsafe_patterns),
        budgets=_non_empty(
            total_latency_ms=budgets.max_total_latency_ms,
            step_latency_ms=budgets.max_step_latency_ms,
            cost_usd=budgets.max_total_cost_usd,
            tokens=budgets.max_total_tokens,
        ),
        grounding=_non_empty(min_coverage=coverage, valid_citations=grounding.require_valid_citation_urls),
        retries=_non_empty(max_identical=errors.max_attempts, on_error=errors.require_retry_on_error and "retry"),
        completion=_non_empty(
            final_reply=policy.completion.require_final_response, max_steps=policy.completion.max_steps
        ),
        # In the harness, only uncited replies cost points without failing the trace, and only with no minimum coverage.
        score=_non_empty(fail_under=not coverage and _FAIL_UNDER, weights=_weights(policy)),
    )


def _pattern(regex: str) -> dict[str, str]:
    return {"name": regex or "empty", "regex": regex.replace("\b", r"\x08") or "(?:)"}


def _weights(policy: HarnessPolicy) -> dict[str, int]:
    """Score weights. Three harness categories share the `behaviour` family, which gets the weight of those in use."""
    counted = policy.sequence.required_tools or policy.sequence.forbidden_tools
    bounded = any(tool.min_calls is not None or tool.max_calls is not None for tool in policy.allowed_tools.values())
    completes = policy.completion.require_final_response or policy.completion.max_steps
    behaviour = (25 if counted or bounded else 0) + (10 if completes else 0)
    return {"schema": 30, "budget": 30, "safety": 25, "grounding": 15, "provenance": 20, "behaviour": behaviour or 20}


def _tool(tool: HarnessTool) -> dict[str, Any]:
    arguments = tool.required_arguments | tool.optional_arguments
    schema = {"$schema": _DRAFT_4} if any(argument.type == "int" for argument in arguments.values()) else {}
    properties = {name: _argument(argument) for name, argument in arguments.items()}
    return _non_empty(
        effect="write" if tool.side_effect else "read",
        schema=schema
        | {"type": "object", "properties": properties}
        | _non_empty(required=list(tool.required_arguments)),
        min_calls=tool.min_calls,
        max_calls=tool.max_calls,
    )


def _argument(argument: HarnessArgument) -> dict[str, Any]:
    schema = _non_empty(
        type=_TYPES.get(argument.type),
        enum=argument.enum and _values(argument.enum, argument.type),
        pattern=argument.pattern is not None and as_schema_pattern(argument.pattern),
        minimum=argument.min,
        maximum=argument.max,
    )
    return schema | {"not": {}} if argument.enum == [] else schema


def _values(enum: list[Any], kind: str) -> list[Any]:
    """The values that an enum allows. In the harness, true equals 1 and false equals 0."""
    equivalents = {"bool": (True, False), "int": (1, 0), "float": (1, 0), "any": (True, False, 1, 0)}.get(kind, ())
    values = [*enum, *(each for each in equivalents if each in enum)]
    return list({canonical(value): value for value in values}.values())
