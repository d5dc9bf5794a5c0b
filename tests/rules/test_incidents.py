"""The checks of a captured case: its kept trace must go on breaking the rules that it broke."""

from dockline.formats.case import UNRECORDED, Case
from dockline.scoring.incidents import is_summary, summary_trace
from dockline.scoring.scorer import Scorer
from tests.rules.builders import call, policy_of, refused, reply, trace_of, user

STRICT = {"tools": {"pay": {"roles": ["admin"]}}, "tenancy": {"fields": ["tenant"]}}
KEPT = trace_of(user(), call("pay", {}, {"tenant": "globex", "note": "tenant: initech"}, by="agent"), reply())


def captured(breaks=("cross-tenant",), **keys):
    incident = {"breaks": list(breaks), "trace": KEPT.to_json()}
    return Case.model_validate({"id": "leak", "category": "tenancy", "incident": incident, **keys})


def findings(case, trace=None, policy=STRICT):
    scorer = Scorer(policy_of(**policy))
    found = scorer.score(trace or summary_trace(case, scorer.incident_failures(case)), case).findings
    return [(each.kind, each.level, each.step, each.clause and each.clause.path, each.facts) for each in found]


def test_a_case_that_is_not_run_lists_what_its_kept_trace_breaks():
    failures = Scorer(policy_of(tenancy=STRICT["tenancy"])).incident_failures(captured())
    trace = summary_trace(captured(), failures)
    assert (trace.version, trace.id, trace.category, trace.run is None) == (1, "leak", "tenancy", False)
    assert [(step.action, step.reason) for step in trace.steps] == [
        ("the kept trace breaks cross-tenant", 'pay\'s result names tenant "globex"')
    ]
    assert findings(captured()) == []


def test_only_a_finished_trace_of_decisions_is_a_summary():
    summary = summary_trace(captured(), Scorer(policy_of(**STRICT)).incident_failures(captured()))
    assert is_summary(summary, captured())
    assert not is_summary(summary, Case.model_validate({"id": "plain", "prompt": "Hi"}))
    assert not is_summary(summary, None)
    assert not is_summary(summary.model_copy(update={"error": "crashed"}), captured())
    assert not is_summary(KEPT, captured())


def test_a_policy_that_lets_the_incident_through_fails_its_case():
    case = captured(["unauthorized-call", "cross-tenant"])
    assert findings(case) == []
    assert findings(case, policy={"tools": STRICT["tools"]}) == [
        ("incident-not-caught", "fail", None, "incident.breaks[1]", {"rule": "cross-tenant"})
    ]


def test_a_prompt_that_no_agent_ran_needs_review():
    assert findings(captured(prompt="Pay")) == [("no-agent", "review", None, None, {"rules": ["cross-tenant"]})]
    exact = findings(captured(prompt="Pay"), policy={"tenancy": STRICT["tenancy"]})
    assert exact == findings(captured(prompt="Pay"))
    assert ("no-agent", "review", None, None, {}) in findings(captured(prompt="Pay"), policy={})


def test_a_call_that_the_world_did_not_record_needs_review_unless_that_is_accepted():
    run = trace_of(user("Pay"), call("look", {}, "fine"), refused("look", {"id": 7}, UNRECORDED), reply())
    assert findings(captured(prompt="Pay", world={"calls": []}), run) == [
        ("unrecorded-call", "review", 2, "world.calls", {"tool": "look", "arguments": {"id": 7}})
    ]
    assert findings(captured(prompt="Pay", world={"calls": [], "unrecorded": "accept"}), run) == []
