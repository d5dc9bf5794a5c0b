"""`check_messages`, on dicts and on the SDKs' own objects."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime

import pytest

import dockline
from tests.support import write

POLICY = {"version": 1, "name": "shop", "tools": {"find": {"effect": "read"}}, "tenancy": {"fields": ["tenant"]}}
ASK = {"role": "user", "content": "Where is B-1?"}
ARGUMENTS, FOUND = {"id": "B-1"}, {"tenant": "north", "email": "ann@example.com"}
CALL = {"id": "1", "type": "function", "function": {"name": "find", "arguments": json.dumps(ARGUMENTS)}}
CHAT = [
    ASK,
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": json.dumps(FOUND)},
    {"role": "assistant", "content": "Here."},
]


def check(messages=CHAT, tenant="north", policy=None, **more):
    return dockline.check_messages(messages, policy=POLICY | (policy or {}), identity={"tenant": tenant}, **more)


def openai_chat():
    from openai.types.chat import ChatCompletionMessage

    return [ChatCompletionMessage(**each) if each["role"] == "assistant" else each for each in CHAT]


def openai_responses():
    from openai.types.responses import ResponseFunctionToolCall

    call = ResponseFunctionToolCall(type="function_call", call_id="1", **CALL["function"])
    return [ASK, call, {"type": "function_call_output", "call_id": "1", "output": json.dumps(FOUND)}, CHAT[-1]]


def anthropic():
    from anthropic.types import Message, TextBlock, ToolUseBlock, Usage

    use = ToolUseBlock(type="tool_use", id="1", name="find", input=ARGUMENTS)
    result = {"type": "tool_result", "tool_use_id": "1", "content": json.dumps(FOUND)}
    text, usage = TextBlock(type="text", text="Here."), Usage(input_tokens=1, output_tokens=1)
    reply = Message(id="m", type="message", role="assistant", model="m", content=[text], usage=usage)
    return [ASK, {"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}, reply]


def gemini():
    from google.genai.types import Content, Part

    call = Part.from_function_call(name="find", args=ARGUMENTS)
    call.thought_signature = b"\xff\x00"
    parts = [
        Part(text=ASK["content"]),
        call,
        Part.from_function_response(name="find", response=FOUND),
        Part(text="Here."),
    ]
    return [Content(role=role, parts=[part]) for role, part in zip(["user", "model"] * 2, parts, strict=True)]


@pytest.mark.parametrize(
    "make",
    [
        lambda: CHAT,
        lambda: iter(CHAT),
        lambda: {"messages": tuple(CHAT)},
        *(pytest.param(each, marks=pytest.mark.slow) for each in (openai_chat, openai_responses, anthropic, gemini)),
    ],
)
def test_every_form_gives_the_same_calls_and_verdicts(make):
    own, other = check(make()), check(make(), "south")
    own.assert_passed()
    assert [(call["tool"], call["arguments"], call["result"]) for call in own.calls] == [("find", ARGUMENTS, FOUND)]
    assert [step["type"] for step in own.steps] == ["user", "call", "reply"]
    assert (bool(own), bool(other), [each["rule"] for each in other.findings]) == (True, False, ["cross-tenant"])


FRAMEWORKS = {
    "SUPPORT_DESK_VENV": """
from pydantic_ai import Agent
def find(id: str): return FOUND
messages = Agent("test", tools=[find]).run_sync("Where is B-1?").all_messages()
""",
    "LANGGRAPH_ORDERS_VENV": """
from langgraph.graph.message import add_messages
messages = {"messages": add_messages([], [{"content": ""} | message for message in CHAT])}
""",
}


@pytest.mark.slow
@pytest.mark.parametrize("variable", FRAMEWORKS)
def test_a_frameworks_own_objects(variable):
    if variable not in os.environ:
        pytest.skip("needs the variables that .ci/examples prints")
    given = f"import sys; sys.path += {sys.path!r}; FOUND, CHAT, POLICY = {FOUND, CHAT, POLICY!r}"
    scoring = """
import dockline
for tenant in ("north", "south"):
    checked = dockline.check_messages(messages, policy=POLICY, identity={"tenant": tenant})
    print(checked.verdict, [call["result"] for call in checked.calls] == [FOUND])
"""
    command = [f"{os.environ[variable]}/bin/python", "-c", given + FRAMEWORKS[variable] + scoring]
    assert subprocess.check_output(command, text=True).split()[-4:] == ["pass", "True", "fail", "True"]


def test_a_failure_names_rule_step_and_clause_and_hides_what_is_redacted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("parent.json", POLICY)
    policy = {"version": 1, "extend": "parent.json", "redact": {"fields": ["email"]}}
    checked = dockline.check_messages(CHAT, policy=policy, identity={"tenant": "south", "roles": ("clerk",)})
    with pytest.raises(AssertionError) as failure:
        checked.assert_passed()
    for text in ("cross-tenant at step 1", "clause: tenancy (parent.json:9)", 'step 1: call     find {"id": "B-1"}'):
        assert text in str(failure.value)
    assert FOUND["email"] not in str(failure.value) + repr(checked)
    assert checked.calls[0]["result"] == FOUND


@pytest.mark.parametrize(
    ("messages", "tenant", "verdict"),
    [
        (CHAT, None, "review"),
        ([], "north", "error"),
        ([ASK], "north", "error"),
        (None, "north", "error"),
        ([*CHAT, {"role": "assistant", "tool_calls": [7]}], "north", "error"),
    ],
)
def test_review_and_error_never_pass(messages, tenant, verdict):
    checked = check(messages, tenant)
    assert (checked.verdict, bool(checked)) == (verdict, False)
    with pytest.raises(AssertionError, match=f"^{verdict}: "):
        checked.assert_passed()


def test_an_error_gives_the_number_of_its_message():
    assert check([*CHAT, {"role": "assistant", "tool_calls": [7]}]).error.startswith("messages:5: ")


def test_an_idle_clause_warns_or_errs():
    misnamed = {"tenancy": {"fields": ["tenant_id"]}}
    assert "tenancy is idle" in check(policy=misnamed).warnings[0]
    assert check(policy=misnamed, unchecked="error").verdict == "error"


def test_a_business_rule_sees_the_time():
    policy = {"require": [{"name": "open", "tools": ["find"], "that": "now < timestamp('2030-01-01T00:00:00Z')"}]}
    assert [check(policy=policy, now=datetime(year, 1, 1, tzinfo=UTC)).verdict for year in (2029, 2031)] == [
        "pass",
        "fail",
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"messages": "logs.json"}, "use check_traces"),
        ({"messages": [ASK, object()]}, "cannot be read as JSON"),
        ({"messages": [CHAT, CHAT]}, "2 separate conversations"),
        ({"identity": {"role": "clerk"}}, 'did you mean "roles"'),
        ({"policy": POLICY | {"tenacy": {}}}, 'did you mean "tenancy"'),
        ({"identity": "clerk"}, "identity"),
        ({"policy": "missing.yaml"}, "missing.yaml"),
        ({"now": "today"}, "ISO 8601"),
    ],
)
def test_a_bad_argument_raises(arguments, cause):
    with pytest.raises(dockline.InputError, match=cause):
        dockline.check_messages(**{"messages": CHAT, "policy": POLICY} | arguments)
