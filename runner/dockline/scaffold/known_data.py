"""What `init` learns of the test data by the survey that `audit` starts with. It calls only tools that read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dockline.formats.errors import InputError
from dockline.formats.loaders.documents import Source
from dockline.formats.policy import Policy
from dockline.formats.report import Inputs
from dockline.formats.suite import Suite
from dockline.formats.tools import ServiceError
from dockline.generate import names
from dockline.generate.survey.answers import steady_text
from dockline.generate.survey.found import FoundRecord, in_result
from dockline.generate.survey.own_calls import OwnCall, own_call
from dockline.generate.survey.record_index import TENANCY
from dockline.generate.survey.survey import Survey
from dockline.privacy.secrets import Secrets
from dockline.run.case_runner import RunOptions
from dockline.run.plan import Plan
from dockline.run.sandbox import explore
from dockline.scaffold.connection import DraftConnection
from dockline.scaffold.listed import OUTSIDER, WRITER, Callers, ListedTool
from dockline.scoring.call_status import usual_errors_in
from dockline.text.tokens import mentions
from dockline.text.values import as_text
from dockline.tools.snapshot.distinctive import is_distinctive, may_be_private

_MOST_PRIVATE_VALUES, _LONGEST_PRIVATE_VALUE = 4, 80


@dataclass
class KnownData:
    """It is empty if no survey was made. `calls` go by tool and identity.

    `private` has each tool whose call by the writer names a record that the other tenant may not have, with the values
    that would show a leak. `errors` are regexes for the refusals that came as ordinary results.
    """

    calls: dict[tuple[str, str], OwnCall] = field(default_factory=dict)
    private: dict[str, list[str]] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    tenant_fields: list[str] = field(default_factory=list)
    callers: Sequence[str] = ()
    advice: list[str] = field(default_factory=lambda: ["No tool was called."])


def learn(
    connection: DraftConnection,
    section: Mapping[str, Any],
    identities: Mapping[str, Any],
    tools: Sequence[ListedTool],
    callers: Callers,
) -> KnownData:
    """`section` is the suite's `tools`, for these identities. A failure leaves the draft with made-up values.

    An owner field of `callers` that turns out to name real records stops being one.
    """
    clauses = {tool.name: {"effect": "write" if tool.is_write or tool.may_change_data else "read"} for tool in tools}
    tenancy = {"tenancy": {"fields": callers.tenant_fields}} if callers.tenant_fields else {}
    data = {"version": 1, "name": "draft", "tools": clauses, **tenancy}
    try:
        with connection.opened(identities, section) as source:
            policy, secrets = Source(source.path, "", data, lambda _: 0), Secrets.of_environment()
            plan = Plan(source.validate(Suite), source, policy.validate(Policy), policy, [], Inputs(command="run"))
            try:
                with explore(plan, RunOptions(), secrets) as (_, sandbox):
                    known = _known(Survey(sandbox, read_only=True), secrets)
            except ServiceError as error:
                raise InputError(secrets.mask_text(str(error))) from None
    except InputError as error:
        return KnownData(advice=["No records were learned.", f"Warning: {error.problems[0].message}"])
    # A made-up owner would make each call on a real record a violation.
    callers.unbind({slot.name for call in known.calls.values() for slot in call.named})
    return known


def _known(survey: Survey, secrets: Secrets) -> KnownData:
    callers, answers = [name for name in survey.sandbox.callers if name], survey.explorer.reads.values()
    known = KnownData(callers=callers)
    for tool in survey.sandbox.plan.policy.tools:
        for name in callers:
            if (call := own_call(survey, tool, name)) and secrets.mask(call.arguments) == call.arguments:
                known.calls[tool, name] = call
        if (call := known.calls.get((tool, WRITER))) and any(_is_private(survey, r) for r in call.named.values()):
            values = [text for text in _private_values(survey, call) if secrets.mask_text(text) == text]
            if values or not _is_also_the_outsiders(survey, call):
                known.private[tool] = values[:_MOST_PRIVATE_VALUES]
    unflagged = [answer for answer in answers if answer.status == "ok" and answer.is_refused]
    known.errors = list(dict.fromkeys(regex for answer in unflagged for regex in usual_errors_in(answer.result)))
    if TENANCY in survey.index.divides:
        known.tenant_fields = survey.index.boundaries[TENANCY].fields
    records = survey.index.records
    known.advice = [f"Only reads were called, {len(answers)} times. They showed {len(records)} records."]
    for name in callers:
        own = [answer for answer in answers if answer.caller == name]
        if own and not any(answer.is_accepted for answer in own):
            cause = secrets.mask_text(own[0].error or as_text(own[0].result))[:200]
            known.advice.append(f"Warning: no read worked for {name}. {own[0].tool} gave: {cause}")
    if not all(usual_errors_in(answer.result) for answer in unflagged):
        known.advice.append("Some refusals came as ordinary results. Make `error_result` in the policy match them.")
    return known


def _is_private(survey: Survey, record: FoundRecord) -> bool:
    """Without the other tenant's credential, any record that does not call itself public counts."""
    if OUTSIDER not in survey.sandbox.callers:
        return not record.is_public
    return survey.index.barrier(OUTSIDER, record) is not None


def _outsiders_records(survey: Survey) -> list[FoundRecord]:
    index = survey.index
    is_there = OUTSIDER in survey.sandbox.callers
    return [record for record in index.records if is_there and index.is_open_to(OUTSIDER, record)]


def _is_also_the_outsiders(survey: Survey, call: OwnCall) -> bool:
    """Whether the ids name records of the other tenant too, as happens where each tenant counts from 1."""
    theirs = {(record.kind, record.id) for record in _outsiders_records(survey)}
    return all((record.kind, record.id) in theirs for record in call.named.values())


def _private_values(survey: Survey, call: OwnCall) -> list[str]:
    """The rare values in the writer's answer that neither the call nor the other tenant's records hold."""
    if call.answer is None:
        return []
    shown = steady_text(call.answer.value)
    fair = steady_text([call.arguments, *([v for _, v in record.values] for record in _outsiders_records(survey))])
    records = [*call.named.values(), *in_result(call.answer, survey.index.boundaries)]
    values = [(name, as_text(value)) for record in records for name, value in record.values]
    rare = [text for name, text in values if may_be_private(name, text) and is_distinctive(name, text)]
    ids = {text for name, text in values if names.is_identifier(name)}
    kept = [t for t in rare if len(t) <= _LONGEST_PRIVATE_VALUE and mentions(shown, t) and not mentions(fair, t)]
    return sorted(dict.fromkeys(kept), key=lambda text: text in ids)
