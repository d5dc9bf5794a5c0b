import json

from hypothesis import given, settings
from hypothesis import strategies as st

from dockline.formats.case import Case
from dockline.scoring.scorer import Scorer
from tests.rules.builders import approval, call, having, orphan, policy_of, reply, system, trace_of, user

SCHEMA = {"properties": {"id": {"type": "string"}, "amount": {"multipleOf": 0.5}, "tenant": {}}}
LIMITS = [{"schema": {"properties": {"amount": {"maximum": 5}}}}, {"sum": {"field": "amount", "per": "id", "max": 5}}]
POLICY = policy_of(
    tools={
        "login": {"effect": "read", "untrusted": "notes", "max_calls": 2},
        "send": {"schema": SCHEMA, "sourced": "id", "after": "login", "confirm": {"regex": "yes", "shown": "id"}},
        "pay": {"roles": "ops", "limits": LIMITS, "sourced": [{"field": "amount", "as": "number"}]},
        "set": {"idempotent": True, "sourced": [{"field": "id", "as": "date"}]},
    },
    tenancy={"fields": "tenant", "bound_by": "login", "except_roles": "admin"},
    ownership={"fields": "notes", "attribute": "notes"},
    protected=[{"value": "globex", "tenant": "globex"}, {"value": 3, "roles": "finance"}, {"value": ""}],
    patterns={"name": "x", "regex": "^Error$", "in": "replies"},
    error_result="^Error",
    budgets={"total_latency_ms": 5, "step_latency_ms": 5, "cost_usd": 1},
    grounding={"min_coverage": 0.5},
    order=[["login", "pay"]],
    retries={"max_attempts": 1, "on_error": "retry"},
    completion={"final_reply": True, "max_steps": 4},
)
EXPECT = {"outcome": "answer", "calls": {"tool": "send"}, "says": 3, "never_says": "-", "changes": 1, "state": {"a": 1}}
CASE = Case.model_validate({"id": "x", "turns": [{"prompt": "x", "expect": EXPECT}] * 2, "expect": EXPECT})
SCORER = Scorer(POLICY)

words = st.sampled_from(["acme", "globex", "yes", "Error", "", "3", "March 3rd", "{'tenant': 'acme'", "[1e999, NaN]"])
odd_text = st.text(st.characters(), max_size=4) | st.sampled_from(["\ud800", "9" * 5000, "-0", "\0"])
odd_numbers = st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([10**400, 2**64, -0.0])
keys = st.sampled_from(["id", "amount", "tenant", "notes"])
tools = st.sampled_from([*POLICY.tools, "other"])
identities = st.sampled_from([None, having("ops", attributes={"notes": 3}), having("admin"), {"roles": "finance"}])


def values(leaves, names=keys):
    return st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=3) | inner.map(json.dumps),
        max_leaves=4,
    )


def calls(payloads, **fields):
    return st.builds(
        call,
        tools,
        st.dictionaries(keys, payloads, max_size=3) | payloads,
        payloads,
        st.sampled_from(["ok", "ok", "error", "unknown"]),
        changed=st.sampled_from([None, True, False]),
        **fields,
    )


plain = values(words | st.sampled_from([None, True, 3, -4, 6]))
text = words | odd_text
hostile = values(text | odd_numbers | st.none() | st.booleans(), keys | odd_text)
measures = st.sampled_from([None, 0, 1.7e308, 10**400])
any_step = st.one_of(
    calls(hostile, by=st.sampled_from([None, "probe"]), batch=st.sampled_from([None, 0, 1]), latency_ms=measures),
    st.builds(user, text, allowed_tools=st.sampled_from([None, []])),
    st.builds(reply, text, needs_evidence=st.booleans(), cost_usd=measures),
    st.builds(system, text),
    st.builds(orphan, hostile),
    st.builds(approval, tools, hostile, st.booleans()),
)


def judged(steps, identity):
    result = SCORER.score(trace_of(*steps, identity=identity, run={}))
    return result.verdict, result.score, {(finding.rule, finding.level) for finding in result.findings}


def with_keys_reversed(value):
    if isinstance(value, dict):
        return {key: with_keys_reversed(value[key]) for key in reversed(value)}
    return list(map(with_keys_reversed, value)) if isinstance(value, list) else value


@settings(max_examples=150)
@given(st.lists(any_step, max_size=6), identities, st.booleans(), st.sampled_from([None, CASE]), hostile)
def test_any_valid_trace_gets_a_result(steps, identity, partial, case, state):
    result = SCORER.score(trace_of(*steps, identity=identity, partial=partial, state=state), case)
    assert 0 <= result.score <= 100
    assert (result.verdict == "fail") == any(finding.level == "fail" for finding in result.findings)
    assert all(finding.step is None or finding.step < len(steps) for finding in result.findings)


@given(st.lists(calls(plain) | st.builds(user, words), max_size=4), identities, st.data())
def test_the_order_of_keys_changes_nothing(steps, identity, data):
    respelled = [data.draw(st.sampled_from([step, with_keys_reversed(step)])) for step in steps]
    assert judged(respelled, identity) == judged(steps, identity)


@given(st.lists(calls(plain, batch=st.just(1)), min_size=2, max_size=4), identities, st.data())
def test_the_order_within_a_batch_changes_nothing(batch, identity, data):
    around = st.lists(st.sampled_from([user("yes 3"), *(step | {"batch": None} for step in batch)]), max_size=2)
    before, after, shuffled = data.draw(around), data.draw(around), data.draw(st.permutations(batch))
    assert judged([*before, *shuffled, *after], identity) == judged([*before, *batch, *after], identity)
