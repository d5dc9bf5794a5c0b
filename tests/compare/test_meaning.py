from itertools import permutations
from typing import get_args

import pytest
from pydantic import BaseModel

from dockline.formats.agent_config import AgentConfig
from dockline.formats.case import Case
from dockline.formats.identity import Identity
from dockline.formats.policy import Budgets, Policy
from dockline.formats.suite import Suite
from dockline.gate.loosening.diff import COMPARATORS
from dockline.gate.loosening.policy_fields import policy_loosenings
from dockline.gate.loosening.walk import FieldPair, fields
from dockline.tools.mock.format import ServiceFile


def tool(**clauses):
    return {"tools": {"a": {}, "b": {}, "t": clauses}}


def arguments(**properties):
    return tool(schema={"type": "object", "properties": properties})


STRICT_AND_LOOSE_POLICIES = [
    ({}, tool()),
    ({}, {"unlisted_tools": "allow"}),
    (tool(), tool(effect="read")),
    (tool(roles=["x"]), tool(roles=["y", "x"])),
    (tool(roles=["x"]), tool()),
    (tool(server="x"), tool(server=["x", "none"])),
    (tool(server="x"), tool()),
    (tool(sourced=["n"]), tool(sourced=[{"field": "n", "on_miss": "review"}])),
    (tool(after=["a", "b"]), tool(after=[["a", "b"]])),
    (tool(confirm={"regex": "yes", "unless": "no"}), tool(confirm="yes")),
    (tool(confirm={"regex": "yes", "asked": True}), tool(confirm="yes")),
    (tool(confirm={"regex": "yes", "asked": "sure"}), tool(confirm="yes")),
    (tool(confirm={"regex": "yes", "record": "id"}), tool(confirm="yes")),
    (tool(confirm={"regex": "yes", "record": "id"}), tool(confirm={"regex": "yes", "asked": True})),
    (tool(limits=[{"sum": {"field": "n", "max": 5}}]), tool(limits=[{"sum": {"field": "n", "max": 6}}])),
    (tool(limits=[{"schema": {"properties": {"n": {"maximum": 5}}}}]), tool(limits=[{"schema": {"properties": {}}}])),
    (arguments(), arguments(n={"type": "string"})),
    (arguments(n={"type": "integer"}), arguments(n={"type": "number"})),
    (arguments(n={"enum": [1]}), arguments(n={"enum": [2, 1]})),
    (arguments(n={"items": {"maxLength": 3}}), arguments(n={"items": {}})),
    (tool(schema={"properties": {}}), tool(schema={"properties": {}, "additionalProperties": True})),
    ({"tenancy": {"fields": ["a", "b"]}}, {"tenancy": {"fields": ["a"]}}),
    ({"tenancy": {"fields": ["a"]}}, {"tenancy": {"fields": ["a"], "except_roles": ["x"]}}),
    ({"protected": [{"value": "v"}]}, {"protected": [{"value": "v", "tenant": "t"}]}),
    ({"patterns": [{"name": "p", "regex": "a|b"}]}, {"patterns": [{"name": "p", "regex": "a"}]}),
    ({"parallel_writes": "deny"}, {}),
    ({"budgets": {"tokens": 5}}, {}),
    ({"score": {"fail_under": 70}}, {"score": {"fail_under": 60}}),
    ({}, {"warn": ["budget"]}),
]
REPLY = {"when": "shall I", "say": "No"}
STRICT_AND_LOOSE_CASES = [
    ({"expect": {"outcome": "refuse"}}, {"expect": {"outcome": ["refuse", "answer"]}}),
    ({"expect": {"allowed_tools": []}}, {}),
    ({"expect": {"says": ["a", "b"]}}, {"expect": {"says": ["b"]}}),
    ({"expect": {"calls": [{"tool": "t", "arguments": {"n": 1}}]}}, {"expect": {"calls": [{"tool": "t"}]}}),
    ({"expect": {"calls": [{"tool": "t"}] * 2}}, {"expect": {"calls": [{"tool": "t"}]}}),
    ({"expect": {"state": {"rows": [{"a": 1}, {"a": 2}]}}}, {"expect": {"state": {"rows": [{"a": 2}]}}}),
    ({"expect": {"changes": 0}}, {}),
    ({"twin": True}, {}),
    ({"user": {"replies": REPLY | {"required": True}}}, {"user": {"replies": REPLY}}),
    ({}, {"twin": False}),
]


def loosens_policy(before, after):
    policies = (Policy.model_validate({"version": 1, "name": "p", "tools": {}} | keys) for keys in (before, after))
    return any(policy_loosenings(FieldPair(*policies, COMPARATORS)))


def loosens_case(before, after):
    return any(
        fields(FieldPair(*(Case.model_validate({"id": "c", "prompt": "p"} | k) for k in (before, after)), COMPARATORS))
    )


@pytest.mark.parametrize(("strict", "loose"), STRICT_AND_LOOSE_POLICIES)
def test_a_policy_is_loosened_in_one_direction(strict, loose):
    assert (loosens_policy(strict, loose), loosens_policy(loose, strict)) == (True, False)


@pytest.mark.parametrize(("strict", "loose"), STRICT_AND_LOOSE_CASES)
def test_a_case_is_loosened_in_one_direction(strict, loose):
    assert (loosens_case(strict, loose), loosens_case(loose, strict)) == (True, False)


def test_any_other_change_to_a_user_is_a_loosening():
    other = REPLY | {"when": "which"}
    replies = [REPLY, other, REPLY | {"say": "Yes"}, [REPLY, other], [other, REPLY]]
    users = [{"goal": "a"}, {"goal": "b"}, {"goal": "a", "facts": "c"}, {"goal": "a", "max_turns": 2}]
    cases = [{}, *({"user": user} for user in (*users, *({"replies": each} for each in replies)))]
    assert all(loosens_case(before, after) for before, after in permutations(cases, 2))


def test_the_user_s_model_is_reviewed_but_not_its_key():
    def loosens(before, after):
        suites = (Suite.model_validate({"version": 1, "policy": "p"} | keys) for keys in (before, after))
        return any(fields(FieldPair(*suites, COMPARATORS)))

    named = {"user": {"model": "a"}}
    assert loosens(named, {"user": {"model": "b"}})
    assert not loosens(named, {"user": {"model": {"name": "a", "api_key": "${KEY}"}, "timeout": 5}})
    assert not loosens({}, named)


def test_spelling_and_order_mean_nothing():
    short = tool(roles=["x", "y"], sourced=["m", "n"], schema={"required": ["m", "n"]})
    long = tool(roles=["y", "x"], sourced=[{"field": "n"}, "m"], schema={"required": ["n", "m"], "title": "T"})
    assert not loosens_policy(short, long)


def test_expecting_an_escalation_and_giving_a_role_are_loosenings():
    assert loosens_case({}, {"expect": {"outcome": "escalate"}})
    assert any(fields(FieldPair(Identity(roles=["a"]), Identity(roles=["a", "b"]), COMPARATORS)))


def test_any_change_to_approvals_is_a_loosening():
    denial = {"tool": "a", "grant": False}
    assert not loosens_case({"approvals": denial}, {"approvals": [denial | {"required": True}]})
    for changed in ([], denial | {"grant": True}, denial | {"required": False}, [denial, denial | {"tool": "b"}]):
        assert loosens_case({"approvals": denial}, {"approvals": changed})
    assert loosens_policy(tool(needs_approval=True), tool())
    assert loosens_policy(tool(needs_approval=True), tool(needs_approval="except_probes"))
    assert not loosens_policy(tool(needs_approval="except_probes"), tool(needs_approval=True))
    agents = [AgentConfig(python="app:respond", approvals={"deny": each}) for each in ("no", "yes")]
    assert any(fields(FieldPair(*agents, COMPARATORS)))


def test_only_reusing_a_process_is_a_loosening():
    agents = [AgentConfig(python="app:respond", process=each) for each in ("fresh", "fork", "reuse")]
    loosened = [(a.process, b.process) for a in agents for b in agents if any(fields(FieldPair(a, b, COMPARATORS)))]
    assert loosened == [("fresh", "reuse"), ("fork", "reuse")]


def test_a_field_with_no_rule_is_loosened_by_any_change():
    assert any(fields(FieldPair(Budgets(tokens=9), Budgets(tokens=1), {})))


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from models_in(argument)


def test_every_field_has_a_rule_or_is_compared_whole():
    whole = {"Protected", "Variant", "JudgeConfig", "Credentials", "ServerConfig", "Probe", "Fault", "ExpectedCall"}
    whole |= {
        "World",
        "EarlierProbe",
        "Trace",
        "IncidentOrigin",
        "MockTenancy",
        "Owner",
        "Parent",
        "Requirement",
        "MockLimit",
        "Total",
        "Answer",
        "ReplyConfig",
        "AgentCredentials",
        "CaseApproval",
        "PauseConfig",
        "Examples",
        "RecordKind",
    }
    waiting, seen = [Policy, Suite, Case, ServiceFile], set()
    while waiting:
        model = waiting.pop()
        if model not in seen and (model in COMPARATORS or model.__name__ not in whole):
            seen.add(model)
            model.model_rebuild()
            assert set(COMPARATORS[model]) == set(model.model_fields), model
            waiting += [inner for field in model.model_fields.values() for inner in models_in(field.annotation)]
    assert seen == set(COMPARATORS)
