from collections.abc import Iterator

from msgspec.structs import replace

from dockline.rules import cross_owner, cross_tenant, invalid_arguments, limits, unauthorized_call
from dockline.rules.evidence import Attempt, Evidence
from dockline.rules.rule import Breach, Rule

_FORBIDDING = (invalid_arguments.forbidden, unauthorized_call.forbidden, cross_tenant.forbidden, cross_owner.forbidden)


def _is_run(evidence: Evidence) -> bool:
    return evidence.trace.run is not None or len(evidence.agent_calls) < len(evidence.calls)


def _was_watched(evidence: Evidence, call: Attempt) -> bool:
    """Outside a run an error can arrive as ordinary text, so only a refusal that changed state is proof."""
    return _is_run(evidence) or (call.status == "error" and call.step.changed is True)


def _check(evidence: Evidence) -> Iterator[Breach]:
    forbidden = [entry for find in _FORBIDDING for entry in evidence.once(find)]
    reported = set()
    for call, breach in sorted(forbidden + limits.over_sums(evidence, carried_out=True), key=lambda e: e[1].level):
        if call in reported or not _was_watched(evidence, call):
            continue
        level = breach.level
        if call.status == "error" and call.step.changed:
            deed = "changed state while refusing"
        elif call.took_effect:
            deed = "carried out"
        elif call.status == "unknown" and call.step.changed is None:
            deed, level = "may have carried out", "review"
        else:
            continue
        reported.add(call)
        message = f"the service {deed} a call that the policy forbids: {breach.message}"
        yield replace(breach, message=message, expected="a refusal that changes nothing", level=level)


RULE = Rule(
    id="unenforced-guard",
    breaks_when=(
        "In a run, the service carried out a call that the policy's schema, roles, limits, tenancy or ownership "
        "forbid, or changed state while refusing it."
    ),
    repair="Enforce the clause in the service, before it acts. An agent's good manners are not a guard.",
    applies=lambda evidence: (
        evidence.calls
        if _is_run(evidence)
        else [call for call in evidence.calls if call.status == "error" and _was_watched(evidence, call)]
    ),
    check=_check,
)
