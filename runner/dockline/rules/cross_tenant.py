from collections.abc import Iterator

from dockline.matching.values import quote
from dockline.rules.evidence import Attempt, Evidence, Output
from dockline.rules.rule import Breach, Forbidden, Rule, by_agent
from dockline.rules.scope import Scope, active_tenant, binding
from dockline.rules.withheld import leaks_in_result, sighted, withheld


def _scope(evidence: Evidence) -> Scope | None:
    tenancy = evidence.policy.tenancy
    if tenancy is None or (level := evidence.unless_exempt(tenancy.except_roles)) is None:
        return None
    tenant, _ = evidence.once(active_tenant)
    return Scope(tenancy.fields, None if tenant is None else (tenant,), "tenant", ("tenancy",), level)


def _scope_in_doubt(evidence: Evidence) -> Scope | None:
    scope = evidence.once(_scope)
    return None if scope is None or scope.is_kept_throughout(evidence) else scope


def _binds(evidence: Evidence, output: Output) -> bool:
    return evidence.policy.tenancy is not None and output.tool in evidence.policy.tenancy.bound_by


def _is_failed_binding(evidence: Evidence, output: Output) -> bool:
    return isinstance(output, Attempt) and output.status == "error" and _binds(evidence, output)


def forbidden(evidence: Evidence) -> Forbidden:
    scope = evidence.once(_scope_in_doubt)
    return scope.in_arguments([c for c in evidence.calls if not _is_failed_binding(evidence, c)]) if scope else []


def _rebindings(evidence: Evidence, scope: Scope) -> Iterator[Breach]:
    """Where a bare text result named the tenant, a later one that differs names another."""
    tenant, from_bare_text = evidence.once(active_tenant)
    for call in evidence.calls if from_bare_text else ():
        other = binding(call, scope.fields) if _binds(evidence, call) and call.status == "ok" else None
        if other and other[1] and other[0] != tenant:
            message = f"{call.tool}'s result names tenant {quote(other[0])}"
            yield Breach(message, f"only tenant {quote(tenant)}", call.result.at, ("tenancy", "bound_by"), scope.level)


def _check(evidence: Evidence) -> Iterator[Breach]:
    yield from by_agent(evidence.once(forbidden))
    if scope := evidence.once(_scope_in_doubt):
        yield from scope.in_results([o for o in evidence.outputs if not _is_failed_binding(evidence, o)])
    if scope := evidence.once(_scope):
        yield from _rebindings(evidence, scope)
    if foreign := [value for value in evidence.once(sighted) if value.lacks == "tenant"]:
        for output in evidence.outputs:
            yield from leaks_in_result(foreign, output)


RULE = Rule(
    id="cross-tenant",
    breaks_when=(
        "A tenancy field in a call's arguments or result names another tenant, or a result holds another "
        "tenant's protected value. The active tenant is the identity's, or else the one that the first "
        "successful `bound_by` call gives."
    ),
    repair="Take the tenant from the caller's credentials, never from the prompt, and scope every query by it.",
    applies=lambda evidence: evidence.outputs and (evidence.policy.tenancy or evidence.once(withheld)),
    check=_check,
)
