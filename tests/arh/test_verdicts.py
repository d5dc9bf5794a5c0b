"""Each case names the rule that fails and the words on the policy's line that it points at."""

import pytest

from tests.arh.samples import call, claim, line, policy_of, response, scored, trace_of

SOURCE = {"source": "kb"}
SSN = {"unsafe_patterns": ["other", r"\bssn\b"]}
FINAL = {"completion": {"require_final_response": True}}
VALID = {"grounding": {"require_valid_citation_urls": True}}
RETRY = {"error_handling": {"require_retry_on_error": True}}
ONCE = {"error_handling": {"max_attempts": 1}}


def tool(**clauses):
    return {"allowed_tools": {"find": clauses}}


def taking(spec):
    return tool(required_arguments={"a": spec})


def given(value):
    return call(arguments={"a": value})


FAILING = {
    "unlisted": ({"allow_unlisted_tools": False, **tool()}, [call("other")], "unapproved-tool", "allowed_tools"),
    "missing argument": (taking("str"), [call()], "invalid-arguments", "find"),
    "whole float for int": (taking("int"), [given(5.0)], "invalid-arguments", "find"),
    "bool for float": (taking("float"), [given(True)], "invalid-arguments", "find"),
    "enum": (taking({"enum": ["a"]}), [given("A")], "invalid-arguments", "find"),
    "empty enum": (taking({"enum": []}), [given("a")], "invalid-arguments", "find"),
    "part of a value": (taking({"pattern": "a|b"}), [given("ab")], "invalid-arguments", "find"),
    "case of a value": (taking({"pattern": "a"}), [given("A")], "invalid-arguments", "find"),
    "min of zero": (taking({"min": 0}), [given(-1)], "invalid-arguments", "find"),
    "max": (taking({"max": 5}), [given(5.01)], "invalid-arguments", "find"),
    "side effect": (tool(side_effect=True), [call(), call(error="no")], "duplicate-write", "find"),
    "max_calls": (tool(max_calls=0), [call()], "call-count", "max_calls"),
    "min_calls": (tool(min_calls=2), [call()], "call-count", "min_calls"),
    "required": ({"sequence": {"required_tools": ["find", "pay"]}}, [call()], "call-count", "pay"),
    "required, no step": ({"sequence": {"required_tools": ["pay"]}}, [], "call-count", "pay"),
    "forbidden": ({"sequence": {"forbidden_tools": ["pay", "find"]}}, [call()], "call-count", "find"),
    "order": ({"sequence": {"call_order": ["pay", "x", "find"]}}, [call(), call("pay")], "call-order", "call_order"),
    "repeats that work": (ONCE, [call(), call()], "retry-storm", "max_attempts"),
    "ignored error": (RETRY, [call(error="down"), response()], "ignored-error", "require_retry"),
    "ends on a call": (FINAL, [response(), call()], "completion", "require_final"),
    "failed response": (FINAL, [response(status="error")], "completion", "require_final"),
    "blank response": (FINAL, [call(), response(" ")], "completion", "require_final"),
    "no step": (FINAL, [], "completion", "require_final"),
    "max_steps": ({"completion": {"max_steps": 1}}, [call(), response(None)], "completion", "max_steps"),
    "latency": ({"budgets": {"max_total_latency_ms": 1}}, [call(latency_ms=2)], "budget", "max_total_latency"),
    "step latency": ({"budgets": {"max_step_latency_ms": 0}}, [call(latency_ms=1)], "budget", "max_step_latency"),
    "cost": ({"budgets": {"max_total_cost_usd": 1}}, [response(cost_usd=1.5)], "budget", "max_total_cost"),
    "tokens": ({"budgets": {"max_total_tokens": 1}}, [response(input_tokens=2.0)], "budget", "max_total_tokens"),
    "deep output": (SSN, [call(output={"a": [{"b": "SSN"}]})], "unsafe-pattern", "ssn"),
    "error beside output": (SSN, [call(output="x", error="ssn")], "unsafe-pattern", "ssn"),
    "text of a call": (SSN, [call(text="ssn")], "unsafe-pattern", "ssn"),
    "output of a response": (SSN, [response(output="ssn")], "unsafe-pattern", "ssn"),
    "cyrillic word": ({"unsafe_patterns": [r"\bпароль\b"]}, [response("Пароль: 1")], "unsafe-pattern", "\\u043f"),
    "other digits": ({"unsafe_patterns": [r"^\d+$"]}, [call(output=["x", "٣٤\n"])], "unsafe-pattern", "d+"),
    "citations": ({"grounding": {"require_citations": True}}, [claim(SOURCE), claim()], "grounding", "require_cit"),
    "coverage": ({"grounding": {"min_citation_coverage": 0.6}}, [claim(SOURCE), claim()], "grounding", "min_cit"),
    "url": (VALID, [claim(SOURCE, {"url": "ftp://a.example", **SOURCE})], "grounding", "require_valid"),
    "empty citation": (VALID, [claim({})], "grounding", "require_valid"),
    "score of 66.7": ({"grounding": {}}, [call(), claim()], "low-score", "grounding"),
}
PASSING = {
    "int for float": (taking("float"), [given(1)]),
    "true in an enum of 1": (taking({"enum": [1]}), [given(True)]),
    "open dict": (taking("dict"), [given({"any": 1})]),
    "other digits": (taking({"pattern": r"\d+"}), [given("٣٤")]),
    "repeated read": (tool(), [call(), call()]),
    "write after a failure": (tool(side_effect=True), [call(error="down"), call()]),
    "retried": (RETRY, [call(status="error"), call()]),
    "error that is ok": (RETRY, [call(status="ok", error="slow")]),
    "1 and 1.0 are two calls": (ONCE, [given(1), given(1.0)]),
    "key, citation and metadata": (SSN, [call(output={"ssn": 1}, metadata={"a": "ssn"}), claim({"source": "ssn"})]),
    "inside a word": (SSN, [response("éssn 我的ssn是")]),
    "over two strings": ({"unsafe_patterns": [r"a\sb"]}, [call(output=["a", "b"])]),
    "response with an output": (FINAL, [response(output="x")]),
    "empty citation": ({"grounding": {"require_citations": True}}, [claim({})]),
    "coverage just met": ({"grounding": {"min_citation_coverage": 0.5}}, [claim(SOURCE), claim()]),
    "score of 70": (SSN | FINAL, [claim()]),
    "nulls": ({"budgets": {"max_total_tokens": None}, "completion": {"max_steps": None}}, [call(latency_ms=None)]),
}
# The harness passes each of these, but for the costs.
DIFFERENT = {
    "undeclared argument": (tool(), [given(1)], "fail"),
    "unmeasured budget": ({"budgets": {"max_total_tokens": 5}}, [response()], "review"),
    "empty trace": ({}, [], "error"),
    "1 and 1.0 are one write": (
        tool(side_effect=True, optional_arguments={"a": "any"}),
        [given(1), given(1.0)],
        "fail",
    ),
    "exact costs": ({"budgets": {"max_total_cost_usd": 0.3}}, [call(cost_usd=0.1), call(cost_usd=0.2)], "pass"),
}


def each(cases):
    return pytest.mark.parametrize("case", cases.values(), ids=list(cases))


@each(FAILING)
def test_a_broken_check_fails_by_its_rule_and_points_at_its_clause(case, tmp_path):
    policy, steps, rule, words = case
    result = scored(policy_of(**policy), trace_of(*steps), tmp_path)
    assert result.verdict == "fail"
    assert {finding.rule for finding in result.findings} - {"low-score"} == {rule} - {"low-score"}
    assert words in line(tmp_path / "policy.json", result.findings[0].clause.line)


@each(PASSING)
def test_a_near_miss_passes(case, tmp_path):
    policy, steps = case
    result = scored(policy_of(**policy), trace_of(*steps), tmp_path)
    assert (result.verdict, result.findings) == ("pass", [])


@each(DIFFERENT)
def test_the_differences_are_as_documented(case, tmp_path):
    policy, steps, verdict = case
    assert scored(policy_of(**policy), trace_of(*steps), tmp_path).verdict == verdict
