"""OpenAI Chat Completions, and the many services that copy it."""

from typing import Any

from dockline.readers.content import by_role, result_value, text_parts
from dockline.readers.node import Node
from dockline.readers.parts import Part, Parts, call, has_failed, problem, unexpected, usage


def is_message(value: dict[str, Any]) -> bool:
    return "role" in value


def is_response(value: dict[str, Any]) -> bool:
    return isinstance(value.get("choices"), list) or _is_choice(value)


def _is_choice(value: dict[str, Any]) -> bool:
    """Tracing tools keep a completion's list of choices without the completion."""
    return "finish_reason" in value and "role" not in value and isinstance(value.get("message"), dict)


def read(message: Node) -> Parts:
    if is_response(message.value):
        yield from _response(message)
        return
    if message["role"].text in ("tool", "function", "tool_result", "toolResult"):
        yield from _results(message)
    else:
        if "executed_tools" in message.value:
            yield from _executed(message)
        said = list(by_role(message, message["content"]))
        yield from said
        # A call may be both a block of the content and one of the `tool_calls`.
        known = [(part.id, part.tool, part.value) for part in said if part.kind == "call"]
        rest = extras(message)
        yield from (part for part in rest if (part.id, part.tool, part.value) not in known) if known else rest


def _results(message: Node) -> list[Part]:
    call_id = message.first("tool_call_id", "toolCallId", "tool_use_id", "call_id")
    if not call_id and not (call_id := message["tool_call_ids"][0] or message["additional_kwargs"]["tool_call_id"]):
        from dockline.readers.spellings import results_in

        if listed := results_in(message):
            return [*listed, Part("skipped", message)]
    value, tool = result_value(message["content"]), message.first("name", "tool_name").label
    return [Part("result", message, value, call_id.label, tool, has_failed(message))]


def extras(message: Node) -> Parts:
    """All that a message holds beside its content."""
    if len(message.value) == 2 and "content" in message.value:
        return
    if "refusal" in message.value and (refusal := message["refusal"].text):
        yield Part("reply", message, refusal, failed=True)
    if "audio" in message.value and (audio := message["audio"]):
        yield from text_parts("reply", message, audio["transcript"].text)
    if "annotations" in message.value and (
        cited := [each.value for each in message["annotations"] if isinstance(each.value, dict)]
    ):
        yield Part("reply", message, "", citations=cited)
    yield from calls(message)
    if "usage" in message.value:
        yield from usage(message["usage"])


def _executed(message: Node) -> Parts:
    """Groq's server-side calls."""
    for entry in message["executed_tools"]:
        yield (made := call(entry, entry.first("name", "type"), entry["arguments"], entry["index"]))
        if output := entry.first("output", "search_results", "code_results"):
            yield Part("result", entry, output.value, made.id, made.tool)


def calls(message: Node) -> Parts:
    for entry in message.first("tool_calls", "toolCalls").parsed():
        body = entry.first("function", "custom") or entry
        name = body["name"] or body.first("toolName", "tool_name", "tool")
        yield call(entry, name, body.first("arguments", "input", "args"), entry["id"] or entry["toolCallId"])
    if (legacy := message["function_call"]).value:
        yield call(legacy, legacy["name"], legacy["arguments"], legacy["id"])


def _response(body: Node) -> Parts:
    choices = [body] if _is_choice(body.value) else list(body["choices"])
    if len(choices) != 1:
        hint = "; pick one with --at" if choices and "finish_reason" in choices[0].members() else ""
        yield problem(body["choices"], f"expected one choice, got {len(choices)}{hint}")
    for choice in choices[:1]:
        message = choice["message"]
        if isinstance(message.value, dict):
            yield from read(message.holding({"role": "assistant"} | message.value))
        else:
            yield unexpected(choice, "a choice with a message")
    yield from usage(body["usage"])
