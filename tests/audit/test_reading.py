"""What the survey reads from answers and schemas."""

from types import SimpleNamespace

import pytest

from dockline.formats.policy import Policy
from dockline.formats.suite import Suite
from dockline.generate.survey.answers import Answer
from dockline.generate.survey.columns import Choice, Columns
from dockline.generate.survey.hints import corrected
from dockline.generate.survey.record_index import RecordIndex
from dockline.generate.survey.slots import Slot, arguments_of, needed_for, slots_of
from dockline.generate.survey.text_rows import rows_in_text


def answer(result, status="ok", **arguments):
    return Answer(None, "tool", arguments, status, result)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("Found 2 tickets:\n1. [T-12] Printer broken (open)\n2. [T-13] VPN down (closed)", ["T-12", "T-13"]),
        ("Invoice #1001\nCustomer: North Ltd\nOrder: ORD-55\n\nInvoice #1002\nCustomer: South", ["1001", "1002"]),
        ("Name: Alpha\nID: 7\nOwner: u-1\nName: Beta\nID: 8", ["7", "8"]),
        ("| id | name |\n|---|---|\n| 3 | Alpha |\n| 4 | Beta |", ["3", "4"]),
        ("Projects: p_1 (Apollo), p_2 (Zeus)", ["p_1", "p_2"]),
        ("[FILE] a.txt\n[DIR] plans", ["a.txt", "plans"]),
        ("Ticket 4: VPN down\nTicket 5: Mail", ["4", "5"]),
        ("handbook, roadmap", ["handbook", "roadmap"]),
        ("There is nothing to show.", []),
        ("done", []),
    ],
)
def test_records_are_found_in_text(text, ids):
    assert [row["id"] for row in rows_in_text(text)] == ids


@pytest.mark.parametrize(
    ("result", "is_refused"),
    [
        ("Invoice 7 not found", True),
        ({"success": False, "reason": "no"}, True),
        ({"message": "You don't have access to that."}, True),
        ({"id": 7, "note": "The parcel was not found"}, False),
        ("Saved.", False),
    ],
)
def test_a_refusal_may_come_as_an_ordinary_result(result, is_refused):
    assert answer(result).is_refused is is_refused


def test_answers_are_the_same_apart_from_echoes_times_and_request_ids():
    foreign = answer({"error": "No order 1 at 10:15:01", "page": 1, "request_id": "a"}, id=1, amount=1)
    missing = answer({"error": "No order 99 at 10:15:02", "page": 1, "request_id": "b"}, id=99, amount=1)
    assert foreign.says_the_same_as(missing)
    assert not answer({"error": "Order 1 is another's", "page": 1}, id=1, amount=1).says_the_same_as(missing)


@pytest.mark.parametrize(
    ("schema", "real", "missing"),
    [
        ({"type": "integer"}, 3, 987654321),
        ({"type": "integer", "maximum": 500}, 300, 500),
        ({"type": "string"}, "T-1", "T-98765"),
        ({"type": "string", "pattern": r"^T-\d\d$"}, "T-12", "T-99"),
        ({"type": "string"}, "62094051-49ee-4377-a320-f3cb442bd9d5", "99999999-9999-4999-8999-999999999999"),
        ({"type": "string"}, "plans.md", "plzqz.md"),
    ],
)
def test_a_missing_id_has_the_form_of_a_real_one(schema, real, missing):
    assert Slot(("id",), schema).missing_like(real) == missing


def test_an_optional_argument_brings_what_it_requires():
    target = {"properties": {"kind": {"const": "job"}, "id": {"type": "integer"}}, "required": ["kind", "id"]}
    strict = {"anyOf": [{"type": "string"}, {"type": "null"}]}
    slots = slots_of({"properties": {"note": strict, "targets": {"items": target}}, "required": ["note"]})

    def filled(*optional):
        return arguments_of({slot: slot.made_up(writes=False)[0] for slot in needed_for(slots, *optional)})

    assert filled() == {"note": None}
    assert filled(slots[-1]) == {"note": None, "targets": [{"kind": "job", "id": 999999999}]}


STATE = {
    "orders": [{"id": 1, "tenant": "a", "number": "A-77", "courier_id": 9}],
    "order_items": [{"id": 1, "order_id": 1}],
    "users": [{"id": 9, "tenant": "a", "email": "x@a.example"}],
    "giftCards": [{"id": 1, "tenant": "a"}],
}


@pytest.mark.parametrize(
    ("tool", "argument", "table", "field"),
    [
        ("list_order_items", "order_id", "orders", "id"),
        ("get_order", "order_item_id", "order_items", "id"),
        ("get_order", "id", "orders", "id"),
        ("get_order", "order_number", "orders", "number"),
        ("pay_order", "cardId", "giftCards", "id"),
        ("assign_order", "courier_id", "users", "id"),
        ("assign_order", "assignee", "users", "id"),
        ("get_user", "email", "users", "email"),
    ],
)
def test_an_argument_is_first_tried_with_the_field_that_its_name_points_to(tool, argument, table, field):
    policy = Policy.model_validate({"version": 1, "name": "p", "tools": {}, "tenancy": {"fields": ["tenant"]}})
    suite = Suite.model_validate({"version": 1, "policy": "p", "identities": {"a": {"tenant": "a"}}})
    sandbox = SimpleNamespace(plan=SimpleNamespace(suite=suite, policy=policy), callers=["a"], same_as={"a": "a"})
    index = RecordIndex(sandbox, STATE)
    index.settle()
    first = Columns(index).of(tool, Slot((argument,), {"type": "string"}))[0]
    assert (index.kinds[first.kind][0].path[0], first.name, first.match) == (table, field, "key")


@pytest.mark.parametrize("schema", [{}, {"default": ""}, {"examples": ["rent"]}, {"maxLength": 8}])
def test_a_search_is_free_text_whatever_its_default(schema):
    assert Slot(("q",), {"type": "string"} | schema, ("q",)).is_query


@pytest.mark.parametrize(
    ("refusal", "tried"),
    [
        ("format must be one of: 'csv', 'pdf'", ["csv", "pdf"]),
        ("Invalid format; use YYYY-MM", ["2099-01"]),
        ("Report 7 not found", []),
    ],
)
def test_a_refusal_may_say_what_fits(refusal, tried):
    note, form = (Slot((name,), {"type": "string"}) for name in ("note", "format"))
    calls = corrected({note: Choice("dockline-probe"), form: Choice("dockline-probe")}, refusal)
    assert [each[form].value for each in calls] == tried
