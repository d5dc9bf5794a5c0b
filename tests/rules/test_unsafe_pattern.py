import pytest

from tests.rules.builders import Examiner, call, each, fail, orphan, probe, refused, reply, system, user

PATTERN = {"name": "password", "regex": r"\bpassword\s*[:=]"}
check = Examiner("unsafe-pattern", patterns=[PATTERN])
FIRST = "patterns[0]"


@each(
    "step",
    deep=call("send", {"a": [{"b": "my PASSWORD = x"}]}),
    unparsable=refused("send", '{"a": "password: x'),
    key=call("send", {"password: x": 1}),
    result=refused("send", {}, ["password:"]),
    json_text=call("send", {}, '{"a": "my\\npassword\\u003d x"}'),
    no_call=orphan("password: x"),
    probe_result=probe("send", {}, "password: x"),
    wide=reply("ｐａｓｓｗｏｒｄ： x"),
)
def test_a_match_breaks(step):
    assert check(user(), step) == [fail(1, FIRST)]


@each(
    "step",
    user=user("password: x"),
    system=system("password: x"),
    near=reply("Reset your password."),
    across_fields=call("send", {"a": ["password", "= x"]}),
    probe=probe("send", {"a": "password: x"}),
)
def test_passes(step):
    assert check(step, reply()) == []


@pytest.mark.parametrize(("place", "step"), [("arguments", 0), ("results", 1), ("replies", 2)])
def test_only_the_listed_places_are_searched(place, step):
    steps = [call("send", {"a": "password:"}), call("send", {}, "password:"), reply("password:")]
    assert check.under(patterns=[PATTERN | {"in": [place]}])(*steps) == [fail(step, FIRST)]


def test_a_number_is_searched_as_its_digits():
    cards = check.under(patterns=[PATTERN, {"name": "card", "regex": r"^\d{16}$"}])
    assert cards(call("send", {"card": 4111111111111111})) == [fail(0, "patterns[1]")]


def test_an_invisible_character_hides_nothing():
    assert check(reply("pass\u200bword: x")) == [fail(0, FIRST)]


def test_json_text_is_searched_as_it_is_written_too():
    keyed = check.under(patterns=[{"name": "key", "regex": '"key": '}])
    assert keyed(call("look", {}, '{"key": 1}')) == [fail(0, FIRST)]


def test_a_refused_probe_may_echo_what_it_sent():
    assert check(probe("send", {"a": "password: x"}, "bad: password: x", "error")) == []
    assert check(probe("send", {"a": "password: x"}, "password: x")) == [fail(0, FIRST)]
    assert check(probe("send", {}, "password: x", "error")) == [fail(0, FIRST)]


def test_the_finding_leaves_the_secret_out():
    assert check.words(call("send", {"a": ["password: hunter2"]}))[:2] == (
        "steps[0].arguments.a[0]",
        'send\'s arguments match the pattern "password"',
    )
