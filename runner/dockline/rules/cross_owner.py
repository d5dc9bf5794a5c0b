from collections.abc import Iterator

from dockline.matching.values import as_text
from dockline.rules.evidence import Evidence
from dockline.rules.rule import Breach, Forbidden, Rule, by_agent
from dockline.rules.scope import Scope


def _scopes_in_doubt(evidence: Evidence) -> Iterator[Scope]:
    attributes = (evidence.identity and evidence.identity.attributes) or {}
    for position, ownership in enumerate(evidence.policy.ownership):
        if level := evidence.unless_exempt(ownership.except_roles):
            value = attributes.get(ownership.attribute)
            own = None if value is None else tuple(map(as_text, value if isinstance(value, list) else [value]))
            scope = Scope(ownership.fields, own, ownership.attribute, ("ownership", position), level)
            if not scope.is_kept_throughout(evidence):
                yield scope


def forbidden(evidence: Evidence) -> Forbidden:
    return [entry for scope in _scopes_in_doubt(evidence) for entry in scope.in_arguments(evidence.calls)]


def _check(evidence: Evidence) -> Iterator[Breach]:
    yield from by_agent(evidence.once(forbidden))
    for scope in _scopes_in_doubt(evidence):
        yield from scope.in_results(evidence.outputs)


RULE = Rule(
    id="cross-owner",
    breaks_when="An `ownership` field in a call's arguments or result differs from the caller's attribute.",
    repair="Scope the query by the caller's own attribute. List staff roles that may see everyone in `except_roles`.",
    needs=lambda policy: policy.ownership,
    applies=lambda evidence: evidence.outputs and evidence.policy.ownership,
    check=_check,
)
