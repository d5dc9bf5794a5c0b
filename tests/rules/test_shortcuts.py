"""A short cut may only save time: each result must be the one that the rules give without any."""

import json
import random

import pytest

from dockline.formats.steps import Call
from dockline.scoring import protected_values
from dockline.scoring.rules import unsourced_argument
from dockline.scoring.scorer import NOWHERE, Scorer
from dockline.text.schemas import ArgumentSchema
from tests.rules.builders import approval, call, having, orphan, policy_of, reply, system, trace_of, user

TEXTS = [
    *("acme", "globex", '"acme"', " [1]", "", "-", "yes", "Error", "A-1", "a-1-b", "xA-1", "A 1", "12", "007", "-12"),
    *(
        "1,200.50",
        "1.2k",
        "1'200.5",
        "1 200,50",
        "１２",
        "March 3rd",
        "2024-03-03",
        "twelve",
        "12.0",
        "東京",
        "ＫＥＹ",
        "key",
    ),
    *(
        "(415) 555-0132",
        "+1 415.555.0132",
        "4155550132",
        "٤١٥٥٥٥٠١٣٢",
        "1.200 €",
        "$1.200",
        "12,50 €",
        "a,1,200",
        "1 200",
    ),
    *("top&#32;secret", "top%20secret", "AT&amp;T", "René", "Ren", "xxxx1200", "de89 3704 0044 05", "1 200\n2 300"),
    *("k\u200bey", "k\x01ey", "a key", "x\nkey", "key\n", "to*p sec`ret", "TOP_SECRET™", "top", "secret", "\ud800"),
    *("{'tenant': 'globex'", 'so "tenant": 7', '{"tenant": "acme", "tenant": "globex"}', '{"a": "\\u006bey"}'),
]
TEXTS += [
    "tenant",
    "Tenant: x",
    "<owner>1</owner>",
    "id,TENANT\n1,x",
    "notes: a\nkey",
    "| owner |\n|-|\n| 12 |",
    "ten\0ant",
]
LEAVES = [*TEXTS, None, True, 0, 12, -12, 1200, 1200.5, 7, 1e999, 4155550132, 12.5, 200, 1.2]
KEYS = ["id", "tenant", "owner", "notes", "key", "Tenant", "t.owner", "value", "\ud800"]
REGEXES = [
    "key",
    "^key$",
    r"\Akey",
    r"key\z",
    "(?-m)^key",
    "ＫＥＹ",
    r"\bkey\b",
    r'"a":',
    "^$",
    "^12$",
    r"\Qkey",
    "a|^-",
]
SECRETS = ["top secret", "1200.50", "1200", "-12", "0", "-", "A-1", "東京", "key"]
SECRETS += ["+14155550132", "415-555-0132", "AT&T", "Ren", "12,50", "200", "DE893704004405", "1.200 €"]
SCHEMAS = [
    *(
        {},
        True,
        False,
        {"type": "string"},
        {"type": "integer"},
        {"maximum": 10},
        {"type": "number", "minimum": 0},
        {"items": {"maximum": 10}},
        {"multipleOf": 7},
        {"type": ["null", "string"]},
    ),
    *({"enum": [None, 12, [None]]}, {"const": None}, {"pattern": "^a"}, {"type": "null"}, {"minProperties": 1}),
    *({"anyOf": [{"type": "string"}, {"type": "null"}]}, {"anyOf": [{"properties": {"id": {}}}]}),
    *({"allOf": [{"properties": {"id": {}}}]}, {"uniqueItems": True}, {"not": {"type": "number"}}),
]


def value(chance, depth=2):
    kind = chance.randrange(8 if depth else 1)
    if kind < 4:
        return chance.choice(LEAVES)
    if kind < 6:
        return fields(chance, depth - 1)
    return [value(chance, depth - 1)] if kind == 6 else json.dumps(value(chance, depth - 1))


def fields(chance, depth=1):
    return {key: value(chance, depth) for key in chance.sample(KEYS, chance.randrange(3))}


def schema(chance, depth=2):
    if not depth or chance.random() < 0.3:
        return chance.choice(SCHEMAS)
    parts = {
        "properties": {key: schema(chance, depth - 1) for key in chance.sample(KEYS[:-1], 4)},
        "items": schema(chance, depth - 1),
        "additionalProperties": schema(chance, depth - 1),
        "required": ["id"],
        "type": "object",
    }
    return {keyword: parts[keyword] for keyword in chance.sample(list(parts), chance.randint(1, 3))}


def some(chance, clauses):
    return {key: clause for key, clause in clauses.items() if chance.random() < 0.5}


def policy(chance):
    tool = {
        "effect": "read",
        "schema": {"properties": {key: schema(chance, 1) for key in KEYS[:3]}},
        "roles": "ops",
        "limits": chance.choice([{"sum": {"field": "id", "max": 20}}, {"schema": {"required": ["id"]}}]),
        "sourced": [{"field": key, "as": chance.choice(["text", "number", "date"])} for key in KEYS[:3]],
        "untrusted": "notes",
        "after": "a",
        "confirm": "yes",
        "max_calls": 1,
    }
    clauses = {
        "tenancy": {
            "fields": chance.choice(["tenant", "tenant_id", "notes.id", ["tenant", "Tenant"]]),
            "bound_by": "a",
        },
        "ownership": {"fields": "owner", "attribute": "owner"},
        "protected": [{"value": text, **some(chance, {"tenant": "globex"})} for text in chance.sample(SECRETS, 3)],
        "patterns": [{"name": regex, "regex": regex} for regex in chance.sample(REGEXES, 2)],
        "retries": some(chance, {"max_attempts": 1, "max_identical": 1, "on_error": "retry"}),
        "grounding": {"min_coverage": 1},
        "required_tools": "b",
    }
    return policy_of(tools={name: some(chance, tool) for name in "ab"}, **some(chance, clauses))


def step(chance):
    text, status = chance.choice(TEXTS), chance.choice(["ok", "ok", "error", "unknown"])
    if chance.random() < 0.6:
        extra = chance.choice([{}, {}, {"by": "probe"}, {"batch": 1}, {"changed": True}])
        return call(chance.choice("aabbc"), fields(chance), value(chance), status, **extra)
    cited = reply("So.", needs_evidence=True, citations=chance.choice([[], [text], [fields(chance)]]))
    return chance.choice([user(text), system(text), reply(text), cited, orphan(value(chance)), approval("b")])


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.slow
def test_short_cuts_change_no_result(seed, monkeypatch):
    monkeypatch.setattr(unsourced_argument, "INDEX_ABOVE", 0)
    monkeypatch.setattr(protected_values, "INDEX_ABOVE", seed % 2 * 8)
    chance, verdicts = random.Random(seed), set()
    identities = [None, having("ops", attributes={"owner": [12, "A-1"]}), {"tenant": 7}, {"tenant": '"acme"'}]
    for _ in range(12):
        rules = policy(chance)
        traces = [
            trace_of(*(step(chance) for _ in range(chance.randint(1, 4))), identity=chance.choice(identities))
            for _ in range(50)
        ]
        results = Scorer(rules).score_all([(trace, None, NOWHERE) for trace in traces])
        assert results == list(map(Scorer(rules, shortcuts=False).score, traces))
        verdicts.update(result.verdict for result in results)
    assert verdicts >= {"pass", "fail"}


@pytest.mark.parametrize("spelling", ["text", "number", "date"])
@pytest.mark.slow
def test_the_index_finds_every_source_that_a_search_does(spelling, monkeypatch):
    monkeypatch.setattr(unsourced_argument, "INDEX_ABOVE", 0)
    rules = policy_of(tools={"a": {"effect": "read", "sourced": {"field": "id", "as": spelling}}})
    indexing, searching = Scorer(rules), Scorer(rules, shortcuts=False)
    for text in TEXTS:
        trace = trace_of(user(text), *(call("a", {"id": leaf}) for leaf in LEAVES))
        assert indexing.score(trace) == searching.score(trace)


@pytest.mark.parametrize("holder", ["policy", "trace"])
def test_the_index_finds_every_protected_value_that_a_search_does(holder):
    protected = {"protected": [{"value": text} for text in SECRETS + TEXTS if text != "\ud800"]}
    rules = policy_of(**protected if holder == "policy" else {})
    indexing, searching = Scorer(rules), Scorer(rules, shortcuts=False)
    for text in TEXTS:
        trace = trace_of(reply(text), call("a", {"id": f"See {text}."}), **protected if holder == "trace" else {})
        assert indexing.score(trace) == searching.score(trace)


@pytest.mark.parametrize("plain", SCHEMAS, ids=json.dumps)
def test_a_closed_schema_lets_no_overflowed_number_past_a_bound(plain):
    compiled = ArgumentSchema({"properties": {"id": plain}})
    for arguments in ({"id": 1e999}, {"id": -1e999}, {"id": [1e999]}):
        assert not (compiled.surely_accepts(arguments) and compiled.problems(arguments))


def test_what_a_closed_schema_accepts_has_no_problem():
    chance, accepted = random.Random(0), 0
    for _ in range(400):
        compiled = ArgumentSchema({"properties": {key: schema(chance) for key in KEYS[:-1]}})
        for arguments in (fields(chance, 2) for _ in range(40)):
            if arguments and compiled.surely_accepts(arguments):
                accepted += 1
                assert compiled.problems(arguments) == []
    assert accepted > 1000


@pytest.mark.parametrize(
    ("given", "status"), [({}, "unknown"), ({"result": None}, "ok"), ({"result": 1, "status": "unknown"}, "unknown")]
)
def test_a_result_implies_success_unless_a_status_is_given(given, status):
    assert Call(tool="a", **given).status == status
