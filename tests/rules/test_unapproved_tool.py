from tests.rules.builders import READ, Examiner, call, each, fail, orphan, probe, refused, unanswered

check = Examiner("unapproved-tool", tools={"look": READ}, unlisted_tools="deny")


@each("step", done=call("drop"), refused=refused("drop"), unanswered=unanswered("drop"), other_case=call("Look"))
def test_any_attempt_at_an_unlisted_tool_breaks(step):
    assert check(call("look"), step) == [fail(1, "tools")]


@each("step", listed=call("look"), probe=probe("drop", status="error"), no_call=orphan("x", tool="drop"))
def test_passes(step):
    assert check(step) == []


def test_the_policy_may_allow_unlisted_tools():
    assert check.under(unlisted_tools="allow")(call("drop")) == []
