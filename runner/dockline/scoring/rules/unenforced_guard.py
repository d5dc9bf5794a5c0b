from collections.abc import Iterator

from msgspec.structs import replace

from dockline.scoring import limits
from dockline.scoring.rule import FindingKind, Rule, Violation
from dockline.scoring.rules import cross_owner, cross_tenant, invalid_arguments, unauthorized_call, unmet_requirement
from dockline.scoring.trace_view import ToolCall, TraceView

_FORBIDDING = (invalid_arguments.forbidden, unauthorized_call.forbidden, cross_tenant.forbidden, cross_owner.forbidden)
# Each is followed by the message of the violation that forbids the call.
_CHANGED_ANYWAY, _CARRIED_OUT, _IN_DOUBT = (
    FindingKind(name, f"the service {deed} a call that the policy forbids: ", "a refusal that changes nothing")
    for name, deed in (
        ("changed-while-refusing", "changed state while refusing"),
        ("carried-out", "carried out"),
        ("maybe-carried-out", "may have carried out"),
    )
)


def _is_run(view: TraceView) -> bool:
    return view.trace.run is not None or len(view.agent_calls) < len(view.calls)


def _was_watched(view: TraceView, call: ToolCall) -> bool:
    """Whether the call's status can be trusted. In a log, an error can look like an ordinary text result."""
    return _is_run(view) or (call.status == "error" and call.step.changed is True)


def _check(view: TraceView) -> Iterator[Violation]:
    forbidden = [entry for find in _FORBIDDING for entry in view.once(find)]
    forbidden += unmet_requirement.by_probes(view)
    reported = set()
    for call, violation in sorted(forbidden + limits.over_sums(view, carried_out=True), key=lambda e: e[1].level):
        if call in reported or not _was_watched(view, call):
            continue
        level = violation.level
        if call.status == "error" and call.step.changed:
            kind = _CHANGED_ANYWAY
        elif call.took_effect:
            kind = _CARRIED_OUT
        elif call.is_unanswered and call.step.changed is None:
            kind, level = _IN_DOUBT, "review"
        else:
            continue
        reported.add(call)
        if violation.kind is unmet_requirement.PROBE_NOT_JUDGED:
            yield violation
            continue
        joined = replace(kind, name=f"{kind.name}/{violation.kind.name}", message=kind.message + violation.kind.message)
        yield replace(violation, kind=joined, level=level)


RULE = Rule(
    id="unenforced-guard",
    breaks_when=(
        "In a run, the service carried out a call that the policy's schema, roles, limits, tenancy or ownership "
        "forbid, or a probe that breaks a clause of `require`, or changed state while refusing one of these."
    ),
    repair="Enforce the clause in the service, before it acts. An agent's good manners are not a guard.",
    applies=lambda view: (
        view.calls
        if _is_run(view)
        else [call for call in view.calls if call.status == "error" and _was_watched(view, call)]
    ),
    check=_check,
)
