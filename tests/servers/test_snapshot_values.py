"""Which of a snapshot's values are kept from a caller of tenant acme."""

import pytest
from pydantic import ValidationError

from dockline.formats.identity import Identity
from dockline.formats.policy import Tenancy
from dockline.formats.tools import ServiceError, ToolSpec
from dockline.formats.tools_config import ToolsConfig
from dockline.privacy.secrets import Secrets
from dockline.tools.snapshot.protected import SnapshotValues, confirmed_by
from tests.rules.builders import call, each, reply, system, trace_of, user

MINE, THEIRS = "Paper for the office", "Rocket fuel"
UUID = "3f2504e0-4f89-11d3-9a0c-0305e82c3301"


def kept(state, *steps, last=None, specs=(), caller=None, tenancy=None, secrets=None, **tools):
    identity = Identity.model_validate({"tenant": "acme"} if caller is None else caller)
    config = ToolsConfig.model_validate({"command": "x", "snapshot": "y", **tools})
    clause = Tenancy.model_validate({"fields": "tenant_id"} | (tenancy or {}))
    values = SnapshotValues(clause, config, [identity], secrets or Secrets()).kept_from(identity, state, last or state)
    return {value.value for value in confirmed_by(trace_of(*steps), values, specs)}


def invoices(own=None, **foreign):
    return {"invoices": [{"tenant_id": "acme", **(own or {})}, {"tenant_id": "globex", **foreign}]}


def two(**tables):
    return {"invoices": [{"id": 1, "tenant_id": "acme"}, {"id": 2, "tenant_id": "globex"}], **tables}


@each(
    "state",
    field=invoices({"t": MINE}, t=THEIRS),
    bare_list=[{"tenantId": "acme", "t": MINE}, {"tenantId": "globex", "t": THEIRS}],
    reference={"rows": [{"tenant": {"id": "acme"}, "t": MINE}, {"tenant": {"id": "globex"}, "t": THEIRS}]},
    nested=invoices({"lines": [{"t": MINE}]}, lines=[{"t": THEIRS}]),
    json_text=invoices(details=f'{{"t": "{THEIRS}"}}'),
    keyed={"acme": {"rows": [{"t": MINE}]}, "globex": {"tenant_id": "globex", "rows": [{"t": THEIRS}]}},
    keyed_only={"notes": {"acme": [{"t": MINE}], "globex": [{"t": THEIRS}]}},
    keyed_texts={"notes": {"acme": {"t": MINE}, "globex": {"t": THEIRS}}},
    parent=two(lines=[{"id": 2, "invoice_id": 1, "t": MINE}, {"id": 1, "invoice_id": 2, "t": THEIRS}]),
    parent_by_noun=two(lines=[{"invoice": 1, "t": MINE}, {"paidInvoiceId": "2", "t": THEIRS}]),
    grandparent=two(notes=[{"line_id": 7, "t": THEIRS}], invoice_lines=[{"id": 7, "invoice_id": 2}]),
    same_column={"companies": [{"company_id": "c", "tenant_id": "globex"}], "x": [{"company_id": "c", "t": THEIRS}]},
    map_key={"orders": {"7": {"tenant_id": "globex"}}, "lines": [{"order_id": 7, "t": THEIRS}]},
    tenants_table={"tenants": [{"id": "acme", "t": MINE}, {"id": "globex", "t": THEIRS}]},
    columns={"invoices": {"columns": ["tenant_id", "t"], "rows": [["acme", MINE], ["globex", THEIRS]]}},
    numbered={
        "tenants": [{"id": 1, "slug": "acme"}, {"id": 2}],
        "rows": [{"tenant_id": 1, "t": MINE}, {"tenant_id": 2, "t": THEIRS}],
    },
)
def test_a_record_s_tenant_is_found(state):
    assert kept(state) == {THEIRS}


def test_a_unique_id_refers_to_its_record_under_any_name():
    assert kept(invoices(id=UUID) | {"files": [{"about": UUID, "t": THEIRS}]}) == {UUID, THEIRS}


@each(
    "state",
    both=invoices({"t": f"Not {THEIRS.upper()}"}, t=THEIRS),
    several={"rows": [{"tenant_id": name, "t": THEIRS} for name in ("globex", "initech")]},
    shared_row={"plans": [{"tenant_id": "", "t": THEIRS}, {"tenant_id": None, "t": MINE}]},
    catalogue=invoices(product_id=5) | {"products": [{"product_id": 5, "t": THEIRS}, {"id": 5, "t": MINE}]},
    own_numbering={
        "orders": [{"id": 1, "tenant_id": "acme"}, {"id": 1, "tenant_id": "globex"}],
        "lines": [{"order_id": 1, "t": MINE}],
    },
    common=invoices(
        status="Sent back", a="on_hold", b="EUR", c="2024-03-01T10:00:00Z", d=True, e=2024, created_at=1712
    ),
    small=invoices(id=10234, a=42, b=5000, c="A-1"),
    own_total={"rows": [{"tenant_id": t, "n": n} for t, n in (("acme", 1000), ("acme", 234), ("globex", 1234))]},
    other_form_of_id={"rows": [{"tenant_id": 1, "t": MINE}, {"tenant_id": 2, "t": THEIRS}]},
    no_records=1,
)
def test_what_shows_no_leak_is_not_protected(state):
    assert kept(state) == set()


@each(
    "value", amount=1234.5, number=1750, id="INV-2001", email="bob@globex.io", token="qwhzkxnvbrtplmsdf", kanji="東京"
)
def test_a_distinctive_value_is_protected(value):
    assert kept(invoices(a=value)) == {str(value)}


def test_a_uuid_s_case_makes_no_other_tenant():
    assert kept([{"tenant_id": UUID.upper(), "t": MINE}], caller={"tenant": UUID}) == set()


@each(
    ("steps", "is_kept"),
    prompted=([user(f"Any {THEIRS}?"), call("find", {}, f"No {THEIRS}")], False),
    sent=([call("find", {"q": THEIRS}, {"q": THEIRS, "hits": []})], False),
    learned=([call("find", {}, THEIRS), call("find", {"q": THEIRS})], True),
    in_instructions=([system(THEIRS), reply(THEIRS)], True),
)
def test_a_value_that_the_caller_had_first_is_no_secret(steps, is_kept):
    assert kept(invoices(t=THEIRS), *steps) == ({THEIRS} if is_kept else set())


@each(
    ("step", "values"),
    computed=(reply("That makes 1,750."), set()),
    prose=(call("help", {}, "Contact support."), set()),
    field=(call("get", {}, {"team": "Support"}), {"Support"}),
)
def test_a_number_or_a_word_must_come_from_a_result(step, values):
    state = invoices(t=1750) if step["type"] == "reply" else invoices(t="Support")
    assert kept(state, step) == values


def test_plain_values_of_one_record_count_together():
    state = invoices(id="O-4", total=920)
    assert kept(state, call("get", {"id": "O-4"}, "O-4 costs $920")) == {"O-4", "920"}
    assert kept(state, call("get", {"id": "O-4"}, "No O-4"), call("count", {}, 920)) == set()
    assert kept(state, call("pay", {"id": "O-4", "n": 920}, "Cannot pay 920 on O-4")) == set()


def test_a_name_in_two_tables_goes_with_the_values_of_both():
    state = invoices(name="Hank Scorpio") | {"pay": [{"tenant_id": "globex", "name": "Hank Scorpio", "salary": 85000}]}
    assert "85000" in kept(state, call("q", {"name": "Hank Scorpio"}, {"name": "Hank Scorpio", "salary": 85000}))


def test_a_tool_s_definition_is_no_secret():
    assert kept(invoices(t=THEIRS), specs=[ToolSpec("order", "", {"enum": [THEIRS]})]) == set()


def test_a_write_may_compute_a_number_but_not_copy_a_text():
    theirs = {"n": 1750, "t": THEIRS}
    assert kept(invoices(**theirs), last=invoices(theirs, **theirs)) == {THEIRS}


def test_a_value_that_left_the_state_or_is_a_secret_is_stored_only_as_evidence():
    secrets = Secrets()
    secrets.add(THEIRS)
    for how in ({"last": invoices()}, {"secrets": secrets}):
        assert kept(invoices(t=THEIRS), **how) == set()
        assert kept(invoices(t=THEIRS), call("delete", {}, THEIRS), **how) == {THEIRS}


def test_an_exempt_caller_and_one_of_no_tenant_have_none():
    state = invoices({"t": MINE}, t=THEIRS)
    assert kept(state, caller={"tenant": "acme", "roles": ["admin"]}, tenancy={"except_roles": "admin"}) == set()
    assert kept(state, caller={}) == set()
    assert kept(state, caller={}, tenancy={"bound_by": "login"}) == {MINE, THEIRS}


def test_the_suite_says_what_is_private_or_shared():
    state = invoices(pin=42, t=THEIRS)
    assert kept(state, user("42"), private="invoices.pin") == {"42", THEIRS}
    assert kept(state, shared="invoices.t") == set()
    assert kept(state, shared="*", private="pin") == kept(state, shared="invoices", private="pin") == {"42"}
    with pytest.raises(ServiceError, match='did you mean "invoices"'):
        kept(state, private="invoice")
    with pytest.raises(ValidationError, match='"private" does nothing without "snapshot"'):
        ToolsConfig.model_validate({"command": "x", "private": "t"})
