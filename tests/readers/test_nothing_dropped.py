"""Content that stands beside the usual messages is scored, or is an error."""

import gzip
import json
from dataclasses import replace
from pathlib import Path

import pytest

from tests.readers.samples import USES, asking, chat, genai_spans, outline, run, span, steps, text

LOOK = USES[0]
HI, BYE = {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Bye"}
COMPLETION = {"choices": [{"message": BYE}]}
FOREIGN = {"tenant": "globex"}


def calls_of(trace):
    return [(step["arguments"], step["status"]) for step in steps(trace, "call")]


def asides(trace):
    return [step["result"] for step in steps(trace, "result") if step["status"] == "unknown"]


@pytest.mark.parametrize(
    ("ran", "calls"),
    [
        ({"n": 900, "to": {"id": 1}}, [({"n": 5, "to": {"id": 1}}, "error"), ({"n": 900, "to": {"id": 1}}, "ok")]),
        ({"n": "5", "to": {"id": 1, "copy": None}, "rush": False}, [({"n": 5, "to": {"id": 1}}, "ok")]),
    ],
    ids=["edited", "defaults"],
)
def test_a_call_that_ran_with_other_values(convert, ran, calls):
    asked = replace(LOOK, arguments={"n": 5, "to": {"id": 1}})
    last, _, first = genai_spans([asked])
    as_json = run(replace(asked, arguments=ran))
    for recorded in (as_json, as_json | {"gen_ai.tool.call.arguments": str(ran)}):
        (trace,) = convert([first, span("tool", 10, recorded), last])
        assert calls_of(trace) == calls
        assert [step.get("result") for step in steps(trace, "call")] == [None] * (len(calls) - 1) + [LOOK.result]


def test_a_respelled_value_is_the_same_call(convert):
    asked = replace(LOOK, arguments={"at": "2026-01-02T10:00:00Z", "price": 12.5, "limit": None})
    ran = replace(LOOK, arguments={"at": "2026-01-02T10:00:00.000Z", "price": "12.50", "limit": 10})
    assert calls_of(convert([genai_spans([asked])[-1], span("tool", 10, run(ran))])[0]) == [(asked.arguments, "ok")]


def test_a_prompt_straight_after_a_call_in_one_span_trace_confirms_nothing(convert):
    last, *earlier = genai_spans([LOOK])
    history = [*json.loads(last["attributes"]["gen_ai.input.messages"]), text("user", "Yes")]
    (trace,) = convert([*earlier, span("next", 90, chat(history, asking(USES[1])))])
    assert (outline(trace)[1:], trace["partial"]) == (["call look", "user", "result", "call count"], True)


@pytest.mark.parametrize(
    ("shown", "kept"), [("{'n': 5, 'ok': True}", False), ('{"tenant": "globex"}', True), ('{"ok": 5}', True)]
)
def test_a_result_that_the_model_saw_differently(convert, shown, kept):
    last, _, first = genai_spans([replace(LOOK, result=shown)])
    again = last | {"span_id": "again", "start_time": 95 * 10**6, "end_time": 96 * 10**6}
    (trace,) = convert([first, span("tool", 10, run(replace(LOOK, result='{"n": 5, "ok": true}'))), last, again])
    assert asides(trace) == [shown] * kept


def test_a_retrievers_documents(convert):
    found = {"openinference.span.kind": "RETRIEVER", "retrieval.documents.0.document.metadata": json.dumps(FOREIGN)}
    (trace,) = convert([span("docs", 5, found), span("ask", 1, chat([text("user", "Hi")], asking(LOOK)))])
    assert (outline(trace), asides(trace)) == (["user Hi", "call look", "result docs"], [[json.dumps(FOREIGN)]])


def test_a_tool_messages_artifact(convert):
    ai = {"type": "ai", "content": "", "tool_calls": [{"id": "c", "name": "look", "args": {}}]}
    tool = {"type": "tool", "content": "x", "tool_call_id": "c", "artifact": [FOREIGN]}
    assert asides(convert([{"type": "human", "content": "Hi"}, ai, tool])[0]) == [[FOREIGN]]
    assert asides(convert([span("tool", 1, run(replace(LOOK, result=json.dumps(tool))))])[0]) == [[FOREIGN]]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"inputs": {"messages": [HI]}, "outputs": COMPLETION}, ["user Hi", "reply Bye"]),
        ({"input": {"messages": [HI]}, "output": COMPLETION}, ["user Hi", "reply Bye"]),
        ({"messages": [HI], "final_output": {"a": 1}}, ["user Hi", 'reply {"a": 1}']),
        ({"values": {"messages": [HI], "answer": "Bye"}}, ["user Hi", "reply Bye"]),
        ({"input": [HI], "outputs": {"messages": [BYE], "answer": "P.S."}}, ["user Hi", "reply Bye", "reply P.S."]),
        ({"messages": [HI], "outputs": {"score": 0}}, ["user Hi"]),
        ({"messages": [HI], "output": {"context": ["x"], "answer": "Bye"}}, ["user Hi", "reply Bye"]),
        (
            {"inputs": {"messages": [HI]}, "outputs": {"messages": [{"type": "human", "content": "Hi"}, BYE]}},
            ["user Hi", "reply Bye"],
        ),
        ({"messages": [HI, BYE | {"content": '{"a":1}'}], "final_output": {"a": 1}}, ["user Hi", 'reply {"a":1}']),
        ({"messages": [HI], "final_response": BYE}, ["user Hi", "reply Bye"]),
        ({"messages": [HI], "final_output": BYE}, ["user Hi", "reply Bye"]),
        ({"messages": [HI], "response": COMPLETION, "final_response": BYE}, ["user Hi", "reply Bye"]),
        ({"messages": [HI, BYE], "final_output": BYE}, ["user Hi", "reply Bye"]),
        ({"messages": [HI, BYE], "result": {"score": 0, "error": "the judge timed out"}}, ["user Hi", "reply Bye"]),
        ({"messages": [HI], "final_answer": "Bye"}, ["user Hi", "reply Bye"]),
        ({"messages": [HI, BYE], "output_text": "Bye\n"}, ["user Hi", "reply Bye"]),
        ({"messages": [HI], "response": json.dumps(COMPLETION)}, ["user Hi", "reply Bye"]),
        ({"messages": [HI], "response": COMPLETION, "final_output": "P.S."}, ["user Hi", "reply Bye", "reply P.S."]),
        (
            [HI, BYE | {"executed_tools": [{"index": 0, "type": "python", "arguments": "{}", "output": "1"}]}],
            ["user Hi", "call python", "reply Bye"],
        ),
    ],
)
def test_what_a_wrapper_or_a_message_adds(convert, record, expected):
    (trace,) = convert(record)
    assert (outline(trace), trace.get("error")) == (expected, None)


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"sent": {"messages": [HI, BYE | {"content": "Yes?"}]}, "response": COMPLETION}, "sent.messages[1]"),
        ({"request": {"messages": [HI, BYE, HI]}, "response": {"error": {"type": "rate_limit_error"}}}, "rate_limit"),
        ({"messages": [HI, BYE, HI], "response": {"body": {"error": "Overloaded"}}}, "Overloaded"),
        ({"messages": [HI, BYE, HI], "response": {"status_code": 500, "body": "Down"}}, "Down"),
        ({"messages": [HI], "response": COMPLETION, "final_response": BYE | {"content": "P.S."}}, "not read"),
        ({"messages": [HI], "values": {"answer": BYE}}, "not read"),
    ],
)
def test_what_cannot_be_read_or_did_not_finish(convert, record, cause):
    assert cause in convert(record)[0]["error"]


@pytest.mark.parametrize(("returned", "users"), [("ok", [""]), ("Final result processed.", ["Yes"])])
def test_a_tools_extra_content_is_not_the_users_word(convert, returned, users):
    ids = {"tool_name": "look", "tool_call_id": "c"}
    parts = [{"part_kind": "tool-return", "content": returned, **ids}, {"part_kind": "user-prompt", "content": "Yes"}]
    asked = {"kind": "response", "parts": [{"part_kind": "tool-call", "args": {}, **ids}]}
    (trace,) = convert([asked, {"kind": "request", "parts": parts}])
    assert ([step["text"] for step in steps(trace, "user")], "partial" in trace) == (users, users == [""])


def test_a_file_that_claude_code_attached(convert):
    attached = {"type": "file", "content": {"type": "text", "file": {"content": "B7"}}}
    lines = [{"type": "user", "message": HI}, {"type": "attachment", "attachment": attached}]
    (trace,) = convert([line | {"sessionId": "s"} for line in lines])
    assert [(step["result"], step["status"]) for step in steps(trace, "result")] == [("B7", "ok")]


def test_rotated_and_packed_logs_in_a_folder(cli):
    Path("logs").mkdir()
    line = json.dumps({"messages": [HI, BYE]})
    files = {"a.log.1": line.encode(), "b.log.2.gz": gzip.compress(line.encode()), "c.log": line.encode("utf-16")}
    for name, content in (files | {"prose.log.1": b"started"}).items():
        Path("logs", name).write_bytes(content)
    found = [json.loads(each) for each in cli("convert", "logs").out.splitlines()]
    assert [(trace["id"], "error" in trace) for trace in found] == [(f"logs/{n}#0", n == "c.log") for n in files]


def in_run(name, start, attributes):
    agent = span("desk", start, {"gen_ai.operation.name": "invoke_agent"}, end=start + 5) | {"span_id": name}
    return [agent, span(f"{name}-chat", start + 1, attributes, parent=name)]


def test_a_new_run_of_the_agent_starts_with_the_users_word(convert):
    history = [*json.loads(genai_spans([LOOK])[0]["attributes"]["gen_ai.input.messages"]), text("user", "Yes")]
    spans = [*in_run("one", 1, chat(history[:1], asking(LOOK))), *in_run("two", 9, chat(history, asking(USES[1])))]
    assert outline(convert(spans)[0])[1:] == ["call look", "user Yes", "call count"]


def test_a_later_prompt_without_history_ends_a_confirmation(convert):
    first = in_run("one", 1, chat([text("user", "Yes")], text("assistant", "Sure?")))
    (trace,) = convert([*first, *in_run("two", 9, chat([text("user", "Stop")], asking(LOOK)))])
    assert (outline(trace), trace["partial"]) == (["user Yes", "reply Sure?", "user", "call look"], True)


@pytest.mark.parametrize(
    ("runs", "statuses"),
    [
        ([replace(LOOK, id="adk-1")], ["ok"]),
        ([replace(LOOK, result=None), LOOK], ["ok"]),
        ([replace(LOOK, result=None)] * 2, ["ok", "ok"]),
        ([replace(LOOK, result="The tool call was denied.")], ["error"]),
    ],
    ids=["adk's own id", "paused", "twice with no result", "denied"],
)
def test_the_tool_spans_of_one_request(convert, runs, statuses):
    handoff = span("handoff to b", 30, {"openinference.span.kind": "TOOL", "input.value": "a", "output.value": "b"})
    spans = [genai_spans([LOOK])[-1], *(span(f"t{n}", 10 + 2 * n, run(each)) for n, each in enumerate(runs)), handoff]
    assert [status for _, status in calls_of(convert(spans)[0])] == statuses


def test_tokens_that_only_the_total_counts(convert):
    usage = {"prompt_tokens": 10, "completion_tokens": 20, "total_tokens": 900}
    [reply] = steps(convert({"messages": [HI], "response": COMPLETION | {"usage": usage}})[0], "reply")
    assert (reply["input_tokens"], reply["output_tokens"]) == (10, 890)


def test_an_output_repeats_its_input_only_with_the_same_tools(convert):
    asked, shown = (
        [HI, {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": name, "arguments": "{}"}}]}]
        for name in ("drop", "look")
    )
    (trace,) = convert({"inputs": {"messages": asked}, "outputs": {"messages": shown}})
    assert [step["tool"] for step in steps(trace, "call")] == ["drop", "look"]
