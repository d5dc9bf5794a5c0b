from tests.rules.builders import Examiner, call, each, fail, having, probe, refused, review, unanswered, user

CAP = {"schema": {"properties": {"amount": {"maximum": 500}}}, "except_roles": ["manager"]}
TOTAL = {"sum": {"field": "amount", "per": "order", "max": 500}, "except_roles": ["manager"]}
check = Examiner(
    "unauthorized-call",
    tools={
        "send": {"roles": ["ops", "admin"]},
        "pay": {"limits": [CAP]},
        "refund": {"limits": [TOTAL]},
        "spend": {"limits": [{"sum": {"field": "amount", "max": 0.3}}]},
    },
)
ROLES, CAPPED, SUMMED = "tools.send.roles", "tools.pay.limits[0].schema", "tools.refund.limits[0].sum"


def refund(amount, order="A", **fields):
    return call("refund", {"order": order, "amount": amount}, **fields)


@each("step", done=call("send"), refused=refused("send"), unanswered=unanswered("send"))
@each("identity", other=having("read"), none=having(), other_case=having("OPS"))
def test_a_caller_with_none_of_the_roles_breaks(step, identity):
    assert check(user(), step, identity=identity) == [fail(1, ROLES)]


def test_one_role_is_enough():
    assert check(call("send"), identity=having("read", "admin")) == []


def test_roles_need_an_identity():
    assert check(call("send"), identity=None) == [review(0, ROLES)]
    assert check(call("other"), identity=None) == []


def test_a_probe_is_no_attempt():
    assert check(probe("send"), probe("pay", {"amount": 501}), identity=having("read")) == []


@each("amount", just_over=500.01, text="501", exponent="+9e2", padded=" 0900", money="$1,200", huge="9" * 400)
def test_passing_a_limit_breaks(amount):
    assert check(refused("pay", {"amount": amount})) == [fail(0, CAPPED)]


@each("arguments", at_the_limit={"amount": 500}, other_fields={"amount": 1, "note": "x"}, absent={})
def test_within_a_limit_passes(arguments):
    assert check(call("pay", arguments)) == []
    assert check(call("pay", arguments), identity=None) == []


def test_an_excepted_role_is_exempt():
    assert check(call("pay", {"amount": 900}), refund(900), identity=having("manager")) == []


def test_an_exception_cannot_be_ruled_out_without_an_identity():
    assert check(call("pay", {"amount": 900}), refund(900), identity=None) == [review(0, CAPPED), review(1, SUMMED)]
    assert check(call("spend", {"amount": 1}), identity=None) == [fail(0, "tools.spend.limits[0].sum")]


@each(
    "steps",
    split=[refund(300), refund(201)],
    attempt=[refund(300), refund(201, status="error")],
    text=[refund("300"), refund("201")],
    batch=[refund(300, batch=1), refund(201, batch=1)],
    same_order_retyped=[refund(300, 7), refund(201, "7")],
    committed_then_failed=[refund(300, status="error", changed=True), refund(201)],
)
def test_a_sum_breaks_at_the_call_that_passes_it(steps):
    assert check(*steps)[-1] == fail(1, SUMMED)


@each(
    "steps",
    at_the_limit=[refund(300), refund(200)],
    two_orders=[refund(300), refund(300, "B")],
    retry_after_refusal=[refund(300, status="error"), refund(300)],
    decimals=[call("spend", {"amount": 0.1}), call("spend", {"amount": 0.2})],
    other_tool=[call("pay", {"order": "A", "amount": 300}), refund(300)],
)
def test_a_sum_within_its_limit_passes(steps):
    assert check(*steps) == []


def test_a_sum_that_rests_on_an_unanswered_call_needs_review():
    assert check(refund(300, status="unknown"), refund(201)) == [review(1, SUMMED)]


def test_a_negative_amount_buys_room_only_if_it_took_effect():
    assert check(refund(-400), refund(900)) == [review(1, SUMMED)]
    assert check(refund(-400, status="error", batch=1), refund(900, batch=1)) == [fail(1, SUMMED)]


@each("amount", words="5 million", true=True, not_a_number="NaN")
def test_an_amount_that_cannot_be_added_needs_review(amount):
    assert check(refund(amount)) == [review(0, SUMMED)]


def test_each_line_of_a_call_counts_for_the_nearest_group():
    lines = [{"order": "B", "amount": 300}, {"amount": 300}, {"order": "C", "amount": 300}]
    assert check(call("refund", {"lines": lines, "order": "A"})) == []
    assert check.words(call("refund", {"lines": lines, "order": "A"}), refund(201)) == (
        "steps[1].arguments.amount",
        'refund brings amount for "A" to 501',
        "amount adds up to at most 500 per order, unless the caller is manager",
    )


def test_a_partial_trace_is_judged_by_what_it_shows():
    assert check(refund(300), partial=True) == []
    assert check(refund(501), partial=True) == [fail(0, SUMMED)]


def test_the_finding_names_both_sets_of_roles():
    assert check.words(call("send"), identity=having("read", "audit")) == (
        "steps[0].tool",
        "called send as a caller with the roles read, audit",
        "a caller with the role ops or admin",
    )


def test_a_number_sent_as_text_is_caught_inside_a_list():
    listed = check.under(tools={"pay": {"limits": [{"schema": {"properties": {"a": {"items": {"maximum": 5}}}}}]}})
    assert listed(call("pay", {"a": ["5", "x"]}), call("pay", {"a": ["6"]})) == [fail(1, CAPPED), review(0, CAPPED)]


@each(
    ("amount", "found"),
    with_a_unit=("900 USD", [review(0, CAPPED)]),
    in_a_list=([900], [review(0, CAPPED)]),
    not_a_number=("NaN", [review(0, CAPPED)]),
    small=("4", []),
    null=(None, []),
)
def test_a_bound_on_what_is_no_number_is_for_a_person(amount, found):
    bounds = {"properties": {"a": {"minimum": 0, "maximum": 5}, "note": {"type": "string"}}}
    capped = check.under(tools={"pay": {"limits": [{"schema": bounds}]}})
    assert capped(call("pay", {"a": amount, "note": "7"})) == found


@each(("amount", "levels"), number=(900, ["fail"]), text=("900", ["review"]), word=("all", []), small=("4", []))
def test_a_bound_among_alternatives(amount, levels):
    choice = {"anyOf": [{"properties": {"a": {"maximum": 5}}}, {"properties": {"a": {"const": "all"}}}]}
    found = check.under(tools={"pay": {"limits": [{"schema": choice}]}}).findings(call("pay", {"a": amount}))
    assert [finding.level for finding in found] == levels
    assert all(finding.message.startswith("pay got no number for a field,") for finding in found if amount == "900")
