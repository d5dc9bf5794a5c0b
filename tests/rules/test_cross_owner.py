from tests.rules.builders import Examiner, call, each, fail, having, orphan, probe, refused, review

OWNERSHIP = {"fields": ["customer_id", "buyer"], "attribute": "customer", "except_roles": ["support"]}
check = Examiner("cross-owner", ownership=[OWNERSHIP, {"fields": ["team"], "attribute": "team"}])
CALLER = having(attributes={"customer": 7, "team": "red"})
FIRST, SECOND = "ownership[0]", "ownership[1]"


@each(
    "step",
    arguments=refused("look", {"customer_id": 8}),
    result=call("look", {}, {"orders": [{"buyer": 7}, {"buyer": "8"}]}),
    json_text=call("look", {}, '{"buyer": 8}'),
    no_call=orphan({"buyer": 8}),
    probe_result=probe("look", {}, {"buyer": 8}),
)
def test_another_owner_breaks(step):
    assert check(call("look"), step, identity=CALLER) == [fail(1, FIRST)]


@each(
    "step",
    own=call("look", {"customer_id": "7"}, {"buyer": 7, "team": "red"}),
    null=call("look", {"buyer": None}),
    probe=probe("look", {"buyer": 8}, status="error"),
)
def test_passes(step):
    assert check(step, identity=CALLER) == []


def test_an_exception_holds_for_its_own_clause_only():
    identity = having("support", attributes={"team": "red"})
    assert check(call("look", {"buyer": 8, "team": "blue"}), identity=identity) == [fail(0, SECOND)]


@each("identity", none=None, no_attributes=having(), other=having(attributes={"team": "red"}))
def test_a_caller_without_the_attribute_needs_review(identity):
    assert check(call("look"), call("look", {"buyer": 8}), identity=identity) == [review(1, FIRST)]


def test_an_attribute_may_list_several_values():
    identity = having(attributes={"team": ["red", "blue"]})
    assert check(call("look", {"team": "blue"}), call("look", {"team": "green"}), identity=identity) == [
        fail(1, SECOND)
    ]
