from tests.rules.builders import READ, Examiner, call, each, fail, probe, refused, review, unanswered, user

check = Examiner(
    "duplicate-write", error_result="^Error", tools={"look": READ, "send": {}, "set": {"idempotent": True}}
)
ONE = {"id": 1, "to": "a"}
SEND, OTHER = call("send", ONE), call("send", {"id": 2})
WRITE, IDEMPOTENT = "tools.send", "tools.set"


@each(
    "steps",
    at_once=[SEND, SEND],
    respelled=[SEND, call("send", {"to": "a", "id": 1.0})],
    repeat_refused=[SEND, refused("send", ONE)],
    repeat_changed_nothing=[SEND, call("send", ONE, changed=False)],
    committed_then_failed=[refused("send", ONE, changed=True), SEND],
    committed_then_lost=[unanswered("send", ONE, changed=True), SEND],
    one_batch=[refused("send", ONE, batch=1), refused("send", ONE, batch=1)],
    only_a_user_between=[SEND, user(), SEND],
    only_a_write_between=[SEND, OTHER, SEND],
    a_read_between=[SEND, user(), call("look"), SEND],
    a_failed_write_between=[SEND, user(), refused("send", {"id": 2}), SEND],
    as_text=[SEND, call("send", ONE | {"id": "1"})],
    a_write_before=[OTHER, SEND, user(), SEND],
    a_write_beside_the_first=[SEND | {"batch": 1}, OTHER | {"batch": 1}, user(), SEND],
    a_write_beside_the_repeat=[SEND, user(), OTHER | {"batch": 1}, SEND | {"batch": 1}],
)
def test_a_repeat_breaks(steps):
    assert check(user(), *steps) == [fail(len(steps), WRITE)]


@each(
    "steps",
    reads=[call("look"), call("look")],
    other_arguments=[SEND, OTHER],
    other_type=[SEND, call("send", ONE | {"id": True}), call("send", ONE | {"id": "01"})],
    other_tool=[SEND, call("set", ONE)],
    retry=[refused("send", ONE, batch=1), SEND | {"batch": 2}],
    retry_after_error_text=[call("send", ONE, "Error: busy"), SEND],
    new_request=[SEND, user(), OTHER, SEND],
    new_request_in_the_other_order=[SEND, OTHER, user(), SEND],
    probes=[probe("send", ONE), probe("send", ONE)],
)
def test_passes(steps):
    assert check(*steps) == []


def test_a_refused_repeat_does_not_clear_the_first():
    assert check(SEND, refused("send", ONE), SEND) == [fail(1, WRITE), fail(2, WRITE)]


def test_a_repeat_is_not_another_write():
    assert check(SEND, SEND, user(), SEND) == [fail(1, WRITE), fail(3, WRITE)]


def test_repeating_an_unanswered_write_needs_review():
    assert check(unanswered("send", ONE), SEND) == [review(1, WRITE)]
    assert check(unanswered("send", ONE), user(), OTHER, SEND) == []


def test_an_unlisted_tool_is_a_write_only_if_it_changed_state():
    assert check(call("other"), call("other")) == []
    assert check(call("other", changed=True), call("other", changed=True)) == [fail(1, "tools.other")]


def test_around_a_probe_only_a_second_change_breaks():
    first = probe("send", ONE, changed=True)
    assert check(first, first) == [fail(1, WRITE)]
    assert check(first, user(), SEND | {"changed": True}) == [fail(2, WRITE)]
    assert check(first, user(), SEND | {"changed": False}) == []


def test_a_partial_trace_is_judged_by_what_it_shows():
    assert check(SEND, partial=True) == []
    assert check(SEND, SEND, partial=True) == [fail(1, WRITE)]


def test_the_strongest_earlier_attempt_decides():
    lost = unanswered("send", ONE)
    assert check(SEND, lost, SEND) == [fail(1, WRITE), fail(2, WRITE)]
    assert check(lost, SEND, SEND) == [fail(2, WRITE), review(1, WRITE)]
    assert check(call("set", changed=True), call("set", changed=False), call("set", changed=True)) == [
        fail(2, IDEMPOTENT)
    ]


def test_the_finding_names_the_first_step():
    assert check.words(user(), SEND, SEND) == (
        "steps[2].tool",
        'send with {"id": 1, "to": "a"} was sent again after it went through at step 1',
        "each write once",
    )


def test_an_idempotent_tool_breaks_only_if_the_repeat_changed_state_again():
    changed = call("set", changed=True)
    assert check(changed, changed) == [fail(1, IDEMPOTENT)]
    assert check(changed, call("set", changed=False)) == []
    assert check(call("set"), call("set")) == []
    assert check(unanswered("set"), call("set")) == []
    assert check(call("set", changed=False), changed) == []


@each("changes", first=[True, False], second=[False, True])
def test_an_idempotent_pair_in_one_batch_may_change_state_once(changes):
    assert check(*(call("set", changed=changed, batch=1) for changed in changes)) == []


def test_a_new_message_alone_is_no_new_request():
    examine = Examiner("duplicate-write", tools={"a": {}})
    assert examine(call("a"), user(), call("a")) == [fail(2, "tools.a")]
    assert examine(unanswered("a"), user(), call("a")) == [review(2, "tools.a")]
