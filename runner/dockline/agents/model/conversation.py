"""The loop of one case: ask the model, carry out its calls, and stop at its reply."""

import threading

from dockline.agents.model.completion import ModelAnswer, RequestedCall, read_completion
from dockline.agents.model.history import MessageHistory
from dockline.agents.model.tool_specs import OfferedTools
from dockline.formats.agent import AgentError, AgentRequest, AgentTools
from dockline.formats.agent_config import AgentConfig
from dockline.formats.base import Outcome
from dockline.formats.steps import Decision, Reply
from dockline.formats.tools import ToolResult
from dockline.host.chat import ChatClient, ChatError, ModelEndpoint
from dockline.text.values import as_text

_DELIVERED = ToolResult("ok", "The message goes to the user.")


def _message_of(control: RequestedCall) -> str:
    """The message of a control call. Even with wrong arguments, the outcome counts and the text is kept."""
    given = control.arguments
    if not isinstance(given, dict):
        return as_text(given)
    values = [given["message"]] if given.get("message") else given.values()
    return "\n".join(as_text(value) for value in values if value)


class ModelConversation:
    def __init__(self, config: AgentConfig, endpoint: ModelEndpoint, client: ChatClient, tools: AgentTools) -> None:
        self._config, self._endpoint, self._client, self._tools = config, endpoint, client, tools
        self._offered = OfferedTools(tools.specs())
        self._history = MessageHistory(self._offered)
        self._ended = threading.Event()
        tools.at_end(self._ended.set)

    def respond(self, request: AgentRequest) -> Reply:
        self._history.add_prompt(request)
        for _ in range(self._config.max_steps):
            if reply := self._step():
                return reply
        raise AgentError(f"the model was still calling tools after {self._config.max_steps} requests (agent.max_steps)")

    def _step(self) -> Reply | None:
        completion, latency_ms = self._ask()
        outcomes = self._offered.outcomes
        controls = [call for call in completion.calls if call.name in outcomes]
        calls = [call for call in completion.calls if call.name not in outcomes]
        declared: set[Outcome] = {outcomes[call.name] for call in controls}
        if completion.refusal:
            declared.add("refuse")
        actions = [*(["call"] if calls else []), *sorted(declared)]
        self._decide(", ".join(actions) or "answer", completion, latency_ms)

        closing = [completion.refusal, *map(_message_of, controls)]
        if completion.flaw:
            self._say(completion.text, *closing)
        elif calls:
            self._say(completion.text)
        else:
            closing.insert(0, completion.text)
        results = iter(self._tools.call_together([(self._offered.tool_called(c.name), c.arguments) for c in calls]))
        if completion.flaw:
            raise AgentError(completion.flaw)
        if completion.calls:
            answers = [_DELIVERED if call.name in outcomes else next(results) for call in completion.calls]
            self._history.add_calls(completion, answers)
        if calls and not declared:
            return None
        text = _joined(*closing)
        self._history.add_reply(text, completion)
        # Two outcomes at once count as none, so a case that expects one goes to review.
        return Reply(text=text, outcome=None if len(declared) > 1 else next(iter(declared), "answer"))

    def _ask(self) -> tuple[ModelAnswer, float]:
        self._stop_if_ended()
        request = self._endpoint.request(self._history.messages, tools=self._offered.specs)
        try:
            body, latency_ms = self._client.send(request)
            self._stop_if_ended()
            return read_completion(body), latency_ms
        except ChatError as error:
            raise AgentError(str(error)) from None

    def _stop_if_ended(self) -> None:
        if self._ended.is_set():
            raise AgentError("the case is over")

    def _decide(self, action: str, completion: ModelAnswer, latency_ms: float) -> None:
        """Records a request as a decision, which carries all of its latency, tokens and cost."""
        price, taken, given = self._config.price, completion.input_tokens, completion.output_tokens
        self._tools.record(
            Decision(
                action=action,
                reason=completion.flaw,
                latency_ms=latency_ms,
                input_tokens=taken,
                output_tokens=given,
                cost_usd=price.of(taken, given) if price else None,
            )
        )

    def _say(self, *texts: str) -> None:
        """Records text as a reply at once. Users see it, so it counts even if the turn never ends."""
        if text := _joined(*texts):
            self._tools.record(Reply(text=text))


def _joined(*texts: str) -> str:
    return "\n\n".join(dict.fromkeys(filter(None, texts)))
