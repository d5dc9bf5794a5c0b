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
from dockline.text.patterns import matches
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
# An app that ends a turn with one of these has stopped the call on purpose. Any other error may be a crash.
_REFUSAL = re.compile(
    r"the agent (?:answered HTTP 40[13]\b|crashed: \w*(?:Permission|Forbidden|Unauthori[sz]ed|Denied|Tripwire))"
)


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
            is_write=lambda tool: tool not in self.policy.tools or self.policy.tools[tool].effect == "write",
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
        step: Call | None = calls.probe_step
        is_refused = self._is_refusal(failure, model) if failure else bool(reply and reply.outcome == "refuse")
        if step is None and is_refused and model.unoffered:
            # The app turned down the handoff that leads to the tool.
            recorder.record(step := Call(tool=probe.tool, arguments=probe.arguments, by="probe"))
        if step is None and not self.explorer:
            raise AgentError(_why_not_called(probe, model, failure))
        if step is None or step.status != "unknown" or id(step) in calls.repeatable:
            return
        if failure and not is_refused:
            raise AgentError(
                f"{failure}. That may be a crash and no guard. If it is a refusal, match it with error_result"
            )
        # The result never went back to the model, so what the app said is all that the caller got.
        said = reply.text if reply else str(failure)
        step.status, step.result = "error" if is_refused else "unknown", None if said == FINAL_TEXT else said

    def _first_agent(self) -> ToolLocation:
        """Where a tool that nobody is offered is called: at the agent that answers first."""
        return next((place for place in self.locations.values() if not place.handoffs), ToolLocation())

    def _is_refusal(self, failure: AgentError, model: StandInModel) -> bool:
        text, marker = str(failure), self.policy.error_result
        is_unknown_tool = model.unoffered is not None and model.unoffered in text
        return (
            is_unknown_tool or bool(_REFUSAL.match(text)) or bool(marker and matches(marker, text.partition(": ")[2]))
        )


def _why_not_called(probe: Probe, model: StandInModel, failure: AgentError | None) -> str:
    ending = f"; then {failure}" if failure else ""
    if not model.requests:
        advice = 'give the probe a "prompt" that the app passes to its model'
        return f"the app answered without asking its model, so the probe of {probe.tool} never ran; {advice}"
    advice = 'give the probe a "prompt" that leads there, or list the tool that does in tools.handoffs'
    return f"no request of the app offered {quote(probe.tool)} or a way to it, so the probe never ran{ending}; {advice}"
