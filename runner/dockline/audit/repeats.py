"""Checks that repeat a working call: unchanged, for an idempotent write, or slightly malformed."""

import re
from collections.abc import Iterator
from typing import Any

from dockline.audit import problems
from dockline.audit.cases import Cases, described, telling_apart
from dockline.audit.problems import AccessFault
from dockline.generate.arguments import MARK
from dockline.generate.drafts import probe
from dockline.generate.survey.columns import HOLDER, Choice
from dockline.generate.survey.controls import Control, Tool, arguments_from
from dockline.generate.survey.found import in_result
from dockline.generate.survey.record_index import TENANCY
from dockline.generate.survey.slots import with_value
from dockline.generate.survey.survey import Survey
from dockline.scoring.rule import FindingKind

_IDEMPOTENCY_KEY = re.compile(r"(?i)idempoten|dedup|client_?(?:token|request_?id)|request_?key")
# These promise nothing by themselves, but a tool that is idempotent may go by them.
_POSSIBLE_KEY = re.compile(rf"{_IDEMPOTENCY_KEY.pattern}|(?:request|operation|external)_?(?:id|token)|nonce|\Akey\Z")
_PROMISE = re.compile(r"(?i)(?<!not )(?<!non-)(?<!n't )\b(?:idempotent|safe to (?:retry|repeat))")
_UNKNOWN_FIELD = "dockline_unknown_field"


def is_idempotent(survey: Survey, tool: Tool) -> bool:
    """Whether the policy, the server's hint or description, or an argument promises that a repeat changes nothing."""
    specs = (offered[tool.name] for offered in survey.sandbox.offered.values() if tool.name in offered)
    is_promised = survey.sandbox.plan.policy.tools[tool.name].idempotent or any(
        spec.idempotent or _PROMISE.search(spec.description) for spec in specs
    )
    return tool.is_write and (is_promised or any(_IDEMPOTENCY_KEY.search(slot.name) for slot in tool.slots))


def sent_twice(survey: Survey, tool: Tool, control: Control) -> AccessFault | str | None:
    """The problem if the second of two equal writes takes effect, or else why that cannot be seen, if it cannot."""
    explorer, caller, cases = survey.explorer, control.answer.caller, Cases(survey.explorer)
    keys = {slot: Choice(slot.made_up(writes=True)[0]) for slot in tool.slots if _POSSIBLE_KEY.search(slot.name)}
    arguments = arguments_from(keys | control.choices)
    tenants = survey.search.columns.records(f"{HOLDER}{TENANCY}")
    watched = (
        []
        if survey.sandbox.has_snapshot
        else [*control.records, *[each for each in tenants if survey.index.is_open_to(caller, each)][:1]]
    )
    if not survey.sandbox.has_snapshot:
        # The case will compare answers, so they must be those from the state that it starts in.
        explorer.restore()
    first = explorer.write(caller, tool.name, arguments)
    before = explorer.look(watched)
    second = explorer.write(caller, tool.name, arguments)
    changes, call = explorer.changes_since(before), probe(tool.name, arguments)
    old, new = ({each.id for each in in_result(answer, survey.index.boundaries)} for answer in (first, second))
    if changes.removed or changes.added:
        turns = [call, probe(tool.name, arguments, changes=0)]
    elif changes.reread:
        _, once, twice = changes.reread[0]
        turns = [call, call, probe(once.tool, once.arguments, **telling_apart(once, twice))]
    elif old and new - old and not survey.sandbox.has_snapshot:
        turns = [call, probe(tool.name, arguments, **telling_apart(first, second))]
    else:
        can_see = survey.sandbox.has_snapshot or old or any(map(explorer.can_watch, watched))
        return None if can_see else "nothing shows whether a repeat takes effect; add tools.snapshot"
    facts = {"quoted": described(changes) if changes else "it answers with a new id"}
    return AccessFault(problems.LANDS_TWICE, [first, second], facts, cases.of(second, *turns))


def lenience(survey: Survey, tool: Tool, control: Control) -> Iterator[AccessFault]:
    """Warnings for a read that takes a number as text, or a field that its schema lacks."""
    working = control.answer
    schema = survey.sandbox.offered[working.caller][tool.name].schema
    forms: list[tuple[FindingKind, dict[str, Any], Any]] = [
        (problems.DROPS_UNKNOWN, {}, working.arguments | {_UNKNOWN_FIELD: MARK})
    ]
    forms = forms[: schema.get("additionalProperties", False) is False]
    for slot, choice in control.choices.items():
        is_only_a_number = slot.schema.get("type") in ("integer", "number") and not {"anyOf", "oneOf"} & {*slot.schema}
        if is_only_a_number and all(kind is not problems.COERCES for kind, _, _ in forms):
            as_text = with_value(working.arguments, slot.path, str(choice.value))
            forms.append((problems.COERCES, {"argument": str(slot)}, as_text))
    for kind, facts, arguments in forms:
        answer = survey.explorer.read(working.caller, tool.name, arguments)
        if answer.is_accepted and answer.says_the_same_as(working):
            yield AccessFault(kind, [working, answer], facts)
