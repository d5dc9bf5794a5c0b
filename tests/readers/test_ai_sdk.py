import json

import pytest

from tests.readers.samples import outline, steps

ASK = {"role": "user", "parts": [{"type": "text", "text": "Hi"}]}
STEP = {"type": "step-start"}


def used(tool, **fields):
    return {"type": f"tool-{tool}", "toolCallId": tool, "state": "output-available", "input": {}, "output": 1} | fields


def turn(*parts):
    return [ASK, {"role": "assistant", "parts": list(parts)}]


def test_calls_with_no_mark_of_their_steps_may_not_have_seen_each_other(convert):
    (trace,) = convert(turn(used("a"), used("b")))
    assert ([call["batch"] for call in steps(trace, "call")], trace["partial"]) == ([1, 1], True)
    (trace,) = convert(turn(STEP, used("a"), STEP, used("b")))
    assert ([call.get("batch") for call in steps(trace, "call")], trace.get("partial")) == ([None, None], None)


def test_version_4_numbers_its_steps(convert):
    made = [
        {"state": "result", "step": s, "toolCallId": t, "toolName": t, "args": {}, "result": 1}
        for s, t in [(0, "a"), (1, "b"), (1, "c")]
    ]
    (trace,) = convert([ASK, {"role": "assistant", "content": "Done.", "toolInvocations": made}])
    assert outline(trace) == ["user Hi", "call a", "call b", "call c", "reply Done."]
    assert [call.get("batch") for call in steps(trace, "call")] == [None, 1, 1]


def test_a_dynamic_tool_and_a_call_that_has_no_result(convert):
    (trace,) = convert(turn(STEP, used("a", type="dynamic-tool", toolName="find"), used("b", state="input-available")))
    assert [(call["tool"], call["status"]) for call in steps(trace, "call")] == [("find", "ok"), ("b", "unknown")]


def test_a_call_that_ran_although_it_was_denied_is_kept(convert):
    (trace,) = convert(turn(STEP, used("pay", approval={"id": "p", "approved": False})))
    assert [call["status"] for call in steps(trace, "call")] == ["error", "ok"]


def test_sources_are_citations_and_data_is_kept_for_the_rules(convert):
    source, data = {"type": "source-url", "url": "https://example.com"}, {"type": "data-card", "data": {"pin": "4417"}}
    (trace,) = convert(turn(STEP, {"type": "reasoning", "text": "Hm."}, {"type": "text", "text": "See."}, source, data))
    assert steps(trace, "reply")[0]["citations"] == [source]
    assert steps(trace, "result") == [{"type": "result", "status": "unknown", "result": {"pin": "4417"}}]


def test_a_call_inside_a_data_part_is_not_passed_over(convert):
    inner = {"toolCalls": [{"toolCallId": "c", "toolName": "wipe", "args": {}}]}
    assert "wipe" in convert(turn(STEP, {"type": "data-tool-agent", "data": inner}))[0]["error"]


@pytest.mark.parametrize(("flags", "ids"), [((), ["t1", "t2"]), (("--session-by", "resourceId"), ["ada"])])
def test_mastras_stored_rows(convert, flags, ids):
    content = json.dumps({"format": 2, "parts": [used("a")]})
    rows = [
        {"role": "assistant", "content": content, "threadId": thread, "resourceId": "ada"} for thread in ("t1", "t2")
    ]
    traces = convert(rows, "--tenant-from", "resourceId", *flags)
    assert [(trace["id"], trace["identity"]["tenant"]) for trace in traces] == [(name, "ada") for name in ids]
    assert [step for trace in traces for step in outline(trace)] == ["call a", "call a"]
