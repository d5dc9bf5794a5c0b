"""What loosens each field of a policy."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from dockline.formats import policy as p
from dockline.formats.identity import Protected
from dockline.formats.rule_table import DEFAULT_WEIGHTS
from dockline.gate.loosening import walk as w
from dockline.gate.loosening.schemas import openings
from dockline.gate.loosening.walk import Comparator, FieldChange, FieldPair


def schema(*, closes: bool) -> Comparator:
    def check(pair: FieldPair) -> Iterator[FieldChange]:
        for route in openings(pair.before, pair.after, closes=closes):
            part = pair
            for name in map(str, route):
                sides = (side.get(name) if isinstance(side, dict) else None for side in (part.before, part.after))
                part = part.inside(name, *sides)
            yield part.loosened("may now accept more")

    return w.optional(check)


def policy_loosenings(pair: FieldPair) -> Iterator[FieldChange]:
    """`tools` and `score.weights` depend on other keys, so they are compared here."""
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
    if old.score.fail_under:
        weights = (DEFAULT_WEIGHTS | each.score.weights for each in (old, new))
        yield from w.by_name(w.any_change)(pair.inside("score", None, None).inside("weights", *weights))


def _tenancy(pair: FieldPair) -> Iterator[FieldChange]:
    # Even a new clause exempts its `except_roles` from other rules.
    before = pair.before or p.Tenancy(fields=pair.after.fields, bound_by=pair.after.bound_by)
    yield from w.optional(w.fields)(replace(pair, before=before))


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
        **dict.fromkeys(("schema_link", "name", "description", "tools"), w.free),
        **dict.fromkeys(("version", "error_result", "verbatim_patterns"), w.any_change),
        **dict.fromkeys(("budgets", "retries", "completion", "score"), w.fields),
        **dict.fromkeys(("required_tools", "forbidden_tools"), w.none_dropped),
        "unlisted_tools": w.stays("deny"),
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
        "roles": w.only_these,
        "limits": w.each_kept(_limit_label),
        "sourced": w.each_kept(lambda each: each.field),
        "untrusted": w.none_dropped,
        "after": w.each_kept(_joined, w.none_added),
        "confirm": w.optional(w.fields),
        "idempotent": w.stays_off,
        "min_calls": w.floor,
        "max_calls": w.ceiling,
    },
    p.Limit: {"except_roles": w.none_added, "arguments_schema": schema(closes=False), "sum": w.optional(w.fields)},
    p.Sum: {"field": w.any_change, "per": w.any_change, "max": w.ceiling},
    p.Sourced: {"field": w.any_change, "spelling": w.any_change, "on_miss": w.stays("fail")},
    p.Confirm: {"regex": w.any_change, "unless": _finds_as_much, "shown": w.none_dropped, "on_miss": w.stays("fail")},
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
