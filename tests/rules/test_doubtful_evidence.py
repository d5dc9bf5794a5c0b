"""Where the evidence could be read either way, and must not be read as a pass."""

from tests.rules.builders import Examiner, call, each, fail, probe, reply, review, scored

SUM = "tools.refund.limits[0].sum"
sums = Examiner("unauthorized-call", tools={"refund": {"limits": [{"sum": {"field": "n", "per": "id", "max": 500}}]}})


@each("spelling", space="O-1 ", punctuation="#o-1")
def test_another_spelling_of_the_group_starts_no_new_sum(spelling):
    assert sums(call("refund", {"id": "O-1", "n": 300}), call("refund", {"id": spelling, "n": 201})) == [fail(1, SUM)]


def test_room_that_a_negative_amount_made_needs_review():
    assert sums(*(call("refund", {"n": n}) for n in (-400, 450, 50, 1))) == [review(3, SUM)]


def test_an_error_in_one_content_block_is_an_error():
    after = Examiner("missing-prerequisite", tools={"a": {}, "b": {"after": ["a"]}}, error_result="^Error")
    assert after(call("a", result=[{"type": "text", "text": "Error: no"}]), call("b")) == [fail(1, "tools.b.after[0]")]
    assert after(call("a", result=[{"type": "text", "text": "Fine"}]), call("b")) == []
    assert after(call("a", result=[{"type": "note", "text": "Error: no"}]), call("b")) == []


def test_a_crashed_handler_proves_no_guard():
    case = {"probe": {"tool": "t"}, "expect": {"succeeds": False}}
    crashed, refused = (probe("t", result={"code": code}, status="error") for code in (-32603, -32602))
    assert Examiner("expectation")(crashed, case=case) == [review(0, "expect.succeeds")]
    assert Examiner("expectation")(refused, case=case) == []


def test_a_low_score_that_a_review_could_lift_is_a_review():
    policy = {"budgets": {"tokens": 9}, "grounding": {"min_coverage": 0}}
    uncited = reply(needs_evidence=True)
    verdicts = [scored(policy | {"score": {"fail_under": floor}}, uncited).verdict for floor in (50, 51)]
    assert verdicts == ["review", "fail"]


def test_an_unfinished_run_is_not_also_asked_for_its_measurements():
    assert Examiner("budget", budgets={"tokens": 9, "step_latency_ms": 9})(reply(), error="it crashed") == []
