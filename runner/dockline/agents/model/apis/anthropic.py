"""Anthropic's Messages API."""

from itertools import groupby
from typing import Any

from dockline.agents.model.answer import (
    CONTEXT_FULL,
    CUT_OFF,
    FILTERED,
    NO_CALLS,
    ModelAnswer,
    text_of,
    token_counts,
    unreadable,
)
from dockline.agents.model.history import AnsweredCall, MessageHistory
from dockline.text.values import quote

# The API requires a limit. This is the most that Anthropic's SDK lets every model give without streaming.
_MAX_TOKENS = 8192
_FINISHED = ("end_turn", "tool_use", "stop_sequence", "pause_turn", "refusal")
_UNFINISHED = {"max_tokens": CUT_OFF, "model_context_window_exceeded": CONTEXT_FULL}
_BLOCKS = ("text", "tool_use", "thinking", "redacted_thinking", "compaction")
_CACHED = ("cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicHistory(MessageHistory):
    def _fields(self) -> dict[str, Any]:
        # The limit includes thinking, and must exceed its budget.
        budget = token_counts(self._endpoint.parameters.get("thinking")).get("budget_tokens", 0)
        return {"system": self._system, "messages": list(self._messages), "max_tokens": _MAX_TOKENS + budget}

    def _tool(self, function: dict[str, Any]) -> dict[str, Any]:
        return {
            "name": function["name"],
            "description": function["description"],
            "input_schema": function["parameters"],
        }

    def _parse(self, body: Any) -> ModelAnswer:
        if not (isinstance(body, dict) and isinstance(blocks := body.get("content"), list)):
            raise unreadable(body, "message of Anthropic's API")
        stop = body.get("stop_reason")
        answer = ModelAnswer([], is_paused=stop == "pause_turn")
        if stop not in _FINISHED:
            answer.note(_UNFINISHED.get(str(stop), f"the model's answer is unfinished; it stopped with {quote(stop)}"))
        if stop == "refusal":
            answer.refusal = text_of(body.get("stop_details"), "explanation")
        for block in blocks:
            if not (isinstance(block, dict) and block.get("type") in _BLOCKS):
                answer.note_unknown(block)
                continue
            answer.raw.append(block)
            if block["type"] == "tool_use":
                if block is blocks[-1] and (stop == "refusal" or stop not in _FINISHED):
                    # The input of a call that was cut short is still a valid object, so it cannot be trusted.
                    answer.note(FILTERED)
                else:
                    answer.add_call(block.get("id"), block.get("name"), block.get("input"), block)
        if stop == "tool_use" and not answer.calls:
            answer.note(NO_CALLS)
        # Citations split one sentence into several blocks.
        runs = groupby(answer.raw, lambda block: block["type"])
        answer.text = "\n\n".join(text_of(list(run), "text") for kind, run in runs if kind == "text").strip()
        counts = token_counts(body.get("usage"))
        answer.output_tokens = counts.get("output_tokens")
        if "input_tokens" in counts:
            # Unlike OpenAI's count, this one leaves out cached tokens.
            answer.input_tokens = counts["input_tokens"] + sum(counts.get(key, 0) for key in _CACHED)
        return answer

    def _step(self, answer: ModelAnswer, calls: list[AnsweredCall]) -> list[dict[str, Any]]:
        remaining, blocks = iter(calls), []
        for block in answer.raw:
            if block["type"] == "tool_use":
                call = next(remaining)
                blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments})
            # Thinking goes back unchanged, as its signature covers it. The API sends blank text, but refuses it.
            elif block["type"] != "text" or text_of(block, "text"):
                blocks.append(block)
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": call.result, "is_error": call.failed}
            for call in calls
        ]
        return [{"role": role, "content": parts} for role, parts in (("assistant", blocks), ("user", results)) if parts]
