"""Logs that spell a call or a result in their own way, which must be read whole."""

import json

import pytest

from tests.readers.samples import outline, steps
from tests.readers.test_properties import read

ASK, BYE = {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Bye"}
GIVEN = {"table": "users"}
CALL = {"id": "c", "name": "wipe", "arguments": GIVEN}
DONE = {"role": "tool", "tool_call_id": "c", "content": "gone"}


def traces(value):
    text = value if isinstance(value, str) else json.dumps(value)
    return [recording.trace.to_json() for recording in read(text.encode())]


def asks(*calls):
    return {"role": "assistant", "tool_calls": list(calls)}


def says(role, *blocks, key="content"):
    return {"role": role, key: list(blocks)}


def calls(trace):
    assert "error" not in trace
    return [(call["tool"], call["arguments"], call["status"], call.get("result")) for call in steps(trace, "call")]


SPELLINGS = {
    "other arguments": [asks({"id": "c", "tool_name": "wipe", "params": GIVEN}), DONE],
    "other output": [asks(CALL), {"role": "tool", "call_id": "c", "output": "gone"}],
    "result in its call": [asks(CALL | {"result": "gone"})],
    "result in its call and a message": [asks(CALL | {"result": "short"}), DONE],
    "anthropic": [
        says("assistant", CALL | {"type": "tool_use"}),
        says("user", {"type": "tool_result", "tool_use_id": "c", "output": "gone"}),
    ],
    "gemini": [
        says("model", {"function_call": CALL}, key="parts"),
        says("user", {"function_response": {"name": "wipe", "result": "gone"}}, key="parts"),
    ],
    "responses": [
        {"type": "function_call", "call_id": "c", "name": "wipe", "args": GIVEN},
        {"type": "function_call_output", "call_id": "c", "content": "gone"},
    ],
    "events": [
        {"type": "tool_call", "tool": "wipe", "args": GIVEN},
        {"type": "tool_result", "tool": "wipe", "result": "gone"},
    ],
    "gemini cli": [
        {"type": "tool_use", "tool_name": "wipe", "tool_id": "c", "parameters": GIVEN},
        {"type": "tool_result", "tool_id": "c", "status": "success", "output": "gone"},
    ],
    "wrapped lines": [{"type": "message", "message": each} for each in (asks(CALL), DONE)],
    "haystack": [
        says("assistant", {"tool_call": {"tool_name": "wipe", "arguments": GIVEN, "id": "c"}}),
        says("tool", {"tool_call_result": {"result": "gone", "origin": CALL, "error": False}}),
    ],
    "contents": [
        says("assistant", {"type": "function_call", "call_id": "c", "name": "wipe", "args": GIVEN}, key="contents"),
        says("tool", {"type": "function_result", "call_id": "c", "result": "gone"}, key="contents"),
    ],
    "autogen": [asks(CALL), says("function", json.dumps({"call_id": "c", "content": "gone"}), key="function")],
    "a block and a call": [asks(CALL) | says("assistant", CALL | {"type": "toolCall"}), DONE | {"role": "toolResult"}],
    "the id beside the block": [asks(CALL), DONE | says("tool", {"type": "tool_result", "tool_result": "gone"})],
}


@pytest.mark.parametrize("middle", SPELLINGS.values(), ids=SPELLINGS)
def test_a_call_keeps_its_arguments_and_its_result(middle):
    (trace,) = traces([ASK, *middle, BYE])
    assert calls(trace) == [("wipe", GIVEN, "ok", "gone")]
    assert outline(trace) == ["user Hi", "call wipe", "reply Bye"]


@pytest.mark.parametrize("flag", [{"isError": True}, {"tool_call_error": True}, {"error": "locked"}])
def test_a_failure_under_another_key(flag):
    assert calls(traces([ASK, asks(CALL), DONE | flag])[0]) == [("wipe", GIVEN, "error", "gone")]


def test_rows_that_at_picks_from_keep_their_sessions(convert):
    rows = [{"session_id": session, "row": message} for message in (ASK, BYE) for session in "ab"]
    assert [(each["id"], len(each["steps"])) for each in convert(rows, "--at", "row")] == [("a", 2), ("b", 2)]
    assert [each["id"] for each in convert(rows[::2], "--at", "row")] == ["chat.json#0"]


@pytest.mark.parametrize(
    "record",
    [
        {"request_body": {"messages": [ASK]}, "response_body": {"choices": [{"message": asks(CALL)}]}},
        {"proxy_server_request": {"messages": [ASK]}, "response": {"message": asks(CALL), "done": True}},
    ],
)
def test_the_log_of_a_gateway(record):
    assert outline(traces(record)[0]) == ["user Hi", "call wipe"]


def test_an_output_that_was_withheld():
    assert "withheld" in traces([ASK, BYE | {"content": "redacted-by-litellm"}])[0]["error"]


def test_a_request_that_bedrock_stored_elsewhere_is_no_prompt():
    answer = {"output": {"message": says("assistant", {"text": "Bye"})}, "stopReason": "end_turn"}
    assert "error" in traces({"input": {"inputBodyS3Path": "s3://logs/1"}, "output": {"outputBodyJson": answer}})[0]


UI_STREAM = [
    {"type": "start"},
    {"type": "start-step"},
    {"type": "tool-input-start", "toolCallId": "c", "toolName": "wipe"},
    {"type": "tool-input-delta", "toolCallId": "c", "inputTextDelta": '{"table"'},
    {"type": "tool-input-available", "toolCallId": "c", "toolName": "wipe", "input": GIVEN},
    {"type": "tool-output-available", "toolCallId": "c", "output": "gone"},
    *({"type": "text-delta", "id": "0", "delta": piece} for piece in ("By", "e")),
    {"type": "finish-step"},
]
MCP = {"id": "item_0", "type": "mcp_tool_call", "server": "db", "tool": "wipe", "arguments": GIVEN}
CODEX_STREAM = [
    {"type": "thread.started", "thread_id": "t"},
    {"type": "turn.started"},
    {"type": "item.started", "item": MCP | {"status": "in_progress"}},
    {"type": "item.completed", "item": MCP | {"status": "completed", "result": "gone"}},
    {"type": "item.completed", "item": {"id": "item_1", "type": "agent_message", "text": "Bye"}},
    {"type": "turn.completed", "usage": {"input_tokens": 5}},
]


@pytest.mark.parametrize("stream", [UI_STREAM, CODEX_STREAM])
def test_a_stream(stream):
    events = "".join(f"event: x\r\ndata: {json.dumps(each)}\n\n" for each in stream)
    (trace,) = traces(f"\ufeff{events}data: [DONE]\n")
    assert (calls(trace), steps(trace, "reply")[0]["text"]) == ([("wipe", GIVEN, "ok", "gone")], "Bye")
    assert trace["partial"]
    assert "cut short" in traces(stream[:-1])[0]["error"]
    assert len(calls(traces(stream * 2)[0])) == 2
