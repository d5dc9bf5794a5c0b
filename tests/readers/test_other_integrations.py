"""Spans and runs in which an integration or an app records a call in its own way."""

import json

import pytest

from tests.readers.samples import outline, span, text
from tests.readers.test_other_spellings import ASK, BYE, CALL, DONE, GIVEN, asks, calls, says, traces

WIPED = [("wipe", GIVEN, "ok", "gone")]


def run(number, kind, name, given, output, **more):
    ids = {"id": str(number), "traceId": "t", "startTime": 2 * number, "endTime": 2 * number + 1}
    return ids | {"type": kind, "name": name, "input": given, "output": output} | more


def around(step):
    return [run(1, "GENERATION", "m", [ASK], asks(CALL)), step, run(3, "GENERATION", "m", [ASK, asks(CALL), DONE], BYE)]


@pytest.mark.parametrize(
    ("name", "given"), [("dispatch", CALL), ("run_tool", {"args": ["wipe", GIVEN], "kwargs": {}}), ("Wipe", GIVEN)]
)
def test_a_function_that_runs_any_tool_is_the_models_call(name, given):
    assert calls(traces(around(run(2, "TOOL", name, given, "gone")))[0]) == WIPED


def test_a_tool_that_only_mentions_another_is_a_call_of_its_own():
    (trace,) = traces(around(run(2, "TOOL", "disable", {"name": "wipe"}, "off")))
    assert [call[0] for call in calls(trace)] == ["wipe", "disable"]


@pytest.mark.parametrize(
    "step",
    [
        run(2, "SPAN", "tool: wipe", GIVEN, "gone"),
        run(2, "SPAN", "step", GIVEN, "gone", metadata={"tool_name": "wipe"}),
        run(2, "EVENT", "tool_call", {"name": "wipe", "input": GIVEN}, "gone"),
    ],
)
def test_a_plain_step_that_says_it_is_a_call(step):
    assert calls(traces([run(1, "GENERATION", "m", [ASK], BYE), step])[0]) == WIPED
    assert calls(traces(around(step))[0]) == WIPED


def test_calls_that_have_the_ids_of_their_items_are_paired_in_order():
    asked = [{"type": "tool_call", "id": f"fc_{name}", "name": name, "arguments": {}} for name in "ab"]
    answers = [{"type": "tool_call_response", "id": f"call_{n}", "response": n} for n in "12"]
    history = [text("user", "Hi"), {"role": "assistant", "parts": asked}, {"role": "tool", "parts": answers}]
    (trace,) = traces([span("chat", 1, {"gen_ai.input.messages": json.dumps(history)})])
    assert calls(trace) == [("a", {}, "ok", "1"), ("b", {}, "ok", "2")]


def model(raw):
    said = {"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": "Hi"}
    return said | {"openinference.span.kind": "LLM", "input.value": json.dumps(raw), "output.value": "Bye"}


def test_a_hosted_call_that_only_the_raw_history_has():
    hosted = CALL | {"type": "mcp_call", "server_label": "db", "output": "gone"}
    assert calls(traces([span("response", 1, model([ASK, hosted]))])[0]) == WIPED


def test_the_ai_sdks_spans_of_a_later_turn_and_of_a_tool_that_the_client_runs():
    asked = {"toolCallId": "c", "toolName": "wipe", "input": GIVEN}
    result = {"type": "tool-result", "toolCallId": "c", "output": {"type": "text", "value": "gone"}}
    history = [ASK, says("assistant", asked | {"type": "tool-call"}), says("tool", result), BYE, ASK]
    first = {"ai.prompt.messages": json.dumps([ASK]), "ai.response.toolCalls": json.dumps([asked])}
    later = {"ai.prompt.messages": json.dumps(history), "ai.response.object": '{"n": 1}'}
    outer = span("streamText", 1, {"ai.response.toolCalls": json.dumps([asked])})
    (trace,) = traces([outer, span("doStream", 1, first, parent="streamText")])
    assert calls(trace) == [("wipe", GIVEN, "unknown", None)]
    (trace,) = traces([span("doStream", 1, later)])
    assert (calls(trace), trace["steps"][-1]["text"]) == (WIPED, '{"n": 1}')


@pytest.mark.parametrize(
    ("name", "attributes"), [("wipe", {"lmnr.span.type": "TOOL"}), ("tool.wipe", {"args": json.dumps(GIVEN)})]
)
def test_a_tools_span_in_an_unknown_convention_must_be_among_the_calls(name, attributes):
    def read(*messages):
        chat = span("chat", 1, {"gen_ai.input.messages": json.dumps(messages)})
        return traces([chat, span(name, 3, attributes)])[0]

    assert "convention that is not known" in read(ASK, BYE)["error"]
    assert calls(read(ASK, asks(CALL), DONE)) == WIPED


def test_llamaindexs_spans():
    output = {"tool_name": "wipe", "raw_output": "locked", "is_error": True}
    tool = {"tool.name": "wipe", "input.value": json.dumps({"kwargs": GIVEN}), "output.value": json.dumps(output)}
    prepared = {"openinference.span.kind": "LLM", "input.value": '{"tools": []}', "output.value": '{"tools": []}'}
    spans = [span("LLM._prepare_chat_with_tools", 1, prepared), span("chat", 3, model({})), span("acall", 5, tool)]
    (trace,) = traces(spans)
    assert outline(trace) == ["user Hi", "reply Bye", "call wipe"]
    assert calls(trace) == [("wipe", GIVEN, "error", "locked")]
