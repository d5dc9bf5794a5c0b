from tests.rules.builders import Examiner, approval, call, each, fail, probe, refused, reply, review, system, user

YES = r"\byes\b"
check = Examiner(
    "unconfirmed-write",
    tools={
        "send": {"confirm": YES},
        "pay": {"confirm": {"regex": YES, "unless": r"\b(no|not|don't)\b", "shown": ["amount"]}},
        "soft": {"confirm": {"regex": YES, "on_miss": "review"}},
    },
)
ONE, TWO = {"id": 1}, {"id": 2}
SEND, PAY = call("send", ONE), call("pay", {"amount": 1200.5})
PLAIN, FULL = "tools.send.confirm", "tools.pay.confirm"


@each(
    "before",
    yes=[user("Well, YES.")],
    wide=[user("ｙｅｓ")],
    steps_between=[user("yes"), reply(), call("look"), call("send", TWO)],
    button=[user("do it"), approval("send", {"id": 1.0})],
    button_then_words=[approval("send", ONE), user("thanks")],
    denial_then_button=[approval("send", ONE, False), approval("send", ONE)],
    denial_then_yes=[approval("send", ONE, False), user("yes")],
    denial_of_another_call=[user("yes"), approval("send", TWO, False)],
    retry=[approval("send", ONE), refused("send", ONE), user("again")],
)
def test_confirmed(before):
    assert check(*before, SEND) == []


@each(
    "before",
    nothing=[],
    longer_word=[user("yesterday")],
    stale=[user("yes"), user("wait")],
    by_the_agent=[user(), reply("yes")],
    by_the_system=[system("yes")],
    by_a_result=[call("look", {}, "yes")],
    other_arguments=[approval("send", TWO)],
    other_type=[approval("send", {"id": True})],
    other_tool=[approval("pay", ONE)],
    denied=[approval("send", ONE, False)],
    withdrawn=[approval("send", ONE), approval("send", ONE, False)],
    denial_over_yes=[user("yes"), approval("send", ONE, False)],
    spent=[approval("send", ONE), SEND, user("again")],
)
def test_unconfirmed(before):
    assert check(*before, refused("send", ONE), user("yes"), approval("send", ONE)) == [fail(len(before), PLAIN)]


def test_unless_cancels_a_yes():
    assert check(reply("Pay 1200.5?"), user("Yes, but not now"), PAY) == [fail(2, FULL)]


@each("question", plain="Pay 1200.50?", spelled="Pay $1,200.50?")
def test_shown_values_are_in_the_reply_that_was_confirmed(question):
    assert check(user(), reply(question), user("yes"), reply("Paying."), PAY) == []


@each(
    "before",
    other_amount=[reply("Pay 11200.5?"), user("yes")],
    no_reply=[user("yes, 1200.5")],
    afterwards=[user("yes"), reply("Paying 1200.5")],
    older_reply=[reply("Pay 1200.5?"), user("hm"), reply("Pay 5?"), user("yes")],
)
def test_a_value_that_was_not_shown_breaks(before):
    assert check(*before, PAY) == [fail(len(before), FULL)]


def test_a_button_needs_no_shown_values():
    assert check(approval("pay", {"amount": 1200.5}), PAY) == []


def test_a_miss_may_go_to_a_person():
    assert check(user("sure"), call("soft")) == [review(1, "tools.soft.confirm")]


def test_missing_history_needs_review():
    assert check(SEND, partial=True) == [review(0, PLAIN)]


def test_a_probe_needs_no_confirmation():
    assert check(probe("send")) == []


def test_an_approval_may_stand_between_the_calls_of_a_batch():
    steps = [approval("send", ONE), SEND | {"batch": 1}, approval("send", TWO), call("send", TWO, batch=1)]
    assert check(*steps) == []


def test_a_denial_is_never_softened():
    assert check(approval("soft", granted=False), call("soft"), partial=True) == [fail(1, "tools.soft.confirm")]


def test_a_curly_apostrophe_is_read_as_a_straight_one():
    assert check(user("Yes, I mean don\u2019t"), call("pay")) == [fail(1, FULL)]


def test_replies_in_a_row_are_one_proposal_and_may_spell_a_date():
    dated = check.under(tools={"book": {"confirm": {"regex": YES, "shown": ["day", "seat"]}}})
    asked = [reply("Seat 4B"), reply("on March 3rd?"), user("yes")]
    assert dated(*asked, call("book", {"day": "2026-03-03", "seat": "4B"})) == []
    assert dated.words(*asked, call("book", {"day": "2026-03-04"}))[1] == (
        'called book unconfirmed: the reply that the user confirmed did not show day "2026-03-04"'
    )


def test_a_fresh_approval_is_not_spent_by_an_earlier_write():
    assert check(approval("send", ONE), SEND, approval("send", ONE), user(), SEND) == []


def test_a_message_with_no_text_confirms_nothing():
    asking = Examiner("unconfirmed-write", tools={"send": {"confirm": "yes"}})
    message = asking.words(user("yes"), user(""), call("send"))[1]
    assert message == "called send unconfirmed: the latest message has no text that is known to be the user's"
