"""No key of a policy can be left out of the rule table, and no clause out of `mutate`."""

import re
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel

from dockline.formats.policy import Policy, ToolPolicy
from dockline.formats.rule_table import RULE_TABLE, SETTINGS
from dockline.mutate.clauses import CLAUSES, ClauseEntry
from tests.mutate.support import change_policy, copy_warehouse, mutants
from tests.support import write

RULE_CLAUSES = [key for rule in RULE_TABLE for key in rule.clauses]
LISTED = [*RULE_CLAUSES, *SETTINGS]


def models_in(annotation):
    is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    return [annotation] if is_model else [model for each in get_args(annotation) for model in models_in(each)]


def keys_of(model, prefix=""):
    """It descends into an object if any of its children is listed."""
    for name, field in model.model_fields.items():
        key = prefix + (field.alias or name)
        if key == "tools":
            yield from keys_of(ToolPolicy, "tools.*.")
        elif any(each.startswith(f"{key}.") for each in LISTED):
            [child] = models_in(field.annotation)
            yield from [key] * (key in LISTED)
            yield from keys_of(child, f"{key}.")
        else:
            yield key


@pytest.fixture
def one_lookup(cli):
    copy_warehouse(cases=False)
    write("cases/one.yaml", [{"id": "one", "as": "acme-read", "prompt": "How many WIDGET-100?"}])


def test_every_key_of_a_policy_is_a_clause_or_a_setting():
    assert sorted(keys_of(Policy)) == sorted(LISTED)


def test_every_clause_has_an_operator_or_a_reason():
    assert sorted(CLAUSES) == sorted(RULE_CLAUSES)
    reasons = [e.operator for e in CLAUSES.values() if isinstance(e, ClauseEntry) and not callable(e.operator)]
    assert all(re.fullmatch(r"[A-Z].+\.", reason) for reason in reasons)


def test_mutate_refuses_to_run_if_a_clause_has_no_entry(cli, one_lookup, monkeypatch):
    monkeypatch.delitem(CLAUSES, "tenancy")
    finished = cli("mutate")
    assert finished.code == 2
    assert "cannot test the policy's tenancy" in finished.err
    assert not Path("dockline-out/suggested-cases.yaml").exists()


@pytest.mark.parametrize(
    ("change", "name", "rule"),
    [
        (lambda p: p.update(required_tools=["inventory.lookup"]), "required_tools[0]", "call-count"),
        (lambda p: p.update(forbidden_tools=["wave.release"]), "forbidden_tools[0]", "call-count"),
        (lambda p: p["tools"]["inventory.lookup"].update(min_calls=1), "tools.*.min_calls", "call-count"),
        (lambda p: p["tools"]["inventory.lookup"].update(server=["a", "b"]), "tools.*.server", "unapproved-tool"),
        (lambda p: p["tools"]["wave.release"].update(max_calls=0), "tools.wave.release.max_calls", "call-count"),
        (lambda p: p.update(retries={"max_identical": 2, "max_attempts": 2}), "retries.max_identical", "retry-storm"),
        (lambda p: p["grounding"].update(valid_citations=True), "grounding.valid_citations", "grounding"),
    ],
)
def test_a_case_kills_the_clauses_mutant(cli, one_lookup, change, name, rule):
    change_policy(change)
    assert cli("mutate", "--mutant", f"policy/{name}").code == 0
    assert [(mutant["cases"], mutant["rules"]) for mutant in mutants().values()] == [(["one"], [rule])]
