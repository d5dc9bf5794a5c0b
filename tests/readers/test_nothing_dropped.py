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
    assert calls_of(convert([first, span("tool", 10, run(replace(asked, arguments=ran))), last])[0]) == calls


@pytest.mark.parametrize(("shown", "kept"), [("{'n': 5, 'ok': True}", False), ('{"tenant": "globex"}', True)])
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


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"inputs": {"messages": [HI]}, "outputs": COMPLETION}, ["user Hi", "reply Bye"]),
        ({"input": {"messages": [HI]}, "output": COMPLETION}, ["user Hi", "reply Bye"]),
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
        ({"sent": {"messages": [HI]}, "response": COMPLETION}, "try --at sent"),
        ({"request": {"messages": [HI, BYE, HI]}, "response": {"error": {"type": "rate_limit_error"}}}, "rate_limit"),
        ({"messages": [HI, BYE, HI], "response": {"body": {"error": "Overloaded"}}}, "Overloaded"),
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
