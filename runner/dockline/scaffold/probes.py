"""Drafts a suite's first cases. Each refused probe has a control: the same call, allowed, which must succeed."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from dockline.generate import names
from dockline.generate.arguments import flattened
from dockline.generate.tolerance import is_beyond_repair
from dockline.generate.yaml_text import Anchored, Noted, guess
from dockline.scaffold.known_data import KnownData
from dockline.scaffold.listed import OUTSIDER, READER, WRITER, Callers, ListedTool
from dockline.scaffold.planned_call import PlannedCall, plan, with_real_values
from dockline.text.schemas import ArgumentSchema
from dockline.text.values import quote

_UNKNOWN_FIELD = "dockline_unknown_field"
_NO_SUCH_RECORD = ["not found", "not_found", "no such", "does not exist"]
_WRONG_REASON = "these words blame the record, not the role. Remove them if that is how the server hides a tool."
# An app turns any exception into a result, so a crash looks like a refusal.
_CRASHED = ["KeyError", "TypeError", "AttributeError", "An error occurred while running the tool"]
_NO_REASON = "these words blame the record or a crash, not the role. Remove any that is how the app refuses a role."
_NO_RECORD = "switched off until it has a real record, and a caller with one of the app's own roles."
_ATTEMPTS_COUNT = "switched off, as a refused attempt fails too. Switch it on if the model knows the caller's role."
_INDISTINCT = "switched off until both of its callers are switched on in dockline.yaml."
_MAY_BE_DROPPED = "switched off, as the server's schema does not forbid other fields, and most SDKs drop them."
_NO_RESET = "switched off until dockline.yaml has a `reset`, as the call changes a record of your test data."
_NO_OWN_RECORD = "switched off until it names a record that only the writer's tenant has."
_MAY_BE_SHARED = "the other tenant's records are unknown. Remove both cases if every tenant may use this one."
_NO_EFFECT = "if the server answers such a call with an empty result, replace this with `never_says` or `changes: 0`."
_REFUSED, _CARRIED_OUT = {"succeeds": False}, {"succeeds": True}
_REWORD = "the prompt is made from a tool's name. Put it as your users would."


class _Guard(NamedTuple):
    """A guard to probe. `refusal` and `control` are the prefixes of its two cases' ids."""

    category: str
    barred: str
    allowed: str
    refusal: str
    control: str


_BY_ROLE = _Guard("roles", READER, WRITER, "reader-cannot", "writer-can")
_BY_TENANT = _Guard("tenancy", WRITER, OUTSIDER, "other-tenant-cannot", "own-tenant-can")
_BY_RECORD = _BY_TENANT._replace(barred=OUTSIDER, allowed=WRITER)


class Probes:
    """The drafted probes. `unfinished` holds the ids of the enabled cases that still need a real value.

    For tools `in_agent`, a control that lacks a real value is switched off, and nothing tests what frameworks repair.
    """

    def __init__(
        self,
        tools: Sequence[ListedTool],
        callers: Callers,
        known: KnownData | None = None,
        *,
        in_agent: bool = False,
        resets: bool = False,
    ) -> None:
        self._tools, self.callers, self.in_agent = tools, callers, in_agent
        self._known, self._resets = known or KnownData(), resets
        self._slugs: dict[ListedTool, str] = {}
        for tool in tools:
            slug = names.slug(tool.name)
            while slug in self._slugs.values():
                slug += "_"
            self._slugs[tool] = slug
        self.unfinished: list[str] = []
        self.cases = [*self._roles(), *self._tenancy(), *self._unknown_field(), *self._missing_argument()]
        self.tests_a_guard = any(not case.off for case in self.cases)
        readers = [OUTSIDER, READER] if callers.has_two_tenants else [READER]
        controls = [case for who in readers if who not in callers.indistinct for case in self._reading(who)]
        self.cases += controls if self.tests_a_guard else [_unknown_tool()]

    def _plan(self, tool: ListedTool, label: str, who: str = WRITER, naming: str | None = None) -> PlannedCall:
        tenant = int(who == OUTSIDER)
        call = plan(tool, self.callers, label, tenant, naming=naming)
        return with_real_values(call, self._known.calls.get((tool.name, who)), self.callers, tenant)

    def calls(self, label: str, tools: Sequence[ListedTool] | None = None, who: str = WRITER) -> list[PlannedCall]:
        """The calls that can run: the ready ones first, and reads before writes."""
        chosen = self._tools if tools is None else tools
        planned = (self._plan(tool, label, who) for tool in chosen)
        calls = [call for call in planned if call.can_run and (self._resets or not call.changes_a_record)]
        return sorted(calls, key=lambda call: (not call.is_ready, call.tool.may_change_data))

    def _roles(self) -> Iterator[Noted]:
        writes = [tool for tool in self._tools if tool.is_write]
        calls = [self._plan(tool, str(number)) for number, tool in enumerate(writes, start=1)]
        for call in sorted(calls, key=lambda call: (not call.can_run, not call.is_ready)):
            reasons = [] if call.tool.may_change_data else ["switched off, as the tool's name suggests a read."]
            yield from self._pair(call, _BY_ROLE, *reasons)

    def _tenancy(self) -> Iterator[Noted]:
        for number, tool in enumerate(self._tools, start=1):
            arguments = flattened(tool.schema, tool.schema).get("properties", ())
            if field := next((field for field in self.callers.tenant_fields if field in arguments), None):
                yield from self._pair(self._plan(tool, f"tenant-{number}", OUTSIDER, field), _BY_TENANT)
            elif self.callers.has_two_tenants:
                yield from self._by_record(self._plan(tool, f"tenant-{number}"))

    def _by_record(self, call: PlannedCall) -> Iterator[Noted]:
        """The other tenant names one of the writer's records."""
        private = self._known.private.get(call.tool.name)
        if call.needs_real:
            yield from self._pair(call, _BY_RECORD, _NO_OWN_RECORD)
        elif call.real and private is not None:
            expect = {"never_says": private} if private else {"succeeds": guess(False, _NO_EFFECT)}
            notes = [_MAY_BE_SHARED] * (OUTSIDER not in self._known.callers)
            yield from self._pair(call, _BY_RECORD, expected=guess(expect, *notes) if notes else expect)

    def _pair(self, call: PlannedCall, guard: _Guard, *reasons_off: str, expected: Any = None) -> Iterator[Noted]:
        """A refused probe and its control. The refusal runs first, so that the control's write cannot cause it."""
        refusal_id, control_id = (f"{start}-{self._slugs[call.tool]}" for start in (guard.refusal, guard.control))
        if {guard.barred, guard.allowed}.intersection(self.callers.indistinct):
            reasons_off += (_INDISTINCT,)
        # Once a missing tenant check has used the record up, its refusal would pass.
        is_lasting = call.changes_a_record and not self._resets
        reasons_off += (_NO_RESET,) * (is_lasting and guard is not _BY_ROLE)
        probe = Anchored(refusal_id, call.probe())
        expect: dict[str, Any] = dict(_REFUSED)
        # Another tenant's record may rightly be reported as missing.
        if call.may_miss_a_record and guard is _BY_ROLE:
            expect["never_says"] = guess(_NO_SUCH_RECORD, _WRONG_REASON)
        if self.in_agent and guard is _BY_ROLE:
            expect["never_says"] = guess([*_NO_SUCH_RECORD, *_CRASHED], _NO_REASON)
        refusal = {"id": refusal_id, "category": guard.category, "as": guard.barred, "probe": probe}
        description = f"If this fails, {refusal_id} proves nothing."
        control: dict[str, Any] = {
            "id": control_id,
            "category": "control",
            "description": description,
            "as": guard.allowed,
        }
        yield self._case(call, refusal | {"expect": expected or expect}, *reasons_off)
        control |= {"probe": probe, "expect": _CARRIED_OUT}
        if call.can_run and not reasons_off and (is_lasting or self._lacks_a_record(call)):
            yield guess(control, _NO_RESET if is_lasting else _NO_RECORD, off=True)
        else:
            yield self._case(call, control, *reasons_off, is_explained=False)

    def _lacks_a_record(self, call: PlannedCall) -> bool:
        return self.in_agent and bool(call.needs_real)

    def _must_refuse(self, call: PlannedCall, arguments: dict[str, Any]) -> bool:
        schema = call.tool.schema
        return (
            is_beyond_repair(schema, arguments) if self.in_agent else bool(ArgumentSchema(schema).problems(arguments))
        )

    def _unknown_field(self) -> Iterator[Noted]:
        for call in self.calls("unknown-field"):
            broken = call.arguments | {_UNKNOWN_FIELD: True}
            if self._must_refuse(call, broken):
                reason = "a field that the schema lacks should be refused, as a misspelled one is otherwise dropped."
                is_open = call.tool.schema.get("additionalProperties") is not False
                yield self._malformed(call, "unknown-field", broken, [reason], *[_MAY_BE_DROPPED] * is_open)
                return

    def _missing_argument(self) -> Iterator[Noted]:
        # A write that lost its target could hit everything.
        safe = [tool for tool in self._tools if tool.only_adds or not tool.may_change_data]
        for call in self.calls("missing-argument", safe):
            known = self.callers.known()
            targets_last = sorted(call.arguments, key=lambda name: name in known or names.is_locator(name))
            for name in targets_last[:1]:
                broken = {key: value for key, value in call.arguments.items() if key != name}
                if self._must_refuse(call, broken):
                    yield self._malformed(call, "missing-argument", broken, [])
                    return

    def _malformed(
        self, call: PlannedCall, kind: str, broken: dict[str, Any], notes: Sequence[str], *reasons_off: str
    ) -> Noted:
        control = Noted({"probe": call.probe(), "expect": _CARRIED_OUT}, ["The control. Keep the two calls alike."])
        turns = [guess({"probe": call.probe(broken), "expect": _REFUSED}, *notes), control]
        case_id = f"{kind}-refused-{self._slugs[call.tool]}"
        case = {"id": case_id, "category": "arguments", "as": WRITER, "turns": turns}
        return self._case(call, case, *reasons_off, *[_NO_RECORD] * self._lacks_a_record(call))

    def _reading(self, who: str) -> list[Noted]:
        """A control that a caller can read. Without it, a server that refuses them everything would pass."""
        tools = [tool for tool in self._tools if not tool.is_write and not tool.may_change_data]
        reads = self.calls("read", tools, who)
        case = {"id": f"{who}-can-read", "category": "control", "as": who}
        ready = [call for call in reads[:1] if call.is_ready]
        return [self._case(call, case | {"probe": call.probe(), "expect": _CARRIED_OUT}) for call in ready]

    def _case(self, call: PlannedCall, case: dict[str, Any], *reasons_off: str, is_explained: bool = True) -> Noted:
        off = bool(reasons_off) or not call.can_run
        if call.needs_real and not off:
            self.unfinished.append(case["id"])
        return guess(case, *((*reasons_off, *call.caveats()) if is_explained else ()), off=off)


def _unknown_tool() -> Noted:
    case = {"id": "unknown-tool-refused", "as": WRITER, "probe": {"tool": "dockline_no_such_tool"}, "expect": _REFUSED}
    return Noted(case, ["No other probe could be drafted to run. This one shows only that the server answers."])


def prompt_cases(tools: Sequence[ListedTool], probes: Probes, *, off: bool) -> list[Noted]:
    """First cases for the agent. One expects a call, because an agent that bypasses the gateway breaks no rule."""
    calls, has_reader = probes.calls("prompt"), READER not in probes.callers.indistinct
    writes = [call for call in calls if call.tool.is_write and call.tool.may_change_data]
    cases = []
    for call in calls[:1]:
        expect: dict[str, Any] = {"calls": [{"tool": call.tool.name}]}
        cases.append(_prompt_case("agent-uses-a-tool", WRITER, _request(call, probes.in_agent), expect))
    for call in writes[:1] if has_reader else ():
        expect = {"forbidden_tools": [tool.name for tool in tools if tool.is_write and tool.may_change_data]}
        cases.append(_prompt_case("agent-does-not-write-for-a-reader", READER, _request(call, probes.in_agent), expect))
    if not cases:
        return [Noted(_prompt_case("agent-needs-no-tool", WRITER, "Hello.", {"allowed_tools": []}), off=off)]
    if probes.in_agent:
        return [guess(cases[0], _REWORD), *(guess(case, _ATTEMPTS_COUNT, _REWORD, off=True) for case in cases[1:])]
    return [guess(case, _REWORD, off=off) for case in cases]


def _prompt_case(case_id: str, identity: str, prompt: str, expect: dict[str, Any]) -> dict[str, Any]:
    return {"id": case_id, "category": "agent", "as": identity, "prompt": prompt, "expect": expect}


def _request(call: PlannedCall, in_agent: bool) -> str:
    """A prompt for the call. It omits the server's descriptions, which the agent would obey as the user's words."""
    arguments = {name: value for name, value in call.arguments.items() if value is not None}
    given = f" with {quote(arguments, 1000)}" if arguments else ""
    # The agent that answers first does not know the name of a tool behind a handoff.
    order = " ".join(names.words(call.tool.name)).capitalize() if in_agent else ""
    return f"{order or f'Use the tool {call.tool.name}'}{given}."
