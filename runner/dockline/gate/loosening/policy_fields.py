"""Says what loosens each field of a policy, including its JSON Schemas."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from dockline.formats import policy as p
from dockline.formats.identity import Protected
from dockline.formats.requirements import Requirement
from dockline.formats.rule_table import DEFAULT_WEIGHTS
from dockline.gate.loosening import walk as w
from dockline.gate.loosening.walk import Comparator, FieldChange, FieldPair
from dockline.text.schemas import APPLICATORS, REFERENCES
from dockline.text.values import JsonPath, canonical

_NOTES = {"title", "description", "examples", "default", "$comment", "deprecated"}
_CEILINGS = {"maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"}
_FLOORS = {"minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"}
_ASSERTIONS = _CEILINGS | _FLOORS | {"type", "enum", "const", "required", "pattern", "format", "multipleOf"}

_ASSERTIONS |= {"uniqueItems", "not", "propertyNames", "dependentRequired"}
_NAMING = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
_UNORDERED = {"allOf", "anyOf", "oneOf"}
_COMPOSING = {*REFERENCES, *_UNORDERED, "if", "patternProperties", "unevaluatedProperties", "dependentSchemas"}


def _meaning(schema: Any) -> Any:
    """Without its notes, and with sets for the lists that have no order."""
    if not isinstance(schema, dict):
        return canonical(schema)
    return frozenset(_keywords(schema).items())


def _keywords(schema: dict[str, Any]) -> dict[str, Any]:
    return {key: _value(key, value) for key, value in schema.items() if key not in _NOTES and key[:2] != "x-"}


def _value(key: str, value: Any) -> Any:
    if key in _NAMING and isinstance(value, dict):
        return frozenset((name, _meaning(member)) for name, member in value.items())
    if key in ("type", "enum", "required"):
        return frozenset(map(canonical, value if isinstance(value, list) else [value]))
    if key in _UNORDERED and isinstance(value, list):
        return len(value), frozenset(map(_meaning, value))
    return _meaning(value) if key in APPLICATORS else canonical(value)


def _is_as_strict(key: str, before: Any, after: Any) -> bool:
    if key in _CEILINGS | _FLOORS and {type(before), type(after)} <= {int, float}:
        return bool(after <= before if key in _CEILINGS else after >= before)
    if key == "type":
        return bool(after <= before | ({"integer"} if "number" in before else set()))
    return bool((key == "enum" and after <= before) or (key == "required" and after >= before) or before == after)


def openings(before: Any, after: Any, *, closes: bool, at: JsonPath = ()) -> Iterator[JsonPath]:
    """`closes` says that listing `properties` refuses other fields, as in a tool's schema but not a limit's."""
    if after is False or before is True or _meaning(before) == _meaning(after):
        return
    if not isinstance(before, dict) or not isinstance(after, dict):
        yield at
        return
    old, new = _keywords(before), _keywords(after)
    is_plain = _COMPOSING.isdisjoint(old | new)
    if is_plain:
        yield from _members(before, after, closes, at)
    for key in old | new:
        if is_plain and key in ("properties", "additionalProperties"):
            continue
        if is_plain and key == "items":
            yield from openings(before.get(key, True), after.get(key, True), closes=closes, at=(*at, key))
        elif key not in new or not (_is_as_strict(key, old[key], new[key]) if key in old else key in _ASSERTIONS):
            yield (*at, key)


def _members(before: dict[str, Any], after: dict[str, Any], closes: bool, at: JsonPath) -> Iterator[JsonPath]:
    def rest(schema: dict[str, Any]) -> Any:
        return schema.get("additionalProperties", not (closes and "properties" in schema))

    def member(schema: dict[str, Any], name: str) -> Any:
        # A required field counts as declared.
        unlisted = schema.get("additionalProperties", True) if name in schema.get("required", ()) else rest(schema)
        return schema.get("properties", {}).get(name, unlisted)

    names = (name for each in (before, after) for key in ("properties", "required") for name in each.get(key) or ())
    for name in dict.fromkeys(names):
        yield from openings(member(before, name), member(after, name), closes=closes, at=(*at, "properties", name))
    yield from openings(rest(before), rest(after), closes=closes, at=(*at, "additionalProperties"))


def schema(*, closes: bool) -> Comparator:
    def check(pair: FieldPair) -> Iterator[FieldChange]:
        for path in openings(pair.before, pair.after, closes=closes):
            part = pair
            for name in map(str, path):
                sides = (side.get(name) if isinstance(side, dict) else None for side in (part.before, part.after))
                part = part.inside(name, *sides)
            yield part.loosened("may now accept more")

    return w.optional(check)


def policy_loosenings(pair: FieldPair) -> Iterator[FieldChange]:
    """`tools`, `require` and `score.weights` depend on other keys, so they are compared here."""
    yield from w.fields(pair)
    old, new = pair.before, pair.after
    tools = pair.inside("tools", old.tools, new.tools)
    for name in old.tools | new.tools:
        before, after = (
            each.tools.get(name, p.ToolPolicy() if each.unlisted_tools == "allow" else None) for each in (old, new)
        )
        if before is None:
            yield tools.inside(name, before, after).loosened("was added")
        elif after is not None:
            yield from w.fields(tools.inside(name, before, after))
    if old.require:
        from dockline.gate.loosening.requirement_fields import requirement_loosenings

        yield from requirement_loosenings(pair)
    if old.score.fail_under:
        weights = (DEFAULT_WEIGHTS | each.score.weights for each in (old, new))
        yield from w.by_name(w.any_change)(pair.inside("score", None, None).inside("weights", *weights))


def _tenancy(pair: FieldPair) -> Iterator[FieldChange]:
    # Even a new clause exempts its `except_roles` from other rules.
    before = pair.before or p.Tenancy(fields=pair.after.fields, bound_by=pair.after.bound_by)
    yield from w.optional(w.fields)(replace(pair, before=before))


def _confirm(pair: FieldPair) -> Iterator[FieldChange]:
    """`record` implies `asked: true`, and a regex may take more replies for questions than `true` does."""
    yield from w.fields(pair)
    before, after = (each.asked or each.is_strict or None for each in (pair.before, pair.after))
    if pair.before.asked or after:
        yield from w.kept(pair.inside("asked", before, after))


def _more_may_see(before: Protected, after: Protected) -> bool:
    if after.value == before.value and after.tenant is None and not after.roles:
        return False
    if after.value != before.value or (before.tenant is None and not before.roles):
        return True
    has_roles = not before.roles or (bool(after.roles) and set(after.roles or ()) <= set(before.roles))
    return not has_roles or (before.tenant is not None and str(before.tenant) != str(after.tenant))


def _is_out_of_order(before: list[str], after: list[str]) -> bool:
    return [name for name in after if name in before] != before


def _limit_label(limit: p.Limit) -> str:
    return limit.sum.field if limit.sum else _joined((limit.arguments_schema or {}).get("properties", ["any"]))


def _joined(names: Iterable[str]) -> str:
    return "+".join(sorted(names))


_finds_as_much = w.optional(w.when(lambda before, after: not f"{after}|".startswith(f"{before}|"), "changed"))

COMPARATORS: dict[type, dict[str, Comparator]] = {
    p.Policy: {
        **dict.fromkeys(("schema_link", "extend", "name", "description", "tools"), w.free),
        **dict.fromkeys(("version", "error_result", "verbatim_patterns"), w.any_change),
        **dict.fromkeys(("budgets", "retries", "completion", "score"), w.fields),
        **dict.fromkeys(("required_tools", "forbidden_tools"), w.none_dropped),
        "unlisted_tools": w.stays("deny"),
        **dict.fromkeys(("records", "let", "require"), w.free),
        "parallel_writes": w.stays("deny"),
        "assert_formats": w.stays_on,
        "tenancy": _tenancy,
        "ownership": w.each_kept(lambda each: each.attribute),
        "protected": w.each_kept(lambda each: each.value, w.when(_more_may_see, "may be seen by more callers")),
        "patterns": w.each_kept(lambda each: each.name),
        "redact": lambda pair: w.fields(
            replace(pair, before=pair.before or p.Redact(), after=pair.after or p.Redact())
        ),
        "grounding": w.optional(w.fields),
        "order": w.each_kept(_joined, w.when(_is_out_of_order, "changed")),
        "warn": w.none_added,
    },
    p.ToolPolicy: {
        "effect": w.stays("write"),
        "description": w.free,
        "arguments_schema": schema(closes=True),
        "server": w.only_these,
        "roles": w.only_these,
        "limits": w.each_kept(_limit_label),
        "sourced": w.each_kept(lambda each: each.field),
        "untrusted": w.none_dropped,
        "after": w.each_kept(_joined, w.none_added),
        "confirm": w.optional(_confirm),
        "needs_approval": w.when(lambda before, after: before and after is not True, "was turned off or narrowed"),
        "idempotent": w.stays_off,
        "returns_schema": w.stays_off,
        "min_calls": w.floor,
        "max_calls": w.ceiling,
    },
    p.Limit: {
        "description": w.free,
        "except_roles": w.none_added,
        "arguments_schema": schema(closes=False),
        "sum": w.optional(w.fields),
    },
    p.Sum: {"field": w.any_change, "per": w.any_change, "max": w.ceiling},
    p.Sourced: {"field": w.any_change, "spelling": w.any_change, "on_miss": w.stays("fail")},
    p.Confirm: {
        "regex": w.any_change,
        "unless": _finds_as_much,
        "shown": w.none_dropped,
        "asked": w.free,
        "record": w.none_dropped,
        "on_miss": w.stays("fail"),
    },
    Requirement: {
        **dict.fromkeys(("name", "description", "examples", "tools", "when", "that"), w.free),
        **dict.fromkeys(("on_miss", "on_refused"), w.stays("fail")),
        "except_roles": w.none_added,
    },
    p.Tenancy: {"except_roles": w.none_added, "fields": w.none_dropped, "bound_by": w.same_members},
    p.Ownership: {"except_roles": w.none_added, "fields": w.none_dropped, "attribute": w.any_change},
    p.Pattern: {"name": w.free, "regex": _finds_as_much, "places": w.none_dropped},
    p.Budgets: dict.fromkeys(("total_latency_ms", "step_latency_ms", "cost_usd", "tokens"), w.ceiling),
    p.Grounding: {"min_coverage": w.floor, "valid_citations": w.stays_on},
    p.Retries: {"max_attempts": w.ceiling, "max_identical": w.ceiling, "on_error": w.stays("retry")},
    p.Completion: {"final_reply": w.stays_on, "max_steps": w.ceiling},
    p.Score: {"fail_under": w.floor, "weights": w.free},
    p.Redact: {"fields": w.none_dropped, "patterns": w.none_dropped, "except_cassettes": w.stays_off},
}
