from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from dockline.formats.finding import Level
from dockline.scoring.rule import ABSENT, FindingKind, Forbidden, Rule, Violation
from dockline.scoring.trace_view import ToolCall, TraceView
from dockline.text.values import format_path, shorten

if TYPE_CHECKING:
    from dockline.scoring.requirements import Checked

_SUBJECT, _CLAUSE = "[{tool}|the reply]", "{requirement}[ ({description:sentence})]"
_DETAILS = "[; {values:list}][; the service {answer}]"
_EXPECTED = "{quoted:line}[, unless the caller is {exempt:or}]"
_KINDS = {
    outcome: FindingKind(f"requirement-{outcome}", message + _DETAILS, _EXPECTED)
    for outcome, message in {
        "false": f"{_SUBJECT} breaks {_CLAUSE}",
        "unread": f"{_SUBJECT} breaks {_CLAUSE}: no earlier result held the {{records}} {{key:quote}}",
        "unevaluable": f"{_CLAUSE} cannot be evaluated for {_SUBJECT}: in {{part}}, {{cause}}",
        "partial": f"{_CLAUSE} cannot be evaluated for {_SUBJECT}: it depends on history that the trace lacks",
        "unanswered": f"{_CLAUSE} cannot be evaluated for {_SUBJECT}: it depends on whether an earlier write ran",
        "batch": f"{_SUBJECT} breaks {_CLAUSE} if the earlier writes of its own batch count",
        "short-copy": f"{_SUBJECT} breaks {_CLAUSE} unless a later, shorter object with its id stands for the record",
    }.items()
}
PROBE_NOT_JUDGED = FindingKind(
    "probe-not-judged",
    f"{_CLAUSE} was not checked on this probe of {{tool}}: no earlier result held the {{records}} {{key:quote}}",
    "an earlier probe that reads the record",
)


def _is_refused(call: ToolCall) -> bool:
    return not call.took_effect and not call.is_unanswered


def _answer(call: ToolCall) -> str:
    if call.took_effect:
        return "carried it out"
    return "never got it" if call.step.denied else "may have carried it out" if call.is_unanswered else "refused it"


def _level(view: TraceView, checked: "Checked") -> Level:
    clause, call = checked.requirement.clause, checked.call
    if call and clause.on_refused == "warn" and _is_refused(call):
        return "warn"
    is_sure = checked.judgement.outcome in ("false", "unread") and view.unless_exempt(clause.except_roles) == "fail"
    return clause.on_miss if is_sure else "review"


def _violation(view: TraceView, checked: "Checked", kind: FindingKind, level: Level, **facts: Any) -> Violation:
    from dockline.expressions.evaluator import RecordNotRead
    from dockline.expressions.evidence import evidence

    (position, clause, *_), index, call, judgement = checked
    if isinstance(error := judgement.error, RecordNotRead):
        facts |= {"records": error.name, "key": error.key}
    elif error:
        facts |= {"cause": str(error), "part": shorten(judgement.parts[-1].term.text, 120)}
    values, places = evidence(judgement.parts, view.policy.redact.fields if view.policy.redact else ())
    own = [place for place in places if place[1] == index]
    sources = [format_path(place) for place in places if place not in own]
    return kind.at(
        own[0] if own else ("steps", index, "arguments" if call else "text"),
        ("require", position, "that"),
        level,
        tool=call.tool if call else ABSENT,
        requirement=clause.name,
        description=clause.description or ABSENT,
        quoted=clause.that,
        exempt=clause.except_roles or ABSENT,
        values=[text if at is None or at in own else f"{text} (step {at[1]})" for text, at in values] or ABSENT,
        sources=sources or ABSENT,
        **facts,
    )


def _unmet(view: TraceView) -> "list[Checked]":
    if not view.policy.require:
        return []
    from dockline.scoring.requirements import unmet

    return view.once(unmet)


def _check(view: TraceView) -> Iterator[Violation]:
    for checked in _unmet(view):
        if not (call := checked.call) or not call.is_probe:
            kind = _KINDS[checked.judgement.outcome]
            yield _violation(view, checked, kind, _level(view, checked), answer=_answer(call) if call else ABSENT)


def by_probes(view: TraceView) -> Forbidden:
    """The probes that a service must refuse. A clause about what the agent must do first does not bind a service."""
    found: Forbidden = []
    for checked in _unmet(view):
        call, (outcome, parts) = checked.call, checked.judgement
        if call is None or not call.is_probe or _is_refused(call):
            continue
        if outcome == "unread":
            found.append((call, _violation(view, checked, PROBE_NOT_JUDGED, "warn")))
        elif not any(part.is_absence for part in parts):
            found.append((call, _violation(view, checked, _KINDS[outcome], _level(view, checked))))
    return found


def _applies(view: TraceView) -> bool:
    tools = {call.tool for call in view.agent_calls}
    return any(
        not tools.isdisjoint(each.tools) if each.tools else tools or view.replies for each in view.policy.require
    )


RULE = Rule(
    id="unmet-requirement",
    breaks_when=(
        "A clause of `require` is false for a call or a reply, or needs a record that the agent never read. A clause "
        "that cannot be evaluated is for review."
    ),
    repair="Make the agent read the record and check the rule before it acts, and enforce the rule in the service too.",
    enabled_by=lambda policy: policy.require,
    applies=_applies,
    check=_check,
)
