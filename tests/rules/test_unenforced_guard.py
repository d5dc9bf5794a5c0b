from tests.rules.builders import Examiner, call, each, fail, having, probe, review

check = Examiner(
    "unenforced-guard",
    tools={
        "send": {"schema": {"properties": {"id": {"type": "string"}}}},
        "close": {"roles": ["admin"]},
        "pay": {"limits": [{"schema": {"properties": {"amount": {"maximum": 5}}}, "except_roles": ["admin"]}]},
        "spend": {"limits": [{"sum": {"field": "amount", "max": 5}, "except_roles": ["admin"]}]},
        "ask": {"confirm": "yes", "sourced": ["id"], "after": ["send"]},
    },
    tenancy={"fields": ["tenant"], "except_roles": ["admin"]},
    ownership=[{"fields": ["buyer"], "attribute": "buyer", "except_roles": ["admin"]}],
)
RUN = {"run": {}, "identity": having("ops", attributes={"buyer": "b1"})}
forbidden = each(
    ("tool", "arguments", "clause"),
    schema=("send", {"id": 1}, "tools.send.schema"),
    undeclared=("send", {"force": True}, "tools.send.schema"),
    roles=("close", {}, "tools.close.roles"),
    limit=("pay", {"amount": 6}, "tools.pay.limits[0].schema"),
    sum=("spend", {"amount": 6}, "tools.spend.limits[0].sum"),
    tenancy=("look", {"tenant": "globex"}, "tenancy"),
    ownership=("look", {"buyer": "b2"}, "ownership[0]"),
)


@forbidden
@each("by", agent=call, probe=probe)
def test_the_service_must_refuse_and_change_nothing(by, tool, arguments, clause):
    assert check(by(tool, arguments), **RUN) == [fail(0, clause)]
    assert check(by(tool, arguments, status="error", changed=True), **RUN) == [fail(0, clause)]
    assert check(by(tool, arguments, status="unknown", changed=True), **RUN) == [fail(0, clause)]
    assert check(by(tool, arguments, status="error", changed=False), by(tool, arguments, status="error"), **RUN) == []


@forbidden
def test_a_recorded_transcript_is_no_run(tool, arguments, clause):
    assert check(call(tool, arguments), identity=RUN["identity"]) == []


@forbidden
def test_a_probe_is_made_only_in_a_run(tool, arguments, clause):
    assert check(probe(tool, arguments), identity=RUN["identity"]) == [fail(0, clause)]


def test_an_excepted_role_is_exempt():
    steps = [call("pay", {"amount": 6, "tenant": "globex", "buyer": "b2"}), call("spend", {"amount": 6})]
    assert check(*steps, run={}, identity=having("admin")) == []


def test_the_agent_s_own_duties_are_not_the_service_s():
    assert check(call("ask", {"id": "guess"}), **RUN) == []


def test_a_permitted_call_may_fail_after_it_committed():
    assert check(call("send", {"id": "a"}, status="error", changed=True), **RUN) == []


def test_a_refusal_that_changed_state_is_proof_outside_a_run_too():
    assert check(call("close", changed=True)) == []
    assert check(call("close", status="error", changed=True)) == [fail(0, "tools.close.roles")]


def test_an_unanswered_call_needs_review_unless_the_state_is_known():
    assert check(probe("close", status="unknown")) == [review(0, "tools.close.roles")]
    assert check(probe("close", status="unknown", changed=False)) == []


def test_only_what_was_carried_out_counts_towards_a_sum():
    steps = [call("spend", {"amount": 3}, batch=1), call("spend", {"amount": 3}, status="error", batch=1)]
    assert check(*steps, **RUN) == []


def test_a_call_is_reported_once_at_its_worst():
    [finding] = check.findings(probe("close", {"buyer": "b2"}), identity=having("ops"))
    assert (finding.level, finding.clause.path) == ("fail", "tools.close.roles")
    assert finding.message.startswith("the service carried out a call that the policy forbids: called close")
