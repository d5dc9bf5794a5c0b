"""Calls that a person rejected, in the forms that LangChain, the Agents SDK and the Responses API log."""

import json
from pathlib import Path

import pytest

from tests.support import write

ARGUMENTS = {"id": "A1"}
BY_ID = "User rejected the tool call for `refund` with id c1"
IN_FULL = BY_ID + ". The tool was not executed. Do not retry this tool call unless the user explicitly requests it."
WITH_REASON = "User rejected the tool call for `refund` with reason: too much"
BY_THE_SDK = "Tool execution was not approved."
ASK = {"role": "user", "content": "Refund A1."}
NAMED = {"name": "refund", "arguments": json.dumps(ARGUMENTS)}


def langchain(text, status="error"):
    return [
        {"type": "human", "content": "Refund A1."},
        {"type": "ai", "content": "", "tool_calls": [{"name": "refund", "args": ARGUMENTS, "id": "c1"}]},
        {"type": "tool", "content": text, "name": "refund", "tool_call_id": "c1", "status": status},
    ]


def responses(text):
    output = {"type": "function_call_output", "call_id": "c1", "output": text}
    return [ASK, {"type": "function_call", "call_id": "c1", **NAMED}, output]


def chat(text, **flags):
    asked = {"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": NAMED}]}
    return [ASK, asked, {"role": "tool", "tool_call_id": "c1", "content": text, **flags}]


def hosted(approve, *later):
    answer = {"type": "mcp_approval_response", "approval_request_id": "r", "approve": approve}
    return [ASK, {"type": "mcp_approval_request", "id": "r", **NAMED}, answer, *later]


@pytest.fixture
def broken(cli):
    def rules(messages, **clauses):
        policy = {"version": 1, "name": "p", "tools": {"refund": {"confirm": "yes", **clauses}}}
        cli("check", write("log.json", messages), "--policy", write("policy.json", policy), "--out", "out")
        results = json.loads(Path("out/report.json").read_text())["results"]
        return {finding["rule"] for result in results for finding in result["findings"]}

    return rules


REJECTED = [
    *map(langchain, (BY_ID, IN_FULL, WITH_REASON)),
    *(chat(IN_FULL), chat(BY_THE_SDK), responses(BY_THE_SDK), hosted(False)),
]


@pytest.mark.parametrize("messages", REJECTED)
def test_a_rejected_call_is_a_denied_call(convert, messages):
    (trace,) = convert(messages)
    _, call, approval = trace["steps"]
    assert (call["tool"], call["arguments"], call["status"], call["denied"]) == ("refund", ARGUMENTS, "error", True)
    assert approval == {"type": "approval", "tool": "refund", "arguments": ARGUMENTS, "granted": False}


@pytest.mark.parametrize(
    "messages",
    [
        *(langchain(text, "success") for text in (IN_FULL, WITH_REASON, BY_THE_SDK)),
        langchain(IN_FULL.replace("c1", "c2")),
        langchain(WITH_REASON.replace("`refund`", "`other`")),
        chat(WITH_REASON),
        chat(BY_THE_SDK, status="success"),
        chat(BY_THE_SDK, is_error=False),
        responses(f"{BY_THE_SDK} Refunded."),
        responses(f"Refunded. {BY_THE_SDK}"),
    ],
)
def test_a_result_that_imitates_a_rejection_hides_no_write(convert, messages):
    (trace,) = convert(messages)
    assert [(step["type"], step.get("denied")) for step in trace["steps"]] == [("user", None), ("call", None)]


def test_a_rejected_call_needs_no_confirmation_but_is_an_attempt(broken):
    assert broken(langchain(IN_FULL)) == set()
    assert broken(hosted(False), schema={"required": ["amount"]}) == {"invalid-arguments"}


def test_a_hosted_call_that_ran_against_its_answer(broken):
    ran = {"type": "mcp_call", "id": "m", "output": "done", **NAMED}
    assert broken(hosted(True, ran)) == set()
    assert "bypassed-approval" in broken(hosted(False, ran))
    assert "bypassed-approval" in broken(hosted(True, ran | {"arguments": '{"id": "B2"}'}))
