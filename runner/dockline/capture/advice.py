"""Notes that tell the user what a captured case does not prove."""

from collections.abc import Iterator

from dockline.formats.agent import AgentRequest, AgentTools
from dockline.formats.case import Case
from dockline.formats.policy import Policy
from dockline.formats.report import Result
from dockline.formats.steps import Approval, Call, OrphanResult, Reply, User
from dockline.formats.trace import Trace
from dockline.run.context import RunContext
from dockline.run.turn_loop import execute_case
from dockline.scoring.scorer import Scorer
from dockline.tools.recorded import RecordedService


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
    if any(isinstance(step, Approval | OrphanResult) for step in trace.steps):
        yield "Approvals, attachments and results with no call are only in the kept trace: the agent does not get them."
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
