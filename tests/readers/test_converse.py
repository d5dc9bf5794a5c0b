import json

import pytest

from tests.readers.samples import outline, steps

USE = {"toolUseId": "c1", "name": "wipe"}
REQUEST = {"system": [{"text": "Be brief."}], "messages": [{"role": "user", "content": [{"text": "Remove A-1."}]}]}
USAGE = {"usage": {"inputTokens": 7, "cacheReadInputTokens": 3, "outputTokens": 2}, "metrics": {"latencyMs": 90}}
CONTENT = [{"text": "On it."}, {"toolUse": USE | {"input": {"id": "A-1"}}}]
RESPONSE = {"output": {"message": {"role": "assistant", "content": CONTENT}}, "stopReason": "tool_use"} | USAGE


def delta(index, **piece):
    return {"contentBlockDelta": {"contentBlockIndex": index, "delta": piece}}


STREAM = [
    {"messageStart": {"role": "assistant"}},
    delta(0, reasoningContent={"text": "Hm."}),
    delta(1, text="On "),
    delta(1, text="it."),
    {"contentBlockStop": {"contentBlockIndex": 1}},
    {"contentBlockStart": {"contentBlockIndex": 2, "start": {"toolUse": USE}}},
    delta(2, toolUse={"input": '{"id": '}),
    delta(2, toolUse={"input": '"A-1"}'}),
    {"messageStop": {"stopReason": "tool_use"}},
    {"metadata": USAGE},
]


@pytest.mark.parametrize("answer", [RESPONSE, STREAM], ids=["response", "stream"])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda answer: {"request": REQUEST, "response": answer},
        lambda answer: {"input": {"inputBodyJson": REQUEST}, "output": {"outputBodyJson": answer}, "requestId": "r"},
    ],
    ids=["pair", "invocation log"],
)
def test_a_request_with_its_answer(convert, wrap, answer):
    (trace,) = convert(wrap(answer))
    assert (outline(trace), trace.get("error")) == (
        ["system Be brief.", "user Remove A-1.", "reply On it.", "call wipe"],
        None,
    )
    assert steps(trace, "call")[0]["arguments"] == {"id": "A-1"}
    assert [steps(trace, "reply")[0][key] for key in ("input_tokens", "output_tokens", "latency_ms")] == [10, 2, 90]


@pytest.mark.parametrize("saved", [STREAM, {"stream": STREAM}, "\n".join(map(json.dumps, STREAM)), RESPONSE])
def test_an_answer_alone(convert, saved):
    (trace,) = convert(saved)
    assert (outline(trace), trace.get("error"), trace["partial"]) == (["reply On it.", "call wipe"], None, True)


def test_streams_that_follow_each_other_keep_their_calls(convert):
    assert outline(convert(STREAM * 2)[0]) == ["reply On it.", "call wipe"] * 2


@pytest.mark.parametrize(
    ("events", "cause"),
    [(STREAM[:-2], "cut short"), ([*STREAM[:4], {"throttlingException": {"message": "Slow down"}}], "Slow down")],
)
def test_a_stream_that_did_not_finish(convert, events, cause):
    assert cause in convert(events)[0]["error"]


def test_documents_guarded_text_and_citations(convert):
    document = {"document": {"name": "terms", "source": {"text": "30 days"}}}
    asked = [document, {"image": {"format": "png"}}, {"guardContent": {"text": {"text": "How long?"}}}]
    cited = {"citationsContent": {"content": [{"text": "30 days."}], "citations": [{"title": "terms"}]}}
    (trace,) = convert([{"role": "user", "content": asked}, {"role": "assistant", "content": [cited]}])
    assert outline(trace) == ["result", "user How long?", "reply 30 days."]
    assert steps(trace, "reply")[0]["citations"] == [{"title": "terms"}]
