from tests.rules.builders import Examiner, call, each, fail, probe, reply, review, user

check = Examiner("completion", completion={"final_reply": True, "max_steps": 2})
LOOK = call("look")


def test_only_the_agent_s_calls_and_replies_are_steps():
    assert check(user(), LOOK, reply(), probe("look"), user()) == check(probe("look")) == []
    assert check(user(), LOOK, LOOK, reply()) == [fail(3, "completion.max_steps")]


@each("steps", no_reply=[user(), LOOK], call_last=[reply(), LOOK], blank=[LOOK, reply(" ")])
def test_the_agent_must_end_on_a_reply(steps):
    assert check(*steps) == [fail(1, "completion.final_reply")]
    assert check(*steps, partial=True) == [review(1, "completion.final_reply")]
    assert check(*steps, error="crashed") == check.under(completion={"max_steps": 2})(*steps) == []
