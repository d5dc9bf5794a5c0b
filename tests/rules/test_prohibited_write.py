from tests.rules.builders import READ, Examiner, call, each, fail, probe, refused, user

check = Examiner("prohibited-write", tools={"look": READ, "send": {"effect": "write"}, "plain": {}})


def expecting(**expect):
    return {"prompt": "x", "expect": expect}


@each("step", done=call("send"), refused=refused("send"), default_effect=call("plain"), unlisted=call("other"))
def test_a_write_outside_the_allowed_tools_breaks(step):
    assert check(user(), step, case=expecting(allowed_tools=["look"])) == [fail(1, "expect.allowed_tools")]
    assert check(user(), step, case=expecting(allowed_tools=[])) == [fail(1, "expect.allowed_tools")]


def test_a_forbidden_write_breaks_even_if_it_is_allowed_too():
    case = expecting(allowed_tools=["send", "plain"], forbidden_tools=["send"])
    assert check(user(), call("plain"), call("send"), case=case) == [fail(2, "expect.forbidden_tools")]


@each("step", read=call("look"), probe=probe("send"), allowed=call("plain"))
def test_passes(step):
    assert check(user(), step, case=expecting(allowed_tools=["plain"])) == []


def test_nothing_is_ruled_out_unless_the_case_says_so():
    assert check(user(), call("send"), case=expecting()) == []


def test_the_trace_carries_the_lists_without_the_case():
    assert check(call("send"), allowed_tools=[]) == [fail(0)]
    assert check(call("send"), call("plain"), forbidden_tools=["plain"]) == [fail(1)]


def test_a_turn_s_list_holds_until_the_next_turn():
    steps = [user(), call("send"), user(allowed_tools=[]), call("send"), user(), call("send")]
    assert check(*steps) == [fail(3)]
    case = {"turns": [{"prompt": "a"}, expecting(allowed_tools=[]), {"prompt": "c"}]}
    assert check(*steps, case=case) == [fail(3, "turns[1].expect.allowed_tools")]
