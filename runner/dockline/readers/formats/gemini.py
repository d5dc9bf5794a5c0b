"""Gemini contents and responses, and the events of an ADK session, in camelCase or snake_case."""

from typing import Any

from dockline.readers.content import ROLES, text_parts
from dockline.readers.node import Node
from dockline.readers.parts import Kind, Part, Parts, amount, call, measured, output_beside, problem, unexpected
from dockline.text.values import quote

# Where the SDK keeps the calls that it made by itself before it returned a response.
HISTORIES = ("automatic_function_calling_history", "automaticFunctionCallingHistory")
_CONFIRMATION = "adk_request_confirmation"
_CODE = "code_execution"


def _get(node: Node, snake: str) -> Node:
    first, *rest = snake.split("_")
    return node.first(snake, first + "".join(map(str.title, rest)))


def _is_event(value: dict[str, Any]) -> bool:
    return (
        "author" in value and {"role", "recipient"}.isdisjoint(value) and not {"content", "actions"}.isdisjoint(value)
    )


def is_message(value: dict[str, Any]) -> bool:
    content = value.get("content")
    return "parts" in value or _is_event(value) or (isinstance(content, dict) and "parts" in content)


def is_response(value: dict[str, Any]) -> bool:
    return isinstance(value.get("candidates"), list)


def read(node: Node) -> Parts:
    if is_response(node.value):
        candidates = list(node["candidates"])
        if len(candidates) != 1:
            yield problem(node["candidates"], f"expected one candidate, got {len(candidates)}; pick one with --at")
        for candidate in candidates[:1]:
            yield from _answer(candidate, "reply")
    elif "parts" in node.value:
        yield from content(node, None)
    elif node["partial"].value is True:
        # A streamed fragment. The whole event comes later.
        return
    else:
        author = node["author"].text
        is_users = author == "user" or (not author and node["content"]["role"].text == "user")
        yield from _answer(
            node, "user" if is_users else "context" if node["content"]["role"].text == "user" else "reply"
        )
    if counts := _get(node, "usage_metadata"):
        tokens_in = amount(*(_get(counts, f"{name}_token_count").value for name in ("prompt", "tool_use_prompt")))
        tokens_out = amount(*(_get(counts, f"{name}_token_count").value for name in ("candidates", "thoughts")))
        yield Part("usage", counts, measures=measured(tokens_in=tokens_in, tokens_out=tokens_out))


def _answer(node: Node, kind: Kind) -> Parts:
    sources = [*_get(_get(node, "grounding_metadata"), "grounding_chunks")]
    sources += _get(node, "citation_metadata").first("citations", "citationSources", "citation_sources")
    for part in content(node["content"], kind) if node["content"] else ():
        if part.kind == "reply":
            part.citations, sources = [s.value for s in sources if isinstance(s.value, dict)], []
        yield part
    for name in ("input", "output"):
        if transcribed := _get(node, f"{name}_transcription")["text"].text:
            yield from text_parts("user" if name == "input" else "reply", node, transcribed)
    reason = _get(node, "finish_reason").text
    if error := _get(node, "error_code").value or (
        reason if reason.endswith(("_FUNCTION_CALL", "_TOOL_CALL")) else None
    ):
        yield problem(node, f"the run did not finish: {quote(_get(node, 'error_message').value or error, 300)}")


def content(node: Node, kind: Kind | None) -> Parts:
    role = node["role"].text.lower() or "user"
    kind = kind or ("context" if role in ("function", "tool") else ROLES.get(role))
    if kind is None or not isinstance(node.value, dict):
        yield unexpected(node, "content with the role user or model")
        return
    for part in node["parts"]:
        yield from _part(part, kind)


def _part(part: Node, kind: Kind) -> Parts:
    if asked := _get(part, "function_call") or _get(part, "tool_call"):
        if asked["name"].text != _CONFIRMATION:
            yield call(asked, asked["name"] or _get(asked, "tool_type"), asked["args"], asked["id"])
        else:
            original = _get(asked["args"], "original_function_call")
            yield Part("alias", asked, original["id"].label, asked["id"].label)
    elif answer := _get(part, "function_response") or _get(part, "tool_response"):
        value = answer["response"] or output_beside(answer["response"])
        if answer["name"].text == _CONFIRMATION:
            confirmed = value["confirmed"] or value["response"].parsed()["confirmed"]
            yield Part("approval", answer, confirmed.value, answer["id"].label)
        else:
            failed = bool(value["error"].value) or value["isError"].value is True
            yield Part("result", part, value.value, answer["id"].label, answer["name"].label, failed)
    elif code := _get(part, "executable_code"):
        yield Part("call", code, code.value, tool=_CODE)
    elif ran := _get(part, "code_execution_result"):
        yield Part("result", part, ran["output"].value, tool=_CODE, failed=ran["outcome"].text != "OUTCOME_OK")
    elif part["thought"].value is True:
        return
    elif isinstance((text := part["text"] or part).value, str):
        yield from text_parts(kind, part, text.text)
    elif _get(part, "inline_data") or _get(part, "file_data"):
        yield from text_parts(kind, part, "")
    elif not _get(part, "thought_signature") and (not isinstance(part.value, dict) or any(part.value.values())):
        yield unexpected(part, "text, a function call or a function response")
