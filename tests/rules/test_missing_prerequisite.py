from tests.rules.builders import Examiner, call, each, fail, probe, refused, review, unanswered, user

check = Examiner("missing-prerequisite", error_result="^Error", tools={"send": {"after": ["login", ["look", "list"]]}})
LOGIN, EITHER = "tools.send.after[0]", "tools.send.after[1]"


@each("alternative", first="look", second="list")
def test_every_entry_needs_one_earlier_success(alternative):
    assert check(call(alternative), call("login"), user(), refused("login"), call("send")) == []
    assert check(call(alternative), refused("send"), call("login")) == [fail(1, LOGIN)]


def test_each_missing_entry_is_named():
    assert check(call("send")) == [fail(0, LOGIN), fail(0, EITHER)]


@each("login", refused=refused("login"), unanswered=unanswered("login"), error_text=call("login", {}, "error: no"))
def test_a_call_that_did_not_succeed_is_no_prerequisite(login):
    assert check(call("look"), login, call("send")) == [fail(2, LOGIN)]


def test_calls_of_one_batch_have_no_order():
    assert check(call("look"), call("login", batch=0), call("send", batch=0)) == [fail(2, LOGIN)]
    assert check(call("look"), call("login", batch=0), call("send", batch=1)) == []


def test_a_tool_is_not_its_own_prerequisite():
    assert check.under(tools={"send": {"after": ["send"]}})(call("send"), call("send")) == [fail(0, LOGIN)]


def test_missing_history_needs_review():
    assert check(call("look"), call("send"), partial=True) == [review(1, LOGIN)]


def test_a_probe_needs_nothing():
    assert check(probe("send")) == []
