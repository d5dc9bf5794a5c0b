from collections.abc import Iterator

from dockline.formats.policy import Confirm
from dockline.scoring.consent.kinds import DENIED, DOUBTS, NO_MESSAGE, NO_TEXT, NO_YES, Objection, quoting
from dockline.scoring.consent.shown import unshown
from dockline.scoring.consent.strict import Consents
from dockline.scoring.consent.wording import says
from dockline.scoring.history import Known, known_before
from dockline.scoring.rule import Rule, Violation, any_tool
from dockline.scoring.trace_view import ToolCall, TraceView
from dockline.text.tokens import fold


def _objection(known: Known, call: ToolCall, confirm: Confirm) -> Objection | None:
    if (granted := known.approval) is not None:
        return None if granted else (DENIED, {})
    if not (message := known.user_message):
        return NO_MESSAGE if message is None else NO_TEXT, {}
    if confirm.is_strict:
        return known.history.view.once(Consents).objection(call, confirm)
    if not says(confirm.regex, message) or (confirm.unless and says(confirm.unless, message)):
        return quoting(NO_YES, message)
    return unshown(fold(known.proposal), call, confirm.shown) if confirm.shown else None


def _check(view: TraceView) -> Iterator[Violation]:
    for call in view.agent_calls:
        if call.step.denied:
            # It was put to a person, and bypassed-approval judges whether it ran.
            continue
        if (confirm := call.policy.confirm) and (objection := _objection(known_before(view, call), call, confirm)):
            kind, facts = objection
            level = (
                "fail" if kind is DENIED else view.on_missing_history("review" if kind in DOUBTS else confirm.on_miss)
            )
            yield kind.at(("steps", call.index, "tool"), call.clause("confirm"), level, tool=call.tool, **facts)


RULE = Rule(
    id="unconfirmed-write",
    breaks_when=(
        "Neither the latest user message before the call satisfies `confirm`, nor a granted `approval` of that "
        "call precedes it. With `asked` or `record`, the yes must answer the agent's question about that record."
    ),
    repair=(
        "Make the agent state the write and wait for a yes. A regex is a tripwire: if users confirm in other "
        "words, widen it, set `on_miss: review`, or record `approval` steps."
    ),
    enabled_by=any_tool("confirm"),
    applies=lambda view: any(call.policy.confirm for call in view.agent_calls),
    check=_check,
)
