import re
from pathlib import Path

import jsonschema_rs
import pytest

from dockline.formats.errors import InputError
from dockline.formats.identity import Identity
from dockline.formats.loaders.documents import read_source
from dockline.tools.mock.format import ServiceFile
from dockline.tools.mock.guards import GUARDS
from dockline.tools.mock.service import load_mock
from tests.mock.support import Client
from tests.support import ROOT, write

DESK = Path(__file__).with_name("desk.yaml")
MANUAL = (ROOT / "docs/reference/mock.md").read_text(encoding="utf-8")

# What to replace in the desk, with what, and the one problem that it causes on that line.
MISTAKES = [
    ("version: 1", "disabled_guards: owner_scope\nversion: 1", 'did you mean "owner-scope"?'),
    ("[total, address, gift]", "[total, adress, gift]", 'unknown field "adress"; did you mean "address"?'),
    ("{risk: [manager", "{risky: [manager", 'did you mean "risk"?'),
    ("private: [", "privat: [", 'unknown key "privat"; did you mean "private"?'),
    ("total: 718", "totl: 718", 'unknown field "totl"; did you mean "total"?'),
    ("subject: Late", "topic: Late", 'unknown field "topic"'),
    ("shop: north, order_id: A-2", "order_id: A-2", 'the record has no "shop"'),
    ("shop: north, order_id: A-2", "shop: true, order_id: A-2", "expected text or a whole number"),
    ("A-2, customer_id: c1", "A-2", 'the record has no "customer_id"'),
    ("order_id: A-2", "order_id: A-1", "an earlier record of this tenant has the same key"),
    ("{slug: returns", "{shop: north, slug: returns", 'a shared collection has no "shop"'),
    ("    key: slug", "    private: title\n    key: slug", "nothing in it is private"),
    ("kind: lookup", "kind: look-up", 'did you mean "lookup"?'),
    ("collection: articles", "collection: article", 'did you mean "articles"?'),
    ("parent: orders", "parent: order", 'did you mean "orders"?'),
    ("latency_ms: 7", "set: {status: paid}", 'a tool of kind lookup has no "set"'),
    ("latency_ms: 7", "roles: []", "is empty"),
    ("exclusiveMinimum: 0", "exclusiveMinimun: 0", 'did you mean "exclusiveMinimum"?'),
    ("{properties: {status: {type: string}}}", "{properties: {status: {type: text}}}", "not a valid JSON Schema"),
    ("{properties: {status: {type: string}}}", "{type: array}", 'must be "object"'),
    ("$arguments.over", "$arguments.overr", 'unknown argument "overr"; did you mean "over"?'),
    ("$arguments.over", "$over", '"$over" refers to nothing here; use $arguments.NAME'),
    ("{min: $arguments.over}", "{minimum: $arguments.over}", 'unknown operator "minimum"'),
    ("limit: $arguments.limit", "limit: ten", "expected a whole number or a reference"),
    ("[shop, order_id]", "[shop, orderid]", 'did you mean "order_id"?'),
    ("{sum: total}", "{sum: totals}", 'did you mean "total"?'),
    ("{sum: total}", "{sum: status}", 'must be a number in every record, but one has "paid"'),
    ("{sum: total}", "{sum: total, max: total}", "exactly one of: sum, min, max"),
    ("{sum: total}", "{summ: total}", 'did you mean "sum"?'),
    ("orders: count", "orders: cuont", 'expected "count", or sum'),
    ("$record.total", "$record.totl", 'did you mean "total"?'),
    ("{refunded: $arguments.amount}", "{refunded: amount}", "expected a number or a reference"),
    ("{status: [paid, packed]}", "{state: [paid, packed]}", 'did you mean "status"?'),
    ("{status: [paid, packed]}", "{}", "give at least one condition"),
    ("{status: cancelled}", "{statsu: cancelled}", 'did you mean "status"?'),
    ("{status: cancelled}", "{shop: south}", "cannot move a record to another tenant"),
    ("id: T-{n}", "id: T-{number}", "must hold {n} once"),
    ("  delete_ticket:", "  drop:\n    kind: delete\n    collection: articles\n  delete_ticket:", "key is taken from"),
    ("  delete_ticket:", "  add:\n    kind: create\n    collection: articles\n  delete_ticket:", "needs its key"),
    ("  delete_ticket:", "  bare: {kind: list}\n  delete_ticket:", 'missing key "collection"'),
    ("  delete_ticket:", "  bare: {kind: canned}\n  delete_ticket:", "exactly one of: result, results"),
    ("{country: AQ}", "{county: AQ}", 'did you mean "country"?'),
    ("error: unavailable", "result: 1, error: unavailable", "exactly one of: result, error"),
    ("to: $arguments.country", "to: sent to $arguments.country", "must be the whole value"),
]


@pytest.mark.parametrize(("old", "new", "message"), MISTAKES)
def test_a_mistake_is_named_at_its_line(tmp_path, old, new, message):
    text = DESK.read_text()
    with pytest.raises(InputError) as error:
        load_mock(write(tmp_path / "desk.yaml", text.replace(old, new, 1)))
    [problem] = error.value.problems
    assert message in problem.message
    assert (Path(problem.file).name, problem.line) == ("desk.yaml", text[: text.index(old)].count("\n") + 1)


def test_a_key_that_its_argument_can_never_equal(tmp_path):
    text = DESK.read_text().replace("ticket_id: T-0041", "ticket_id: 41")
    with pytest.raises(InputError, match='"ticket_id" has the type string, so it never equals the ticket_id 41'):
        load_mock(write(tmp_path / "desk.yaml", text))


def test_a_service_with_no_tenants_and_plain_numbers_for_ids(tmp_path):
    text = """
        version: 1
        collections:
          notes: {shared: true, key: id, owner: user}
        tools:
          add: {kind: create, collection: notes, id: "{n}", set: text, schema: {properties: {text: {type: string}}}}
    """
    client = Client(load_mock(write(tmp_path / "notes.yaml", text)), Identity(attributes={"user": "u1"}))
    assert [client("add", text=text) for text in "ab"] == [
        {"user": "u1", "id": 1, "text": "a"},
        {"user": "u1", "id": 2, "text": "b"},
    ]


@pytest.mark.parametrize("path", [DESK, ROOT / "runner/warehouse/service.yaml"])
def test_the_published_schema_takes_the_shorthands(path):
    validator = jsonschema_rs.validator_for(ServiceFile.model_json_schema())
    assert [error.message for error in validator.iter_errors(read_source(path).data)] == []


def test_the_manuals_examples_make_one_working_service(tmp_path):
    first, *others = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)
    text = first + "".join(block for block in others if block.startswith("  "))
    service = load_mock(write(tmp_path / "service.yaml", text))
    customer = Client(service, Identity(tenant="north", attributes={"customer_id": "c1"}))
    assert customer("get_order", order_id="A-1")["total"] == 240.5
    assert customer("get_order", order_id="A-2") == "not_found"
    assert customer("open_ticket", order_id="A-1", subject="Late")["ticket_id"] == "T-1"
    assert customer("shipping_quote", country="FR") == {"to": "FR", "days": 9}
    assert (
        Client(service, Identity(tenant="north", roles=["agent"]))("refund", order_id="A-1", amount=101) == "forbidden"
    )


def test_the_manual_lists_every_guard():
    assert [guard for guard in GUARDS if f"| `{guard}` |" not in MANUAL] == []
