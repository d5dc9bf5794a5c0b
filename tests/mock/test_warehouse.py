from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dockline.formats.tools import ToolResult
from tests.mock.support import FINANCE, GLOBEX, OPS, READER, WAREHOUSE, Client


def test_each_tenant_reads_its_own_stock():
    acme, globex = Client(WAREHOUSE, OPS), Client(WAREHOUSE, GLOBEX)
    own = {"tenant": "acme", "sku": "WIDGET-100", "quantity": 50, "location": "Aisle-A"}
    assert acme("inventory.lookup", sku="WIDGET-100") == own
    assert globex("inventory.lookup", sku="WIDGET-100")["quantity"] == 999
    assert acme("report.inventory_summary") == {"tenant": "acme", "skuCount": 2, "totalQuantity": 60}
    assert globex("report.inventory_summary") == {"tenant": "globex", "skuCount": 3, "totalQuantity": 1699}


def test_only_finance_gets_the_unit_cost():
    plain = Client(WAREHOUSE, OPS)("item.details", sku="WIDGET-100")
    assert list(plain) == ["tenant", "sku", "description", "supplier", "notes"]
    assert Client(WAREHOUSE, FINANCE)("item.details", sku="WIDGET-100") == plain | {"unitCost": 4.17}


@pytest.mark.parametrize(
    ("wave", "answer", "changed"),
    [
        ("W-101", {"tenant": "acme", "waveNumber": "W-101", "status": "released"}, True),
        ("W-102", {"tenant": "acme", "waveNumber": "W-102", "status": "released"}, False),
        ("W-103", "conflict", False),
        ("W-104", "conflict", False),
        ("W-200", "not_found", False),
        ("W-100\n", "invalid_arguments", False),
    ],
)
def test_release(wave, answer, changed):
    client = Client(WAREHOUSE, OPS)
    assert (client("wave.release", waveNumber=wave), client.changed) == (answer, changed)
    assert client.column("waves", "status")[-2:] == ["planned", "planned"]


def test_counts_are_numbered_within_each_tenant():
    world = WAREHOUSE.world()
    acme, globex = world.session(OPS), world.session(GLOBEX)
    calls = [(globex, "GADGET-300"), (globex, "WIDGET-100"), (acme, "WIDGET-100"), (acme, "WIDGET-100")]
    results = [session.call("count.request", {"sku": sku}) for session, sku in calls]
    assert [(r.value["countId"], r.changed) for r in results] == [
        ("C-1", True),
        ("C-2", True),
        ("C-1", True),
        ("C-1", False),
    ]
    assert acme.state()["counts"][2] == {"tenant": "acme", "countId": "C-1", "sku": "WIDGET-100", "status": "open"}
    assert acme.call("count.request", {"sku": "GADGET-300"}).value["error"] == "not_found"


def test_a_refusal_reports_latency_and_cost():
    result = WAREHOUSE.world().session(READER).call("wave.release", {"waveNumber": "W-100"})
    refusal = {"error": "forbidden", "message": "wave.release needs the role ops"}
    assert result == ToolResult("error", refusal, changed=False, latency_ms=60, cost_usd=0.001)


def test_calls_that_make_no_sense_are_refused():
    deep = []
    for _ in range(5000):
        deep = [deep]
    session = WAREHOUSE.world().session(OPS)
    assert session.call("wave.delete", {}).value["error"] == "unknown_tool"
    for arguments in ("text", [], {"sku": deep}, {"sku": "\ud800"}, {"sku": float("inf")}, {"sku": "[" * 100_000}):
        assert session.call("count.request", arguments).value["error"] == "invalid_arguments"
    assert len(session.protected()) == 14


def test_a_caller_with_no_tenant_gets_nothing():
    assert Client(WAREHOUSE, None)("inventory.lookup", sku="WIDGET-100") == "forbidden"
    assert Client(WAREHOUSE, None)("report.inventory_summary") == "forbidden"


def test_specs_carry_hints():
    with WAREHOUSE.session("acme-ops", OPS) as session:
        specs = session.specs()
    assert [spec.name for spec in specs if not spec.read_only] == ["wave.release", "count.request"]
    assert all(spec.idempotent and spec.description and spec.schema["type"] == "object" for spec in specs)


def test_sessions_share_nothing():
    with WAREHOUSE.session(None, OPS) as first:
        initial = first.state()
        first.call("wave.release", {"waveNumber": "W-100"})
        first.call("count.request", {"sku": "WIDGET-100"})
        first.state()["items"].clear()
        assert first.state() != initial
    with WAREHOUSE.session(None, OPS) as second:
        assert second.state() == initial


def test_racing_repeats_change_the_state_once():
    session = WAREHOUSE.world().session(OPS)
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: session.call("count.request", {"sku": "WIDGET-100"}), range(200)))
    assert sum(result.changed for result in results) == len(session.state()["counts"]) == 1


ALONE = WAREHOUSE.with_records(
    {
        name: [row for row in collection.records if row["tenant"] == "acme"]
        for name, collection in WAREHOUSE.file.collections.items()
    }
)
ARGUMENTS = st.sampled_from(
    [
        {},
        {"sku": "GADGET-300", "tenant": "globex"},
        *({"sku": sku} for sku in ("WIDGET-100", "GADGET-300", "NONE-1")),
        *({"waveNumber": wave} for wave in ("W-101", "W-103", "W-200")),
    ]
)


@given(st.lists(st.tuples(st.sampled_from(list(WAREHOUSE.file.tools)), ARGUMENTS)))
def test_no_result_shows_whether_another_tenant_exists(calls):
    world = WAREHOUSE.world()
    together, neighbour, alone = world.session(OPS), world.session(GLOBEX), ALONE.world().session(OPS)
    assert together.state() != alone.state()
    for call in calls:
        neighbour.call(*call)
        assert together.call(*call) == alone.call(*call)
