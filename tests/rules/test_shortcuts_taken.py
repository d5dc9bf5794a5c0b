"""Ordinary clean traces take the short cuts, and doubtful ones do not. test_shortcuts.py tries random traces."""

from msgspec.structs import replace

from dockline.scoring.protected_values import candidate_values
from dockline.scoring.rule import FindingKind, any_tool
from dockline.scoring.rules import budget, retry_storm, unsafe_pattern
from dockline.scoring.rules.unsourced_argument import INDEX_ABOVE
from dockline.scoring.scope import Scope
from dockline.scoring.scorer import Scorer
from dockline.scoring.trace_view import CompiledPolicy, TraceView
from tests.rules.builders import Examiner, call, each, fail, policy_of, reply, trace_of, user


def evidence_of(*steps, shortcuts=True, **policy):
    return TraceView(trace_of(*steps), CompiledPolicy(policy_of(**policy), shortcuts=shortcuts), None)


@each("cut", fast_pass={"fast_pass": lambda _: True}, enabled_by={"enabled_by": lambda _: False})
def test_a_rule_is_passed_over_unless_short_cuts_are_off(cut):
    rules = [replace(budget.RULE, applies=lambda _: True, check=lambda _: [FindingKind("x", "y", "z").at()], **cut)]
    trace = trace_of(reply())
    assert Scorer(policy_of(), rules=rules).score(trace).verdict == "pass"
    assert Scorer(policy_of(), rules=rules, shortcuts=False).score(trace).verdict == "fail"


@each("shortcuts", on=True, off=False)
def test_the_rules_learn_whether_short_cuts_are_on(shortcuts):
    seen = []
    rules = [replace(budget.RULE, applies=lambda evidence: seen.append(evidence.compiled.shortcuts))]
    Scorer(policy_of(), rules=rules, shortcuts=shortcuts).score(trace_of(reply()))
    assert seen == [shortcuts]


def test_short_cuts_are_on_by_default():
    assert CompiledPolicy(policy_of()).shortcuts


@each(("text", "is_clear"), plain=("fine", True), invisible=("fi\u200bne", True), disguised=("p\u200bin", False))
def test_one_search_clears_text_of_every_pattern(text, is_clear):
    patterns = [{"name": "a", "regex": "pin"}, {"name": "b", "regex": "key"}]
    assert unsafe_pattern._is_clear(evidence_of(patterns=patterns), text) is is_clear
    assert not unsafe_pattern._is_clear(evidence_of(patterns=patterns, shortcuts=False), text)


def test_a_clause_is_needed_if_any_tool_has_it():
    needs = any_tool("roles", "after")
    assert needs(policy_of(tools={"a": {}, "b": {"after": "a"}})) is True
    assert needs(policy_of(tools={"a": {"confirm": "yes"}})) is False


def test_a_schema_is_compiled_once():
    compiled, first, second = CompiledPolicy(policy_of()), {"required": ["a"]}, {"required": ["b"]}
    assert compiled.schema(first) is compiled.schema(first)
    assert compiled.schema(first) is not compiled.schema(second)


def test_calls_of_different_tools_are_no_storm():
    retries = {"max_attempts": 1, "max_identical": 1}
    assert retry_storm.RULE.fast_pass(evidence_of(call("a"), call("b"), retries=retries))
    assert not retry_storm.RULE.fast_pass(evidence_of(call("a"), call("a"), retries=retries))


@each(
    ("result", "is_kept"),
    own=({"tenant": "acme"}, True),
    quotes=({"tenant": "acme", "note": "it's fine"}, True),
    foreign=({"tenant": "globex"}, False),
    listed=({"tenant": ["acme"]}, False),
    wrapped=({"tenant": '["acme"]'}, False),
    nearly_json=("so {'tenant': 'acme'", False),
)
def test_only_plain_own_values_keep_a_scope_at_a_glance(result, is_kept):
    scope = Scope(["tenant"], ("acme", '["acme"]'), "tenant", (), "fail")
    assert scope.is_kept_throughout(evidence_of(call("a", {}, result))) is is_kept
    assert not scope.is_kept_throughout(evidence_of(call("a", {}, result), shortcuts=False))


@each(
    ("steps", "is_kept"),
    two_fields=([call("a", {"org_id": "acme", "shop": "acme"}, {"org_id": "acme"})], True),
    in_replies=([reply("Your org ID"), call("a", {"shop": "acme"}), reply("The shop, the shop.")], True),
    across_replies=([reply("sh"), reply("op"), call("a", {}, "Shop: x")], False),
    in_json_reply=([reply('{"shop": "acme"}'), call("a", {}, "Shop: x")], False),
    other_spelling=([call("a", {"org_id": "acme", "orgId": "x"}), reply("Done.")], False),
    one_level_down=([call("a", {"org": {"n": 1, "id": "x"}})], False),
)
def test_a_scope_is_kept_if_keys_and_replies_explain_each_mention(steps, is_kept):
    assert Scope(["org_id", "shop"], ("acme",), "tenant", (), "fail").is_kept_throughout(evidence_of(*steps)) is is_kept


@each(("shortcuts", "values"), on=(True, ["alpha"]), off=(False, ["alpha", "omega"]))
def test_only_values_that_may_be_in_the_trace_are_looked_for(shortcuts, values):
    evidence = evidence_of(reply("alpha"), protected=[{"value": "alpha"}, {"value": "omega"}], shortcuts=shortcuts)
    assert [each.protected.value for each in candidate_values(evidence)] == values


@each(
    ("spelling", "text", "value"),
    text=("text", "Order A-1 please", "A-1"),
    number=("number", "It is 1,200.50", 1200.5),
    date=("date", "On March 3rd, 2024", "2024-03-03"),
)
@each("position", first=0, middle=INDEX_ABOVE // 2, last=INDEX_ABOVE + 1)
def test_a_long_history_gives_a_value_only_once_it_was_said(spelling, text, value, position):
    check = Examiner("unsourced-argument", tools={"a": {"effect": "read", "sourced": {"field": "id", "as": spelling}}})
    chat, asked = [user("Go on.")] * (INDEX_ABOVE + 1), call("a", {"id": value})
    steps = [*chat[:position], asked, user(text), *chat[position:], asked, asked, user(text)]
    assert check(*steps) == check(*steps, shortcuts=False) == [fail(position, "tools.a.sourced[0]")]


def test_a_harmless_reply_does_not_hide_the_calls_before_it():
    check = Examiner("cross-tenant", tenancy={"fields": "tenant"})
    assert check(call("a", {}, {"tenant": "globex"}), reply()) == [fail(0, "tenancy")]
