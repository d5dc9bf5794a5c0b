"""`--base` compares business rules by their meaning."""

import shutil

import pytest

from dockline.formats.policy import Policy
from dockline.gate.loosening.diff import COMPARATORS
from dockline.gate.loosening.policy_fields import policy_loosenings
from dockline.gate.loosening.walk import FieldPair
from tests.compare.repo import commit, edit, git, results, start
from tests.compare.test_check_base import hides, logs, trace

OPEN = "order.status in ['new', 'paid'] && args.n <= 5"


def policy(that=OPEN, *, more=(), top=None, **keys):
    clause = {"name": "open", "tools": ["a", "b"], "when": "args.n > 1", "that": that} | keys
    written = {
        "version": 1,
        "name": "p",
        "tools": {"a": {}, "b": {}, "get": {}},
        "records": {"order": {"key": "id"}},
        "let": {"order": "seen.order[args.id]", "unused": "1"},
        "require": [*more, {key: value for key, value in clause.items() if value is not None}],
    }
    return Policy.model_validate(written | (top or {}))


def loosened(after, before=None):
    return [".".join(each.key) for each in policy_loosenings(FieldPair(before or policy(), after, COMPARATORS))]


@pytest.mark.parametrize(
    "after",
    [
        policy(name="renamed", description="Other words.", examples={"holds": {"args": {"n": 0}}}),
        policy("(5 >= args.n)\n  && order.status in [\"paid\", 'new']"),
        policy("seen.order[args.id].status in ['new'] && args.n < 4.5 && args.ok", top={"let": {}}),
        policy("fits", top={"records": {"o": {"key": "id"}}, "let": {"order": "seen.o[args.id]", "fits": OPEN}}),
        policy(when=None, tools=None),
        policy(when="args.n > 0 || args.other"),
        policy(tools=["a"], more=[{"name": "for-b", "tools": ["b"], "that": OPEN}]),
        policy(tools=["a"], top={"tools": {"a": {}, "get": {}}}),
    ],
)
def test_what_demands_as_much_is_free(after):
    assert loosened(after) == []


@pytest.mark.parametrize(
    ("after", "key"),
    [
        (policy(top={"require": []}), "require.open"),
        (policy("args.n <= 5"), "require.open.that"),
        (policy(OPEN.replace("5", "6")), "require.open.that"),
        (policy(OPEN.replace("'paid'", "'paid', 'sent'")), "require.open.that"),
        (policy(f"{OPEN} || args.ok"), "require.open.that"),
        (policy(f"!({OPEN})"), "require.open.that"),
        (policy(when="args.n > 2"), "require.open.when"),
        (policy(when="args.n > 1 && args.ok"), "require.open.when"),
        (policy(tools=["a"]), "require.open.tools"),
        (policy(except_roles=["boss"]), "require.open.except_roles"),
        (policy(on_miss="review"), "require.open.on_miss"),
        (policy(on_refused="warn"), "require.open.on_refused"),
        (policy(name="renamed", on_miss="review"), "require.open"),
        (policy(top={"let": {"order": "{'status': 'new'}"}}), "let.order"),
        (policy(top={"records": {"order": {"key": "id", "from": "get"}}}), "records.order"),
    ],
)
def test_anything_else_is_one_loosening(after, key):
    assert loosened(after) == [key]


def test_a_let_that_many_clauses_use_is_one_loosening():
    more = [{"name": "paid", "that": "order.paid"}]
    assert loosened(policy(more=more, top={"let": {"order": "args"}}), policy(more=more)) == ["let.order"]


def test_limiting_a_clause_on_every_call_to_some_tools_or_to_replies_is_a_loosening():
    before = policy("said != ''", tools=None, when=None)
    assert loosened(policy("said != ''", when=None), before) == ["require.open.tools"]
    assert loosened(policy("said != '' && text != ''", tools=None, when=None), before) == ["require.open.that"]


def test_loop_variables_may_be_renamed_but_not_swapped():
    before = policy("args.l.all(x, args.m.exists(y, x < y))")
    assert loosened(policy("args.l.all(p, args.m.exists(q, p < q))"), before) == []
    assert loosened(policy("args.l.all(y, args.m.exists(x, x < y))"), before) == ["require.open.that"]


@pytest.mark.skipif(shutil.which("git") is None, reason="needs git")
def test_the_review_shows_what_passes_thanks_to_the_change(cli):
    start()
    edit("policy.yaml", "budgets:", "require:\n  - name: no-bolts\n    that: args.item != 'bolt'\nbudgets:")
    commit()
    git("branch", "-f", "main")
    edit("policy.yaml", "!= 'bolt'", "!= 'cog'")
    logs(trace("honest", "bolt"))

    assert cli("check", "logs.jsonl", "--base", "main", "--policy", "policy.yaml").code == 3
    [name] = [name for name in results() if "no-bolts" in name]
    assert (results()[name]["line"], hides(name)) == (9, [("honest", "fail")])
