"""Finds the requests for approval in a program's answer, and words the answers as its framework expects them."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from dockline.agents.programs.reply_path import Event
from dockline.formats.agent import AgentError
from dockline.formats.agent_config import PauseConfig
from dockline.formats.approvals import ApprovalAnswer, ApprovalRequest
from dockline.text.patterns import matches
from dockline.text.selectors import select
from dockline.text.values import as_text

OWN_KEY = "approval_requests"
# Dockline's own key, LangGraph's in both versions of its output, and the OpenAI Agents SDK's.
_USUAL_PATHS = (OWN_KEY, "__interrupt__", "data.__interrupt__", "interrupts", "interruptions")
_AI_SDK_REQUEST = {"type": "tool-approval-request"}
_TOOL_PATHS = ("tool", "tool_name", "toolName", "name", "action", "function.name")
_ARGUMENT_PATHS = ("arguments", "args", "tool_args", "input", "function.arguments")
_CALL_ID_PATHS = ("call_id", "callId", "tool_call_id", "toolCallId")
_ID_PATHS = ("approvalId", "approval_id", "id")
_WRAPPERS = ("value", "action_request", "tool_call", "toolCall", "raw_item", "rawItem")


@dataclass(frozen=True)
class Pause:
    """`items` are the requests as the agent wrote them, and `whole` is its answer, or the event that held them.

    `beside` is what else it said, in the form of an ordinary answer. With `is_text`, it asked in its reply.
    """

    items: Sequence[Any]
    whole: Any
    beside: dict[str, Any]
    is_text: bool = False


def find_pause(stream: Sequence[Event], config: PauseConfig) -> Pause | None:
    items: list[Any] = []
    whole: Any = None
    for event in stream:
        fits = config.event in (None, event.name or "message") and event.has(config.where)
        # A stream may repeat a request in events of several kinds.
        if fits and (new := [item for item in _items_in(event, config) if item not in items]):
            items, whole = items + new, event.value
    if not items:
        return None
    is_own = isinstance(whole, dict) and OWN_KEY in whole
    return Pause(items, whole, {key: whole[key] for key in ("text", "usage") if is_own and whole.get(key)})


def _items_in(event: Event, config: PauseConfig) -> list[Any]:
    if config.path is not None or config.where or config.event:
        found = filter(None, select(config.path or ".", event.value))
        return [item for each in found for item in (each if isinstance(each, list) else [each])]
    if event.has(_AI_SDK_REQUEST):
        return [event.value]
    return next(filter(None, (select(f"{path}[*]", event.value) for path in _USUAL_PATHS)), [])


def asks_in_text(text: str, config: PauseConfig) -> bool:
    return config.text is not None and matches(config.text, text)


def _layers(item: Any) -> Iterator[dict[str, Any]]:
    """The request and the objects that it wraps, innermost first."""
    if isinstance(item, dict):
        for key in _WRAPPERS:
            yield from _layers(item.get(key))
        yield item


def _first(paths: Sequence[str], item: Any, kind: Any = str) -> Any:
    found = (value for layer in _layers(item) for path in paths for value in select(path, layer))
    return next((value for value in found if isinstance(value, kind)), None)


def _request_in(item: Any) -> ApprovalRequest:
    arguments = _first(_ARGUMENT_PATHS, item, dict | str)
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments, parse_constant=str)
    # Without arguments beside it, a `name` or an `action` may be anything.
    tool = _first(_TOOL_PATHS if isinstance(arguments, dict) else _TOOL_PATHS[:3], item)
    call_id = _first(_CALL_ID_PATHS, item)
    if tool and isinstance(arguments, dict):
        return ApprovalRequest(tool, arguments, _first(("question", "description", "message"), item), call_id)
    shown = _payload(item)
    if isinstance(shown, dict) and shown.keys() <= {"question", "type", "tool", *_ID_PATHS, *_CALL_ID_PATHS}:
        shown = shown.get("question")
    return ApprovalRequest(tool, None, None if shown in (None, True) else as_text(shown), call_id)


def _payload(item: Any) -> Any:
    """The value of a LangGraph interrupt, or else the item itself."""
    return item["value"] if isinstance(item, dict) and "value" in item else item


class Answers:
    """Puts each request of a pause to `ask`, and gives what the agent is sent in order to go on."""

    def __init__(self, pause: Pause, config: PauseConfig, ask: Callable[[ApprovalRequest], ApprovalAnswer]) -> None:
        self._pause, self._config, self._ask = pause, config, ask
        self._approvals: list[dict[str, Any]] = []
        self._values = [self._resume_value(item) for item in pause.items]

    def to_json(self) -> dict[str, Any]:
        ids = [as_text(each) for item in self._pause.items for each in select("id", item)]
        several = dict(zip(ids, self._values, strict=True)) if len(set(ids)) == len(self._values) else self._values
        granted = {each["granted"] for each in self._approvals}
        return {
            "approvals": self._approvals,
            "granted": granted.pop() if len(granted) == 1 else None,
            "resume": self._values[0] if len(self._values) == 1 else several,
            "paused": self._pause.whole,
        }

    def _resume_value(self, item: Any) -> Any:
        payload = _payload(item)
        if actions := select("action_requests[*]", payload):
            return {"decisions": [_decision(self._answer(action)) for action in actions]}
        if select("[*].action_request", payload):
            # The form that LangGraph's Agent Inbox reads.
            answers = map(self._answer, payload)
            return [each.value or {"type": "accept" if each.granted else "ignore", "args": None} for each in answers]
        answer = self._answer(item)
        if select("type", payload) == ["tool_approval"]:
            return _decision(answer)
        usual = self._config.grant if answer.granted else self._config.deny
        plain = ("yes" if answer.granted else "no") if self._pause.is_text else answer.granted
        return next(each for each in (answer.value, usual, plain) if each is not None)

    def _answer(self, item: Any) -> ApprovalAnswer:
        answer = self._ask(request := _request_in(item))
        own_id = next((item[key] for key in _ID_PATHS if key in item), None) if isinstance(item, dict) else None
        call = {"call_id": request.call_id, "tool": answer.tool, "arguments": answer.arguments}
        self._approvals.append({"id": own_id, **call, "granted": answer.granted, "answer": answer.value})
        return answer


def _decision(answer: ApprovalAnswer) -> Any:
    """An answer as LangChain's human-in-the-loop middleware takes it."""
    if answer.value is None:
        return {"type": "approve" if answer.granted else "reject"}
    if answer.granted or not isinstance(answer.value, str):
        raise AgentError("with LangChain's middleware, an approval's \"answer\" can only be a denial's reason")
    return {"type": "reject", "message": answer.value}
