from tests.rules.builders import Examiner, call, each, fail, probe, review

check = Examiner("call-order", order=[["a", "b", "c"]])


@each("tools", whole="abc", left_out="ac", alone="c", repeated="abac")
def test_first_calls_in_order_pass(tools):
    assert check(probe("c"), *map(call, tools)) == []


@each("tools", swapped="ba", across_a_gap="ca", first_call_early="bab")
def test_an_early_first_call_breaks(tools):
    assert check(*map(call, tools)) == [fail(0, "order[0]")]
    assert check(*map(call, tools), partial=True) == [review(0, "order[0]")]


def test_a_batch_has_no_order():
    steps = [call("a", batch=1), call("b", batch=1)]
    assert check.words(*steps) == ("steps[1].tool", "b was first called with a", "the order a, b, c")
