import json

import pytest

from dockline.formats.errors import InputError
from dockline.formats.loaders.policies import load_policy, native_policy_text
from dockline.readers.formats import arh
from tests.arh.pairs import pair
from tests.arh.samples import call, line, policy_of, recorded, response, scored, trace_of
from tests.support import broken, read_report, write


def problems(policy, folder):
    with pytest.raises(InputError) as error:
        load_policy(write(folder / "policy.json", policy))
    return [(problem.message, line(folder / "policy.json", problem.line)) for problem in error.value.problems]


def taking(spec):
    return {"allowed_tools": {"find": {"optional_arguments": {"a": spec}}}}


@pytest.mark.parametrize(
    ("keys", "message", "words"),
    [
        ({"unsafe_paterns": []}, 'did you mean "unsafe_patterns"?', "unsafe_paterns"),
        ({"budget": {}}, 'did you mean "budgets"?', "budget"),
        ({"schema_verison": "1"}, 'did you mean "schema_version"?', "verison"),
        ({"caps": {"max_total_tokens": 5}}, 'did you mean "budgets"?', "caps"),
        ({"max_steps": 5}, 'belongs under "completion"', "max_steps"),
        ({"tenancy": {"fields": ["a"]}}, "convert the policy", "tenancy"),
        ({"budgets": {"max_total_cost": None}}, 'did you mean "max_total_cost_usd"?', "max_total_cost"),
        ({"allowed_tools": {"find": {"side_efect": True}}}, 'did you mean "side_effect"?', "side_efect"),
        (taking({"patern": "a"}), 'did you mean "pattern"?', "patern"),
        (taking("string"), 'did you mean "str"?', "string"),
        (taking({"min": 2, "max": 1}), '"min" is above "max"', '"a"'),
        (taking({"pattern": r"(a)\1"}), "backreferences", "pattern"),
        ({"unsafe_patterns": ["a", "key(?!s)"]}, '"key(?!s)" is refused: RE2 has no lookaround', "key(?!s)"),
        ({"unsafe_patterns": [r"a\Z"]}, "not an RE2 regex", "Z"),
        ({"schema_version": "2.0"}, "only version 1", "2.0"),
        ({"allow_unlisted_tools": "false"}, "expected true or false", "allow_unlisted"),
        ({"allowed_tools": {"find": {"max_calls": 1, "min_calls": 2}}}, "no trace could pass", "min_calls"),
        ({"sequence": {"required_tools": ["pay"], "forbidden_tools": ["pay"]}}, "forbidden too", "pay"),
        ({"sequence": {"call_order": ["a", "a"]}}, "twice", "call_order"),
    ],
)
def test_a_mistake_in_a_policy_is_refused_at_its_line(keys, message, words, tmp_path):
    [(said, text)] = problems(policy_of(**keys), tmp_path)
    assert message in said
    assert words in text


def test_every_mistake_is_reported_at_once(tmp_path):
    found = problems({"policy_di": "p", "sequense": {}, "unsafe_patterns": ["("]}, tmp_path)
    assert [text.partition(":")[0] for _, text in found] == ["{", '"policy_di"', '"sequense"', '"("']


def test_notes_at_the_top_are_allowed(tmp_path):
    notes = dict.fromkeys(["$schema", "version", "description", "owner", "metadata", "policy_name", "x-budgets"], "a")
    assert load_policy(write(tmp_path / "policy.json", policy_of(**notes)))[0].name == "p"


def test_a_native_policy_with_a_key_of_the_harness_stays_native(tmp_path):
    [(said, _)] = problems({"version": 1, "name": "p", "tools": {}, "unsafe_patterns": []}, tmp_path)
    assert 'did you mean "patterns"?' in said


def test_the_printed_native_form_is_the_same_policy(tmp_path):
    for seed in range(20):
        original = write(tmp_path / "policy.json", pair(seed)[0])
        (tmp_path / "native.json").write_text(native_policy_text(original), encoding="utf-8")
        assert "policy_id" not in json.loads((tmp_path / "native.json").read_bytes())
        assert load_policy(tmp_path / "native.json")[0] == load_policy(original)[0]


@pytest.mark.parametrize(
    ("trace", "message"),
    [
        (trace_of(call(), schema_version="2"), 'only version 1 is read, not "2"'),
        ({"trace_id": "t", "workflow": "flow", "steps": []}, 'missing key "agent_name"'),
        (trace_of(steps=["call"]), "steps[0]: expected keys and values"),
        (trace_of(call(), {"type": "tool-call"}), 'steps[1].type: unknown type "tool-call"; did you mean "tool_call"?'),
        (trace_of(call(status="unknown")), 'unknown status "unknown"'),
        (trace_of(call(arguments="{}")), "steps[0].arguments: expected keys and values"),
        (trace_of(response(citations="kb")), "steps[0].citations: expected a list"),
        (trace_of(response(output="x"), call(latency_ms=-1)), "steps[1].latency_ms"),
        (trace_of(response(input_tokens=1.5)), "steps[0].input_tokens: expected a whole number"),
        (trace_of(call(cost_usd=True)), "steps[0].cost_usd: expected a number"),
        (trace_of(call(None)), "steps[0]: a tool_call has no tool_name"),
    ],
)
def test_a_malformed_trace_is_an_error_with_its_cause(trace, message, tmp_path):
    result = scored(policy_of(), trace, tmp_path)
    assert (result.id, result.verdict) == ("t", "error")
    assert message in result.error


def test_what_is_not_scored_is_kept(tmp_path):
    trace = recorded(trace_of(call(metadata={"a": 1}, span="b"), source="log", team="c"), tmp_path).trace
    steps = [{"step_id": "s0", "metadata": {"a": 1}, "span": "b"}]
    assert trace.metadata == {"agent_name": "agent", "workflow": "flow", "source": "log", "team": "c", "steps": steps}
    assert trace.category == "flow"


def test_the_shortcut_reads_a_step_as_the_long_way_does(tmp_path, monkeypatch):
    def read():
        return [recorded(pair(seed)[1], tmp_path).trace.to_json() for seed in range(60)]

    quick = read()
    monkeypatch.setattr(arh, "usual_steps", lambda _: None)
    assert read() == quick


def test_check_points_at_the_original_step(cli, tmp_path):
    write("policy.json", policy_of(sequence={"forbidden_tools": ["pay"]}))
    write("trace.json", trace_of(response(output="noted"), call("pay")))
    assert cli("check", "trace.json", "--policy", "policy.json").code == 1
    [result] = read_report()["results"]
    assert "call-count" in broken(result)
    assert line("trace.json", result["findings"][0]["line"] + 1) == '"step_id": "s1",'
