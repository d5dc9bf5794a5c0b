"""OpenAI's Chat Completions API, allowing for servers that are only partly compatible."""

from typing import Any

from dockline.agents.model.answer import (
    CONTEXT_FULL,
    CUT_OFF,
    FAILED,
    FILTERED,
    NO_CALLS,
    ModelAnswer,
    is_whole,
    openai_tokens,
    text_of,
    unreadable,
)
from dockline.agents.model.history import AnsweredCall, MessageHistory

_UNFINISHED = {
    "length": CUT_OFF,
    "model_length": CONTEXT_FULL,
    "content_filter": FILTERED,
    **dict.fromkeys(("error", "abort", "insufficient_system_resource"), FAILED),
}
# DeepSeek, OpenRouter and Gemini refuse the next request unless they get their model's reasoning back.
_REASONING = ("reasoning_content", "reasoning_details", "extra_content")


def _required_reasoning(holder: dict[str, Any]) -> dict[str, Any]:
    return {key: holder[key] for key in _REASONING if holder.get(key) is not None}


def _function(entry: Any) -> dict[str, Any]:
    function = entry.get("function") if isinstance(entry, dict) else None
    return function if isinstance(function, dict) else {}


class ChatHistory(MessageHistory):
    def _fields(self) -> dict[str, Any]:
        return {"messages": [{"role": "system", "content": self._system}, *self._messages]}

    def _tool(self, function: dict[str, Any]) -> dict[str, Any]:
        return {"type": "function", "function": function}

    def _parse(self, body: Any) -> ModelAnswer:
        match body:
            case {"choices": [{"message": dict(message)} as choice, *_]}:
                finish, content = str(choice.get("finish_reason")), message.get("content")
            case _:
                raise unreadable(body, "chat completion")
        refusal = text_of(message.get("refusal"), "refusal")
        refusal = refusal or (text_of(content, "refusal") if isinstance(content, list) else "")
        answer = ModelAnswer([message], text_of(content, "text"), refusal or None, flaw=_UNFINISHED.get(finish))
        answer.input_tokens, answer.output_tokens = openai_tokens(
            body.get("usage"), "prompt_tokens", "completion_tokens"
        )
        listed = message.get("tool_calls") or ([{"function": old}] if (old := message.get("function_call")) else [])
        entries = listed if isinstance(listed, list) else [listed]
        if answer.flaw and entries and not is_whole(_function(entries[-1]).get("arguments")):
            entries = entries[:-1]
        for entry in entries:
            function = _function(entry)
            answer.add_call(function and entry.get("id"), function.get("name"), function.get("arguments"), entry)
        if finish == "tool_calls" and not answer.calls:
            answer.note(NO_CALLS)
        return answer

    def _step(self, answer: ModelAnswer, calls: list[AnsweredCall]) -> list[dict[str, Any]]:
        entries = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments_text}}
            | _required_reasoning(call.raw)
            for call in calls
        ]
        message = {"role": "assistant", "content": answer.text or None, "tool_calls": entries}
        results = [{"role": "tool", "tool_call_id": call.id, "content": call.result} for call in calls]
        return [message | self._reasoning(answer.raw[0]), *results]

    def _reply(self, plain: dict[str, Any], answer: ModelAnswer) -> list[dict[str, Any]]:
        # OpenRouter refuses reasoning whose id stands on two messages.
        return [plain if answer.calls else plain | self._reasoning(answer.raw[0])]

    def _reasoning(self, message: dict[str, Any]) -> dict[str, Any]:
        """vLLM, Groq and Cerebras name it `reasoning`. Beside one of the other two fields, that is only a copy."""
        fields = _required_reasoning(message)
        if message.get("reasoning") and not (fields.get("reasoning_content") or fields.get("reasoning_details")):
            fields["reasoning"] = message["reasoning"]
        return fields


class ChatHistoryOfRelease1(ChatHistory):
    """For a suite that names no `api`. It sends reasoning back as release 1.0 did, so stored cassettes still match."""

    def _reply(self, plain: dict[str, Any], answer: ModelAnswer) -> list[dict[str, Any]]:
        return [plain | self._reasoning(answer.raw[0])]

    def _reasoning(self, message: dict[str, Any]) -> dict[str, Any]:
        return _required_reasoning(message)
