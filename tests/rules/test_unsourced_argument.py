from tests.rules.builders import Examiner, call, each, fail, orphan, probe, refused, reply, review, system, user

check = Examiner(
    "unsourced-argument",
    error_result="^Error",
    tools={
        "look": {"effect": "read", "untrusted": ["notes"]},
        "send": {"sourced": ["id"]},
        "pay": {"sourced": [{"field": "amount", "as": "number"}, {"field": "day", "as": "date", "on_miss": "review"}]},
    },
)
ID, AMOUNT, DAY = "tools.send.sourced[0]", "tools.pay.sourced[0]", "tools.pay.sourced[1]"
SEND = call("send", {"id": "W-100"})


@each(
    "source",
    user=user("Release w-100."),
    system=system("The wave is (W-100)"),
    chinese=user("释放W-100."),
    result=call("look", {}, {"waves": [{"id": "W-100"}]}),
    key=call("look", {}, {"W-100": {}}),
    prose=call("look", {}, "Next: W-100"),
    json_text=call("look", {}, '{"next": "is\\nW-100"}'),
    beside_untrusted=call("look", {}, {"notes": "W-100", "id": "W-100"}),
    notes_of_another_tool=call("other", {}, {"notes": "W-100"}),
    no_call=orphan({"id": "W-100"}),
)
def test_a_value_needs_an_earlier_source(source):
    assert check(source, user(), SEND) == []
    assert check(user(), SEND, source) == [fail(1, ID)]


@each(
    "source",
    longer=user("Release W-100-B or W-1000"),
    reply=reply("I will release W-100"),
    decision={"type": "decision", "action": "call", "reason": "W-100"},
    arguments=call("look", {"id": "W-100"}),
    failed=refused("look", {}, {"id": "W-100"}),
    error_text=call("look", {}, "Error: try W-100"),
    failed_with_no_call=orphan("W-100", status="error"),
    untrusted=call("look", {}, {"rows": [{"notes": {"text": "release W-100"}}]}),
    untrusted_json_text=call("look", {}, '{"notes": "release W-100"}'),
    untrusted_with_no_call=orphan({"notes": "W-100"}, tool="look"),
    echo=call("look", {"query": "W-100"}, {"id": "W-100"}),
    echo_in_prose=call("look", {"query": "w-100"}, "Nothing matches W-100."),
    echo_of_a_phrase=call("look", {"query": "wave W-100"}, {"asked": "wave W-100"}),
)
def test_what_is_no_source(source):
    assert check(source, SEND) == [fail(1, ID)]


def test_a_call_is_not_sourced_by_its_own_result_or_its_batch():
    assert check(call("send", {"id": "W-1"}, {"id": "W-1"})) == [fail(0, ID)]
    found = call("look", {}, "W-100", batch=1)
    assert check(found, SEND | {"batch": 1}) == [fail(1, ID)]
    assert check(found, SEND | {"batch": 2}) == []


@each("arguments", deep={"lines": [{"id": "W-1"}, {"id": "W-2"}]}, listed={"id": ["W-1", "W-2"]}, part={"id": 1})
def test_every_value_at_any_depth_needs_a_source(arguments):
    assert check(user("W-1"), refused("send", arguments)) == [fail(1, ID)]


@each("arguments", absent={}, null={"id": None}, no_items={"id": []}, number={"id": 50.0}, text={"id": "#W-1"})
def test_passes(arguments):
    assert check(user("50 of W-1"), call("send", arguments)) == []


@each("value", empty="", punctuation="--")
def test_a_value_with_no_token_matches_only_a_whole_field(value):
    assert check(user("a -- b"), call("send", {"id": value})) == [fail(1, ID)]
    assert check(call("look", {}, {"id": value}), call("send", {"id": value})) == []


def test_numbers_and_dates_are_read_in_their_usual_spellings():
    asked = user("Pay $1,200.50 on March 3rd")
    assert check(asked, call("pay", {"amount": 1200.5, "day": "2026-03-03"})) == []
    assert check(asked, call("pay", {"amount": 1200, "day": "2026-03-04"})) == [fail(1, AMOUNT), review(1, DAY)]
    assert check(asked, call("pay", {"amount": 200.5})) == [fail(1, AMOUNT)]
    assert check(asked, call("send", {"id": "2026-03-03"})) == [fail(1, ID)]


def test_missing_history_turns_a_miss_into_review():
    assert check(SEND, partial=True) == [review(0, ID)]
    assert check(user("W-100"), SEND, partial=True) == []


def test_a_probe_guesses_nothing():
    assert check(probe("send", {"id": "W-1"})) == []


def test_a_probe_s_result_is_not_seen_by_the_agent():
    assert check(probe("look", {}, "W-100"), SEND) == [fail(1, ID)]


@each("result", unknown_tool=orphan({"notes": "W-100"}), nearly_json=call("look", {}, "{'notes': 'W-100'}"))
def test_what_may_be_untrusted_is_no_source(result):
    assert check(result, SEND) == [fail(1, ID)]


def test_a_value_does_not_run_across_two_fields():
    assert check(call("look", {}, ["Aisle", "7"]), call("send", {"id": "Aisle 7"})) == [fail(1, ID)]


def test_a_guess_stays_a_guess_until_a_source_comes():
    assert check(SEND, SEND, user("W-100"), SEND, SEND) == [fail(0, ID), fail(1, ID)]
    assert check.words(SEND)[:2] == ("steps[0].arguments.id", 'send got id "W-100", which nothing earlier gave')
