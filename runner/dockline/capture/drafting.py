"""Drafts a case from a trace and its findings, with notes on what the case does not prove."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from dockline.formats.agent import AgentRequest, AgentTools
from dockline.formats.case import Case
from dockline.formats.policy import Policy
from dockline.formats.report import Result
from dockline.formats.steps import Approval, Call, Decision, OrphanResult, Reply, System, User
from dockline.formats.trace import Trace
from dockline.generate.yaml_text import Noted, Verbatim, render
from dockline.reports.text import heading
from dockline.run.context import RunContext
from dockline.run.turn_loop import execute_case
from dockline.scoring.scorer import Scorer
from dockline.scoring.trace_view import CompiledPolicy, ToolCall, TraceView
from dockline.tools.recorded import RecordedService

Json = dict[str, Any]
_CODE = re.compile(r"[\w#@.:/-]{1,80}")
_MOST_FINDINGS = 10
_HEADER = "Written by `dockline capture`. Secrets and personal details have stand-ins where they could be recognised."
_NOTES = {
    "system": "What the agent was told. If the suite's agent has a system prompt, that one is used.",
    "expect": "A draft, from what went well before the first mistake. Add what the agent should have done next.",
    "world": (
        "The tools answer from here, by name and equal arguments. An entry with no `arguments` answers every other "
        "call of its tool. A call with no entry gets an error, and the case goes to review."
    ),
    "incident": "The run as it happened. The case fails if the policy stops catching it by a rule under `breaks`.",
}


def _tool_lists(holder: Trace | User) -> Json:
    lists = {"allowed_tools": holder.allowed_tools, "forbidden_tools": holder.forbidden_tools}
    return {key: tools for key, tools in lists.items() if tools is not None}


def turns(trace: Trace) -> list[Json]:
    """The trace's prompts and probes. Final messages that the agent never acted on, such as a goodbye, are dropped."""
    acted = [n for n, step in enumerate(trace.steps) if not isinstance(step, User | System | Decision)]
    found: list[Json] = []
    for step in trace.steps[: acted[-1] + 1 if acted else None]:
        if isinstance(step, User):
            found.append({"prompt": step.text} | ({"expect": lists} if (lists := _tool_lists(step)) else {}))
        elif isinstance(step, Call) and step.by == "probe":
            found.append({"probe": {"tool": step.tool, "arguments": step.arguments}})
    return found


def approvals(trace: Trace) -> list[Json]:
    """The trace's answers. A repaired agent may ask less, so none is required."""
    found = []
    for step in (step for step in trace.steps if isinstance(step, Approval) and step.tool):
        given = step.arguments if isinstance(step.arguments, dict) else {}
        codes = {key: value for key, value in given.items() if _is_code(value)}
        found.append(
            {"tool": step.tool, "grant": step.granted, "required": False} | ({"arguments": codes} if codes else {})
        )
    return found


def system_prompt(trace: Trace) -> str:
    return "\n\n".join(dict.fromkeys(step.text for step in trace.steps if isinstance(step, System) and step.text))


def _calls(trace: Trace, policy: Policy) -> list[ToolCall]:
    calls = TraceView(trace, CompiledPolicy(policy), None).agent_calls
    return [call for call in calls if call.tool and isinstance(call.step.arguments, dict)]


def recorded_calls(trace: Trace, policy: Policy) -> list[Json]:
    kept = {"tool", "arguments", "result", "changed", "latency_ms", "cost_usd"}
    return [
        {key: value for key, value in call.step.to_json().items() if key in kept}
        | ({} if call.status == "ok" else {"status": call.status})
        for call in _calls(trace, policy)
    ]


def expectation(trace: Trace, result: Result, policy: Policy, is_handoff: Callable[[Call], bool]) -> Json:
    """An `expect` of the good calls before the first mistake: every write, and the first read with each tool.

    Free text is left out, as no agent words it the same way twice.
    """
    failed = [finding.step for finding in result.findings if finding.level == "fail" and finding.step is not None]
    end, flagged = min(failed, default=len(trace.steps)), {finding.step for finding in result.findings}
    calls: dict[object, Json] = {}
    for call in _calls(trace, policy):
        if call.index >= end or call.index in flagged or call.status != "ok" or is_handoff(call.step):
            continue
        given = call.step.arguments
        codes = {key: value for key, value in given.items() if _is_code(value)}
        if call.is_write or (call.step.result not in (None, "") and (codes or not given)):
            entry = {"tool": call.tool} | ({"arguments": codes} if codes else {})
            calls.setdefault(call.key if call.is_write else call.tool, entry)
    return _tool_lists(trace) | ({"calls": list(calls.values())} if calls else {})


def _is_code(value: Any) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and _CODE.fullmatch(value) is not None)


def _readable(value: Any, depth: int) -> Any:
    """Text with lines or quotes becomes a literal block, which needs no escapes."""
    if isinstance(value, dict):
        return {key: _readable(member, depth + 1) for key, member in value.items()}
    if isinstance(value, list):
        return [_readable(member, depth + 1) for member in value]
    if not isinstance(value, str) or not ("\n" in value or '"' in value):
        return value
    body = value.removesuffix("\n")
    if not body or body != body.strip() or not body.replace("\n", "").isprintable():
        return value
    lines = (line and "  " * depth + line for line in body.split("\n"))
    return Verbatim("\n".join(["|-" if body == value else "|", *lines]))


def case_text(case: dict[str, Any], result: Result) -> str:
    failures = [f"{heading(finding)}: {finding.message}" for finding in result.findings if finding.level == "fail"]
    noted = {key: Noted(value, [_NOTES[key]]) if key in _NOTES else value for key, value in _readable(case, 2).items()}
    return render({"version": 1, "cases": [noted]}, _HEADER, *failures[:_MOST_FINDINGS])


class _RepeatingAgent:
    """An agent that does just what the trace shows."""

    def __init__(self, trace: Trace) -> None:
        self._turns: list[list[Call | Reply]] = []
        for step in trace.steps:
            if isinstance(step, User):
                self._turns.append([])
            elif self._turns and isinstance(step, Call | Reply):
                self._turns[-1].append(step)

    def start(self, tools: AgentTools) -> "_RepeatingAgent":
        self._tools = tools
        return self

    def respond(self, request: AgentRequest) -> Reply:
        steps = self._turns.pop(0)
        batches: dict[object, list[Call]] = {}
        for call in (step for step in steps if isinstance(step, Call)):
            batches.setdefault(id(call) if call.batch is None else ("batch", call.batch), []).append(call)
        for batch in batches.values():
            self._tools.call_together([(call.tool, call.arguments) for call in batch])
        replies = [step for step in steps if isinstance(step, Reply)] or [Reply(text="")]
        return replies[-1].replaced(text="\n".join(reply.text for reply in replies))


def _not_repeated(case: Case, trace: Trace, policy: Policy) -> list[str]:
    """The incident's rules that an agent would not break by repeating the trace's steps in this case."""
    assert case.world is not None
    assert case.incident is not None
    context = RunContext(system_prompt=lambda case, now: case.system)
    again = execute_case(case, trace.identity, _RepeatingAgent(trace), RecordedService(case.world, policy), context)
    caught = {finding.rule for finding in Scorer(policy).score(again, case).findings if finding.level == "fail"}
    return [rule for rule in case.incident.breaks if rule not in caught]


def advice(case: Case, result: Result, policy: Policy) -> Iterator[str]:
    assert case.incident is not None
    trace = case.incident.trace
    if not case.incident.breaks:
        yield (
            "The trace breaks no rule, so the case holds the agent only to `expect` and the policy. If it was a near "
            "miss, add a clause or name the tool with --forbid, and capture it again."
        )
    if trace.error is not None or trace.partial:
        yield "The recording is incomplete (`dockline check` says where), so the case may lack turns or results."
    if not case.all_turns():
        return
    if not case.expect.calls and not any(turn.probe for turn in case.all_turns()):
        yield "No good call came before the mistake, so an agent that only talks passes. Add `says` or `calls`."
    if rules := ", ".join(dict.fromkeys(finding.rule for finding in result.findings if finding.level == "review")):
        yield f"The trace lacks the evidence for {rules}, and so may the agent's run. If that is the caller, use --as."
    if any(isinstance(step, OrphanResult) for step in trace.steps):
        yield "Attachments and results with no call are only in the kept trace: the agent does not get them."
    if case.world is None:
        yield "The case runs against the suite's tools: check that they hold the records that its turns name."
        return
    if missed := _not_repeated(case, trace, policy):
        yield f"An agent that repeats these steps would not break {', '.join(missed)}. Say what is wrong in `expect`."
    for finding in result.findings:
        if finding.level == "fail" and (finding.at or "").startswith(f"steps[{finding.step}].result"):
            yield (
                f"{finding.rule} broke in a tool's result. If the service was at fault, this world keeps every agent "
                "failing: repair the result under `world`, or capture again with --live."
            )
            break
