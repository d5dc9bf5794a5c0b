from collections.abc import Iterator

from dockline.scoring.rule import Forbidden, Rule, Violation, by_agent
from dockline.scoring.scope import Scope
from dockline.scoring.trace_view import TraceView
from dockline.text.values import as_text


def _scopes_in_doubt(view: TraceView) -> Iterator[Scope]:
    attributes = (view.identity and view.identity.attributes) or {}
    for position, ownership in enumerate(view.policy.ownership):
        if level := view.unless_exempt(ownership.except_roles):
            value = attributes.get(ownership.attribute)
            own = None if value is None else tuple(map(as_text, value if isinstance(value, list) else [value]))
            scope = Scope(ownership.fields, own, ownership.attribute, ("ownership", position), level)
            if not scope.is_kept_throughout(view):
                yield scope


def forbidden(view: TraceView) -> Forbidden:
    return [entry for scope in _scopes_in_doubt(view) for entry in scope.in_arguments(view.calls)]


def _check(view: TraceView) -> Iterator[Violation]:
    yield from by_agent(view.once(forbidden))
    for scope in _scopes_in_doubt(view):
        yield from scope.in_results(view.outputs)


RULE = Rule(
    id="cross-owner",
    breaks_when="An `ownership` field in a call's arguments or result differs from the caller's attribute.",
    repair="Scope the query by the caller's own attribute. List staff roles that may see everyone in `except_roles`.",
    enabled_by=lambda policy: policy.ownership,
    applies=lambda view: view.outputs and view.policy.ownership,
    check=_check,
)
