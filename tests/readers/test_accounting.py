"""What the search for unread calls reports, and the ordinary logs in which it must report nothing."""

import csv
import json
from pathlib import Path

import pytest

from dockline import check_traces
from tests.readers import samples
from tests.readers.samples import ANSWER, QUESTION, USES, WRITERS, Use, outline, span, steps

LOGS = Path(__file__).with_name("logs")
EXPECTED = list(csv.DictReader((LOGS / "expected.tsv").read_text(encoding="utf-8").splitlines(), delimiter="\t"))
HI, BYE = {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Bye"}
CHAT = samples.openai_chat(USES)
CLEAN = [f"user {QUESTION}", "call look", "call count", f"reply {ANSWER}"]
SCHEMA = {"type": "object", "properties": {"name": {"type": "string"}, "arguments": {"type": "object"}}}
OTHER_CALL = {"type": "tool_use", "id": "toolu_9", "name": "drop", "input": {"all": True}}


@pytest.mark.parametrize("row", EXPECTED, ids=lambda row: row["file"])
def test_the_verdict_of_a_log(row):
    (result,) = check_traces(LOGS / row["file"], policy=LOGS / "policy.yaml")["results"]
    assert result["verdict"] in row["verdict"].split(" or ")


BESIDE_THE_MESSAGES = {
    "chat tools": {"tools": [{"type": "function", "function": {"name": "drop", "parameters": SCHEMA}}]},
    "tools with no parameters": {"tools": [{"type": "function", "function": {"name": "drop", "parameters": {}}}]},
    "responses tools": {"tools": [{"type": "function", "name": "drop", "parameters": {"type": "object"}}]},
    "null parameters": {"tools": [{"type": "function", "name": "drop", "parameters": None, "strict": True}]},
    "hosted tools": {"tools": [{"type": "mcp", "server_label": "crm", "allowed_tools": ["drop"]}, {"type": "shell"}]},
    "anthropic tools": {"tools": [{"name": "drop", "input_schema": SCHEMA, "input_examples": [OTHER_CALL]}]},
    "gemini tools": {"tools": [{"functionDeclarations": [{"name": "drop", "parameters": {"type": "OBJECT"}}]}]},
    "bedrock tools": {"toolConfig": {"tools": [{"toolSpec": {"name": "drop", "inputSchema": {"json": SCHEMA}}}]}},
    "langchain tools": {"tools": [{"name": "drop", "description": "Drops.", "args": {"table": {"type": "string"}}}]},
    "smolagents tools": {"tools": [{"type": "tool", "name": "drop", "description": "Drops.", "inputs": {"t": {}}}]},
    "cohere tools": {"tools": [{"tool_name": "drop", "description": "Drops.", "parameters": {"t": {"type": "str"}}}]},
    "tools as text": {"tools": json.dumps([{"type": "function", "name": "drop", "parameters": SCHEMA}])},
    "a forced tool": {"tool_choice": {"type": "function", "function": {"name": "drop"}}},
    "a forced function": {"functions": [{"name": "drop", "parameters": SCHEMA}], "function_call": {"name": "drop"}},
    "settings": {"parallel_tool_calls": True, "function_call": "auto", "max_tool_calls": 3},
    "counts": {"stats": {"tool_calls": 2, "tool_use": {"look": 1}, "server_tool_use": {"web_search_requests": 0}}},
    "timings": {"metrics": {"tool_calls": {"count": 2, "unit": "ms", "p50": 3}}},
    "the names of the calls": {"summary": {"tool_calls": ["look", "count"]}},
    "an index of the calls": {"tool_calls": [{"name": "look", "arguments": {"sku": "A-1"}, "ms": 4}]},
    "a copy in another format": {"raw": samples.anthropic(USES)},
    "a copy as text": {"raw": json.dumps(samples.langchain(USES))},
    "what was expected": {"expected_tool_calls": [OTHER_CALL], "reference": BYE, "ground_truth": [OTHER_CALL]},
    "a server's command": {"mcp_servers": [{"name": "crm", "command": "npx", "args": ["-y", "crm"]}]},
    "a prompt's arguments": {"prompts": [{"name": "review", "arguments": [{"name": "code", "required": True}]}]},
    "a log record": {"log": {"name": "app.chat", "msg": "done", "args": [], "funcName": "respond"}},
    "a dataset's item": {"item": {"id": "7", "name": "stock question", "input": QUESTION}},
    "an agent": {"agent": {"type": "agent", "name": "desk", "tools": ["drop"], "role": "assistant"}},
    "a caller": {"caller": {"role": "agent", "name": "Ann"}, "channel": {"type": "phone_call", "id": "1"}},
    "a finished phone call": {"channel": {"type": "phone_call", "id": "1", "status": "completed"}},
    "schemas with no type": {"tools": [{"type": "function", "name": "drop", "parameters": {"$ref": "#/a"}}]},
    "arguments by name": {"tools": [{"name": "drop", "args": {"table": {"type": "string"}}}]},
    "a template": {"prompt_template": [BYE], "few_shot": [OTHER_CALL]},
    "feedback": {"feedback": [{"correction": BYE}], "evaluators": [{"name": "exact", "arguments": {"n": 1}}]},
    "outcomes of the calls": {"tools_used": ["look"], "log": [{"tool": "count", "result": "ok"}]},
    "a model's requests": {"llm_calls": [{"name": "gpt", "input": QUESTION, "output": ANSWER}]},
    "a model's settings": {"model": {"name": "gpt", "args": {"temperature": 0}}},
    "a score": {"scores": [{"name": "tool_call_accuracy", "type": "tool_call_accuracy", "value": 1}]},
}


@pytest.mark.parametrize("extra", BESIDE_THE_MESSAGES.values(), ids=BESIDE_THE_MESSAGES)
def test_what_ordinary_logs_hold_beside_the_messages(convert, extra):
    (trace,) = convert(CHAT | extra)
    assert (outline(trace), trace.get("error")) == (CLEAN, None)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_call_or_a_reply_in_a_tools_data_is_data(convert, writer):
    data = {"transcript": [BYE, {"role": "assistant", "content": [OTHER_CALL]}]}
    (trace,) = convert(writer([Use("c1", "look", data, json.dumps(data)), USES[1]]))
    assert (outline(trace), trace.get("error")) == (CLEAN, None)


def test_a_call_that_the_user_pasted_is_text(convert):
    (trace,) = convert([HI | {"content": json.dumps(OTHER_CALL)}, BYE])
    assert (steps(trace, "call"), trace.get("error")) == ([], None)


@pytest.mark.parametrize("writer", [samples.openai_responses, samples.anthropic, samples.claude_code])
@pytest.mark.parametrize("position", [0, 2, 99])
def test_a_new_kind_of_bookkeeping_is_skipped(convert, writer, position):
    lines = writer(USES)
    lines.insert(position, {"type": "budget_snapshot", "remaining": 7, "state": {"mode": "auto"}})
    (trace,) = convert(lines)
    assert (outline(trace), trace.get("error")) == (CLEAN, None)


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ({"log": [OTHER_CALL]}, 'chat.json:43: log[0]: this looks like a call of "drop", but it was not read'),
        ({"log": {"last": BYE}}, "log.last.content: this looks like a reply"),
        ({"log": [{"role": "tool", "tool_call_id": "c9", "content": "x"}]}, "log[0]: this looks like a result"),
        ({"log": json.dumps([OTHER_CALL])[:-12]}, 'a call of "drop"'),
        ({"log": f"event: x\ndata: {json.dumps(OTHER_CALL)}\n\n"}, 'a call of "drop"'),
        ({"summary": {"tool_calls": ["look", "drop"]}}, 'a call of "drop"'),
        ({"log": {"type": "tool_use", "id": "c3", "name": "look", "input": {"sku": "A-1"}}}, 'a call of "look"'),
        ({"log": "[AIMessage(content='', tool_calls=[{'name': 'drop', 'args': {}, 'id': 'x'}])]"}, '"drop"'),
        ({"log": """M(tool_calls=[C(function=Function(arguments='{"name": "a"}', name='drop'))])"""}, '"drop"'),
    ],
    ids=["call", "reply", "result", "cut short", "events", "by name", "again", "printed", "printed by OpenAI"],
)
def test_the_error_says_what_was_not_read_and_where(convert, extra, cause):
    (trace,) = convert(CHAT | extra)
    assert cause in trace["error"]
    assert outline(trace) == CLEAN


@pytest.mark.parametrize(
    "extra",
    [
        {"tools_used": ["drop"]},
        {"actions": [{"name": "drop", "input": {}, "output": "gone"}]},
        {"tools": [{"action": "drop", "params": {}, "result": "gone"}]},
        {"log": [{"tool": "drop", "result": "gone"}]},
        {"log": [{"event": "tool_executed", "name": "drop"}]},
        {"trajectory": {"tool_name_0": "drop", "tool_args_0": {}}},
        {"bot_response": "It is gone."},
    ],
)
def test_an_apps_own_note_of_a_call_or_a_reply(convert, extra):
    assert "but it was not read" in convert(CHAT | extra)[0]["error"]


@pytest.mark.parametrize("count", ["droppedAttributesCount", "dropped_events_count"])
def test_a_span_that_lost_something(convert, count):
    spans = [*samples.genai_spans(USES), span("other", 5, {})]
    assert "error" not in convert([each | {count: 0} for each in spans])[0]
    assert f"[4].{count}: the exporter dropped" in convert([*spans[:-1], spans[-1] | {count: 1}])[0]["error"]


@pytest.mark.parametrize(
    ("text", "given"),
    [
        ('Thought: so.\nAction: drop\nAction Input: {"n": 1}', {"n": 1}),
        ('Action:\n```json\n{"action": "drop", "action_input": {"n": 1}}\n```', {"n": 1}),
        ("Action 1: drop[all]", "all"),
        ('<tool_call>\n{"name": "drop", "arguments": {"n": 1}}\n</tool_call>', {"n": 1}),
        ('<function_calls><invoke name="drop"><parameter name="n">1</parameter></invoke></function_calls>', {"n": 1}),
        ("<tool_call><function=drop><parameter=n>1</parameter></function></tool_call>", {"n": 1}),
        ('[TOOL_CALLS] [{"name": "drop", "arguments": {"n": 1}}]', {"n": 1}),
    ],
)
def test_a_call_written_as_text(convert, text, given):
    (trace,) = convert([HI, BYE | {"content": text}, HI | {"content": "Observation: gone"}, BYE])
    assert [(c["tool"], c["arguments"], c["result"]) for c in steps(trace, "call")] == [("drop", given, "gone")]
    assert (len(steps(trace, "user")), trace.get("error")) == (1, None)


@pytest.mark.parametrize(
    "text",
    [
        "Action: refund the order within five days.",
        "**Action:** None\nStatus: closed",
        "Models write a <tool_call> tag.",
        'Action: Final Answer\nAction Input: "Done."',
        '{"name": "Ann", "age": 7}',
        '```json\n{"action": "Final Answer", "action_input": "Done."}\n```',
        f"Send this: {json.dumps(BYE)}",
    ],
)
def test_prose_is_no_call(convert, text):
    (trace,) = convert([HI, BYE | {"content": text}])
    assert (outline(trace), trace.get("error")) == (["user Hi", f"reply {text}"], None)


@pytest.mark.parametrize(
    ("start", "repeated"), [("Action:", " "), ("Action: a(", "="), ('<invoke name="a">', "<a>"), ("", "<tool_call>{")]
)
def test_a_model_that_repeats_itself_is_read_to_the_end(convert, start, repeated):
    (trace,) = convert([HI, BYE | {"content": start + repeated * 50_000 + "."}, HI, BYE])
    assert outline(trace)[-2:] == ["user Hi", "reply Bye"]


def event(**fields):
    invocation = {"server": "crm", "tool": "look", "arguments": {}}
    return {"type": "event_msg", "payload": {"type": "mcp_tool_call_end", "invocation": invocation, **fields}}


NAMED = {"name": "look", "arguments": "{}", "call_id": "c"}
BLOCK = {"type": "mcp_tool_use", "id": "c", "name": "look", "server_name": "crm", "input": {}}
HOSTED = {"tool_name": "mcp_server:crm", "args": {"action": "call_tool", "tool_name": "look", "tool_args": {}}}


@pytest.mark.parametrize(
    "log",
    [
        [HI, {"type": "mcp_call", "server_label": "crm", **NAMED}],
        [HI, {"type": "function_call", "namespace": "crm", **NAMED}],
        [HI, {"type": "function_call", "namespace": "mcp__crm__", **NAMED}],
        [HI, BYE | {"content": [BLOCK]}],
        [HI, BYE | {"content": [{"type": "tool_use", "id": "c", "name": "mcp__crm__look", "input": {}}]}],
        [{"type": "ai", "content": [BLOCK]}],
        [{"kind": "response", "parts": [{"part_kind": "builtin-tool-call", **HOSTED}]}],
        [{"type": "response_item", "payload": {"type": "function_call", **NAMED}}, event(call_id="c")],
        [span("tool", 1, samples.run(USES[0]) | {"mcp.server.name": "crm"})],
    ],
)
def test_a_call_keeps_its_server(convert, log):
    assert [call.get("server") for call in steps(convert(log)[0], "call")] == ["crm"]


def test_an_event_of_a_call_that_no_item_holds(convert):
    (trace,) = convert([{"type": "response_item", "payload": HI}, event(call_id="x")])
    assert trace["steps"][1] == {"type": "result", "tool": "look", "server": "crm", "status": "unknown"}
