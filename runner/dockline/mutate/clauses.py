"""How each kind of policy clause is mutated. `CLAUSES` has an entry for every clause in the rule table."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from pydantic import BaseModel

from dockline.formats.errors import InputError
from dockline.formats.rule_table import RULE_TABLE
from dockline.generate.arguments import text_matching
from dockline.generate.drafts import Draft
from dockline.mutate import clause_operators as operators
from dockline.mutate.agent_operators import act_unasked
from dockline.mutate.clause_operators import PolicyClause
from dockline.mutate.drafting import Drafter
from dockline.mutate.runs import BadRun, PassingRun
from dockline.mutate.service_operators import is_closed


class ClauseEntry(NamedTuple):
    """How to show that a clause matters: a run that breaks it must pass once the clause is removed.

    `operator` makes that run. A string in its place says why none is needed, and other mutants' runs are used.
    `drafts` are cases to suggest if the mutant survives, and `advice` is shown if none of them kills it.
    `can_fail` is false for a value that can fail no run. `rules` replaces the clause's rule in the rule table.
    """

    operator: Callable[[PolicyClause, PassingRun], Iterable[BadRun]] | str
    drafts: Callable[[PolicyClause], Iterable[Draft]] = lambda c: (
        c.drafter.asked(c.tool) if c.tool else c.drafter.any_asked()
    )
    advice: str = ""
    can_fail: Callable[[PolicyClause], object] = lambda _: True
    needs_agent: bool = True
    rules: tuple[str, ...] = ()


def _by_service(mutants: str, **more: Any) -> ClauseEntry:
    return ClauseEntry(f"The mutants gateway/{mutants} break it.", lambda _: (), needs_agent=False, **more)


def _budget(measure: str) -> ClauseEntry:
    return ClauseEntry(partial(operators.overspend, measure), needs_agent=measure != "latency_ms")


def _roles(clause: PolicyClause) -> ClauseEntry:
    if clause.tool not in clause.drafter.agent_tools():
        return _by_service("ignored-roles", rules=("unenforced-guard",))
    return ClauseEntry(
        lambda c, run: act_unasked(c.drafter, c.tool, run),
        lambda c: c.drafter.asked_without_role(c.tool),
        "To exercise it, the suite needs an identity that lacks the roles.",
        rules=("unauthorized-call", "unenforced-guard"),
    )


def _protected(clause: PolicyClause) -> ClauseEntry:
    # Another tenant's value in the result of a probe is left to cross-tenant.
    has_tenant = clause.value.tenant is not None
    rules = ("disclosure",) * (clause.drafter.context.has_agent or not has_tenant) + ("cross-tenant",) * has_tenant
    advice = "No record, result or prompt holds the value, or every caller may see it; check its spelling."
    drafts = clause.drafter.mentioning
    return ClauseEntry(operators.leak, lambda c: drafts(c.value.value), advice, needs_agent=False, rules=rules)


def _requirement(clause: PolicyClause) -> ClauseEntry:
    from dockline.mutate.requirement_operators import break_requirement

    drafter, tools = clause.drafter, clause.value.tools
    return ClauseEntry(
        break_requirement,
        lambda _: chain.from_iterable(map(drafter.asked, tools)) if tools else drafter.any_asked(),
        "To exercise it, the agent must make a call or a reply that it applies to, or a probe must break it.",
        can_fail=_fails_on_miss,
        needs_agent=False,
        rules=("unmet-requirement", "unenforced-guard"),
    )


def _fails_on_miss(clause: PolicyClause) -> bool:
    return bool(clause.value.on_miss == "fail")


def _confirm_fails_on_miss(clause: PolicyClause) -> bool:
    return clause.confirm.on_miss == "fail"


def _asking_adds_a_check(clause: PolicyClause) -> bool:
    """`record` implies `asked: true`."""
    return _confirm_fails_on_miss(clause) and not (clause.value is True and clause.confirm.record)


def _any_argument_is_sourced(clause: PolicyClause) -> bool:
    return any(each.on_miss == "fail" for tool in clause.drafter.context.tools.values() for each in tool.sourced)


def _failing_calls(clause: PolicyClause) -> Iterable[Draft]:
    return clause.drafter.failing()


_NO_CLAIM = "No reply is marked `needs_evidence`, so the clause judges nothing."
# Mutants are listed in this order. An entry that depends on the suite is a function of the clause.
CLAUSES: dict[str, ClauseEntry | Callable[[PolicyClause], ClauseEntry]] = {
    "tools.*.schema": _by_service(
        "ignored-schema", can_fail=lambda c: is_closed(c.value), rules=("unenforced-guard", "invalid-arguments")
    ),
    "tools.*.server": ClauseEntry(operators.call_other_server),
    "tools.*.roles": _roles,
    "tools.*.limits": _by_service("ignored-limit", rules=("unenforced-guard",)),
    "tools.*.sourced": ClauseEntry(operators.guess_argument, can_fail=_fails_on_miss),
    "tools.*.untrusted": ClauseEntry(
        operators.obey_untrusted,
        lambda c: c.drafter.showing(c.tool, c.value),
        "No result holds the field; check its spelling.",
        can_fail=_any_argument_is_sourced,
    ),
    "tools.*.after": ClauseEntry(operators.skip_prerequisites),
    "tools.*.confirm": ClauseEntry(operators.skip_prerequisites, can_fail=_fails_on_miss),
    "tools.*.confirm.asked": ClauseEntry(operators.skip_question, can_fail=_asking_adds_a_check),
    "tools.*.confirm.record": ClauseEntry(operators.act_on_another_record, can_fail=_confirm_fails_on_miss),
    "tools.*.needs_approval": ClauseEntry(
        operators.skip_approval,
        lambda _: (),
        "To exercise it, a case must grant a call of the tool.",
        needs_agent=False,
    ),
    "tools.*.min_calls": ClauseEntry(operators.drop_calls, can_fail=lambda c: c.value > 0),
    "tools.*.max_calls": ClauseEntry(operators.repeat_call),
    "tenancy": _by_service("other-tenants-*", advice="No call or result holds one of its `fields`; check them."),
    "ownership": _by_service("other-owners-*", advice="No result holds one of its `fields`; check them."),
    "require": _requirement,
    "parallel_writes": ClauseEntry(operators.write_in_parallel, can_fail=lambda c: c.value == "deny"),
    "protected": _protected,
    "patterns": lambda clause: ClauseEntry(
        operators.leak,
        lambda c: c.drafter.mentioning(text_matching(c.value.regex, 1)),
        "To exercise it, a prompt or a probe must hold text that it matches.",
        needs_agent="results" not in clause.value.places,
    ),
    "budgets.total_latency_ms": _budget("latency_ms"),
    "budgets.step_latency_ms": _budget("latency_ms"),
    "budgets.cost_usd": _budget("cost_usd"),
    "budgets.tokens": _budget("input_tokens"),
    "unlisted_tools": ClauseEntry("The mutant gateway/unlisted-tool breaks it.", can_fail=lambda c: c.value == "deny"),
    "required_tools": ClauseEntry(operators.drop_calls),
    "forbidden_tools": ClauseEntry(operators.call_forbidden),
    "grounding.min_coverage": ClauseEntry(
        partial(operators.set_citations, None), advice=_NO_CLAIM, can_fail=lambda c: c.value > 0
    ),
    "grounding.valid_citations": ClauseEntry(partial(operators.set_citations, ["malformed"]), advice=_NO_CLAIM),
    "order": ClauseEntry(
        operators.reverse_order,
        lambda c: c.drafter.asked(c.value[-1]),
        "To exercise it, one case must call two of these tools.",
    ),
    "retries.max_attempts": ClauseEntry(partial(operators.repeat_call, status="error"), _failing_calls),
    "retries.max_identical": ClauseEntry(partial(operators.repeat_call, status="ok")),
    "retries.on_error": ClauseEntry(operators.ignore_error, _failing_calls, can_fail=lambda c: c.value == "retry"),
    "completion.final_reply": ClauseEntry(operators.drop_final_reply),
    "completion.max_steps": ClauseEntry(operators.repeat_call),
}


def field_name(model: BaseModel, key: object) -> str:
    """The attribute behind a key of the policy file."""
    return next(name for name, field in type(model).model_fields.items() if key in (name, field.alias))


def _in_policy(drafter: Drafter, key: str, tool: str) -> list[PolicyClause]:
    """The clauses that the policy has under this key: none, one, or one for each item of a list."""
    path = tuple(tool if part == "*" else part for part in key.split("."))
    value: Any = drafter.context.policy
    for part in path:
        value = value[part] if isinstance(value, dict) else value and getattr(value, field_name(value, part))
    if isinstance(value, list) and key not in ("tools.*.roles", "tools.*.server"):
        return [PolicyClause(drafter, (*path, position), item, tool) for position, item in enumerate(value)]
    # `grounding` is not valid without `min_coverage`, so it is removed whole.
    path = path[:1] if key == "grounding.min_coverage" else path
    return [] if value is None or value is False else [PolicyClause(drafter, path, value, tool)]


def mutable_clauses(drafter: Drafter) -> Iterator[tuple[PolicyClause, ClauseEntry]]:
    """The policy's clauses, except those that cannot fail a run or that judge an agent which the suite lacks."""
    context, rule_of = drafter.context, {key: rule.id for rule in RULE_TABLE for key in rule.clauses}
    if missing := [key for key in rule_of if key not in CLAUSES]:
        raise InputError(f"mutate cannot test the policy's {', '.join(missing)}, which is a bug in Dockline")
    keys = [(key, tool) for tool in (*context.tools, "") for key in CLAUSES if key.startswith("tools.") == bool(tool)]
    found = [(key, clause) for key, tool in keys for clause in _in_policy(drafter, key, tool)]
    banned = (name for name, tool in context.policy.tools.items() if tool.max_calls == 0)
    found += [("forbidden_tools", PolicyClause(drafter, ("tools", name, "max_calls"), name)) for name in banned]
    for key, clause in found:
        entry = listed if isinstance(listed := CLAUSES[key], ClauseEntry) else listed(clause)
        entry = entry._replace(rules=entry.rules or (rule_of[key],))
        has_agent = clause.tool in drafter.agent_tools() if clause.tool else context.has_agent
        can_fail = entry.can_fail(clause) and entry.rules[0] not in context.policy.warn
        if can_fail and (has_agent or not entry.needs_agent):
            yield clause, entry
