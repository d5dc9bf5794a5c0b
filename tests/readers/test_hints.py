import pytest

CALL = {"role": "assistant", "tool_calls": [{"id": "c1", "name": "look", "arguments": {}}]}
GOOD = [{"role": "user", "content": "Hi"}, CALL, {"role": "tool", "tool_call_id": "c1", "content": "five"}]


def test_only_a_path_that_works_is_suggested(convert):
    record = {"run": {"broken": [{"role": "robot", "content": "Hi"}], "log": GOOD}}
    assert convert(record)[0]["error"].endswith("; try --at run.log")
    assert "error" not in convert(record, "--at", "run.log")[0]


def test_a_hint_leaves_no_conversation_behind(convert):
    record = {"a": GOOD, "b": [GOOD[0], {"role": "assistant", "content": "Bye"}]}
    assert convert(record)[0]["error"].endswith("; try --at '*'")
    assert len(convert(record, "--at", "*")) == 2


@pytest.mark.parametrize(
    "record",
    [
        {"name": "package", "private": True},
        {"run": {"log": [{"role": "robot", "content": "Hi"}]}},
        {"run": {"log": [*GOOD[:2], {"role": "tool", "tool_call_id": "other", "content": "five"}]}},
        {"choices": []},
        {"sent": {"messages": GOOD[:1]}, "received": {"calls": [{"name": "drop", "arguments": {}}]}},
    ],
)
def test_there_is_no_hint_where_none_would_help(convert, record):
    assert "--at" not in convert(record)[0]["error"]
