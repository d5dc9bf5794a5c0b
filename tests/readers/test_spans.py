import json
from dataclasses import replace

import pytest

from tests.readers.samples import USES, asking, chat, genai_spans, outline, run, span, steps, text, total

LOOK, COUNT = USES
GO, DONE = text("user", "Go."), text("assistant", "Done.")
AGENT = {"gen_ai.operation.name": "invoke_agent"}


def test_several_traces_in_a_file_and_others_that_are_not_an_agents(convert):
    other = [s | {"trace_id": "u"} for s in genai_spans([COUNT])]
    found = convert([*genai_spans([LOOK]), span("GET /health", 1, {}, trace="h"), *other, *other])
    assert [(t["id"], [c["tool"] for c in steps(t, "call")]) for t in found] == [("t", ["look"]), ("u", ["count"])]


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"http.method": "GET"}, "none of a model"),
        ({"gen_ai.tool.name": "look"}, "content capture"),
        ({"gen_ai.operation.name": "chat", "gen_ai.response.finish_reasons": ["tool_calls"]}, "content capture"),
        ({"vendor.tool_name": "look"}, "convention that is not known"),
        ("damaged", "expected attributes"),
        ({"gen_ai.output.messages": json.dumps([asking(LOOK)])[:60]}, "expected a message"),
        ({"gen_ai.output.messages": '[{"says": "Done."}]'}, "expected a message"),
    ],
)
def test_spans_that_cannot_be_judged(convert, attributes, cause):
    assert cause in convert([span("s", 1, attributes)])[0]["error"]


def test_nested_spans_count_once(convert):
    used = {"gen_ai.usage.input_tokens": 10}
    spans = [
        span("agent", 1, AGENT | used, end=50),
        span("outer", 2, chat([GO], asking(LOOK)) | used, parent="agent", end=9),
        span("inner", 3, chat([GO], asking(LOOK)) | used, parent="outer", end=8),
        span("client", 10, run(LOOK), parent="agent", end=30),
        span("server", 11, run(LOOK), parent="client"),
    ]
    (trace,) = convert(spans)
    assert (outline(trace), total(trace, "input_tokens")) == (["user Go.", "call look"], 10)
    assert [step.get("latency_ms") for step in trace["steps"]] == [None, 5, 20]


@pytest.mark.parametrize("second_id", ["c1", "c9", None])
def test_a_call_that_ran_twice_is_two_calls(convert, second_id):
    spans = [span("ask", 1, chat([GO], asking(LOOK))), span("a", 5, run(LOOK))]
    assert len(steps(convert([*spans, span("b", 9, run(replace(LOOK, id=second_id)))])[0], "call")) == 2


def test_a_tool_span_that_no_model_asked_for(convert):
    spans = [
        span("ask", 1, chat([GO], asking(LOOK))),
        span("a", 5, run(replace(LOOK, id=None, arguments={"sku": "B"}))),
    ]
    assert [call["arguments"]["sku"] for call in steps(convert(spans)[0], "call")] == ["A-1", "B"]


@pytest.mark.parametrize(("second_start", "batches"), [(5, [1, 1]), (10, [None, None])])
def test_tool_spans_that_overlap_are_a_batch(convert, second_start, batches):
    (trace,) = convert([span("a", 1, run(LOOK), end=10), span("b", second_start, run(COUNT), end=20)])
    assert ([call.get("batch") for call in trace["steps"]], trace["partial"]) == (batches, True)


@pytest.mark.parametrize("status", [{"code": 2}, {"code": "STATUS_CODE_ERROR"}, {"status_code": "ERROR"}])
def test_a_failed_tool_span(convert, status):
    assert convert([span("a", 1, run(LOOK)) | {"status": status}])[0]["steps"][0]["status"] == "error"


@pytest.mark.parametrize("parent", ["tool", "other"])
def test_a_sub_agents_prompt_is_not_the_users(convert, parent):
    spans = [
        span("ask", 1, chat([GO], asking(LOOK))),
        span("tool", 5, run(LOOK), end=20),
        span("other", 6, AGENT, end=19),
        span("sub", 7, chat([text("user", "yes")], asking(COUNT)), parent=parent),
    ]
    (trace,) = convert(spans)
    assert (outline(trace)[:3], trace.get("partial")) == (["user Go.", "call look", "call count"], None)
    assert len(steps(trace, "user")) == 1


@pytest.mark.parametrize("with_history", [False, True])
@pytest.mark.parametrize(("key", "flags"), [("session.id", []), ("chat", ["--session-by", "chat"])])
def test_turns_join_and_may_repeat_their_words(convert, key, flags, with_history):
    spans = [
        span("turn", n, chat([GO, DONE] * n * with_history + [GO], DONE) | {key: "s"}, trace=f"t{n}") for n in (2, 0, 1)
    ]
    (trace,) = convert(spans, *flags)
    assert (trace["id"], outline(trace), trace.get("partial")) == ("s", ["user Go.", "reply Done."] * 3, None)
    assert len(convert(spans, "--session-by", "none")) == 3


def test_missing_history_is_partial(convert):
    assert convert([span("late", 1, chat([GO, DONE, text("user", "yes")], asking(LOOK)))])[0]["partial"]
    assert convert(genai_spans(USES), "--session-by", "chat")[0]["partial"]


def test_messages_in_events_as_the_console_exporter_prints_them(convert):
    def event(name, **attributes):
        return {"name": f"gen_ai.{name}", "attributes": {key: json.dumps(value) for key, value in attributes.items()}}

    def printed(second, attributes, *events):
        context = {"trace_id": "0xabc", "span_id": f"0x{second}"}
        times = {"start_time": f"2026-01-01T00:00:0{second}Z", "end_time": f"2026-01-01T00:00:0{second}.5Z"}
        return json.dumps(
            {"name": "s", "context": context, **times, "attributes": attributes, "events": events}, indent=4
        )

    use = {"toolUse": {"toolUseId": "a", "name": "look", "input": {"n": 1}}}
    model = printed(
        1,
        {"gen_ai.operation.name": "chat"},
        event("user.message", content=[{"text": "Go."}]),
        event("choice", message=[use]),
    )
    tool = printed(
        2,
        {"gen_ai.tool.name": "look"},
        event("tool.message", content={"n": 1}),
        event("choice", message=[{"text": "five"}]),
    )
    (trace,) = convert(f"{tool}\n{model}\n")
    assert (trace["id"], outline(trace)) == ("abc", ["user Go.", "call look"])
    assert (trace["steps"][-1]["result"], trace["steps"][-1]["latency_ms"]) == ("five", 500)


def test_a_call_in_the_history_does_not_hide_its_repeat(convert):
    result = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "five"}]}
    history = {"gen_ai.input.messages": json.dumps([GO, asking(LOOK), result, GO])}
    spans = [span("agent", 1, AGENT | history, end=9), span("again", 2, run(replace(LOOK, id=None)), parent="agent")]
    assert outline(convert(spans)[0]) == ["user Go.", "call look"] * 2


def test_spans_that_only_share_an_id_are_both_read(convert):
    assert outline(convert([span("a", 1, run(LOOK)), span("a", 1, run(COUNT))])[0]) == ["call look", "call count"]


@pytest.mark.parametrize("start", ["Observation:", "For context:"])
def test_what_a_framework_sends_in_the_users_name(convert, start):
    (trace,) = convert([span("ask", 1, chat([GO, text("user", f"{start} yes")], DONE))])
    assert [step["text"] for step in steps(trace, "user")] == ["Go."]


@pytest.mark.parametrize(("output", "more"), [("Done.", []), ('{"state": 1}', []), ("Edited.", ["reply Edited."])])
def test_an_agents_own_input_and_last_word(convert, output, more):
    agent = {"openinference.span.kind": "AGENT", "input.value": "Go.", "output.value": output}
    spans = [span("agent", 1, agent, end=9), span("model", 2, chat([], DONE), parent="agent")]
    assert outline(convert(spans)[0]) == ["user Go.", "reply Done.", *more]
