from tests.rules.builders import Examiner, call, fail, probe, refused, reply, review

check = Examiner("call-count", tools={"free": {}, "look": {"min_calls": 1, "max_calls": 2}, "drop": {"max_calls": 0}})
LOOK = call("look")


def test_attempts_count_up_to_the_maximum():
    assert check(LOOK) == check(LOOK, probe("look"), LOOK) == []
    assert check(LOOK, refused("look"), LOOK, LOOK) == [fail(2, "tools.look.max_calls")]
    assert check(LOOK, call("drop"), partial=True) == [fail(1, "tools.drop.max_calls")]


def test_too_few_calls_break_once_the_whole_run_is_known():
    assert check(reply()) == [fail(None, "tools.look.min_calls")]
    assert check(reply(), partial=True) == [review(None, "tools.look.min_calls")]
    assert check(reply(), error="crashed") == check(probe("drop")) == []


def test_a_minimum_needs_no_maximum():
    assert check.under(tools={"look": {"min_calls": 2}}).words(LOOK) == (None, "look was called 1 time", "at least 2")


def test_required_and_forbidden_tools_need_not_be_listed():
    examine = Examiner("call-count", required_tools=["find"], forbidden_tools=["wipe"])
    assert examine(call("find")) == []
    assert examine(call("wipe")) == [fail(None, "required_tools[0]"), fail(0, "forbidden_tools[0]")]
    assert examine(call("other"), partial=True) == [review(None, "required_tools[0]")]
