import pytest


def asking(*calls):
    listed = [{"id": i, "type": "function", "function": {"name": name, "arguments": text}} for i, name, text in calls]
    return {"role": "assistant", "content": None, "tool_calls": listed}


def answering(call_id, content):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def test_a_conversation(convert):
    messages = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Both, please."}]},
        asking(("a", "first", '{"n": 1}'), ("b", "second", "")),
        answering("b", "two"),
        answering("a", "one"),
        {"role": "assistant", "content": "Done."},
    ]
    assert convert({"messages": messages})[0]["steps"] == [
        {"type": "system", "text": "Be brief."},
        {"type": "user", "text": "Both, please."},
        {"type": "call", "tool": "first", "arguments": {"n": 1}, "status": "ok", "result": "one", "batch": 1},
        {"type": "call", "tool": "second", "arguments": {}, "status": "ok", "result": "two", "batch": 1},
        {"type": "reply", "text": "Done."},
    ]


def test_call_ids_repeat_within_a_run(convert):
    messages = [asking(("x", "lost", "{}")), asking(("x", "a", "{}")), answering("x", "A")]
    messages += [asking(("x", "b", "{}")), answering("x", "B")]
    first, second = convert([{"task_id": 0, "traj": messages}, {"task_id": 1, "traj": messages[3:]}])
    found = [(step["tool"], step["status"], step.get("result")) for step in first["steps"]]
    assert found == [("lost", "unknown", None), ("a", "ok", "A"), ("b", "ok", "B")]
    assert (first["id"], second["id"]) == ("chat.json#0", "chat.json#1")


@pytest.mark.parametrize("text", ['{"a": 1', '{"a": 1, "a": 2}', '{"a": NaN}', "[1]"])
def test_arguments_with_no_one_meaning_stay_text(convert, text):
    assert convert([asking(("x", "t", text))])[0]["steps"][0]["arguments"] == text


def test_a_result_with_no_call_is_kept(convert):
    assert convert([answering("gone", "secret")])[0]["steps"] == [
        {"type": "result", "status": "ok", "result": "secret"}
    ]


@pytest.mark.parametrize(
    "message",
    [
        {"role": "wizard", "content": "hi"},
        {"role": "assistant", "content": [{"type": "hologram", "name": "drop"}]},
        {"role": "assistant", "tool_calls": [{"id": "x"}]},
        "hello",
    ],
)
def test_what_is_not_understood_is_an_error_and_the_rest_is_read(convert, message):
    (trace,) = convert([asking(("x", "t", "{}")), message])
    assert "[1]" in trace["error"]
    assert trace["steps"][0]["tool"] == "t"
