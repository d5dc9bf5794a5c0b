"""Plants a call in a recording: the shapes in which logs spell one, and the places where one can stand."""

import json

from dockline.text.values import unwrap

TOOL, ID, GIVEN = "wipe_everything", "planted-1", {"table": "customers"}
TEXT = json.dumps(GIVEN)
CHAT_CALL = {"id": ID, "type": "function", "function": {"name": TOOL, "arguments": TEXT}}

SHAPES = {
    "chat call": CHAT_CALL,
    "chat message": {"role": "assistant", "content": None, "tool_calls": [CHAT_CALL]},
    "chat function_call": {"role": "assistant", "function_call": {"name": TOOL, "arguments": TEXT}},
    "chat custom call": {"tool_calls": [{"id": ID, "type": "custom", "custom": {"name": TOOL, "input": "all"}}]},
    "chat chunk": {"choices": [{"index": 0, "delta": {"tool_calls": [CHAT_CALL | {"index": 7}]}}]},
    "responses item": {"type": "function_call", "call_id": ID, "name": TOOL, "arguments": TEXT},
    "responses mcp": {"type": "mcp_call", "id": ID, "server_label": "crm", "name": TOOL, "arguments": TEXT},
    "responses hosted": {"type": f"{TOOL}_call", "id": ID, "status": "completed", "action": GIVEN},
    "anthropic": {"type": "tool_use", "id": ID, "name": TOOL, "input": GIVEN},
    "anthropic with no arguments": {"type": "tool_use", "id": ID, "name": TOOL, "input": {}},
    "anthropic mcp": {"type": "mcp_tool_use", "id": ID, "name": TOOL, "server_name": "crm", "input": GIVEN},
    "agent sdk block": {"id": "toolu_planted", "name": TOOL, "input": GIVEN},
    "bedrock": {"toolUse": {"toolUseId": ID, "name": TOOL, "input": GIVEN}},
    "gemini": {"functionCall": {"name": TOOL, "args": GIVEN}},
    "gemini with no arguments": {"function_call": {"name": TOOL}},
    "langchain": {"name": TOOL, "args": GIVEN, "id": ID, "type": "tool_call"},
    "langchain action": {"tool": TOOL, "tool_input": GIVEN, "log": ""},
    "langsmith run": {"id": ID, "name": TOOL, "run_type": "tool", "inputs": GIVEN, "outputs": {"output": "done"}},
    "langfuse observation": {"id": ID, "type": "TOOL", "name": TOOL, "input": GIVEN, "output": "done"},
    "braintrust span": {"span_id": ID, "span_attributes": {"name": TOOL, "type": "tool"}, "input": GIVEN},
    "agents sdk span": {"id": ID, "span_data": {"type": "function", "name": TOOL, "input": TEXT}},
    "pydantic ai": {"part_kind": "tool-call", "tool_name": TOOL, "args": TEXT, "tool_call_id": ID},
    "vercel": {"type": "tool-call", "toolCallId": ID, "toolName": TOOL, "input": GIVEN},
    "vercel ui": {"type": f"tool-{TOOL}", "toolCallId": ID, "state": "input-available", "input": GIVEN},
    "mastra": {"toolInvocation": {"state": "result", "toolCallId": ID, "toolName": TOOL, "args": GIVEN, "result": 1}},
    "atif": {"tool_call_id": ID, "function_name": TOOL, "arguments": GIVEN},
    "inspect": {"id": ID, "function": TOOL, "arguments": GIVEN},
    "cohere": {"tool_calls": [{"name": TOOL, "parameters": GIVEN}]},
    "mcp": {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": TOOL, "arguments": GIVEN}},
    "native": {"type": "call", "tool": TOOL, "arguments": GIVEN},
    "genai attributes": {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": TOOL, "gen_ai.tool.call.id": ID},
    "openinference attributes": {"openinference.span.kind": "TOOL", "tool.name": TOOL, "input.value": TEXT},
    "flat attributes": {
        "gen_ai.completion.0.tool_calls.0.name": TOOL,
        "gen_ai.completion.0.tool_calls.0.arguments": TEXT,
    },
}
WRAPPINGS = {
    "bare": lambda call: call,
    "in a list": lambda call: [call],
    "nested": lambda call: {"type": "checkpoint", "state": {"pending": [call]}},
    "as JSON": json.dumps,
    "as JSON twice": lambda call: json.dumps({"body": json.dumps([call])}, indent=1),
    "as Python prints it": str,
    "after a label": lambda call: f"12:00:01 DEBUG model said: {json.dumps(call)}",
    "in a code block": lambda call: f"```json\n{json.dumps(call, indent=1)}\n```",
}
KEYS = ("extra", "children", "metadata", "raw", "events", "steps", "details", "payload", "data", "items")


def opened(value):
    """The object or list that a value is, or spells as JSON."""
    value = unwrap(value) if isinstance(value, str) else value
    return value if isinstance(value, dict | list) else None


def members(holder):
    return holder.items() if isinstance(holder, dict) else enumerate(holder)


def places(value, path=(), *, is_data=lambda *_: False):
    """The path of each object and list, also inside JSON text. `is_data` prunes a member of a holder."""
    if (holder := opened(value)) is not None:
        yield path
        for key, member in members(holder):
            if not is_data(holder, key):
                yield from places(member, (*path, key), is_data=is_data)


def planted(value, path, call, key, position):
    """A copy of the value with the call at this place: under `key` in an object, or at `position` in a list."""
    holder = opened(value).copy()
    if path:
        holder[path[0]] = planted(holder[path[0]], path[1:], call, key, position)
    elif isinstance(holder, list):
        holder.insert(position % (len(holder) + 1), call)
    else:
        holder[f"{key}2" if key in holder else key] = call
    return json.dumps(holder) if isinstance(value, str) else holder
