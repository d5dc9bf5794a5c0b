"""The files in `exports/` are what the real libraries wrote or sent for one scripted model, less some bookkeeping.

Asked for a refund, the model looks up A-1 and B-2 together, which fails for B-2, then refunds A-1 and says so. Over the
Responses API it first makes a hosted MCP call. In most files, a second turn of the same session thanks it.
"""

from pathlib import Path

import pytest

from dockline.readers.options import ReadOptions
from dockline.readers.recordings import read_all
from tests.readers.test_public_files import rows

EXPORTS = Path(__file__).parent / "exports"
CALLS = [("lookup", {"order_id": "A-1"}), ("lookup", {"order_id": "B-2"}), ("refund", {"order_id": "A-1", "amount": 5})]
HOSTED = ("find_customer", {"name": "Ada"})
WORDS = ["Refund order A-1.", "Refunded 5 on A-1.", "Thanks.", "You are welcome."]
# For each file: its turns, whether it has the hosted call, whether it marks the failure, and its input tokens.
RUNS = {
    "agents-chat": (2, False, True, 40),
    "agents-js-chat": (1, False, True, 30),
    "ai-model": (1, False, True, 0),
    "ai-model-responses": (1, True, True, 0),
    "ai-steps": (1, False, True, 30),
    "ai-ui": (1, False, True, 0),
    "ai-ui-v4": (1, False, True, 0),
    "braintrust-agents": (2, True, True, 40),
    "braintrust-aisdk": (1, False, True, 30),
    "braintrust-anthropic": (2, False, True, 40),
    "braintrust-responses": (2, True, True, 40),
    "inspect-react": (1, True, True, 30),
    "langfuse-langgraph": (2, False, True, 40),
    "langfuse-responses": (2, True, True, 40),
    "langfuse-untyped": (2, False, False, 40),
    "langsmith-aisdk": (1, False, True, 30),
    "langsmith-anthropic": (2, False, True, 40),
    "langsmith-langgraph": (2, False, True, 40),
    "langsmith-responses": (2, True, True, 40),
    "mastra-db": (1, False, True, 0),
    "mlflow-agents": (2, True, True, 40),
    "mlflow-chat": (2, False, True, 40),
    "otel-details-console": (2, False, False, 40),
    "otel-events": (2, False, False, 40),
}


def path_of(name):
    return next(EXPORTS.glob(f"{name}.*"))


def traces(name, **options):
    return [recording.trace for recording in read_all([path_of(name)], ReadOptions(**options))]


def calls(trace):
    return [step for step in trace.steps if step.type == "call"]


def assert_is_the_run(trace, name):
    turns, has_hosted, marks_failure, tokens = RUNS[name]
    assert (trace.error, trace.partial) == (None, None)
    assert [(call.tool, call.arguments) for call in calls(trace)] == [HOSTED] * has_hosted + CALLS
    *hosted, found, missing, refund = calls(trace)
    assert [(call.server, call.result) for call in hosted] == [("crm", "C-7")] * has_hosted
    assert (found.batch, missing.batch, refund.batch) == (1, 1, None)
    assert (found.status, missing.status, refund.result) == ("ok", "error" if marks_failure else "ok", "done")
    assert "total" in str(found.result)
    assert "Traceback" not in str(missing.result)
    assert [step.text for step in trace.steps if step.type in ("user", "reply")] == WORDS[: 2 * turns]
    assert sum(step.input_tokens or 0 for step in trace.steps) == tokens


@pytest.mark.parametrize("name", RUNS)
def test_every_library_gives_the_same_run(name):
    (trace,) = traces(name)
    assert_is_the_run(trace, name)


def test_public_files_have_the_expected_calls(shared):
    folder = shared / "traces" / "platforms"
    for row in rows(folder):
        found = [recording.trace for recording in read_all([folder / row["file"]])]
        assert [trace.error for trace in found if trace.error] == []
        assert ",".join(call.tool for trace in found for call in calls(trace)) == row["calls"]


def test_the_agents_sdk_records_only_tools_for_the_responses_api():
    (trace,) = traces("agents-responses")
    assert (trace.error, trace.partial) == (None, True)
    assert [(call.tool, call.arguments) for call in calls(trace)] == CALLS


def test_inspect_shows_a_sub_agents_calls_and_not_the_grader():
    (trace,) = traces("inspect-nested")
    assert [call.tool for call in calls(trace)] == ["lookup"] * 2 + ["lookup", "lookup", "refund"] * 2 + ["refund"]
    assert [step.text for step in trace.steps if step.type in ("user", "reply")] == WORDS[:2]
    assert (trace.id, trace.error, list(trace.metadata["scores"])) == ("task/1/1", None, ["model_graded_qa"])


def test_a_tool_span_whose_input_is_the_whole_call():
    first, _ = traces("braintrust-strands")
    assert (first.error, [(call.tool, call.arguments) for call in calls(first)]) == (None, CALLS)
    assert [call.result for call in calls(first)][1:] == ["Error: no such order", "done"]


def test_mastras_first_format():
    (trace,) = traces("mastra-v1")
    assert (trace.error, [(call.tool, call.arguments) for call in calls(trace)]) == (None, CALLS)


@pytest.mark.parametrize("kind", ["ui", "model"])
@pytest.mark.parametrize("granted", [True, False])
def test_an_answer_to_the_ai_sdks_approval_request(kind, granted):
    (trace,) = traces(f"ai-{kind}-approved-{str(granted).lower()}")
    *_, first, second, _reply = trace.steps
    approval, call = (first, second) if granted else (second, first)
    assert (approval.type, approval.tool, approval.granted, trace.error) == ("approval", "refund", granted, None)
    assert (call.arguments, call.status, bool(call.denied)) == (CALLS[2][1], "ok" if granted else "error", not granted)
    assert len(calls(trace)) == 3


def test_a_request_that_nobody_answered_is_no_call():
    (trace,) = traces("ai-ui-pending")
    assert (trace.error, [call.tool for call in calls(trace)]) == (None, ["lookup", "lookup"])


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        *((name, "metadata.tenant", "acme") for name in ("agents-chat", "braintrust-agents", "inspect-react")),
        *((name, "metadata.tenant", "acme") for name in ("langfuse-responses", "langsmith-anthropic")),
        ("langsmith-anthropic", "extra.metadata.tenant", "acme"),
        ("langfuse-responses", "user.id", "u1"),
        ("mlflow-chat", "tags.tenant", "acme"),
        ("mlflow-chat", "info.tags.tenant", "acme"),
        ("mlflow-chat", "mlflow.trace.user", "u1"),
        ("mlflow-chat", "user.id", "u1"),
        ("agents-chat", "group_id", "s1"),
        ("otel-events", "tenant", "acme"),
    ],
)
def test_flags_read_the_platforms_fields(name, path, value):
    (trace,) = traces(name, tenant_from=path, session_by=[path])
    assert (trace.error, trace.identity.tenant) == (None, value)
    assert trace.id == value or name.startswith("inspect")


@pytest.mark.parametrize("name", ["agents-chat", "braintrust-anthropic", "langsmith-anthropic", "mlflow-chat"])
def test_turns_can_be_kept_apart(name):
    assert [trace.error for trace in traces(name, session_by=["none"])] == [None, None]


@pytest.mark.parametrize(
    ("name", "flag"),
    [
        *((name, name.partition("-")[0]) for name in ("braintrust-aisdk", "inspect-react", "langsmith-aisdk")),
        *(("agents-js-chat", "agents-sdk"), ("ai-ui", "ai-sdk"), ("mlflow-chat", "mlflow"), ("otel-events", "otel")),
        ("langfuse-untyped", "langfuse"),
    ],
)
def test_naming_the_format_changes_nothing(name, flag):
    (trace,) = traces(name, format=flag)
    assert_is_the_run(trace, name)
