"""A suite, a policy and first cases from the tools that a live server lists."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from dockline.formats.identity import Identity
from dockline.generate import names
from dockline.generate.arguments import flattened, names_a_record
from dockline.generate.writing import refuse_existing
from dockline.generate.yaml_text import Noted, can_be_written, guess
from dockline.scaffold import workflow
from dockline.scaffold.connection import DraftConnection, ServerOptions
from dockline.scaffold.credentials import variables_in
from dockline.scaffold.draft import POLICY, PROBES, PROMPTS, SUITE, SuiteDraft
from dockline.scaffold.listed import READER, WRITE_ROLE, WRITER, Callers, ListedTool
from dockline.scaffold.probes import Probes, prompt_cases
from dockline.text.values import quote

_WRITES_ARE_REAL = (
    "WRITES REACH THE SERVER FOR REAL. The probes call its write tools, and Dockline blocks nothing. "
    "Run them only against test data that you can lose."
)
CONTROLS = (
    "A refusal proves a guard only if the call would otherwise have worked. So each has a control: the same call from "
    "a caller who may make it. `&name` marks a probe and `*name` repeats it, so one edit changes both."
)
ROLES = "one caller may write and one may not. Use your own roles, here and in the policy."
_NO_AGENT = "Cases for your agent. Switch them on once dockline.yaml has an `agent`."


def draft_from_server(folder: Path, options: ServerOptions) -> SuiteDraft:
    refuse_existing(folder / place for place in (SUITE, POLICY, PROBES, PROMPTS))
    connection = DraftConnection(options, folder)
    settings = json.dumps(connection.tools)
    lister = Identity.model_validate(Callers([], options.tenants, settings).identities()[WRITER])
    tools = [ListedTool(spec) for spec in connection.list_tools(WRITER, lister) if can_be_written(spec.name)]
    callers = Callers(tools, options.tenants, settings)
    probes = Probes(tools, callers)
    prompts = prompt_cases(tools, probes, off=not connection.agent)

    draft = SuiteDraft(folder)
    draft.add(SUITE, "suite", _suite(connection, callers), _WRITES_ARE_REAL)
    draft.add(POLICY, "policy", policy_for(folder.resolve().name or "policy", tools, callers))
    if connection.agent:
        draft.add(PROBES, "cases", probes.cases, _WRITES_ARE_REAL, CONTROLS)
        draft.add(PROMPTS, "cases", prompts)
    else:
        prompts[0] = Noted(prompts[0].value, [_NO_AGENT, *prompts[0].notes], off=True)
        draft.add(PROBES, "cases", probes.cases + prompts, _WRITES_ARE_REAL, CONTROLS)
    draft.workflow = workflow.for_suite(draft, connection.tools, connection.agent)
    draft.advice += _advice(connection, tools, callers, probes)
    return draft


def _suite(connection: DraftConnection, callers: Callers) -> dict[str, Any]:
    tools = dict(connection.tools)
    if not _tells_callers_apart(connection):
        tools["identities"] = guess(
            {READER: _own_credentials(connection)},
            "the server is not told who calls, so it cannot refuse the reader. Give the reader credentials of its own.",
            off=True,
        )
    reset = (
        "A command that restores the test data before each case. Without one, a second run meets the first's writes."
    )
    tools["reset"] = Noted(["./reset-test-data"], [reset], off=True)
    no_agent = Noted({"command": ["python", "agent.py"]}, ["Your agent: a command, python, url or model."], off=True)
    return {
        "version": 1,
        "policy": POLICY.as_posix(),
        "cases": [PROBES.parent.as_posix()],
        "identities": guess(callers.identities(), ROLES, *callers.reasons()),
        "tools": tools,
        "agent": connection.agent or no_agent,
    }


def _tells_callers_apart(connection: DraftConnection) -> bool:
    return any(f"${{identity.{key}" in json.dumps(connection.tools) for key in ("name", "roles"))


def _own_credentials(connection: DraftConnection) -> dict[str, Any]:
    key, example = ("env", "TOKEN") if "command" in connection.tools else ("headers", "Authorization")
    settings = connection.tools.get(key, {})
    own = {name: text.replace("${", "${READER_") for name, text in settings.items() if variables_in(text)}
    return {key: own or {example: "Bearer " * (key == "headers") + "${READER_TOKEN}"}}


def _advice(connection: DraftConnection, tools: list[ListedTool], callers: Callers, probes: Probes) -> Iterator[str]:
    writes, off = sum(tool.is_write for tool in tools), sum(case.off for case in probes.cases)
    yield f"Tools listed: {len(tools)}, of which writes: {writes}. None was called."
    if not probes.tests_a_guard:
        yield "No probe of a guard can run yet, so a pass will say little."
    if probes.unfinished:
        count = len(probes.unfinished)
        yield f"Probes that will fail if the server wants a record that exists: {count}. Search for NEEDS A REAL VALUE."
    if off:
        yield f"Probes that are commented out, each with its reason: {off}."
    yield from (f"In {SUITE}, {reason}" for reason in callers.reasons())
    if writes and not _tells_callers_apart(connection):
        yield "The server is not told who calls, so expect the reader's writes to go through and fail the check."
    if hidden := connection.credentials.hidden:
        yield f"No file holds the secrets that you typed. Before you run it, export: {', '.join(hidden)}."
    yield _WRITES_ARE_REAL


def policy_for(name: str, tools: Sequence[ListedTool], callers: Callers) -> dict[str, Any]:
    clauses = {tool.name: Noted(_clauses(tool, callers), _summary(tool)) for tool in tools}
    return {"version": 1, "name": name, **callers.clauses(), "tools": clauses}


def _summary(tool: ListedTool) -> list[str]:
    sentence = " ".join(tool.spec.description.split()).partition(". ")[0]
    return [quote(sentence, 110)] if sentence else []


def _clauses(tool: ListedTool, callers: Callers) -> dict[str, Any]:
    clauses: dict[str, Any] = {"effect": _effect(tool)}
    if tool.is_write:
        clauses["roles"] = guess([WRITE_ROLE], "not every caller should be able to write.")
    if tool.is_write and tool.spec.idempotent is True:
        clauses["idempotent"] = guess(True, "the server says that a repeat changes nothing.")
    if tool.is_write and (sourced := _identifiers(tool, callers)):
        clauses["sourced"] = guess(sourced, "these look like identifiers, which an agent must not make up.")
    return clauses | {"schema": guess(tool.schema, *tool.repairs)}


def _effect(tool: ListedTool) -> Noted:
    if tool.spec.read_only is None:
        doubt = " Its name suggests a read: if it is one, say so here and remove `roles`."
        return guess("write", "the server gives no read-only hint." + doubt * names.suggests_a_read(tool.name))
    if not tool.is_write and tool.may_change_data:
        return guess("read", "the server says that it only reads, but its name suggests a write.")
    return Noted("write" if tool.is_write else "read")


def _identifiers(tool: ListedTool, callers: Callers) -> list[str]:
    """The arguments that need a source: ids, except the caller's own and that of a record that the tool creates."""
    exempt = {*callers.known(), *(["id"] if tool.only_adds else [])}
    fields = {field: flattened(schema, tool.schema) for field, schema in tool.arguments.items() if field not in exempt}
    return [field for field, schema in fields.items() if names_a_record(field, schema) and "enum" not in schema]
