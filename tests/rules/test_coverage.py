"""How much each clause judged, and which field is suggested for one that found none."""

from dockline.formats.rule_table import RULE_TABLE
from dockline.scoring.coverage.counter import CoverageCounter
from dockline.scoring.coverage.measures import MEASURES
from dockline.scoring.scorer import NOWHERE, Origin, Scorer
from tests.rules.builders import OPS, READ, call, each, having, orphan, policy_of, probe, refused, reply, trace_of, user

TENANCY = {"tenancy": {"fields": ["tenant", "org_id"], "except_roles": ["admin"]}}
OWNERSHIP = {"ownership": [{"fields": ["desk"], "attribute": "desk"}]}


def covered(keys, *traces, **options):
    """Each clause by its path. The counts must not depend on the short cuts, the batches or the traces' order."""
    policy, outcomes = policy_of(**keys), []
    for shortcuts, batches in ((True, [traces]), (False, [[trace] for trace in reversed(traces)])):
        counter, counts = CoverageCounter(policy, **options), []
        for batch in batches:
            subjects = [(trace, None, NOWHERE) for trace in batch]
            Scorer(policy, shortcuts=shortcuts).score_all(
                subjects, lambda v, c=counter, to=counts: to.append(c.count(v))
            )
        for part in counts:
            counter.add(part)
        outcomes.append({clause.clause: clause for clause in counter.clauses})
    assert outcomes[0] == outcomes[1]
    return outcomes[0]


def figures(keys, *steps, clause=None, **fields):
    """The judged, found, missed and nearest of one clause, by default the last."""
    clauses = covered(keys, trace_of(*steps, **fields))
    found = clauses[clause] if clause else [*clauses.values()][-1]
    return found.judged, found.found, found.missed, found.nearest


def test_a_server_clause_judges_the_calls_that_name_their_server():
    steps = call("look", server="crm"), call("look", server="web"), call("look"), probe("look", server="crm")
    assert figures({"tools": {"look": {"server": "crm"}}}, *steps)[0] == 2


def test_a_business_rule_judges_the_steps_for_which_its_when_is_not_false():
    clauses = [
        {"name": "any", "tools": "pay", "that": "args.n > 0"},
        {"name": "large", "tools": "pay", "when": "args.n > 1 && calls.size() > 0", "that": "args.n < 9"},
        {"name": "said", "when": "text.contains('paid')", "that": "calls.size() > 0"},
        {"name": "exempt", "except_roles": "ops", "that": "args.n > 0"},
    ]
    steps = call("pay", {"n": 2}), call("pay", {"n": 2}), call("pay"), call("look"), reply("It is paid."), reply()
    found = covered({"require": clauses, "parallel_writes": "deny", "tools": {"look": READ}}, trace_of(*steps))
    assert {path: (each.judged, each.unit) for path, each in found.items()} == {
        "require[0]": (3, "calls"),
        "require[1]": (2, "calls"),
        "require[2]": (1, "replies"),
        "require[3]": (0, "calls"),
        "parallel_writes": (3, "calls"),
    }


def test_every_clause_in_the_rule_table_has_a_measure():
    assert set(MEASURES) == {clause for entry in RULE_TABLE for clause in entry.clauses}


def test_what_each_clause_counts():
    limit = {
        "schema": {"properties": {"n": {"maximum": 9}, "force": False}},
        "sum": {"field": "n", "per": "id", "max": 9},
    }
    pay = {
        "schema": {},
        "roles": ["ops"],
        "limits": [limit],
        "sourced": ["id"],
        "untrusted": ["note"],
        "after": ["look"],
        "confirm": {"regex": "yes", "shown": ["n"], "asked": True, "record": "n"},
        "min_calls": 0,
        "max_calls": 0,
    }
    places = [["arguments"], ["results"], ["replies"]]
    keys = {
        "tools": {"pay": pay, "look": {}, "unused": {"roles": ["ops"]}},
        "unlisted_tools": "deny",
        "required_tools": ["pay"],
        "forbidden_tools": ["drop"],
        "order": [["look", "pay"]],
        **TENANCY,
        **OWNERSHIP,
        "protected": [{"value": "Aisle-Z"}, {"value": "Aisle-Y"}],
        "patterns": [{"name": "p", "regex": "zz", "in": each} for each in places],
        "budgets": {"total_latency_ms": 9, "step_latency_ms": 9, "cost_usd": 9, "tokens": 9},
        "grounding": {"min_coverage": 0, "valid_citations": True},
        "retries": {"max_attempts": 1, "max_identical": 1, "on_error": "retry"},
        "completion": {"final_reply": True, "max_steps": 9},
    }
    first = trace_of(
        user(),
        refused("look", {"tenant": "acme"}, latency_ms=1),
        call("pay", {"id": ["A", "B"], "n": 1}, [{"note": "x", "desk": 1}, {"note": "y", "tenant": "acme"}]),
        probe("pay", {"id": "C", "n": 2}, cost_usd=1),
        reply(needs_evidence=True),
    )
    clauses = covered(keys, first, trace_of(orphan("x"), reply(latency_ms=1)), variant="v")
    assert {path: (clause.rule, clause.judged, clause.unit, *clause.fields) for path, clause in clauses.items()} == {
        "unlisted_tools": ("unapproved-tool", 2, "calls"),
        "tools.pay.schema": ("invalid-arguments", 2, "calls"),
        "tools.pay.roles": ("unauthorized-call", 2, "calls"),
        "tools.unused.roles": ("unauthorized-call", 0, "calls"),
        "tools.pay.limits[0].schema": ("unauthorized-call", 2, "calls"),
        "tools.pay.limits[0].schema.properties.n": ("unauthorized-call", 2, "values", "n"),
        "tools.pay.limits[0].sum": ("unauthorized-call", 2, "values", "n"),
        "tools.pay.limits[0].sum.per": ("unauthorized-call", 3, "values", "id"),
        "tenancy": ("cross-tenant", 2, "values", "tenant", "org_id"),
        "ownership[0]": ("cross-owner", 1, "values", "desk"),
        "tools.pay.sourced[0]": ("unsourced-argument", 2, "values", "id"),
        "tools.pay.untrusted[0]": ("unsourced-argument", 2, "values", "note"),
        "tools.pay.after[0]": ("missing-prerequisite", 1, "calls"),
        "tools.pay.confirm": ("unconfirmed-write", 1, "calls"),
        "tools.pay.confirm.shown[0]": ("unconfirmed-write", 1, "values", "n"),
        "tools.pay.confirm.asked": ("unconfirmed-write", 1, "calls"),
        "tools.pay.confirm.record[0]": ("unconfirmed-write", 1, "values", "n"),
        "protected": ("disclosure", 6, "steps"),
        "patterns[0]": ("unsafe-pattern", 2, "steps"),
        "patterns[1]": ("unsafe-pattern", 4, "steps"),
        "patterns[2]": ("unsafe-pattern", 2, "steps"),
        "budgets.total_latency_ms": ("budget", 2, "traces"),
        "budgets.step_latency_ms": ("budget", 2, "traces"),
        "budgets.cost_usd": ("budget", 1, "traces"),
        "budgets.tokens": ("budget", 0, "traces"),
        "grounding.min_coverage": ("grounding", 1, "replies"),
        "grounding.valid_citations": ("grounding", 1, "replies"),
        "tools.pay.min_calls": ("call-count", 1, "calls"),
        "tools.pay.max_calls": ("call-count", 1, "calls"),
        "required_tools": ("call-count", 2, "traces"),
        "forbidden_tools": ("call-count", 2, "calls"),
        "order[0]": ("call-order", 2, "traces"),
        "retries.max_attempts": ("retry-storm", 2, "calls"),
        "retries.max_identical": ("retry-storm", 2, "calls"),
        "retries.on_error": ("ignored-error", 1, "calls"),
        "completion.final_reply": ("completion", 2, "traces"),
        "completion.max_steps": ("completion", 2, "traces"),
    }
    assert {clause.variant for clause in clauses.values()} == {"v"}


def test_a_key_that_enforces_nothing_is_not_listed_and_a_field_has_its_line():
    origin = Origin("p.yaml", len)
    clauses = covered({"tools": {"a": {"sourced": ["id"]}}, "grounding": {"min_coverage": 1}}, origin=origin)
    assert [(path, each.file, each.line) for path, each in clauses.items()] == [
        ("tools.a.sourced[0]", "p.yaml", 4),
        ("grounding.min_coverage", "p.yaml", None),
    ]


@each(
    "result",
    key={"tenant": "acme"},
    alternative={"orgId": "acme"},
    json_text='{"tenant": "acme"}',
    csv="id,tenant\n1,acme\n",
    xml="<row><tenant>acme</tenant></row>",
    foreign={"tenant": "globex"},
)
def test_tenancy_counts_its_field_in_any_form(result):
    steps = call("a", result=result), reply(citations=[{"tenant": "acme"}])
    assert figures(TENANCY, *steps) == (1, 1, 0, None)


def test_a_renamed_tenancy_field_is_missed_and_the_field_with_the_callers_value_is_suggested():
    steps = call("a", result={"tenants": 2, "shard": "acme", "x" * 65: "acme"}), call("a", result="done")
    assert figures(TENANCY, *steps, reply(citations=[{"tenant": "acme"}])) == (0, 0, 2, "shard")
    assert figures(TENANCY, call("a", result={"tent": 1, "workspace": "globex", "tenant": None}))[3] == "workspace"
    identity = having(attributes={"desk": [6, 7]})
    assert figures(OWNERSHIP, call("a", result={"desks": 2, "seat": 7}), identity=identity) == (0, 0, 1, "seat")
    assert figures(OWNERSHIP, call("a", result={"desks": 2, "seat": None}), identity=None) == (0, 0, 1, "desks")


@each("step", failed=refused("a", result={"why": 1}), no_rows=call("a", result="[]"), nothing=call("a"))
def test_a_result_with_no_record_misses_nothing(step):
    assert figures(TENANCY, step) == figures({"tools": {"a": {"untrusted": ["note"]}}}, step) == (0, 0, 0, None)


def test_an_empty_page_misses_nothing_but_a_record_with_an_empty_list_does():
    assert figures(TENANCY, call("a", result={"rows": [], "total": 0}))[2] == 0
    assert figures(TENANCY, call("a", result={"tags": [], "id": 1, "org": "x"}))[2] == 1
    assert figures(TENANCY, call("a", result={"rows": [{"id": 1}]}))[2] == 1


def test_exempt_callers_and_results_that_describe_a_schema_do_not_count():
    assert figures(TENANCY, call("a", result={"tenant": "acme"}), identity=having("admin")) == (0, 0, 0, None)
    schema_tool = TENANCY | {"tools": {"a": {"returns_schema": True}}}
    assert figures(schema_tool, call("a", result={"tenant": "acme"})) == (0, 0, 0, None)
    limits = {"tools": {"a": {"limits": [{"sum": {"field": "n", "max": 1}, "except_roles": ["ops"]}]}}}
    assert figures(limits, call("a", {"n": 1}), call("a", {"m": 1})) == (0, 0, 0, None)


def test_a_field_that_appears_in_any_trace_needs_no_suggestion():
    traces = [trace_of(call("a", result={key: "acme"})) for key in ("shop", "tenant", "store")]
    found = covered(TENANCY, *traces)["tenancy"]
    assert (found.judged, found.missed, found.nearest, found.closeness) == (1, 2, None, 0)


def test_the_best_suggestion_of_all_traces_wins_unless_it_is_hidden():
    keys = {"tools": {"a": {"sourced": ["order_id"]}}}
    traces = [trace_of(call("a", {key: 1, "why": 1, "order_id" * 9: 1})) for key in ("order", "order_ids", "id")]
    assert covered(keys, *traces)["tools.a.sourced[0]"].nearest == "order_ids"
    hiding = covered(keys, *traces, is_hidden=lambda name, view: name == "order_ids" and view.identity.tenant == "acme")
    assert (hiding["tools.a.sourced[0]"].nearest, hiding["tools.a.sourced[0]"].closeness) == ("order", 0.83)


def test_an_argument_that_the_schema_declares_may_be_left_out_unless_another_took_its_place():
    schema = {"properties": {"id": {}, "coupon_code": {}, "coupons": {}}}
    keys = {"tools": {"a": {"schema": schema, "sourced": ["couponCode"]}}}
    assert figures(keys, call("a", {"id": 1}), call("a", "not JSON")) == (0, 0, 0, None)
    assert figures(keys, call("a", {"coupons": 1, "voucher": 2})) == (0, 0, 1, "voucher")
    assert figures(keys, call("a", {"coupon_code": None})) == (0, 1, 0, None)
    assert figures({"tools": {"a": {"schema": schema, "sourced": ["code"]}}}, call("a", {"id": 1})) == (0, 0, 1, "id")


def test_a_property_of_a_limit_matches_only_its_own_spelling():
    tool = {"limits": [{"schema": {"properties": {"max_n": {"maximum": 1}}}}]}
    assert figures({"tools": {"a": tool}}, call("a", {"maxN": 5, "b": {"max_n": 5}})) == (0, 0, 1, "maxN")
    assert figures({"tools": {"a": tool | {"schema": {"properties": {"max_n": {}}}}}}, call("a")) == (0, 0, 0, None)


def test_an_untrusted_field():
    keys = {"tools": {"a": {"untrusted": ["note"]}}}
    assert figures(keys, call("a", result={"notes": "x", "id": 1})) == (0, 0, 1, "notes")
    assert figures(keys, call("a", result={"note": None})) == (0, 1, 0, None)
    assert figures(keys, call("a", result="<note>hello</note>")) == (1, 1, 0, None)


def test_a_value_that_is_nested_too_deeply_costs_only_its_own_count():
    deep = trace_of(call("a", {"id": 1}), identity=OPS)
    for _ in range(2000):
        deep.steps[0].arguments = {"x": deep.steps[0].arguments}
    traces = trace_of(call("a", {"id": 1})), deep, trace_of(call("a", {"id": 2}))
    assert covered({"tools": {"a": {"sourced": ["id"]}}}, *traces)["tools.a.sourced[0]"].judged == 2


@each(
    ("arguments", "result", "is_in_results"),
    both=({"tenant": "acme"}, {"tenant": "acme"}, True),
    result=({}, [{"tenant": "acme"}], True),
    printed=({"tenant": "acme"}, "Order(tenant='acme')", True),
    arguments=({"tenant": "acme"}, {"n": 1}, False),
    nested_arguments=({"filter": {"tenant": "acme"}}, {"n": 1}, False),
)
def test_it_is_noted_whether_a_result_held_the_tenant(arguments, result, is_in_results):
    traces = trace_of(call("look", arguments, result)), trace_of(call("look", {"tenant": "acme"}, "ok"))
    assert covered(TENANCY, *traces)["tenancy"].in_results is is_in_results


def test_the_counts_of_a_batch_add_up_past_an_exempt_caller():
    keys = TENANCY | {"tools": {"look": {"untrusted": ["note"]}}}
    steps = [call("look", {}, {"tenant": "acme", "note": "hi"})]
    clauses = covered(keys, trace_of(*steps), trace_of(*steps, identity=having("admin")), trace_of(*steps))
    assert (clauses["tenancy"].judged, clauses["tools.look.untrusted[0]"].judged) == (2, 3)


def test_a_limit_counts_nothing_for_an_exempt_caller():
    limit = {"schema": {"properties": {"n": {"maximum": 9}}}, "sum": {"field": "n", "per": "id", "max": 9}}
    keys = {"tools": {"pay": {"limits": [limit | {"except_roles": ["ops"]}, {"schema": {"required": ["n"]}}]}}}
    clauses = covered(keys, trace_of(call("pay", {"n": 1, "id": 2})))
    assert [clause.judged for clause in clauses.values()] == [0, 0, 0, 0, 1]
