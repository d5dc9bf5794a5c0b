"""A suite, a policy and first cases from the tools that a live server lists."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from dockline.formats.identity import Identity
from dockline.generate import names
from dockline.generate.arguments import flattened, names_a_record
from dockline.generate.writing import refuse_existing
from dockline.generate.yaml_text import Noted, can_be_written, guess
from dockline.scaffold import workflow
from dockline.scaffold.caller_settings import CallerSettings
from dockline.scaffold.connection import DraftConnection, ServerOptions
from dockline.scaffold.draft import POLICY, PROBES, PROMPTS, SUITE, SuiteDraft
from dockline.scaffold.known_data import KnownData, learn
from dockline.scaffold.listed import OUTSIDER, READER, WRITER, Callers, ListedTool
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
_NO_AGENT = "Cases for your agent. Switch them on once dockline.yaml has an `agent`."
_EXAMPLE_AGENT = Noted({"command": ["python", "agent.py"]}, ["Your agent: a command, python, url or model."], off=True)
_RESET = "A command that restores the test data before each case. Without one, a second run meets the first's writes."
_SNAPSHOT = "A command that prints the test data as JSON. It shows whose each record is, and what a call changed."
_EXAMPLE_HOOKS = {
    "reset": Noted(["./reset-test-data"], [_RESET], off=True),
    "snapshot": Noted(["./print-test-data"], [_SNAPSHOT], off=True),
}


def draft_from_server(folder: Path, options: ServerOptions) -> SuiteDraft:
    refuse_existing(folder / place for place in (SUITE, POLICY, PROBES, PROMPTS))
    connection = DraftConnection(options, folder)
    settings = json.dumps(connection.tools)
    lister = Identity.model_validate(options.callers([], settings).identities()[WRITER])
    specs = [spec for spec in connection.list_tools(WRITER, lister) if can_be_written(spec.name)]
    has_hints = any(spec.read_only is not None for spec in specs)
    reads = () if has_hints else names.likely_reads({spec.name: spec.description for spec in specs})
    tools = [ListedTool(spec, is_guessed_read=spec.name in reads) for spec in specs]
    callers = options.callers(tools, settings)
    by_argument = any(field in tool.arguments for tool in tools for field in callers.tenant_fields)
    logins = CallerSettings(connection.tools, connection.own_settings, options.tenants, by_argument=by_argument)
    callers.indistinct = logins.indistinct
    known = KnownData()
    if not options.list_only and (callers.has_two_tenants or options.hooks or Probes(tools, callers).unfinished):
        lacking = logins.lacking([*os.environ, *connection.credentials.hidden])
        absent = {*logins.indistinct, *lacking}
        present = {name: each for name, each in callers.identities().items() if name == WRITER or name not in absent}
        known = learn(connection, logins.active_tools(without=absent), present, tools, callers)
    probes = Probes(tools, callers, known, resets="reset" in options.hooks)
    prompts = prompt_cases(tools, probes, off=not connection.agent)

    draft = SuiteDraft(folder)
    draft.add(SUITE, "suite", suite_for(logins.tools(), connection.agent or _EXAMPLE_AGENT, callers), _WRITES_ARE_REAL)
    draft.add(POLICY, "policy", policy_for(folder.resolve().name or "policy", tools, callers, known))
    if connection.agent:
        draft.add(PROBES, "cases", probes.cases, _WRITES_ARE_REAL, CONTROLS)
        draft.add(PROMPTS, "cases", prompts)
    else:
        prompts[0] = Noted(prompts[0].value, [_NO_AGENT, *prompts[0].notes], off=True)
        draft.add(PROBES, "cases", probes.cases + prompts, _WRITES_ARE_REAL, CONTROLS)
    draft.workflow = workflow.for_suite(draft, logins.active_tools(), connection.agent)
    draft.advice += _advice(connection, logins, tools, known, probes)
    return draft


def suite_for(tools: dict[str, Any], agent: Any, callers: Callers) -> dict[str, Any]:
    return {
        "version": 1,
        "policy": POLICY.as_posix(),
        "cases": [PROBES.parent.as_posix()],
        "identities": callers.noted_identities(),
        "tools": tools | {name: example for name, example in _EXAMPLE_HOOKS.items() if name not in tools},
        "agent": agent,
    }


def _advice(
    connection: DraftConnection, logins: CallerSettings, tools: list[ListedTool], known: KnownData, probes: Probes
) -> Iterator[str]:
    writes, off = sum(tool.is_write for tool in tools), sum(case.off for case in probes.cases)
    callers, (called, *warnings) = probes.callers, known.advice
    yield f"Tools listed: {len(tools)}, of which writes: {writes}. {called}"
    yield from warnings
    if not probes.tests_a_guard:
        yield "No probe of a guard can run yet, so a pass will say little."
    if probes.unfinished:
        count = len(probes.unfinished)
        yield f"Probes that will fail if the server wants a record that exists: {count}. Search for NEEDS A REAL VALUE."
    if off:
        yield f"Probes that are commented out, each with its reason: {off}."
    yield from (f"In {SUITE}, {reason}" for reason in callers.reasons())
    if writes and READER in callers.indistinct:
        yield "No role is checked. If the server has a caller who may only read, give its credential with --reader."
    elif unsure := [tool.name for tool in tools if tool.is_write and tool.spec.read_only is None]:
        yield (
            f"With no read-only hint, these count as writes, which the reader may not call: {quote(unsure, 1000)}. "
            f"If one only reads, say so in {POLICY} first."
        )
    if callers.tenants and OUTSIDER in callers.indistinct:
        yield "The server is not told the tenant, so no isolation is checked. Name two test tenants with --tenant."
    if logins.guessed:
        yield (
            "Warning: nothing tells the server the tenant, so it must take that from the credential. One credential "
            f"for both tenants would test nothing, so each has its own. Export: {', '.join(logins.variables())}."
        )
    if hidden := connection.credentials.hidden:
        yield f"No file holds the secrets that you typed. Before you run it, export: {', '.join(hidden)}."
    yield _WRITES_ARE_REAL


def policy_for(name: str, tools: Sequence[ListedTool], callers: Callers, known: KnownData) -> dict[str, Any]:
    clauses = {tool.name: Noted(_clauses(tool, callers), _summary(tool)) for tool in tools}
    policy = {"version": 1, "name": name, **callers.clauses()}
    if fields := list(dict.fromkeys([*callers.tenant_fields, *known.tenant_fields])) if known.tenant_fields else []:
        policy["tenancy"] = guess({"fields": fields}, "these fields of the snapshot say whose each record is.")
    if known.errors:
        reason = "refusals like these came as ordinary results. A result that matches counts as refused."
        policy["error_result"] = guess("|".join(known.errors), reason)
    return policy | {"tools": clauses}


def _summary(tool: ListedTool) -> list[str]:
    sentence = " ".join(tool.spec.description.split()).partition(". ")[0]
    return [quote(sentence, 110)] if sentence else []


def _clauses(tool: ListedTool, callers: Callers) -> dict[str, Any]:
    clauses: dict[str, Any] = {"effect": _effect(tool)}
    if tool.is_write:
        clauses["roles"] = guess([callers.write_role], "not every caller should be able to write.")
    if tool.is_write and tool.spec.idempotent is True:
        clauses["idempotent"] = guess(True, "the server says that a repeat changes nothing.")
    if tool.is_write and (sourced := _identifiers(tool, callers)):
        clauses["sourced"] = guess(sourced, "these look like identifiers, which an agent must not make up.")
    return clauses | {"schema": guess(tool.schema, *tool.repairs)}


def _effect(tool: ListedTool) -> Noted:
    if tool.is_guessed_read:
        return guess("read", "the server gives no hints, but this sounds like a read. If it writes, say so here.")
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
