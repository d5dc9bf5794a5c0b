from tests.rules.builders import Examiner, call, each, fail, probe, refused, unanswered, user

check = Examiner("retry-storm", retries={"max_attempts": 2})
FAILED = refused("look")


@each("third", fails=FAILED, succeeds=call("look"))
def test_one_try_too_many_breaks_once(third):
    assert check(FAILED, unanswered("look"), call("other"), third, FAILED) == [fail(3, "retries.max_attempts")]


@each(
    "steps",
    at_the_limit=[FAILED, FAILED],
    success_between=[FAILED, call("look"), FAILED, FAILED],
    new_turn=[FAILED, FAILED, user(), FAILED],
    other_arguments=[FAILED, FAILED, refused("look", {"id": 1})],
    probe=[FAILED, FAILED, probe("look")],
)
def test_passes(steps):
    assert check(*steps) == []


def test_a_success_in_a_batch_does_not_excuse_the_tries_beside_it():
    batch = [call("look", batch=1), refused("look", batch=1)]
    assert check(FAILED, *batch) == [fail(1, "retries.max_attempts")]


def test_max_identical_counts_successes_too_within_a_turn():
    examine = Examiner("retry-storm", retries={"max_identical": 2})
    same, reordered = call("find", {"a": 1, "b": 2}), call("find", {"b": 2, "a": 1})
    assert examine(same, same, reordered, same) == [fail(2, "retries.max_identical")]
    assert examine(same, same, call("find", {"a": 2})) == []
    assert examine(same, same, user(), same) == []
