import sys

from dockline.formats.case import Case
from dockline.formats.rule_table import DEFAULT_WEIGHTS
from dockline.scoring.scorer import NOWHERE, RULES, Origin, Scorer
from tests.rules.builders import call, each, policy_of, reply, scored, trace_of, user

CITED, BARE = reply(needs_evidence=True, citations=["x"]), reply(needs_evidence=True)
COVERAGE = {"grounding": {"min_coverage": 0}}


@each(
    "case",
    tool={"prompt": "x", "expect": {"allowed_tools": []}},
    fault={"prompt": "x", "faults": [{"tool": "look", "kind": "error"}]},
    turn={"turns": [{"prompt": "a"}, {"prompt": "b"}]},
)
def test_a_clause_of_the_case_is_found_in_the_case_s_file(case):
    scorer = Scorer(policy_of(), Origin("policy"))
    result = scorer.score(trace_of(user(), call("send")), Case.model_validate({"id": "x", **case}), Origin("cases"))
    assert [finding.clause.file for finding in result.findings] == ["cases"]


def test_a_trace_that_a_rule_skips_does_not_hide_the_next():
    traces = trace_of(reply()), trace_of(call("send"))
    results = Scorer(policy_of(unlisted_tools="deny")).score_all([(trace, None, NOWHERE) for trace in traces])
    assert [result.verdict for result in results] == ["pass", "fail"]


def test_an_invariant_comes_before_other_findings_of_its_level():
    scorer = Scorer(policy_of(patterns={"name": "x", "regex": "Done"}, budgets={"tokens": 0}), rules=RULES[::-1])
    found = scorer.score(trace_of(reply(input_tokens=1))).findings
    assert [finding.rule for finding in found] == ["unsafe-pattern", "budget"]


def test_a_warning_earns_what_a_kept_rule_does_and_no_more():
    policy = COVERAGE | {
        "budgets": {"tokens": 0},
        "warn": "budget",
        "score": {"weights": {"budget": 1, "grounding": 1}},
    }
    assert scored(policy, BARE | {"input_tokens": 1}).score == 50


def test_a_warning_does_not_make_up_for_a_broken_rule_of_its_family():
    policy = {"required_tools": "look", "completion": {"max_steps": 0}, "warn": "completion"}
    assert scored(policy, reply()).score == 0


def test_every_family_under_review_may_lift_the_score():
    policy = COVERAGE | {"budgets": {"tokens": 9}, "protected": {"value": "done", "roles": "hr"}}
    weights = dict.fromkeys(DEFAULT_WEIGHTS, 1)

    def verdict(floor):
        return scored(policy | {"score": {"fail_under": floor, "weights": weights}}, BARE, identity=None).verdict

    assert [verdict(66.666667), verdict(66.666668)] == ["review", "fail"]


def test_the_score_meets_its_floor_to_six_decimals():
    def verdict(floor):
        return scored(COVERAGE | {"score": {"fail_under": floor}}, CITED, CITED, BARE).verdict

    assert [verdict(66.666667), verdict(66.666668)] == ["pass", "fail"]


@each("amount", whole=10**308, fractional=1.5e308)
def test_a_total_too_large_for_a_number_is_the_largest_one(amount):
    assert scored({}, reply(latency_ms=amount), reply(latency_ms=amount)).latency_ms == sys.float_info.max


def test_a_finding_names_the_tool_of_its_facts_or_else_of_its_step():
    policy = {"required_tools": ["close"], "budgets": {"step_latency_ms": 5}, "protected": [{"value": "Aisle-Z"}]}
    found = scored(policy, user(), call("look", latency_ms=9), reply("In Aisle-Z.")).findings
    assert {each.rule: each.tool for each in found} == {"call-count": "close", "budget": "look", "disclosure": None}
