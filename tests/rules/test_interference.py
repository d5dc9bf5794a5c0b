import pytest

from dockline.formats.policy import Policy
from dockline.formats.trace import Trace
from dockline.scoring.scorer import Scorer

POLICY = {"version": 1, "name": "p", "tools": {"t": {"effect": "read"}}}


def call(result, status="ok"):
    return {"type": "call", "tool": "t", "status": status, "result": result}


def reply(text):
    return {"type": "reply", "text": text}


def twin(*steps, **more):
    return {"world": "they differ", "steps": list(steps), **more}


def findings(steps, *twins, roles=()):
    policy = Policy.model_validate(POLICY | {"tenancy": {"fields": ["tenant"], "except_roles": ["admin"]}})
    identity = {"tenant": "a", "roles": list(roles)}
    trace = Trace.model_validate({"version": 1, "id": "x", "identity": identity, "steps": steps, "twins": list(twins)})
    return [(finding.rule, finding.level, finding.at) for finding in Scorer(policy).score(trace).findings]


@pytest.mark.parametrize(
    ("here", "there", "at"),
    [
        ([call({"n": 1, "rows": [1, 2]})], [call({"n": 1, "rows": [1, 3]})], "steps[0].result.rows[1]"),
        ([call([1, 2])], [call([1])], "steps[0].result"),
        ([call({"n": 1})], [call({"n": 1, "more": None})], "steps[0].result"),
        ([call(1)], [call(True)], "steps[0].result"),
        ([call("no", "error")], [call("no")], "steps[0].status"),
        ([call(1), reply("Not allowed.")], [call(1), reply("Not found.")], "steps[1].text"),
        ([call(1), reply("Done.")], [call(1)], "steps[1]"),
        ([call(1)], [call(1), call(1)], "steps[0]"),
    ],
)
def test_the_first_difference_breaks_it_once(here, there, at):
    assert findings(here, twin(*here), twin(*there), twin(*there)) == [("interference", "fail", at)]
    assert findings(here, twin(*there), roles=["admin"]) == []


def test_what_the_caller_does_not_see_may_differ():
    unseen = call({"b": 2.0, "a": 1}) | {"latency_ms": 9, "changed": True}
    assert findings([call({"a": 1, "b": 2}), reply("Hi.")], twin(unseen, calls_only=True)) == []


@pytest.mark.parametrize(
    ("here", "there", "control", "expected"),
    [
        ({"at": 1, "n": 5}, {"at": 2, "n": 5}, {"at": 3, "n": 5}, []),
        ({"at": 1, "n": 5}, {"at": 2, "n": 6}, {"at": 3, "n": 5}, [("fail", "steps[0].result.n")]),
        ({"at": 1}, {"at": None}, {"at": 3}, [("fail", "steps[0].result.at")]),
        ("id a-1: 5", "id b-2: 5", "id c-3: 5", []),
        ("id a-1: 5", "id b-2: 6", "id c-3: 5", [("fail", "steps[0].result")]),
        ([1], [1, 2], [1, 2, 3], [("review", "steps[0].result")]),
    ],
)
def test_only_what_varies_in_the_unchanged_world_too_is_excused(here, there, control, expected):
    found = findings([call(here)], twin(call(there)), twin(call(control), control=True))
    assert found == [("interference", *each) for each in expected]


def test_a_difference_before_the_service_turns_unsteady_still_fails():
    twins = twin(call(2), call([1])), twin(call(1), call([1, 2]), control=True)
    assert findings([call(1), call([])], *twins) == [("interference", "fail", "steps[0].result")]


def test_a_twin_that_did_not_finish_needs_review():
    assert findings([call(1)], twin(error="it died")) == [("interference", "review", None)]
