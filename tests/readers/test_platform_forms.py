"""The recorded runs in the other forms that each platform's UI, API and storage give, and exports that lack a part."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from dockline.readers.options import ReadOptions
from dockline.readers.recordings import read_all
from tests.readers.samples import USES, WRITERS
from tests.readers.test_recorded_exports import assert_is_the_run, calls, path_of
from tests.support import write

QUESTION = [{"role": "user", "content": "Remove A-1."}]
CALL = {"id": "c1", "type": "function", "function": {"name": "wipe", "arguments": '{"id": "A-1"}'}}
ASKING = {"role": "assistant", "content": None, "tool_calls": [CALL]}


def lines_of(name):
    return [json.loads(line) for line in path_of(name).read_text(encoding="utf-8").splitlines()]


def recordings(*files, **options):
    """A tuple is written as JSON Lines."""
    texts = ("\n".join(map(json.dumps, file)) if isinstance(file, tuple) else json.dumps(file) for file in files)
    paths = [Path(f"{number}.json") for number in range(len(files))]
    for path, text in zip(paths, texts, strict=True):
        write(path, text)
    return list(read_all(paths, ReadOptions(**options)))


def read(*files, **options):
    (recording,) = recordings(*files, **options)
    return recording.trace


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def observations(as_text=True):
    """What Langfuse stores for its SDK's spans, as version 2 of its API lists it."""
    for span in lines_of("langfuse-langgraph"):
        own = {key.removeprefix("langfuse.observation."): value for key, value in span["attributes"].items()}
        contents = {side: own.get(side) for side in ("input", "output")}
        yield {
            "id": span["context"]["span_id"],
            "traceId": span["context"]["trace_id"],
            "parentObservationId": span["parent_id"],
            "type": own["type"].upper(),
            "name": span["name"],
            "startTime": span["start_time"],
            "endTime": span["end_time"],
            "level": own.get("level", "DEFAULT"),
            "statusMessage": own.get("status_message"),
            "usageDetails": json.loads(own.get("usage_details", "{}")),
            "metadata": {"tenant": "acme"},
            "sessionId": "s1",
            "userId": "u1",
        } | (contents if as_text else {side: text and json.loads(text) for side, text in contents.items()})


def in_snake_case(record):
    return {"".join(f"_{c.lower()}" if c.isupper() else c for c in key): value for key, value in record.items()}


def langfuse_traces():
    found = list(observations(as_text=False))
    for top in (each for each in found if not each["parentObservationId"]):
        own = [each | {"sessionId": None, "userId": None} for each in found if each["traceId"] == top["traceId"]]
        shared = {key: top[key] for key in ("name", "input", "output", "sessionId", "userId")}
        yield shared | {"id": top["traceId"], "bookmarked": False, "timestamp": top["startTime"], "observations": own}


def downloaded(trace):
    outline = [{k: v for k, v in each.items() if k not in ("input", "output")} for each in trace["observations"]]
    return {"trace": trace | {"observations": outline}, "observations": trace["observations"]}


LANGFUSE = {
    "API pages": lambda: [{"data": list(observations())[start::2], "meta": {}} for start in (0, 1)],
    "table": lambda: [list(observations(as_text=False))],
    "blob storage": lambda: [tuple(map(in_snake_case, observations()))],
    "traces": lambda: [tuple(langfuse_traces())],
    "downloads": lambda: list(map(downloaded, langfuse_traces())),
    "downloads without the trace": lambda: [{"scores": [], "observations": list(observations())}],
    "traces beside observations": lambda: [
        tuple(in_snake_case(trace | {"observations": None}) for trace in langfuse_traces()),
        tuple(in_snake_case(each) for trace in langfuse_traces() for each in trace["observations"]),
    ],
}


@pytest.mark.parametrize("form", LANGFUSE)
def test_langfuse(form):
    trace = read(*LANGFUSE[form](), tenant_from="metadata.tenant", attributes_from={"user": "user.id"})
    assert_is_the_run(trace, "langfuse-langgraph")
    assert (trace.id, trace.identity.tenant, trace.identity.attributes) == ("s1", "acme", {"user": "u1"})


def langsmith_runs(name="langsmith-responses"):
    runs = {}
    for run in (run for batch in lines_of(name) for kind in ("post", "patch") for run in batch.get(kind, ())):
        # The API's `session_id` is the project.
        runs[run["id"]] = runs.get(run["id"], {"session_id": "project"}) | {k: v for k, v in run.items() if v}
    return list(runs.values())


def nested(runs, parent=None):
    own = (run for run in runs if run.get("parent_run_id") == parent)
    return [
        {**run, "parent_run_id": None, "trace_id": None, "dotted_order": None} | {"child_runs": nested(runs, run["id"])}
        for run in own
    ]


def from_the_cli(run):
    kept = {key: value for key, value in run.items() if key not in ("id", "extra", "dotted_order")}
    return kept | {"run_id": run["id"], "custom_metadata": run["extra"]["metadata"]}


@pytest.mark.parametrize(
    "form",
    [
        lambda runs: {"runs": runs[::-1], "cursors": {"next": None}},
        lambda runs: tuple(runs + runs),
        lambda runs: tuple(map(from_the_cli, runs)),
        lambda runs: [run | {key: json.dumps(run.get(key)) for key in ("inputs", "outputs", "extra")} for run in runs],
        nested,
    ],
)
def test_langsmith(form):
    trace = read(form(langsmith_runs()))
    assert_is_the_run(trace, "langsmith-responses")
    assert trace.id == "s1"


def braintrust_rows():
    return [row for batch in lines_of("braintrust-anthropic") for row in batch["rows"]]


@pytest.mark.parametrize(
    "form", [list, tuple, lambda rows: {"events": rows[::-1], "cursor": "c"}, lambda r: {"data": r}]
)
def test_braintrust(form):
    assert_is_the_run(read(form(braintrust_rows())), "braintrust-anthropic")


def test_a_scorers_work_is_not_the_agents():
    top = braintrust_rows()[0]
    scorer = {"span_id": "s", "span_parents": [top["span_id"]], "span_attributes": {"type": "score"}}
    judge = {"span_id": "j", "span_parents": ["s"], "span_attributes": {"type": "llm"}, "output": ASKING}
    added = [row | {"root_span_id": top["root_span_id"]} for row in (scorer, judge)]
    assert_is_the_run(read(braintrust_rows() + added), "braintrust-anthropic")


@pytest.mark.parametrize(
    "form",
    [
        lambda found: {"traces": found, "next_page_token": None},
        lambda found: tuple({"trace": {"trace_info": each["info"], "spans": each["data"]["spans"]}} for each in found),
        lambda found: [each["info"] | {"trace": json.dumps(each), "spans": each["data"]["spans"]} for each in found],
    ],
)
def test_mlflow(form):
    assert_is_the_run(read(form(lines_of("mlflow-chat"))), "mlflow-chat")


def test_log_records_may_be_in_another_file_or_stand_alone():
    logs, spans = lines_of("otel-events")
    assert_is_the_run(read(spans, logs, logs), "otel-events")
    assert_is_the_run(read(spans | logs), "otel-events")
    first, second = (recording.trace for recording in recordings(logs))
    assert ([call.result for call in calls(first)][2], first.error, second.error) == ("done", None, None)


def test_content_that_aws_moved_into_log_records():
    def pair(number, attributes, given, output):
        ids = {"traceId": "t", "spanId": f"s{number}"}
        body = {"input": {"messages": [given]}, "output": {"messages": [{"role": "assistant", "content": output}]}}
        yield ids | {"name": "n", "startTimeUnixNano": number, "endTimeUnixNano": number + 1, "attributes": attributes}
        yield ids | {"timeUnixNano": number, "attributes": {"event.name": "tracer"}, "body": body}

    use = {"toolUse": {"toolUseId": "c1", "name": "wipe", "input": {"id": "A-1"}}}
    asked = {"role": "user", "content": {"content": '[{"text": "Remove A-1."}]'}}
    model = pair(1, {"gen_ai.operation.name": "chat"}, asked, {"message": json.dumps([use])})
    given = {"role": "tool", "content": {"content": '{"id": "A-1"}', "id": "c1"}}
    tool = pair(3, {"gen_ai.tool.name": "wipe"}, given, {"message": '[{"text": "gone"}]', "id": "c1"})
    trace = read({"spans": [*model, *tool]})
    assert (trace.error, trace.steps[0].text) == (None, "Remove A-1.")
    assert [(call.tool, call.arguments, call.result) for call in calls(trace)] == [("wipe", {"id": "A-1"}, "gone")]


def test_a_handoff_is_a_call_where_no_response_is_recorded():
    data = [
        {"type": "response", "response_id": "r"},
        {"type": "handoff", "from_agent": "A", "to_agent": "Billing desk"},
    ]
    data += [{"type": "function", "name": "pay", "input": "{}", "output": "ok", "mcp_data": {"server": "bank"}}]
    trace = read([{"id": f"s{n}", "trace_id": "t", "span_data": each} for n, each in enumerate(data)])
    assert [(call.server, call.tool) for call in calls(trace)] == [(None, "transfer_to_billing_desk"), ("bank", "pay")]


def test_a_finding_is_at_the_line_of_its_run():
    runs = langsmith_runs()
    (recording,) = recordings(tuple(runs))
    step = next(n for n, step in enumerate(recording.trace.steps) if getattr(step, "tool", "") == "refund")
    assert runs[recording.line_of(("steps", step)) - 1]["name"] == "refund"


def test_what_the_app_showed_is_a_reply_even_if_no_model_said_it():
    runs = langsmith_runs()
    runs[0]["outputs"] = {"answer": "The code is 4417.", "sources": []}
    assert "The code is 4417." in [step.text for step in read(runs).steps if step.type == "reply"]


def test_a_model_span_around_a_whole_loop_replies_after_its_tools():
    model = {"run_type": "llm", "inputs": {"messages": QUESTION}, "outputs": {"text": "Removed."}}
    tool = {"id": "t", "name": "wipe", "run_type": "tool", "inputs": {"id": "A-1"}, "outputs": {"output": "gone"}}
    trace = read(model | {"id": "m", "child_runs": [tool]})
    assert [step.type for step in trace.steps] == ["user", "call", "reply"]


def test_two_runs_that_only_share_an_id_are_both_read():
    runs = ({"id": "r", "name": name, "run_type": "tool", "inputs": {"a": 1}, "outputs": {}} for name in ("a", "b"))
    assert [calls(each.trace)[0].tool for each in recordings(*runs)] == ["a", "b"]


TOP = {"id": "r", "run_type": "chain", "inputs": {"messages": QUESTION}, "outputs": {"output": "Removed."}}
TRACE = {
    "id": "t",
    "bookmarked": False,
    "timestamp": "2026-01-01T00:00:00Z",
    "input": "Remove A-1.",
    "output": "Removed.",
}
MODEL = {"id": "m", "run_type": "llm", "inputs": {"messages": QUESTION}}
LOG = {"timeUnixNano": 1, "eventName": "gen_ai.user.message", "attributes": {}, "body": {}}


@pytest.mark.parametrize(
    ("export", "message"),
    [
        (TOP, "no span of a model or a tool"),
        (TRACE, "no span of a model or a tool"),
        ({"span_id": "s", "root_span_id": "s", "input": "Hi", "output": "Done"}, "no span of a model or a tool"),
        (
            TOP | {"child_run_ids": ["m", "x"], "child_runs": [MODEL | {"outputs": ASKING}]},
            "child_run_ids[1]: this run",
        ),
        ({"data": [TRACE | {"observations": ["o1"]}]}, "export"),
        ({"info": {"trace_id": "t", "state": "OK"}, "data": {"spans": []}}, "no spans of this trace"),
        (MODEL, "the model's output is not in the export"),
        (MODEL | {"outputs": {"odd": {"wrapper": [CALL], "n": 1}}}, "looks like a call"),
        ((MODEL | {"start_time": 1, "outputs": ASKING}, MODEL | {"outputs": {"text": "Hi"}}), "looks like a call"),
        (MODEL | {"outputs": ASKING, "error": "RateLimitError"}, "the run did not finish"),
        ({"runs": [MODEL | {"outputs": {"text": "Hi"}}], "pending": ASKING}, "belongs to no trace"),
        ({"runs": [MODEL | {"outputs": {"text": "Hi"}}, {"odd": 1}]}, "runs[1]: not a trace"),
        ({"eval": {"task": "t"}, "status": "success"}, "must be written with its samples"),
        (LOG, "CAPTURE_MESSAGE_CONTENT"),
        (LOG | {"eventName": "", "body": "Listening"}, "none of a model"),
    ],
)
def test_an_export_that_lacks_something_is_an_error(export, message):
    assert message in " ".join(recording.trace.error or "" for recording in recordings(export))


def test_a_top_run_with_the_whole_history_is_read():
    history = [*QUESTION, ASKING, {"role": "tool", "tool_call_id": "c1", "content": "gone"}]
    trace = read(TOP | {"outputs": {"messages": history}, "child_run_ids": ["x"]})
    assert (trace.error, trace.partial, [call.result for call in calls(trace)]) == (None, True, ["gone"])


def test_a_file_of_top_runs_is_an_error_beside_a_whole_export():
    whole, tops = (each.trace for each in recordings(langsmith_runs(), TOP))
    assert (whole.error, "no span of a model or a tool" in tops.error) == (None, True)


@pytest.mark.parametrize(
    ("name", "tools"),
    [
        *((name, ["wipe"]) for name in ("wipe.execute", "wipe_2", "tool: 'wipe'", "tool [wipe]", "execute_tool wipe")),
        ("wipe_all", ["wipe", "wipe_all"]),
    ],
)
def test_a_decorated_name_is_the_models_call(name, tools):
    tool = {"id": "t", "name": name, "run_type": "tool", "inputs": {"id": "A-1"}, "outputs": {"output": "gone"}}
    trace = read(TOP | {"child_runs": [MODEL | {"outputs": ASKING}, tool]})
    assert (trace.error, [call.tool for call in calls(trace)], calls(trace)[-1].result) == (None, tools, "gone")


@pytest.mark.parametrize(
    ("given", "output"),
    [
        ({"input": "{'id': 'A-1'}"}, {"output": "gone"}),
        ({"name": "wipe", "args": {"id": "A-1"}, "id": "c1", "type": "tool_call"}, "gone"),
        ([{"id": "A-1"}, {"toolCallId": "c1", "messages": []}], '"gone"'),
        ({"args": [], "kwargs": {"id": "A-1"}}, "gone"),
        ([{"role": "tool", "content": '{"id": "A-1"}', "id": "c1"}], {"message": '[{"text": "gone"}]', "id": "c1"}),
    ],
)
def test_wrappers_around_a_tools_input_and_output(given, output):
    (call,) = calls(read({"id": "o", "traceId": "t", "type": "TOOL", "name": "wipe", "input": given, "output": output}))
    assert (call.arguments, call.result) == ({"id": "A-1"}, "gone")


def test_langchains_messages_with_the_roles_that_langfuse_gives_them():
    hosted = {"type": "mcp_call", "id": "m1", "server_label": "crm", "name": "find", "arguments": "{}", "output": "C-7"}
    asking = {"role": "assistant", "content": [hosted], "additional_kwargs": {"tool_calls": [CALL]}}
    history = [*QUESTION, asking, {"role": "wipe", "content": "gone", "additional_kwargs": {}}]
    trace = read({"id": "o", "traceId": "t", "type": "GENERATION", "input": history, "output": "Removed."})
    assert (trace.error, [(call.tool, call.result) for call in calls(trace)]) == (
        None,
        [("find", "C-7"), ("wipe", "gone")],
    )


def test_a_response_that_a_processor_added_to_the_agents_sdks_span():
    item = {"type": "mcp_call", "id": "m1", "name": "find", "arguments": "{}", "output": "C-7"}
    data = {"type": "response", "input": QUESTION, "response": {"object": "response", "output": [item]}}
    trace = read({"id": "s", "trace_id": "t", "span_data": data})
    assert (trace.error, trace.partial, [call.tool for call in calls(trace)]) == (None, None, ["find"])


def test_log_records_among_a_log_services_other_events():
    bodies = {"gen_ai.user.message": {"content": "Remove A-1."}, "gen_ai.choice": {"message": ASKING}}
    logs = [LOG | {"traceId": "t", "spanId": "s", "eventName": name, "body": body} for name, body in bodies.items()]
    lines = ["Listening on 8080", *map(json.dumps, logs)]
    trace = read({"events": [{"timestamp": 1, "ingestionTime": 2, "message": line} for line in lines]})
    assert (trace.error, [call.tool for call in calls(trace)]) == (None, ["wipe"])


@pytest.mark.parametrize(
    "own",
    [
        {"run_type": "eval"},
        {"project_id": "p", "timestamp": 1},
        {"request_id": "r", "request_metadata": {}},
        {"observations": ["slow"]},
        {"attributes": {}, "timestamp": 1, "body": {"model": "m"}},
    ],
)
def test_an_apps_own_wrapper_is_not_taken_for_a_platforms(own):
    trace = read({"id": "own", "input": QUESTION, "output": "Removed."} | own)
    assert (trace.error, [step.text for step in trace.steps]) == (None, ["Remove A-1.", "Removed."])


@pytest.mark.slow
def test_the_earlier_formats_import_no_platforms_reader():
    files = [f"{number}.json" for number in range(len(WRITERS))]
    for file, writer in zip(files, WRITERS, strict=True):
        write(file, writer(USES))
    code = "from sys import *; from dockline.readers.recordings import *\n"
    code += "[*read_all(find_files(argv[1:]))]; print(*modules)"
    loaded = subprocess.run([sys.executable, "-c", code, *files], capture_output=True, text=True, check=True).stdout
    unwanted = ("langfuse", "langsmith", "mlflow", "braintrust", "agents_sdk", "ai_sdk", "inspect_log", "otel_logs")
    assert "spans.sessions" in loaded
    assert [name for name in (*unwanted, "payloads", "converse_stream", "readers.hints") if name in loaded] == []
