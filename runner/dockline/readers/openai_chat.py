"""OpenAI Chat Completions: a list of messages, a request or response body, or a tau-bench run."""

import json
from typing import Any

from dockline.files.json_source import unique_keys
from dockline.matching.values import Route, quote, route_text
from dockline.model.trace import Call, OrphanResult, Reply, Step, System, Trace, User
from dockline.readers.reading import Reading, UnreadableError

_MESSAGE_LISTS = ("messages", "traj")
_TEXT_PARTS = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}
_MEDIA_PARTS = ("image_url", "input_audio", "file")
# Where other formats keep their calls. Reading such a message as plain text would hide them.
_FOREIGN_KEYS = ("parts", "toolCalls", "toolInvocations", "functionCall", "tool_call", "invalid_tool_calls")


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and "role" in value


def recognises(value: Any) -> bool:
    if isinstance(value, dict):
        return any(isinstance(value.get(key), list) for key in (*_MESSAGE_LISTS, "choices"))
    return isinstance(value, list) and any(map(is_message, value))


def _not_json(constant: str) -> None:
    raise ValueError(constant)


def _arguments(raw: Any) -> Any:
    """Text that is not a JSON object, or that repeats a key and so has no one meaning, stays as it is."""
    if raw is None or (isinstance(raw, str) and not raw.strip()):
        return {}
    try:
        parsed = json.loads(raw, object_pairs_hook=unique_keys, parse_constant=_not_json)
    except (TypeError, ValueError, RecursionError):
        return raw
    return parsed if isinstance(parsed, dict) else raw


class _Transcript:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.routes: list[Route] = []
        self.problem: str | None = None
        self._unanswered: list[tuple[Any, Call]] = []
        self._batches = 0

    def add(self, step: Step, at: Route) -> None:
        self.steps.append(step)
        self.routes.append(at)

    def refuse(self, at: Route, message: str) -> None:
        """The rest is still read: a broken invariant elsewhere outranks the error."""
        self.problem = self.problem or f"{route_text(at)}: {message}"

    def read(self, message: Any, at: Route) -> None:
        if not is_message(message):
            return self.refuse(at, f"expected a message with a role, got {quote(message, 60)}")
        if foreign := next((key for key in _FOREIGN_KEYS if message.get(key)), None):
            self.refuse(at, f"{quote(foreign)} is not part of an OpenAI Chat message")
        role = message["role"]
        if role != "assistant" and (message.get("tool_calls") or message.get("function_call")):
            self.refuse(at, f"a message with the role {quote(role)} cannot hold calls")
        if role in ("system", "developer"):
            self.add(System(text=self._text(message, at)), at)
        elif role == "user":
            self.add(User(text=self._text(message, at)), at)
        elif role == "assistant":
            self._assistant(message, at)
        elif role in ("tool", "function"):
            self._result(message, at)
        else:
            self.refuse(at, f"unknown role {quote(role, 60)}")
        return None

    def _text(self, message: dict[str, Any], at: Route) -> str:
        content = message.get("content")
        if content is None or isinstance(content, str):
            return content or ""
        texts = []
        for position, part in enumerate(content if isinstance(content, list) else [content]):
            kind = part.get("type") if isinstance(part, dict) else None
            text = part.get(_TEXT_PARTS.get(kind)) if isinstance(kind, str) else part
            if isinstance(text, str):
                texts.append(text)
            elif kind not in _MEDIA_PARTS:
                self.refuse((*at, "content", position), f"not OpenAI Chat content: {quote(kind or part, 60)}")
        return "\n".join(texts)

    def _assistant(self, message: dict[str, Any], at: Route) -> None:
        audio, refusal = message.get("audio"), message.get("refusal")
        said = (self._text(message, at), refusal, audio.get("transcript") if isinstance(audio, dict) else None)
        if text := "\n".join(part for part in said if part and isinstance(part, str)):
            self.add(Reply(text=text, outcome="refuse" if refusal else None), at)
        listed = message.get("tool_calls") or []
        if not isinstance(listed, list):
            return self.refuse((*at, "tool_calls"), f"expected a list, got {quote(listed, 60)}")
        calls: list[tuple[Route, Any]] = [((*at, "tool_calls", n), call) for n, call in enumerate(listed)]
        if message.get("function_call"):
            calls.append(((*at, "function_call"), {"function": message["function_call"]}))
        self._batches += len(calls) > 1
        asked = []
        for route, entry in calls:
            body = (entry.get("function") or entry.get("custom")) if isinstance(entry, dict) else None
            if not isinstance(body, dict) or not isinstance(body.get("name"), str):
                self.refuse(route, f"expected a call with function.name, got {quote(entry, 60)}")
                continue
            arguments = _arguments(body.get("arguments", body.get("input")))
            call = Call(tool=body["name"], arguments=arguments, batch=self._batches if len(calls) > 1 else None)
            self.add(call, route)
            asked.append((entry.get("id") or None, call))
        # Ids repeat within a run, so a result answers the newest message that has an open call with its id.
        self._unanswered[:0] = asked
        return None

    def _result(self, message: dict[str, Any], at: Route) -> None:
        content, name = message.get("content"), message.get("name")
        is_parts = isinstance(content, list) and all(isinstance(p, dict) and p.get("type") == "text" for p in content)
        result = self._text(message, at) if is_parts and content else content
        failed = message.get("is_error") is True or message.get("status") == "error"
        call_id = message.get("tool_call_id") or None
        open_calls = [entry for entry in self._unanswered if entry[0] == call_id or (call_id is None and name)]
        named = [entry for entry in open_calls if entry[1].tool == name]
        if answered := named or [entry for entry in open_calls if entry[0] == call_id]:
            self._unanswered = [entry for entry in self._unanswered if entry is not answered[0]]
            call = answered[0][1]
            call.status, call.result = "error" if failed else "ok", result
        else:
            tool = name if isinstance(name, str) else None
            self.add(OrphanResult(tool=tool, status="error" if failed else "ok", result=result), at)

    def read_response(self, body: dict[str, Any], at: Route) -> None:
        choices, first = body["choices"], len(self.steps)
        if len(choices) != 1 or not isinstance(choices[0], dict):
            return self.refuse((*at, "choices"), f"expected one choice, got {len(choices)}")
        self.read(choices[0].get("message"), (*at, "choices", 0, "message"))
        usage = body.get("usage")
        if isinstance(usage, dict) and len(self.steps) > first:
            for ours, theirs in (("input_tokens", "prompt_tokens"), ("output_tokens", "completion_tokens")):
                if type(count := usage.get(theirs)) is int and count >= 0:
                    setattr(self.steps[first], ours, count)
        return None


def read(value: Any, default_id: str) -> Reading:
    transcript = _Transcript()
    wrapper = value if isinstance(value, dict) else {}
    keys = [key for key in _MESSAGE_LISTS if isinstance(wrapper.get(key), list)]
    if len(keys) > 1:
        raise UnreadableError((), f"holds both {' and '.join(map(quote, keys))}; keep one")
    for position, message in enumerate(wrapper[keys[0]] if keys else [] if wrapper else value):
        transcript.read(message, (*keys, position))
    for at, body in (((), wrapper), (("response",), wrapper.get("response"))):
        if isinstance(body, dict) and isinstance(body.get("choices"), list):
            transcript.read_response(body, at)
    # tau-bench records a run that crashed under info.error.
    crash = wrapper["info"].get("error") if isinstance(wrapper.get("info"), dict) else None
    trace = Trace(
        version=1,
        id=default_id,
        steps=transcript.steps,
        error=transcript.problem or (f"the run did not finish: {quote(crash, 300)}" if crash else None),
        # A response on its own lacks the conversation that led to it.
        partial=True if wrapper and not keys else None,
    )
    return Reading(trace, transcript.routes)
