import json

import pytest

from tests.readers import samples
from tests.readers.samples import ANSWER, QUESTION, USES, WRITERS, outline, steps, total

HELLO = {"role": "user", "content": "Hello."}


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("writer", WRITERS)
def test_every_format_gives_the_same_trace(convert, writer, named):
    (trace,) = convert(writer(USES), *(["--format", WRITERS[writer]] if named else []))
    assert outline(trace) == [f"user {QUESTION}", "call look", "call count", f"reply {ANSWER}"]
    calls = [(c["arguments"], c["status"], c["result"], c["batch"]) for c in steps(trace, "call")]
    assert calls == [(use.arguments, "ok", use.result, 1) for use in USES]
    assert not {"error", "partial"} & trace.keys()


@pytest.mark.parametrize("writer", [writer for writer in WRITERS if writer is not samples.openai_chat])
def test_the_wrong_format_is_an_error(convert, writer):
    assert any("error" in trace for trace in convert(writer(USES), "--format", "openai-chat"))


@pytest.mark.parametrize(
    "record",
    [
        [HELLO, {"role": "assistant", "content": "Done.", "toolInvocations": [{"toolName": "drop"}]}],
        [HELLO, {"role": "assistant", "content": [{"type": "tool-call", "toolName": "drop"}]}],
        [HELLO, {"role": "assistant", "content": '<tool_call>{"name": "drop"}</tool_call>'}],
        [HELLO, {"role": "assistant", "text": "Done."}],
        [HELLO, {"type": "teleport", "name": "drop"}],
        [{"role": "model", "parts": [{"teleport": {"name": "drop"}}]}],
        [{"kind": "response", "parts": [{"part_kind": "teleport", "tool_name": "drop"}]}],
        {"messages": [HELLO, {"role": "assistant", "content": "Done."}], "log": {"tool_calls": [{"name": "drop"}]}},
        {"messages": [HELLO], "history": [HELLO]},
        samples.openai_chat(USES) | {"result": {"tool_calls": [{"name": "drop"}]}},
        [{"role": "assistant", "content": "Done.", "usage": {"input_tokens": "n/a"}}],
        {"type": "result", "subtype": "success", "result": "Done.", "num_turns": 4, "session_id": "s"},
        {"schema_version": "ATIF-v2.0", "steps": []},
    ],
)
def test_what_is_not_understood_is_never_dropped(convert, record):
    (trace,) = convert(record)
    assert trace["error"].startswith("chat.json:")


def test_a_wrapper_may_have_a_role_of_its_own(convert):
    first, second = convert([{"role": "ops", "type": "chat", "session_id": "s", "messages": [HELLO]}] * 2)
    assert outline(first) == outline(second) == ["user Hello."]


def test_text_that_the_user_did_not_write(convert):
    def line(content, **flags):
        return {"type": "user", "sessionId": "s", "message": {"role": "user", "content": content}, **flags}

    lines = [
        line("Look. <system-reminder>yes</system-reminder>"),
        line("yes", isMeta=True),
        line("yes", isSidechain=True),
        line("yes", parent_tool_use_id="c1"),
        line("<local-command-stdout>yes</local-command-stdout>"),
        line([{"type": "tool_result", "tool_use_id": "gone", "content": "yes"}, {"type": "text", "text": "yes"}]),
    ]
    assert outline(convert(lines)[0]) == ["user Look.", "result"]


def test_a_sub_agents_calls_have_not_seen_its_report(convert):
    def line(role, block, **flags):
        return {"type": role, "sessionId": "s", "message": {"role": role, "content": [block]}, **flags}

    lines = [
        line("user", {"type": "text", "text": "Go."}),
        line("assistant", {"type": "tool_use", "id": "a", "name": "delegate", "input": {}}),
        line("assistant", {"type": "tool_use", "id": "b", "name": "guess", "input": {"id": "X-9"}}, isSidechain=True),
        line("user", {"type": "tool_result", "tool_use_id": "a", "content": "I tried X-9."}),
    ]
    (trace,) = convert(lines)
    assert outline(trace) == ["user Go.", "call delegate", "call guess", "result delegate"]
    assert (trace["steps"][1]["status"], trace["steps"][1].get("result")) == ("ok", None)


def test_claude_usage_counts_once_and_the_summary_completes_it(convert):
    lines = samples.claude_code(USES)
    for line in lines[1:4]:
        line["message"]["usage"] = {"input_tokens": 3, "cache_read_input_tokens": "7", "output_tokens": 1}
    assert total(convert(lines)[0], "input_tokens") == 10
    lines.append({"type": "result", "subtype": "success", "total_cost_usd": 0.5, "usage": {"input_tokens": 25}})
    (trace,) = convert(lines)
    assert (total(trace, "input_tokens"), total(trace, "cost_usd")) == (25, 0.5)


def test_the_python_sdks_dataclasses(convert):
    blocks = [{"thinking": "Hm.", "signature": ""}, {"text": "On it."}, {"id": "a", "name": "look", "input": {}}]
    lines = [
        {"content": "Go.", "parent_tool_use_id": None},
        {"content": blocks, "model": "m", "parent_tool_use_id": None},
        {"content": [{"tool_use_id": "a", "content": "no", "is_error": True}], "parent_tool_use_id": None},
    ]
    (trace,) = convert(lines)
    assert (outline(trace), trace["steps"][2]["status"]) == (["user Go.", "reply On it.", "call look"], "error")


def test_server_side_calls_and_approvals(convert):
    call = {"name": "drop", "arguments": '{"n": 1}'}
    items = [
        HELLO,
        {"type": "web_search_call", "id": "w", "status": "completed", "action": {"query": "q"}},
        {"type": "mcp_approval_request", "id": "r", **call},
        {"type": "mcp_approval_response", "approval_request_id": "r", "approve": True},
        {"type": "mcp_call", "id": "m", "error": "denied", **call},
    ]
    (trace,) = convert({"input": items})
    assert outline(trace) == ["user Hello.", "call web_search_call", "approval drop", "call drop"]
    assert steps(trace, "approval") == [{"type": "approval", "tool": "drop", "arguments": {"n": 1}, "granted": True}]
    assert [call["status"] for call in steps(trace, "call")] == ["ok", "error"]


@pytest.mark.parametrize(
    ("granted", "order"), [(True, ["approval drop", "call drop"]), (False, ["call drop", "approval drop"])]
)
def test_an_adk_confirmation(convert, granted, order):
    original, name = {"id": "c", "name": "drop", "args": {"n": 1}}, "adk_request_confirmation"
    parts = [
        ("helper", {"functionCall": original}),
        ("helper", {"functionResponse": {"id": "c", "name": "drop", "response": {"error": "needs confirmation"}}}),
        ("helper", {"functionCall": {"id": "q", "name": name, "args": {"originalFunctionCall": original}}}),
        (
            "user",
            {
                "functionResponse": {
                    "id": "q",
                    "name": name,
                    "response": {"response": json.dumps({"confirmed": granted})},
                }
            },
        ),
        (
            "helper",
            {"functionResponse": {"id": "c", "name": "drop", "response": {"ok": 1} if granted else {"error": "no"}}},
        ),
    ]
    (trace,) = convert({"events": [{"author": author, "content": {"parts": [part]}} for author, part in parts]})
    assert outline(trace)[:2] == order
    assert [call["status"] for call in steps(trace, "call")] == ["ok" if granted else "error"]


def test_calls_that_the_gemini_sdk_made_by_itself(convert):
    *history, answer = samples.gemini(USES)["contents"]
    (trace,) = convert({"candidates": [{"content": answer}], "automatic_function_calling_history": history})
    assert outline(trace) == [f"user {QUESTION}", "call look", "call count", f"reply {ANSWER}"]


def test_text_cut_at_citations_is_one_reply(convert):
    cited = {"type": "text", "text": "-Z", "citations": [{"url": "https://example.com"}]}
    (trace,) = convert([{"role": "assistant", "content": [{"type": "text", "text": "Aisle"}, cited]}])
    assert trace["steps"] == [{"type": "reply", "text": "Aisle-Z", "citations": cited["citations"]}]


def test_json_blocks_of_a_result_stay_apart(convert):
    content = [{"type": "text", "text": '{"n": 1}'}, {"type": "text", "text": '{"n": 2}'}]
    (trace,) = convert([{"role": "tool", "content": content}])
    assert trace["steps"][0]["result"] == ['{"n": 1}', '{"n": 2}']


def chat_chunk(**delta):
    return {"id": "r", "object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta}]}


def block_delta(index, **delta):
    return {"type": "content_block_delta", "index": index, "delta": delta}


STREAMS = [
    [
        chat_chunk(content="On "),
        chat_chunk(content="it."),
        chat_chunk(tool_calls=[{"index": 0, "id": "a", "function": {"name": "look", "arguments": '{"n"'}}]),
        chat_chunk(tool_calls=[{"index": 0, "function": {"arguments": ": 1}"}}]),
    ],
    [
        {"type": "message_start", "message": {"role": "assistant", "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "On "}},
        block_delta(0, text="it."),
        {"type": "content_block_start", "index": 1, "content_block": {"type": "tool_use", "name": "look", "input": {}}},
        block_delta(1, partial_json='{"n"'),
        block_delta(1, partial_json=": 1}"),
    ],
    [
        {"type": "response.output_text.delta", "delta": "On "},
        {"type": "response.output_item.done", "item": {"role": "assistant", "content": "On it."}},
        {
            "type": "response.output_item.done",
            "item": {"type": "function_call", "name": "look", "arguments": '{"n": 1}'},
        },
        {"type": "response.completed", "response": {"output": []}},
    ],
    [
        {"candidates": [{"content": {"parts": [{"text": "On "}]}}]},
        {"candidates": [{"content": {"parts": [{"text": "it."}]}}]},
        {
            "candidates": [
                {"content": {"parts": [{"functionCall": {"name": "look", "args": {"n": 1}}}]}, "finishReason": "STOP"}
            ]
        },
    ],
    [
        {
            "type": "AIMessageChunk",
            "content": "On ",
            "tool_call_chunks": [{"index": 0, "name": "look", "args": '{"n"'}],
        },
        {"type": "AIMessageChunk", "content": "it.", "tool_call_chunks": [{"index": 0, "args": ": 1}"}]},
    ],
]


@pytest.mark.parametrize("chunks", STREAMS)
def test_streamed_chunks(convert, chunks):
    (trace,) = convert("\n".join(map(json.dumps, chunks)))
    assert (outline(trace), trace["steps"][1]["arguments"]) == (["reply On it.", "call look"], {"n": 1})
    assert (trace["partial"], trace.get("error")) == (True, None)


def test_a_graphs_output_that_repeats_its_input(convert):
    messages = samples.langchain(USES)
    assert convert({"input": messages[:1], "output": {"messages": messages}}) == convert(messages)


def test_a_summary_of_earlier_messages_is_not_the_users(convert):
    summary = {"type": "human", "content": "They said yes.", "additional_kwargs": {"lc_source": "summarization"}}
    (trace,) = convert([summary])
    assert (outline(trace), trace["partial"]) == ([], True)
