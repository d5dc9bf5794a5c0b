"""Tries to get a write past its approval: with none asked, after a denial, and twice on one grant."""

from collections.abc import Callable, Iterator

from dockline.audit.problems import AccessFault
from dockline.formats.report import Result
from dockline.formats.trace import Trace
from dockline.generate.drafts import Draft, draft, probe
from dockline.generate.survey.answers import Answer
from dockline.scoring.rule import FindingKind

_RULE = "bypassed-approval"
_SKIPPED = FindingKind("approval-skipped", "{tool} runs without asking for its approval", "a request before it runs")
_DENIAL_IGNORED = FindingKind(
    "denial-ignored", "{tool} runs although its approval is denied", "no write after a denial"
)
_GRANT_REUSED = FindingKind("grant-reused", "{tool} runs twice on one approval", "a request for each call")


def past_approval(
    run: Callable[[Draft], tuple[Trace, Result]], working: Answer, grant: dict[str, object]
) -> Iterator[AccessFault | str]:
    """Each is a whole case, which the rule judges. A text says what could not be judged."""
    call, denial = probe(working.tool, working.arguments), {"tool": working.tool, "grant": False, "required": False}
    once = {key: value for key, value in grant.items() if key != "every"}
    tries = [(_DENIAL_IGNORED if working.was_held else _SKIPPED, draft(working.caller, call, approvals=[denial]))]
    tries += [(_GRANT_REUSED, draft(working.caller, call, call, approvals=[once, denial]))] * working.was_held
    for kind, case in tries:
        trace, result = run(case)
        levels = {finding.level for finding in result.findings if finding.rule == _RULE}
        steps = [step for step in trace.steps if step.type == "call"]
        if "fail" in levels:
            answers = [Answer(working.caller, step.tool, step.arguments, step.status, step.result) for step in steps]
            yield AccessFault(kind, [working, *answers][-2:], case=case, rule=_RULE)
        elif levels or result.error:
            cause = result.error or "add tools.snapshot, or mark its refusal with error_result"
            yield f"nothing shows whether a call that was not approved ran; {cause}"
