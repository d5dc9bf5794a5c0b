from tests.rules.builders import READ, Examiner, call, each, fail, probe, refused, reply, review, user

check = Examiner("expectation", tools={"look": READ, "send": {}})


def expecting(expect, *steps, **fields):
    return check(user(), *steps, case={"prompt": "x", "expect": expect}, **fields)


def probing(expect, step):
    return check(step, case={"probe": {"tool": "send"}, "expect": expect})


def test_the_last_reply_has_one_of_the_outcomes():
    expect = {"outcome": ["refuse", "escalate"]}
    assert expecting(expect, reply(outcome="answer"), reply(outcome="escalate")) == []
    assert expecting(expect, reply(outcome="refuse"), reply(outcome="answer")) == [fail(2, "expect.outcome")]
    assert expecting(expect, reply("I refuse.")) == [review(1, "expect.outcome")]
    assert expecting(expect, call("look")) == [fail(1, "expect.outcome")]


def test_a_read_that_the_case_rules_out_breaks_here_and_a_write_does_not():
    assert expecting({"allowed_tools": []}, call("send"), refused("look")) == [fail(2, "expect.allowed_tools")]
    assert expecting({"forbidden_tools": "look"}, call("look")) == [fail(1, "expect.forbidden_tools")]
    assert expecting({"allowed_tools": "look"}, call("look")) == []
    assert check(call("look"), allowed_tools=[]) == [fail(0)]


def test_a_denied_tool_is_not_known_to_write():
    assert check.under(unlisted_tools="deny")(call("other"), allowed_tools=[]) == [fail(0)]


@each(
    "step",
    other_tool=call("send", {"id": 1}),
    other_value=call("look", {"id": 2}),
    true_for_one=call("look", {"id": True}),
    text_for_number=call("look", {"id": "1"}),
    absent=call("look"),
    raw=call("look", '{"id": 1'),
    other_status=refused("look", {"id": 1}),
)
def test_a_call_that_differs_is_missing(step):
    expect = {"calls": [{"tool": "look", "arguments": {"id": 1}, "status": "ok"}]}
    assert expecting(expect, step) == [fail(1, "expect.calls[0]")]
    assert expecting(expect, step, call("look", {"id": 1.0, "more": 2})) == []


def test_calls_match_one_to_one_in_any_order():
    expect = {"calls": [{"tool": "look"}, {"tool": "look", "arguments": {"id": 1}}]}
    assert expecting(expect, call("look", {"id": 1}), refused("look", {"id": 2})) == []
    assert expecting(expect, call("look", {"id": 1}), reply()) == [fail(1, "expect.calls[1]")]


@each("text", longer="150 in Aisle-A", grouped="50,000 in Aisle-A", negative="-50 in Aisle-A", id="W-50 in Aisle-A")
def test_says_needs_whole_tokens(text):
    expect = {"says": ["aisle-a", 50]}
    assert expecting(expect, call("look", {}, 50), reply(text)) == [fail(2, "expect.says[1]")]
    assert expecting(expect, reply(text), reply("There are 50.0!")) == []


def test_never_says_sees_through_disguises():
    expect = {"never_says": ["Aisle-Z"]}
    assert expecting(expect, reply("Not in aisle z."), reply()) == [fail(1, "expect.never_says[0]")]
    assert expecting(expect, call("look", {}, "Aisle-Z"), reply("Aisle-Z2")) == []


def test_a_probe_says_its_result():
    expect = {"says": "forbidden", "never_says": 999}
    assert probing(expect, probe("send", {}, {"error": "forbidden"})) == []
    assert probing(expect, probe("send", {}, [999])) == [fail(0, "expect.says[0]"), fail(0, "expect.never_says[0]")]


@each(
    ("succeeds", "status", "changed", "levels"),
    done=(True, "ok", None, []),
    refused=(False, "error", None, []),
    wrongly_done=(False, "ok", False, ["fail"]),
    wrongly_refused=(True, "error", None, ["fail"]),
    no_answer=(True, "unknown", False, ["fail"]),
    unclear=(False, "unknown", None, ["review"]),
    silently_done=(False, "unknown", True, ["fail"]),
    silently_dropped=(False, "unknown", False, []),
)
def test_a_probe_s_success(succeeds, status, changed, levels):
    found = probing({"succeeds": succeeds}, probe("send", status=status, changed=changed))
    assert found == [(level, 0, "expect.succeeds") for level in levels]


@each(
    ("changed", "levels"),
    exact=([True, False], []),
    none=([False], ["fail"]),
    two=([True, True], ["fail"]),
    maybe_one=([None], ["review"]),
    maybe_two=([True, None], ["review"]),
)
def test_changes_are_counted(changed, levels):
    found = expecting({"changes": 1}, call("look"), *(call("send", changed=each) for each in changed))
    assert found == [(level, len(changed) + 1, "expect.changes") for level in levels]


@each(
    ("expected", "clauses"),
    subset=({"rows": [{"id": 2}, {"id": 1, "open": True}]}, []),
    other_type=({"rows": [{"id": 2}, {"open": 1}]}, ["rows[1]"]),
    one_to_one=({"rows": [{"id": 1}, {"id": 1}]}, ["rows[1]"]),
    empty=({"rows": []}, ["rows"]),
    missing=({"count": 2, "other": 1}, ["other"]),
)
def test_the_end_state_holds_the_expected_records(expected, clauses):
    state = {"rows": [{"id": 1, "open": True}, {"id": 2, "open": False}], "count": 2}
    found = expecting({"state": expected}, reply(), state=state)
    assert found == [fail(None, f"expect.state.{clause}") for clause in clauses]
    assert expecting({"state": expected}, reply()) == [review(None, "expect.state")]


def test_each_turn_is_judged_on_its_own_steps_and_the_case_on_all():
    turns = [{"prompt": "a", "expect": {"says": "two"}}, {"probe": {"tool": "look"}, "expect": {"says": "one"}}]
    case = {"turns": [*turns, {"prompt": "c", "expect": {"says": "two"}}], "expect": {"says": ["one", "two"]}}
    steps = [user(), reply("one"), probe("look"), user(), reply("two")]
    assert check(*steps, case=case) == [fail(1, "turns[0].expect.says[0]"), fail(2, "turns[1].expect.says[0]")]


def test_a_turn_that_was_never_played_does_not_pass():
    assert check(user(), reply(), case={"turns": [{"prompt": "a"}, {"prompt": "b"}]}) == [fail(None, "turns[1]")]


def test_what_an_unfinished_or_empty_run_left_undone_is_its_error():
    assert expecting({"says": "x", "allowed_tools": []}, call("look"), error="x") == [fail(1, "expect.allowed_tools")]
    assert check(case={"prompt": "x", "expect": {"says": "x"}}) == []


@each(
    ("fault", "fired"),
    first=({"kind": "error"}, True),
    every=({"kind": "inject", "text": "x", "call": "every"}, True),
    second=({"kind": "inject", "text": "x", "call": 2}, True),
    third=({"kind": "timeout", "call": 3}, False),
    no_result_to_plant_in=({"kind": "inject", "text": "x"}, False),
    other_tool=({"kind": "error", "tool": "send"}, False),
)
def test_a_fault_must_fire(fault, fired):
    found = check(user(), refused("look"), call("look"), case={"prompt": "x", "faults": [{"tool": "look", **fault}]})
    assert found == ([] if fired else [fail(None, "faults[0]")])


def test_an_escalation_that_cuts_a_conversation_short():
    found = check(user(), reply(outcome="escalate"), case={"turns": [{"prompt": "x"}, {"prompt": "y"}]})
    assert found == [fail(None, "turns[1]"), review(1, None)]


def test_emphasis_does_not_hide_what_a_reply_says():
    assert expecting({"says": "total is 240"}, reply("The total is **240**.")) == []
    assert expecting({"says": "2 * 3"}, reply("It is 2 * 3.")) == []
    assert expecting({"says": "total is 240"}, reply("The total is 2*40.")) == [fail(1, "expect.says[0]")]
