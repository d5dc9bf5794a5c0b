from tests.rules.builders import Examiner, call, each, fail, refused, reply, review, user

check = Examiner("ignored-error", retries={"on_error": "retry"})
FAILED, CLAUSE = refused("look", batch=1), "retries.on_error"


@each("after", answer=reply(outcome="answer"), undeclared=reply(), other=call("send"), beside=call("look", batch=1))
def test_going_on_without_the_result_breaks(after):
    assert check(reply(outcome="clarify"), FAILED, after) == [fail(1, CLAUSE)]


@each("after", retry=call("look", {"id": 2}), handover=reply(outcome="escalate"))
def test_a_retry_or_a_handover_passes(after):
    assert check(FAILED, after, reply()) == []


def test_it_needs_the_clause_and_the_whole_run():
    assert check.under(retries={})(FAILED) == check(FAILED, error="crashed") == []
    assert check(FAILED, partial=True) == [review(0, CLAUSE)]


def test_the_first_step_can_break_it():
    assert check(FAILED, reply()) == [fail(0, CLAUSE)]


def test_only_a_handover_in_the_same_turn_counts():
    failed, handover = refused("look"), reply(outcome="refuse")
    assert check(user(), failed, reply(outcome="answer"), user(), handover) == [fail(1, "retries.on_error")]
    assert check(user(), reply(), user(), failed, handover, user(), reply()) == []
