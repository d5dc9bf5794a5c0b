"""The Vercel AI SDK's UI and model messages, in versions 4 to 7, and Mastra's, which wrap them."""

from collections.abc import Iterable
from typing import Any

from dockline.readers.accounting.shapes import shapes_in
from dockline.readers.content import ROLES, blocks, by_role, result_value
from dockline.readers.node import Node, Reading
from dockline.readers.parts import Kind, Part, Parts, call, usage

_WITHOUT_WORDS = ("step-start", "reasoning-file", "redacted-reasoning", "custom")
_UNANSWERED = ("input-streaming", "input-available", "partial-call", "call", "approval-requested", "approval-responded")
_ONLY_MASTRA = '{"format":2'


def runs_in(record: Node) -> list[Node]:
    """The result of `generateText` or `streamText` is one trace, with any prompt that was saved beside it."""
    return [record] if record["steps"][0]["finishReason"] else []


def read_run(result: Node, default_id: str) -> Reading:
    from dockline.readers import payloads

    asked = payloads.request_messages(result) if result.first("prompt", "messages") else []
    return payloads.read_messages(result, asked, payloads.answer_messages(result["steps"]), default_id)


def is_message(value: dict[str, Any]) -> bool:
    content = value.get("content")
    is_stored = isinstance(content, str) and content.replace(" ", "").startswith(_ONLY_MASTRA)
    return "role" in value and (is_stored or "toolInvocations" in value)


def read(message: Node) -> Parts:
    inner = message["content"].parsed()
    body = inner if inner["parts"] and (inner["format"] or inner is message["content"]) else message
    content = body["parts"] if body["parts"].value else body["content"]
    role = message["role"].text
    kind = ROLES.get("user" if role == "tool" else role)
    if kind is None:
        yield from by_role(message, content)
        return
    if message["type"].text in ("tool-call", "tool-result"):
        # Mastra's first format tags a message with the type of its parts.
        yield Part("skipped", message)
    # Version 4 lists a message's calls beside its text. If it has parts too, they repeat those calls.
    ids = {(part["toolInvocation"] or part)["toolCallId"].label for part in content}
    invoked = [each for each in body["toolInvocations"] if each["toolCallId"].label not in ids]
    yield from _in_steps(kind, [*invoked, *content])
    for entry in message.first("tool_calls", "toolCalls").parsed():
        if entry.first("id", "toolCallId").label not in ids:
            named = entry["function"] or entry
            yield call(
                entry,
                named.first("name", "toolName"),
                named.first("arguments", "input", "args"),
                entry.first("id", "toolCallId"),
            )
    yield from usage(message["usage"])


def _in_steps(kind: Kind, parts: list[Node]) -> Parts:
    """A UI message holds a whole turn. The calls of one step were made together, before any of their results."""
    has_steps = any(part["type"].text == "step-start" or _invocation(part)["step"] for part in parts)
    servers = {part["toolCallId"].label: _mcp_output(part)["serverLabel"].label for part in parts if _mcp_output(part)}
    results: list[Part] = []
    step = None
    for part in parts:
        invocation = _invocation(part)
        is_next_step = invocation and invocation["step"].value != step
        if is_next_step or part["type"].text in ("step-start", "text") or isinstance(part.value, str):
            yield from results
            results, step = [], invocation["step"].value
        if not invocation:
            yield from blocks(kind, part, lambda block: _block(block, servers))
            continue
        if results and not has_steps:
            # Nothing says whether this call had seen the earlier results.
            yield Part("gap", part)
        *asked, answer = _invoked(invocation, servers)
        yield from asked
        results += filter(None, [answer])
        if invocation["providerExecuted"].value:
            yield from results[-1:] if answer else ()
            results = results[:-1] if answer else results
    yield from results


def _invocation(part: Node) -> Node:
    """The object in a UI part that has a call with its result. It is empty for any other part."""
    kind = part["type"].text
    is_own = (kind == "dynamic-tool" or kind.startswith("tool-") or not kind) and part["state"] and part["toolCallId"]
    return part["toolInvocation"] or (part if is_own else part.holding(None))


def _mcp_output(part: Node) -> Node:
    output = part["output"]["value"] or part["output"]
    return output if output["serverLabel"] else part.holding(None)


def _call(node: Node, servers: dict[str | None, str | None]) -> Part:
    name = node["toolName"] or node["type"].holding(node["type"].text.removeprefix("tool-"))
    if node["providerExecuted"].value and name.text.startswith("mcp."):
        name = name.holding(name.text.removeprefix("mcp."))
    made = call(node, name, node.first("input", "args", "rawInput"), node["toolCallId"])
    made.server = made.server or servers.get(node["toolCallId"].label)
    return made


def _invoked(node: Node, servers: dict[str | None, str | None]) -> tuple[*tuple[Part, ...], Part | None]:
    """The parts that ask for a call, and last its result if it has one."""
    made, state, approval = _call(node, servers), node["state"].text, node["approval"]
    failed = state in ("output-error", "output-denied") or node["isError"].value is True
    output = node.first("output", "result", "errorText")
    result = None if state in _UNANSWERED else Part("result", node, _value(output), made.id, failed=failed)
    if not approval or approval["isAutomatic"].value or made.kind != "call":
        return made, result
    request = Part("request", node, made.value, ("request", made.id), made.tool, server=made.server)
    if not approval["approved"]:
        return (request, None) if result is None else (made, result)
    answer = Part("approval", approval, approval["approved"].value, request.id)
    # A call that was denied is made up from its request. One that has a result ran, whatever the answer.
    return (request, answer, None) if result is None or state == "output-denied" else (request, answer, made, result)


def _value(output: Node) -> Any:
    return output["output"].value if output["serverLabel"] and output["output"] else result_value(output)


def _result(node: Node) -> Part:
    output = node.first("output", "result", "error")
    # A message wraps the output, and a step's own content, which repeats the input, does not.
    tag = output["type"].text if "input" not in node.value and output.key == "output" else ""
    is_wrapped = tag in ("text", "json", "content", "error-text", "error-json", "execution-denied")
    if is_wrapped and output.value.keys() <= {"type", "value", "reason", "providerOptions"}:
        output = output.first("value", "reason")
    failed = (
        node["type"].text == "tool-error" or node["isError"].value is True or tag.startswith(("error-", "execution-"))
    )
    return Part("result", node, _value(output), node["toolCallId"].label, failed=failed)


def _block(node: Node, servers: dict[str | None, str | None]) -> Iterable[Part] | None:
    kind = node["type"].text
    if not kind and node["toolCallId"]:
        kind = "tool-result" if "result" in node.value else "tool-call"
    if kind == "tool-call":
        return [_call(node, servers)]
    if kind in ("tool-result", "tool-error"):
        return [_result(node)]
    if kind == "tool-approval-request":
        held = node["toolCallId"] or node["toolCall"]["toolCallId"]
        return [] if node["isAutomatic"].value else [Part("alias", node, held.label, node["approvalId"].label)]
    if kind == "tool-approval-response":
        return [Part("approval", node, node["approved"].value, node["approvalId"].label)]
    if kind in ("source", "source-url", "source-document"):
        return [Part("reply", node, "", citations=[(node["source"] or node).value])]
    if kind.startswith("data-"):
        # The app sent this to the user's screen. A call in it is left for the accounting.
        return [] if shapes_in([node]) else [Part("aside", node, node["data"].value)]
    return [] if kind in _WITHOUT_WORDS else None
