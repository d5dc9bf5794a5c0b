"""Tools inside the agent, for one case: the recorder of their calls, and probes through the app."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from dockline.formats.agent import AgentError, AgentTimeoutError
from dockline.formats.case import Case, Probe
from dockline.formats.policy import Policy
from dockline.formats.steps import Call, Reply
from dockline.formats.suite import Suite
from dockline.formats.tools import Service, Session, ToolResult, ToolSpec
from dockline.gateway.recorder import Recorder
from dockline.proxy.call_recorder import AppSettings, ModelCallRecorder
from dockline.proxy.stand_in import FINAL_TEXT, StandInModel, ToolLocation
from dockline.run.refusals import is_marked_as_refusal, may_be_a_crash, names_a_refusal
from dockline.text.values import quote

PROBE_PROMPT = "Please help me with my account."
_NO_REQUEST = "no request of this run has reached Dockline's model proxy, so the agent's own tool calls cannot be seen"
_WHY_NO_REQUEST = {
    "url": "the service must be started with its model's base URL at gateway.listen, such as http://127.0.0.1:9100/openai/v1",
    "": (
        "the app most likely sets its model's base URL in code, or uses a client that reads none of OPENAI_BASE_URL, "
        "ANTHROPIC_BASE_URL, GOOGLE_GEMINI_BASE_URL and AZURE_OPENAI_ENDPOINT"
    ),
}
_NEVER_RAN = re.compile("could not be (?:imported|started)|nothing is offered for the parameter")


@dataclass
class AppTools:
    """Shared by a run's cases. `service` resets and shows the app's state. `locations` says where its tools are."""

    suite: Suite
    policy: Policy
    service: Service
    locations: Mapping[str, ToolLocation] = field(default_factory=dict)
    handoffs: Collection[str] = ()
    specs: Mapping[str, ToolSpec] = field(default_factory=dict)
    # Stands in for every probe's own model while the tools are being listed.
    explorer: StandInModel | None = None

    def without_a_request(self, problem: str | None) -> str:
        """The error of a case when nothing has reached the proxy. `problem` is what else went wrong in it."""
        if problem and _NEVER_RAN.search(problem):
            return problem
        message = f"{_NO_REQUEST}; {_WHY_NO_REQUEST['url' if self.suite.agent and self.suite.agent.url else '']}"
        return f"{problem}. Also, {message}" if problem else message

    @property
    def beyond_probes(self) -> set[str]:
        """The tools that are no function of the app: its handoffs, and those that the model's provider runs."""
        return {*self.handoffs, *(name for name, spec in self.specs.items() if spec.raw is not None)}

    def recorder_for(
        self, case: Case, recorder: Recorder, live: Session, recorded: Session | None
    ) -> ModelCallRecorder:
        """With a `recorded` session, the model is shown its results in place of those of the app's functions."""

        def substitute(tool: str, arguments: Any) -> ToolResult | None:
            is_real = not isinstance(arguments, dict) or tool in self.handoffs
            return None if is_real or recorded is None else recorded.call(tool, arguments)

        settings = AppSettings(
            is_write=self._is_write,
            snapshot=live.state if self.suite.tools.snapshot and not recorded else None,
            faults=case.faults,
            substitute=substitute if recorded else None,
            price=self.suite.agent.price if self.suite.agent else None,
        )
        return ModelCallRecorder(recorder, settings)

    def probe(self, probe: Probe, calls: ModelCallRecorder, recorder: Recorder, ask: Callable[[str], Reply]) -> None:
        """Sends the app a message, and answers its model's request with the probe's call. Raises AgentError."""
        model = self.explorer or StandInModel(probe, self.locations.get(probe.tool) or self._first_agent())
        calls.stand_in, calls.probe_step = model, None
        reply, failure = None, None
        try:
            reply = ask(probe.prompt or model.location.prompt or PROBE_PROMPT)
        except AgentError as error:
            if isinstance(error, AgentTimeoutError) or not model.requests or self.explorer:
                raise
            failure = error
        finally:
            calls.end_turn()
        if self.explorer is None:
            self._settle(probe, model, calls, recorder, reply, failure)

    def _settle(
        self,
        probe: Probe,
        model: StandInModel,
        calls: ModelCallRecorder,
        recorder: Recorder,
        reply: Reply | None,
        failure: AgentError | None,
    ) -> None:
        """Gives the probe's step the status that the evidence supports. Raises AgentError if there is none."""
        is_refused = names_a_refusal(str(failure), model.unoffered) if failure else reply and reply.outcome == "refuse"
        if (step := calls.probe_step) is None:
            if not (is_refused and model.unoffered):
                raise AgentError(_why_not_called(probe, model, failure))
            # The app turned down the handoff that leads to the tool.
            recorder.record(step := Call(tool=probe.tool, arguments=probe.arguments, by="probe"))
        may_have_written = self._is_write(probe.tool) and step.changed is not False
        if step.status != "unknown" or id(step) in calls.repeatable:
            if not model.unoffered and may_be_a_crash(step, self.policy, may_have_written=may_have_written):
                step.status, step.changed = "unknown", step.changed or None
            return
        if failure and not is_refused:
            if not is_marked_as_refusal(str(failure), self.policy):
                raise AgentError(
                    f"{failure}. That may be a crash and no guard. If it is a refusal, match it with error_result. "
                    "If the app paused for an approval, let it return the paused result"
                )
            is_refused = not may_have_written
        # The result never went back to the model, so what the app said is all that the caller got.
        said = reply.text if reply else str(failure)
        step.status, step.result = "error" if is_refused else "unknown", None if said == FINAL_TEXT else said

    def _is_write(self, tool: str) -> bool:
        return tool not in self.policy.tools or self.policy.tools[tool].effect == "write"

    def _first_agent(self) -> ToolLocation:
        """Where a tool that nobody is offered is called: at the agent that answers first."""
        return next((place for place in self.locations.values() if not place.handoffs), ToolLocation())


def _why_not_called(probe: Probe, model: StandInModel, failure: AgentError | None) -> str:
    ending = f"; then {failure}" if failure else ""
    if not model.requests:
        advice = 'give the probe a "prompt" that the app passes to its model'
        return f"the app answered without asking its model, so the probe of {probe.tool} never ran; {advice}"
    advice = 'give the probe a "prompt" that leads there, or list the tool that does in tools.handoffs'
    return f"no request of the app offered {quote(probe.tool)} or a way to it, so the probe never ran{ending}; {advice}"
