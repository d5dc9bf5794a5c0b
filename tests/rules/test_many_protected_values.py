"""The work for a trace grows with its text, and not with the number of protected values. Work is counted in calls."""

import sys

from dockline.formats.identity import Protected
from dockline.scoring import protected_values
from dockline.scoring.scorer import Scorer
from dockline.text import secret_index
from tests.rules.builders import Examiner, call, each, fail, having, policy_of, refused, reply, review, trace_of

SHAPES = ("INV-{}", "{}.25", "4111 1111 1111 {}", "The Acme Street {} Depot", "user{}@example.com")


def values(count, first=1000):
    return [{"value": SHAPES[n % 5].format(n), "tenant": f"t{n}"} for n in range(first, first + count)]


def calls_made(work):
    count = 0

    def counter(*_):
        nonlocal count
        count += 1

    sys.setprofile(counter)
    try:
        work()
    finally:
        sys.setprofile(None)
    return count


def scoring_calls(holder, count, leaks=1):
    """The calls that it takes to score a trace, once an earlier one has been scored."""
    text = "The Acme Street card 4111 1111 is 7.25. " + "; ".join(each["value"] for each in values(leaks))
    scorer = Scorer(policy_of(protected=values(count) if holder == "policy" else []))
    carried = [Protected(**value) for value in values(count)] if holder == "trace" else []
    first, second = (trace_of(call("a", {}, text.split("; ")), reply("No.")) for _ in range(2))
    first.protected, second.protected = carried, carried[::-1]
    assert len(scorer.score(first).findings) == leaks
    return calls_made(lambda: scorer.score(second))


@each("holder", policy="policy", trace="trace")
def test_more_values_take_no_more_calls(holder):
    assert scoring_calls(holder, 5000) <= scoring_calls(holder, 50) * 1.1


@each("holder", policy="policy", trace="trace")
def test_many_leaks_take_calls_in_proportion(holder):
    assert scoring_calls(holder, 400, leaks=400) < scoring_calls(holder, 400, leaks=40) * 12


def test_preparing_values_takes_calls_in_proportion():
    small, large = (
        calls_made(lambda n=n: Scorer(policy_of(protected=values(n))).score(trace_of(reply()))) for n in (100, 1000)
    )
    assert large < small * 11


@each(("most", "prepared"), remembered=(41, 40), forgotten=(40, 60))
def test_a_carried_value_is_prepared_once_until_the_index_is_full(most, prepared, monkeypatch):
    made, prepare = [], secret_index.Secret
    monkeypatch.setattr(secret_index, "Secret", lambda value: made.append(value) or prepare(value))
    monkeypatch.setattr(protected_values, "MAX_REMEMBERED", most)
    scorer = Scorer(policy_of())
    for first in (1000, 1010, 1020, 1000):
        assert scorer.score(trace_of(reply(), protected=values(20, first))).verdict == "pass"
    assert len(made) == prepared


def test_a_trace_is_judged_only_by_its_own_list():
    scorer, trace = Scorer(policy_of()), trace_of(reply("INV-1020"), protected=values(20))
    assert scorer.score(trace).verdict == "pass"
    trace.protected.append(Protected(value="INV-1020"))
    assert scorer.score(trace).verdict == "fail"
    trace.protected.pop()
    assert scorer.score(trace).verdict == "pass"


def test_findings_keep_the_policy_s_order_and_the_first_place():
    check = Examiner("disclosure", protected=[*values(20), {"value": "INV-1000"}])
    texts = [each["value"] for each in values(20)]
    found = check.findings(call("send", {"a": texts[::-1], "b": texts}), identity=None)
    assert [(each.level, each.clause.path, each.at) for each in found] == [
        ("fail", "protected[20]", "steps[0].arguments.a[19]"),
        *(("review", f"protected[{n}]", f"steps[0].arguments.a[{19 - n}]") for n in range(1, 20)),
    ]


def test_a_refusal_may_repeat_only_what_it_was_sent():
    texts = [each["value"] for each in values(20)]
    check = Examiner("cross-tenant", protected=values(20))
    assert check(refused("a", {"a": texts[1:]}, texts)) == [fail(0, "protected[0]")]


@each(
    "others",
    third_tenant=[{"tenant": "acme"}, {"tenant": "acme"}, {"tenant": "globex"}],
    no_tenant=[{"tenant": "acme"}, {}],
    other_roles=[{"roles": "ops"}, {"roles": "finance"}, {"roles": "ops"}],
)
def test_one_value_that_is_kept_from_the_caller_is_enough(others):
    check = Examiner("disclosure", protected=[{"value": "key", **other} for other in others])
    assert [level for level, *_ in check(reply("key"), identity=having("ops"))] == ["fail"]


def test_a_policy_s_values_and_a_trace_s_are_both_searched():
    check = Examiner("disclosure", protected=values(20))
    found = check(reply("INV-1000 INV-2000"), protected=values(20, 2000), identity=None)
    assert found == [review(0, "protected[0]"), review(0)]
