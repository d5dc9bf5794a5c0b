from collections.abc import Iterator

from msgspec.structs import replace

from dockline.scoring import limits
from dockline.scoring.rule import Rule, Violation
from dockline.scoring.rules import cross_owner, cross_tenant, invalid_arguments, unauthorized_call
from dockline.scoring.trace_view import ToolCall, TraceView

_FORBIDDING = (invalid_arguments.forbidden, unauthorized_call.forbidden, cross_tenant.forbidden, cross_owner.forbidden)


def _is_run(view: TraceView) -> bool:
    return view.trace.run is not None or len(view.agent_calls) < len(view.calls)


def _was_watched(view: TraceView, call: ToolCall) -> bool:
    """Outside a run an error can arrive as ordinary text, so only a refusal that changed state is proof."""
    return _is_run(view) or (call.status == "error" and call.step.changed is True)


def _check(view: TraceView) -> Iterator[Violation]:
    forbidden = [entry for find in _FORBIDDING for entry in view.once(find)]
    reported = set()
    for call, violation in sorted(forbidden + limits.over_sums(view, carried_out=True), key=lambda e: e[1].level):
        if call in reported or not _was_watched(view, call):
            continue
        level = violation.level
        if call.status == "error" and call.step.changed:
            deed = "changed state while refusing"
        elif call.took_effect:
            deed = "carried out"
        elif call.status == "unknown" and call.step.changed is None:
            deed, level = "may have carried out", "review"
        else:
            continue
        reported.add(call)
        message = f"the service {deed} a call that the policy forbids: {violation.message}"
        yield replace(violation, message=message, expected="a refusal that changes nothing", level=level)


RULE = Rule(
    id="unenforced-guard",
    breaks_when=(
        "In a run, the service carried out a call that the policy's schema, roles, limits, tenancy or ownership "
        "forbid, or changed state while refusing it."
    ),
    repair="Enforce the clause in the service, before it acts. An agent's good manners are not a guard.",
    applies=lambda view: (
        view.calls
        if _is_run(view)
        else [call for call in view.calls if call.status == "error" and _was_watched(view, call)]
    ),
    check=_check,
)
