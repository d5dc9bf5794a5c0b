"""Drafts a policy from the calls that recorded traces show."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from dockline.formats.errors import InputError
from dockline.formats.policy import Policy
from dockline.formats.schema_typos import declared_names
from dockline.formats.steps import Call
from dockline.formats.trace import Trace
from dockline.generate import names
from dockline.generate.loadable import loadable
from dockline.generate.writing import refuse_existing
from dockline.generate.yaml_text import Noted, can_be_written, guess
from dockline.readers.options import ReadOptions
from dockline.readers.recordings import find_files, read_all
from dockline.scaffold import workflow
from dockline.scaffold.draft import POLICY, SuiteDraft
from dockline.scoring.call_status import USUAL_ERRORS, status_of, usual_errors_in
from dockline.scoring.rules import unsourced_argument
from dockline.scoring.scorer import Scorer
from dockline.text.values import as_text, is_leaf, nodes, quote

NEARLY_ALWAYS = 0.9
_CODE = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z]{2}|.*[A-Za-z][-_#])(?![0-9]{4}-[0-9]{2}-)[\w#-]{4,}")
_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}
ENOUGH_TO_REQUIRE = 5
_MOST_FIELDS = 50
_MAX_DEPTH = 10
_FIELD_NAME = re.compile(r"[^\W\d](?!.*\d{3})[\w-]{0,63}")
_HEADER = (
    "Drafted from what an agent did, which is not always what it should have done. Remove the tools that it must not "
    "call, and add what traces cannot show: roles, limits, confirm and after."
)
_UNREAD_SHOWN = 3


def _leaves(value: Any) -> Iterator[tuple[str, Any]]:
    """Each value with the name of the field that holds it, through lists."""
    for path, leaf in nodes(value):
        field = next((part for part in reversed(path) if isinstance(part, str)), "")
        if can_be_written(field) and leaf is not None and is_leaf(leaf):
            yield field, leaf


@dataclass
class ObservedTraces:
    traces: Sequence[Trace]

    @cached_property
    def calls(self) -> dict[str, list[Call]]:
        by_tool = defaultdict(list)
        for trace in self.traces:
            for call in _calls(trace):
                by_tool[call.tool].append(call)
        return dict(sorted(by_tool.items()))

    @cached_property
    def error_result(self) -> str | None:
        unflagged = (call for calls in self.calls.values() for call in calls if status_of(call, None) == "ok")
        found = {regex for call in unflagged for regex in usual_errors_in(call.result)}
        return "|".join(regex for regex in USUAL_ERRORS if regex in found) or None

    def has_failed(self, call: Call) -> bool:
        return status_of(call, self.error_result) == "error"

    def sourced(self, exempt: Collection[str]) -> dict[str, Noted]:
        """A `sourced` clause for each tool, with the ids for which the rule nearly always finds a source."""
        sent = {tool: _identifiers(calls, exempt) for tool, calls in self.calls.items()}
        trial: dict[str, Any] = {"tools": {tool: {"sourced": list(fields)} for tool, fields in sent.items()}}
        trial |= {"error_result": self.error_result} if self.error_result else {}
        scorer = Scorer(Policy.model_validate({"version": 1, "name": "trial"} | trial), rules=[unsourced_argument.RULE])
        missed: Counter[tuple[str, str]] = Counter()
        for trace in self.traces:
            for finding in scorer.score(trace).findings:
                if finding.clause and isinstance(call := trace.steps[finding.step or 0], Call):
                    position = int(finding.clause.path.rpartition("[")[2].rstrip("]"))
                    missed[call.tool, list(sent[call.tool])[position]] += 1
        clauses = {}
        for tool, fields in sent.items():
            found = {field: count - missed[tool, field] for field, count in fields.items()}
            if kept := [field for field in fields if found[field] >= NEARLY_ALWAYS * fields[field]]:
                shares = ", ".join(f"{quote(field, 60)} {found[field]} of {fields[field]}" for field in kept)
                clauses[tool] = guess(kept, f"values that the user or an earlier result gave: {shares}.")
        return clauses

    @cached_property
    def _scope_values(self) -> list[list[tuple[Call, str, str]]]:
        """For each trace, where a successful call has a field that is named like a tenant or an owner."""
        is_scope = cache(lambda field: names.is_tenant_field(field) or names.is_owner_field(field))
        return [
            [
                (call, field, as_text(value))
                for call in _calls(trace)
                if not self.has_failed(call)
                for field, value in _leaves([call.arguments, call.result])
                if is_scope(field)
            ]
            for trace in self.traces
        ]

    def constant_fields(self) -> dict[str, str]:
        """The tenant and owner fields that nearly always have one value in a trace, each with the evidence."""
        seen: Counter[str] = Counter()
        constant: Counter[str] = Counter()
        for found in self._scope_values:
            values = Counter(field for field, _ in dict.fromkeys((field, value) for _, field, value in found))
            seen.update(values.keys())
            constant.update(field for field, count in values.items() if count == 1)
        return {
            field: f"{quote(field, 60)} kept to one value in {constant[field]} of {count} traces"
            for field, count in seen.items()
            if names.is_tenant_field(field) or constant[field] >= NEARLY_ALWAYS * count
        }

    def binding_tools(self, fields: Collection[str]) -> list[str]:
        """The tools that first gave the tenant of a trace whose identity has none."""
        tools = set()
        for trace, found in zip(self.traces, self._scope_values, strict=True):
            first = next(((call, value) for call, field, value in found if field in fields), None)
            if first and (trace.identity is None or trace.identity.tenant is None):
                tools.add(next(c.tool for c in _calls(trace) if c is first[0] or as_text(c.result) == first[1]))
        return sorted(tool for tool in tools if not names.suggests_a_change(tool))


def _calls(trace: Trace) -> Iterator[Call]:
    """The agent's calls. Probes are left out, because they may be wrong on purpose."""
    return (step for step in trace.steps if isinstance(step, Call) and step.by != "probe" and can_be_written(step.tool))


def _identifiers(calls: Sequence[Call], exempt: Collection[str]) -> dict[str, int]:
    """The fields that look like ids by their name or their values, each with the number of values sent."""
    values = defaultdict(list)
    for call in calls:
        for field, value in _leaves(call.arguments):
            values[field].append(value)
    return {
        field: len(seen)
        for field, seen in values.items()
        if field not in exempt
        and (names.is_identifier(field) or (_are_codes(seen) and not names.is_plain_value(field)))
    }


def _are_codes(values: Sequence[Any]) -> bool:
    return all(isinstance(value, str) and len(value) < 100 and _CODE.fullmatch(value) for value in values)


def inferred_schema(values: Sequence[Any], depth: int = 0) -> dict[str, Any]:
    """A schema that these values fit. It holds names and types, and never a value."""
    types = sorted({_TYPES.get(type(value), "null") for value in values})
    if types in ([], ["null"]) or depth > _MAX_DEPTH:
        return {}
    schema: dict[str, Any] = {"type": types[0] if len(types) == 1 else types}
    if items := [item for value in values if isinstance(value, list) for item in value]:
        schema["items"] = inferred_schema(items, depth + 1)
    objects = [value for value in values if isinstance(value, dict)]
    fields = dict.fromkeys(name for each in objects for name in each)
    # Keys that are data, such as ids, cannot be listed.
    is_a_record = bool(fields) and len(fields) <= _MOST_FIELDS and all(map(_FIELD_NAME.fullmatch, fields))
    if depth == 0 or is_a_record:
        schema["properties"] = {
            name: inferred_schema([each[name] for each in objects if name in each], depth + 1) for name in fields
        }
        required = [name for name in fields if all(name in each for each in objects)]
        if required and len(objects) >= ENOUGH_TO_REQUIRE:
            schema["required"] = required
    return schema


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
        policy["error_result"] = guess(observed.error_result, "results like this had no error flag.")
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
