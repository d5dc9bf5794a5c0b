"""A policy from recorded traces."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dockline.formats.errors import InputError
from dockline.formats.schema_typos import declared_names
from dockline.formats.steps import Call
from dockline.generate import names
from dockline.generate.loadable import loadable
from dockline.generate.writing import refuse_existing
from dockline.generate.yaml_text import Noted, guess
from dockline.readers.options import ReadOptions
from dockline.readers.recordings import find_files, read_all
from dockline.scaffold import workflow
from dockline.scaffold.draft import POLICY, SuiteDraft
from dockline.scaffold.observed import ObservedTraces, inferred_schema

_HEADER = (
    "Drafted from what an agent did, which is not always what it should have done. Remove the tools that it must not "
    "call, and add what traces cannot show: roles, limits, confirm and after."
)
_UNREAD_SHOWN = 3


def holds_traces(place: Path, options: ReadOptions) -> bool:
    """Whether a path on the command line holds traces, rather than being the folder to write to."""
    if not place.is_dir():
        return place.exists() or place.suffix.lower() in (".json", ".jsonl", ".ndjson")
    try:
        return any(recording.trace.steps for recording in read_all(find_files([str(place)]), options))
    except InputError:
        return False


def draft_from_traces(folder: Path, paths: Sequence[str], options: ReadOptions) -> SuiteDraft:
    refuse_existing([folder / POLICY])
    traces = [recording.trace for recording in read_all(find_files(paths), options)]
    unread = [trace.error for trace in traces if trace.error and not trace.steps]
    observed = ObservedTraces([trace for trace in traces if trace.steps])
    if not observed.calls:
        raise InputError(*unread[:_UNREAD_SHOWN], "the traces hold no tool call, so there is nothing to draft from")
    draft = SuiteDraft(folder)
    draft.add(POLICY, "policy", _policy(folder.resolve().name or "policy", observed), _HEADER)
    draft.workflow = workflow.for_traces(draft, [None if path == "-" else Path(path) for path in paths], options)
    calls = sum(map(len, observed.calls.values()))
    draft.advice.append(f"Traces read: {len(observed.traces)}; calls: {calls}; tools: {len(observed.calls)}.")
    if unread:
        draft.advice.append(f"Left out as unreadable, and an error to `check`: {len(unread)}. The first: {unread[0]}")
    return draft


def _policy(name: str, observed: ObservedTraces) -> dict[str, Any]:
    policy: dict[str, Any] = {"version": 1, "name": name}
    if observed.error_result:
        policy["error_result"] = guess(observed.error_result, "results that start like this had no error flag.")
    scopes, fields = _scopes(observed)
    sourced = observed.sourced(exempt=fields)
    tools = {tool: _tool(tool, calls, observed, sourced.get(tool)) for tool, calls in observed.calls.items()}
    return policy | scopes | {"tools": tools}


def _scopes(observed: ObservedTraces) -> tuple[dict[str, Noted], list[str]]:
    """The `tenancy` and `ownership` clauses, and the fields whose values come from the caller's identity."""
    constant = observed.constant_fields()
    identities = [trace.identity for trace in observed.traces if trace.identity]
    owners = [field for field in constant if any(field in (each.attributes or ()) for each in identities)]
    tenants = [field for field in constant if names.is_tenant_field(field)]
    has_tenants = any(each.tenant is not None for each in identities)
    if not tenants and not has_tenants:
        # If no trace shows a tenant, the user whom a conversation is about is treated as one.
        tenants = [field for field in constant if field not in owners][:1]
    clauses = {}
    if tenants:
        tenancy: dict[str, Any] = {"fields": guess(tenants, *(f"{constant[field]}." for field in tenants))}
        if binding_tools := observed.binding_tools(tenants):
            reason = "where a trace names no tenant, these gave the first. Keep those that establish who the caller is."
            tenancy["bound_by"] = guess(binding_tools, reason)
        clauses["tenancy"] = Noted(tenancy)
    if owners := [field for field in owners if field not in tenants]:
        reason = "callers have an attribute of the same name as these fields."
        clauses["ownership"] = guess([{"fields": [field], "attribute": field} for field in owners], reason)
    return clauses, owners + tenants * has_tenants


def _tool(name: str, calls: list[Call], observed: ObservedTraces, sourced: Noted | None) -> Noted:
    accepted = [call for call in calls if not observed.has_failed(call)]
    samples = [call.arguments for call in accepted or calls if isinstance(call.arguments, dict)]
    clauses: dict[str, Any] = {"effect": _effect(name, calls)}
    schema, _ = loadable(inferred_schema(samples))
    declared = declared_names(schema)
    if sourced and (fields := [field for field in sourced.value if declared is None or field in declared]):
        clauses["sourced"] = Noted(fields, sourced.notes)
    if samples:
        reason = f"from the arguments of {len(samples)} of its {len(calls)} calls. Any other field will be refused."
        clauses["schema"] = guess(schema, reason)
    reasons = [] if accepted else ["every call of it failed. Remove it if there is no such tool."]
    return guess(clauses, *reasons)


def _effect(name: str, calls: list[Call]) -> Noted:
    if any(call.changed for call in calls):
        return Noted("write", ["A call of it changed the service's state."])
    if names.suggests_a_read(name):
        return guess("read", "its name suggests a read.")
    suggested = "a write" if names.suggests_a_change(name) else "no read"
    return guess("write", f"its name suggests {suggested}.")
