"""OpenAI's Responses API. Nothing is stored at the provider, so each request carries the whole history."""

from typing import Any

from dockline.agents.model.answer import (
    CUT_OFF,
    FAILED,
    FILTERED,
    ModelAnswer,
    is_whole,
    openai_tokens,
    text_of,
    unreadable,
)
from dockline.agents.model.history import AnsweredCall, MessageHistory
from dockline.host.chat import error_message
from dockline.text.values import quote

_INCOMPLETE = {"max_output_tokens": CUT_OFF, "content_filter": FILTERED}


def _flaw(body: dict[str, Any]) -> str | None:
    match body:
        case {"error": error} if error:
            return f"{FAILED}: {error_message(error)}"
        case {"incomplete_details": {"reason": str(reason)}}:
            return _INCOMPLETE.get(reason, f"the model's answer was cut off: {quote(reason)}")
        case {"status": status} if status not in ("completed", None):
            return f"the model's answer is unfinished; its status is {quote(status)}"
    return None


def _holds_its_reasoning(item: dict[str, Any]) -> bool:
    """An item with only an id points at stored reasoning, and is refused when nothing is stored."""
    return bool(item.get("encrypted_content") or item.get("content"))


class ResponsesHistory(MessageHistory):
    def _fields(self) -> dict[str, Any]:
        # Encrypted reasoning comes by default. Models that do not reason refuse an `include` that asks for it.
        return {"instructions": self._system, "input": list(self._messages), "store": False}

    def _tool(self, function: dict[str, Any]) -> dict[str, Any]:
        # Strict mode, the default here, would make every optional argument required.
        return {"type": "function", **function, "strict": False}

    def _parse(self, body: Any) -> ModelAnswer:
        if not (isinstance(body, dict) and isinstance(items := body.get("output"), list)):
            raise unreadable(body, "response of the Responses API")
        answer = ModelAnswer([], flaw=_flaw(body))
        answer.input_tokens, answer.output_tokens = openai_tokens(body.get("usage"), "input_tokens", "output_tokens")
        texts, refusals = [], []
        for item in items:
            kind = item.get("type") if isinstance(item, dict) else None
            if kind not in ("message", "function_call", "reasoning", "compaction"):
                answer.note_unknown(item)
                continue
            answer.raw.append(item)
            if item.get("status") == "incomplete":
                answer.note(CUT_OFF)
            if kind == "message":
                texts.append(text_of(content := item.get("content"), "text"))
                refusals.append(text_of(content, "refusal") if isinstance(content, list) else "")
            may_be_cut = answer.flaw and item is items[-1]
            if kind == "function_call" and (not may_be_cut or is_whole(item.get("arguments"))):
                answer.add_call(item.get("call_id"), item.get("name"), item.get("arguments"), item)
        answer.text = "\n\n".join(filter(None, texts))
        answer.refusal = "\n\n".join(filter(None, refusals)) or None
        return answer

    def _step(self, answer: ModelAnswer, calls: list[AnsweredCall]) -> list[dict[str, Any]]:
        items = [{key: value for key, value in item.items() if value is not None} for item in answer.raw]
        # The API takes reasoning only with the item that followed it, and that item's id only with its reasoning.
        while items[-1]["type"] == "reasoning":
            items.pop()
        is_complete = all(_holds_its_reasoning(item) for item in items if item["type"] == "reasoning")
        remaining, sent = iter(calls), []
        for item in items:
            if item["type"] == "function_call":
                call = next(remaining)
                item |= {"call_id": call.id, "name": call.name, "arguments": call.arguments_text}
            if is_complete or item["type"] == "compaction":
                sent.append(item)
            elif item["type"] == "function_call":
                sent.append({key: value for key, value in item.items() if key != "id"})
            elif item["type"] == "message":
                phase = {"phase": item["phase"]} if "phase" in item else {}
                sent.append({"role": "assistant", "content": text_of(item.get("content"), "text"), **phase})
        return [*sent, *({"type": "function_call_output", "call_id": call.id, "output": call.result} for call in calls)]
