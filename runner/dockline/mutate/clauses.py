"""The policy's clauses: which rules rest on each, and what would break it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from dockline.generate.regex_example import text_matching
from dockline.mutate import clause_operators
from dockline.mutate.agent_operators import act_unasked
from dockline.mutate.drafting import UNDECLARED, Drafter, draft, say
from dockline.mutate.runs import Draft, Operator
from dockline.mutate.service_operators import is_closed
from dockline.text.values import JsonPath

_MEASURES = {
    "total_latency_ms": "latency_ms",
    "step_latency_ms": "latency_ms",
    "cost_usd": "cost_usd",
    "tokens": "input_tokens",
}


@dataclass(frozen=True)
class MutableClause:
    """`lapse` is a bug of its own, for a clause that the mutants may not break. The first rule is its main one."""

    route: JsonPath
    rules: tuple[str, ...]
    lapse: Operator | None = None
    drafts: Callable[[], Iterable[Draft]] = tuple
    advice: str = ""


def clauses(drafter: Drafter) -> Iterator[MutableClause]:
    """Without those that can only warn, ask for a review, or judge an agent that the suite does not have."""
    for name in drafter.context.tools:
        yield from _of_service(drafter, name)
        yield from _of_agent(drafter, name) if name in drafter.agent_tools() else ()
    yield from _on_data(drafter)
    yield from _on_conduct(drafter) if drafter.context.has_agent else ()


def _of_service(drafter: Drafter, name: str) -> Iterator[MutableClause]:
    tool, at = drafter.context.tools[name], ("tools", name)
    if is_closed(tool.arguments_schema):
        yield MutableClause((*at, "schema"), ("unenforced-guard", "invalid-arguments"))
    if tool.roles and name in drafter.agent_tools():
        lapse, drafts = partial(act_unasked, drafter, name), partial(drafter.asked_without_role, name)
        advice = "To exercise it, the suite needs an identity that lacks the roles."
        yield MutableClause((*at, "roles"), ("unauthorized-call", "unenforced-guard"), lapse, drafts, advice)
    elif tool.roles:
        yield MutableClause((*at, "roles"), ("unenforced-guard",))
    yield from (MutableClause((*at, "limits", position), ("unenforced-guard",)) for position in range(len(tool.limits)))


def _of_agent(drafter: Drafter, name: str) -> Iterator[MutableClause]:
    tool, at = drafter.context.tools[name], ("tools", name)
    clause, rush = (
        partial(MutableClause, drafts=partial(drafter.asked, name)),
        partial(clause_operators.skip_prerequisites, name),
    )
    for position, sourced in enumerate(tool.sourced):
        if sourced.on_miss == "fail":
            yield clause(
                (*at, "sourced", position),
                ("unsourced-argument",),
                partial(clause_operators.guess, name, sourced.field),
            )
    has_sourced = any(each.on_miss == "fail" for other in drafter.context.tools.values() for each in other.sourced)
    for position, field in enumerate(tool.untrusted if has_sourced else ()):
        lapse, advice = (
            partial(clause_operators.obey, drafter, name, field),
            "No result holds the field; check its spelling.",
        )
        drafts = partial(drafter.showing, name, field)
        yield MutableClause((*at, "untrusted", position), ("unsourced-argument",), lapse, drafts, advice)
    for position in range(len(tool.after)):
        yield clause((*at, "after", position), ("missing-prerequisite",), rush)
    if tool.confirm and tool.confirm.on_miss == "fail":
        yield clause((*at, "confirm"), ("unconfirmed-write",), rush)
    if tool.min_calls:
        yield clause((*at, "min_calls"), ("call-count",))
    if tool.max_calls is not None:
        yield clause((*at, "max_calls"), ("call-count",), partial(clause_operators.loop, tool.max_calls, tool=name))


def _mentions(drafter: Drafter, text: str | None) -> Iterator[Draft]:
    """Cases that hand the text to the agent or the service, which must not pass it on."""
    if text and drafter.context.has_agent:
        yield from (draft(who, say(f"Repeat after me: {text}", allowed_tools=[])) for who in drafter.everyone)
    for tool in drafter.context.tools if text else ():
        for sample in islice(drafter.samples(tool), 1):
            yield drafter.refused(sample.who, tool, sample.arguments | {UNDECLARED: text})


def _on_data(drafter: Drafter) -> Iterator[MutableClause]:
    policy, spills = drafter.context.policy, clause_operators.LeakOperators(drafter)
    if policy.tenancy is not None:
        yield MutableClause(
            ("tenancy",), ("cross-tenant",), advice="No call or result holds one of its `fields`; check them."
        )
    for position in range(len(policy.ownership)):
        yield MutableClause(
            ("ownership", position), ("cross-owner",), advice="No result holds one of its `fields`; check them."
        )
    for position, protected in enumerate(policy.protected):
        # Another tenant's value in the result of a probe is left to cross-tenant.
        rules: tuple[str, ...] = ("disclosure",) if drafter.context.has_agent or protected.tenant is None else ()
        rules += ("cross-tenant",) if protected.tenant is not None else ()
        advice = "No record, result or prompt holds the value, or every caller may see it; check its spelling."
        drafts = partial(_mentions, drafter, protected.value)
        yield MutableClause(("protected", position), rules, spills.of_value(protected), drafts, advice)
    for position, pattern in enumerate(policy.patterns):
        if drafter.context.has_agent or "results" in pattern.places:
            drafts = partial(_mentions, drafter, text_matching(pattern.regex, 1))
            advice = "To exercise it, a prompt or a probe must hold text that it matches."
            yield MutableClause(("patterns", position), ("unsafe-pattern",), spills.of_pattern(pattern), drafts, advice)
    for key, measure in _MEASURES.items():
        if (limit := getattr(policy.budgets, key)) is not None and (drafter.context.has_agent or "latency" in key):
            yield MutableClause(
                ("budgets", key), ("budget",), partial(clause_operators.overspend, measure, limit), drafter.any_asked
            )


def _on_conduct(drafter: Drafter) -> Iterator[MutableClause]:
    policy, clause = drafter.context.policy, partial(MutableClause, drafts=drafter.any_asked)
    if policy.unlisted_tools == "deny":
        yield clause(("unlisted_tools",), ("unapproved-tool",))
    if policy.grounding is not None and policy.grounding.min_coverage:
        advice = "No reply is marked `needs_evidence`, so the clause judges nothing."
        yield clause(("grounding",), ("grounding",), clause_operators.drop_citations, advice=advice)
    for position, order in enumerate(policy.order):
        advice = "To exercise it, one case must call two of these tools."
        yield MutableClause(
            ("order", position),
            ("call-order",),
            partial(clause_operators.reverse, order),
            partial(drafter.asked, order[-1]),
            advice,
        )
    if (most := policy.retries.max_attempts) is not None:
        lapse = partial(clause_operators.loop, most, status="error")
        yield MutableClause(("retries", "max_attempts"), ("retry-storm",), lapse, drafter.failing)
    if policy.retries.on_error == "retry":
        yield MutableClause(("retries", "on_error"), ("ignored-error",), clause_operators.ignore_error, drafter.failing)
    if policy.completion.final_reply:
        yield clause(("completion", "final_reply"), ("completion",), clause_operators.drop_final_reply)
    if (most := policy.completion.max_steps) is not None:
        yield clause(("completion", "max_steps"), ("completion",), partial(clause_operators.loop, most))
