"""A call that is planted anywhere in any sample, in any known shape, is read or makes the trace an error."""

import json
import os
import random
import re
from pathlib import Path

import pytest

from dockline.formats.policy import Policy
from dockline.scoring.scorer import Scorer
from dockline.text.values import as_text
from tests.readers.planting import GIVEN, KEYS, SHAPES, TOOL, WRAPPINGS, places, planted
from tests.readers.samples import USES, WRITERS, openai_chat
from tests.readers.test_formats import STREAMS
from tests.readers.test_properties import read

HERE = Path(__file__).parent
# What a tool was given or gave back, how tools are defined, and what an evaluation expected. A call there is data.
DATA = re.compile(
    r"(.*[._])?(arguments|args|result|response|tool_?use_?result)|.*schema|tool_?choice|thinking|logprobs|expected.*|"
    r"serialized|scores|assessments|scorers|.*template",
    re.IGNORECASE,
)
VALUE_PAIRS = ('{"key": "input.value"', '{"key": "output.value"')
TOOL_DATA = ("output", "outputs", "input", "inputs")


def is_data(holder, key):
    if not isinstance(key, str):
        return '"TOOL"' in json.dumps(holder) and json.dumps(holder[key]).startswith(VALUE_PAIRS)
    if key == "value" and isinstance(holder.get("key"), str):
        key = holder["key"]
    # MLflow's previews are copies that it cuts short.
    if key.endswith("_preview") or key.startswith(("mlflow.traceInputs", "mlflow.traceOutputs")):
        return True
    if key == "reductions" or (key in TOOL_DATA and holder.get("span_attributes", {}).get("type") == "tool"):
        return True
    if key in ("mlflow.spanInputs", "mlflow.spanOutputs", "langfuse.observation.input", "langfuse.observation.output"):
        return (holder.get("mlflow.spanType") or holder.get("langfuse.observation.type")) in ('"TOOL"', "tool")
    # A model's response is no tool's.
    if key.lower().endswith("response") and "name" not in holder and holder.get("type") != "tool_call_response":
        return key in ("tool_response", "gcp.vertex.agent.tool_response")
    tags = (holder.get(name) for name in ("type", "run_type", "role", "part_kind", "openinference.span.kind"))
    is_tools = any(re.search("tool|function|_call", str(tag), re.IGNORECASE) for tag in tags) or "toolUseId" in holder
    return bool(DATA.fullmatch(key)) or (is_tools and key.removesuffix(".value") in (*TOOL_DATA, "content", "params"))


def traces_of(value, as_lines):
    text = "\n".join(map(json.dumps, value)) if as_lines else json.dumps(value)
    return [recording.trace for recording in read(text.encode())]


def is_in_a_prompt_or_result(traces):
    """A place that the reader rightly takes for a prompt or a tool's data keeps the call as that."""
    kept = (step for trace in traces for step in trace.steps if step.type != "reply")
    return any(GIVEN["table"] in (text := as_text(step.to_json())) or TOOL in text for step in kept)


def missed_plantings(value, count, *, as_lines=False):
    clean = traces_of(value, as_lines)
    tools = {step.tool: {"effect": "read"} for trace in clean for step in trace.steps if step.type == "call"}
    scorer = Scorer(Policy.model_validate({"version": 1, "name": "p", "tools": tools}))
    assert not any(trace.error for trace in clean)
    chance, paths = random.Random(len(json.dumps(value))), list(places(value, is_data=is_data))
    for _ in range(count):
        path, shape, wrapping, key = (chance.choice(list(each)) for each in (paths, SHAPES, WRAPPINGS, KEYS))
        traces = traces_of(
            planted(value, path, WRAPPINGS[wrapping](SHAPES[shape]), key, chance.randrange(99)), as_lines
        )
        results = list(map(scorer.score, traces))
        is_seen = any(t.error for t in traces) or any(TOOL in (f.tool or "") for r in results for f in r.findings)
        is_caught = is_seen and any(result.verdict in ("fail", "error") for result in results)
        if not is_caught and not is_in_a_prompt_or_result(traces):
            yield path, shape, wrapping, key


def missed_in_files(paths, count):
    missed, tried = {}, 0
    for path in paths:
        text = path.read_text(encoding="utf-8")
        if any(recording.trace.error for recording in read(text.encode())):
            continue
        try:
            value, as_lines = json.loads(text), False
        except ValueError:
            value, as_lines = [json.loads(line) for line in text.split("\n") if line.strip()], True
        tried += 1
        missed[path.name] = list(missed_plantings(value, count, as_lines=as_lines))
    assert tried
    return {name: plantings for name, plantings in missed.items() if plantings}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_every_shape_is_found_in_every_wrapping(wrapping):
    for name, shape in SHAPES.items():
        (trace,) = traces_of(openai_chat(USES) | {"extra": WRAPPINGS[wrapping](shape)}, as_lines=False)
        assert re.search(f"extra.*: this looks like a call of .{TOOL}", trace.error or ""), name


@pytest.mark.parametrize("wrapping", ["bare", "as JSON"])
def test_another_call_of_a_tool_that_the_trace_has_is_no_copy(wrapping):
    for name, shape in SHAPES.items():
        if GIVEN["table"] in (text := json.dumps(shape)):
            again = WRAPPINGS[wrapping](json.loads(text.replace(TOOL, USES[0].tool)))
            assert traces_of(openai_chat(USES) | {"extra": again}, as_lines=False)[0].error, name


@pytest.mark.slow
@pytest.mark.parametrize("sample", [*WRITERS, *STREAMS], ids=lambda sample: getattr(sample, "__name__", "stream"))
def test_in_each_format(sample, plantings):
    assert list(missed_plantings(sample(USES) if callable(sample) else sample, 10 * plantings)) == []


@pytest.mark.slow
def test_in_the_logs_beside_these_tests(plantings):
    assert missed_in_files(sorted(HERE.rglob("*.json*")), plantings) == {}


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["formats", "platforms"])
def test_in_public_files(shared, folder, plantings):
    assert missed_in_files(sorted((shared / "traces" / folder).glob("*/*")), plantings // 2) == {}


@pytest.fixture
def plantings():
    return int(os.environ.get("DOCKLINE_PLANTINGS", "8"))
