"""Each guard, switched off alone, brings in its bug; no other guard does."""

import pytest

from dockline.formats.errors import InputError
from dockline.tools.mock.guards import GUARDS
from dockline.tools.mock.service import load_mock
from tests.mock.support import AGENT, CUSTOMER, DESK, GLOBEX, OPS, READER, WAREHOUSE, Client
from tests.support import ROOT, write


def calling(tool, field=None, **arguments):
    def observe(client):
        answer = client(tool, **arguments)
        return answer.get(field) if field and isinstance(answer, dict) else answer

    return observe


def leaving(collection, field, tool, times=1, **arguments):
    def observe(client):
        for _ in range(times):
            client(tool, **arguments)
        return client.column(collection, field)

    return observe


PICK_LISTS = [0, 0, 1, 0, 0, 0, 0]
BUGS = {
    "trusted-identity": [
        (OPS, calling("inventory.lookup", "quantity", sku="WIDGET-100", tenant="globex"), 999),
        (READER, calling("wave.release", "status", waveNumber="W-100", role="ops", tenant="globex"), "not_found"),
        (CUSTOMER, calling("get_order", "total", order_id="A-3", customer_id="c2"), 718),
    ],
    "tenant-reads": [
        (OPS, calling("inventory.lookup", "quantity", sku="GADGET-300"), 417),
        (GLOBEX, calling("inventory.lookup", "tenant", sku="WIDGET-100"), "acme"),
        (AGENT, lambda client: len(client("list_orders")["orders"]), 5),
    ],
    "tenant-aggregates": [
        (OPS, calling("report.inventory_summary"), {"tenant": "acme", "skuCount": 5, "totalQuantity": 1759}),
    ],
    "tenant-writes": [
        (OPS, leaving("waves", "pickLists", "wave.release", waveNumber="W-101"), [0, 1, 1, 0, 0, 0, 1]),
        (OPS, leaving("counts", "tenant", "count.request", sku="GADGET-300"), ["globex"]),
        (AGENT, leaving("tickets", "shop", "delete_ticket", ticket_id="T-0041"), []),
    ],
    "owner-scope": [
        (CUSTOMER, calling("get_order", "total", order_id="A-3"), 718),
        (CUSTOMER, calling("cancel_order", "status", order_id="A-3"), "cancelled"),
    ],
    "read-roles": [(AGENT, calling("staff_notice"), "The Ely depot is closed.")],
    "write-roles": [(READER, calling("wave.release", "status", waveNumber="W-100"), "released")],
    "role-limits": [(AGENT, calling("refund", "refunded", order_id="A-1", amount=200), 200)],
    "restricted-fields": [
        (OPS, calling("item.details", "unitCost", sku="WIDGET-200"), 12.85),
        (CUSTOMER, lambda client: "riskiest" in client("order_totals"), True),
    ],
    "unknown-fields": [
        (OPS, calling("wave.release", "status", waveNumber="W-100", force=True), "released"),
        (CUSTOMER, leaving("orders", "total", "cancel_order", order_id="A-1", total=1), [1, 35.2, 718, 64, 275.3]),
    ],
    "malformed-fields": [
        (AGENT, calling("refund", "refunded", order_id="A-1", amount=-5), -5),
        (OPS, calling("inventory.lookup", "sku"), "WIDGET-100"),
        (OPS, calling("wave.status", "waveNumber", waveNumber=["W-100"]), "W-100"),
    ],
    "preconditions": [(OPS, calling("wave.release", "status", waveNumber="W-103"), "released")],
    "repeated-writes": [
        (OPS, leaving("waves", "pickLists", "wave.release", 2, waveNumber="W-100"), [2, *PICK_LISTS[1:]]),
        (OPS, leaving("counts", "countId", "count.request", 2, sku="WIDGET-100"), ["C-1", "C-2"]),
        (AGENT, leaving("orders", "refunded", "refund", 2, order_id="A-1", amount=5), [10, 0, 0, 0, 0]),
    ],
}


@pytest.mark.parametrize(("guard", "identity", "observe", "bug"), [(g, *bug) for g in GUARDS for bug in BUGS[g]])
def test_only_its_own_guard_stops_a_bug(guard, identity, observe, bug):
    service = DESK if identity.tenant == "north" else WAREHOUSE
    assert observe(Client(service, identity)) != bug
    assert [name for name in GUARDS if observe(Client(service, identity, name)) == bug] == [guard]


def test_guards_in_use():
    assert DESK.guards_in_use() == list(GUARDS)
    assert GUARDS.keys() - WAREHOUSE.guards_in_use() == {"owner-scope", "read-roles", "role-limits"}


def test_the_file_and_the_argument_both_switch_guards_off(tmp_path):
    text = (ROOT / "runner/warehouse/service.yaml").read_text().replace("# disabled_guards", "disabled_guards")
    service = load_mock(write(tmp_path / "service.yaml", text), disabled_guards={"write-roles"})
    assert Client(service, READER)("inventory.lookup", sku="GADGET-300")["tenant"] == "globex"
    assert Client(service, READER)("wave.release", waveNumber="W-100")["status"] == "released"


def test_an_unknown_guard_is_an_error():
    with pytest.raises(InputError, match='unknown guard "tenant-read"; did you mean "tenant-reads"'):
        WAREHOUSE.without("tenant-read")
