"""Converts a policy of agent-reliability-harness to a native one that gives the same verdicts."""

from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from dockline.formats.loaders.arh_format import HarnessArgument, HarnessPolicy, HarnessTool, misplaced_keys
from dockline.formats.loaders.documents import Source
from dockline.formats.loaders.validation import field_errors
from dockline.text.python_regex import as_schema_pattern
from dockline.text.values import JsonPath, canonical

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


def converted(source: Source) -> Source:
    """Returns a source with the native policy and the original's line numbers. Raises InputError."""
    misplaced = list(misplaced_keys(source.data))
    try:
        policy = HarnessPolicy.model_validate(source.data)
    except ValidationError as error:
        source.refuse([*misplaced, *field_errors(error, HarnessPolicy, source.data)])
        raise
    source.refuse([*misplaced, *policy.mistakes()])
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
