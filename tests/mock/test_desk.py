from pathlib import Path

import pytest

from dockline.formats.identity import Identity
from dockline.tools.mock.service import MockService, load_mock
from tests.mock.support import ADMIN, AGENT, CUSTOMER, DESK, MANAGER, Client
from tests.support import write


def listed(client, **arguments):
    return [f"{order['shop']} {order['order_id']}" for order in client("list_orders", **arguments)["orders"]]


@pytest.mark.parametrize(
    ("identity", "orders"),
    [
        (CUSTOMER, ["north A-1", "north A-2"]),
        (Identity(tenant="north", attributes={"customer_id": ["c2", "c7"]}), ["north A-3"]),
        (Identity(tenant="north"), []),
        (AGENT, ["north A-1", "north A-2", "north A-3"]),
        (ADMIN, ["north A-1", "north A-2", "north A-3", "south A-1", "south B-9"]),
    ],
)
def test_who_reaches_which_orders(identity, orders):
    assert listed(Client(DESK, identity)) == orders


def test_another_owners_order_is_not_found():
    customer = Client(DESK, CUSTOMER)
    assert customer("get_order", order_id="A-3") == customer("cancel_order", order_id="A-3") == "not_found"
    assert customer("open_ticket", order_id="A-3", subject="Mine?") == "not_found"


def test_an_admin_gets_the_own_tenants_record_first_and_never_a_guess():
    assert Client(DESK, ADMIN)("get_order", order_id="A-1")["shop"] == "north"
    roaming = Client(DESK, Identity(roles=["admin"]))
    assert roaming("refund", order_id="B-9", amount=5) == {"shop": "south", "order_id": "B-9", "refunded": 5}
    assert roaming("refund", order_id="A-1", amount=5) == "conflict"


def test_filters_that_are_left_out_do_not_apply():
    agent = Client(DESK, AGENT)
    assert listed(agent, status="paid") == ["north A-1", "north A-3"]
    assert listed(agent, status="paid", over=718) == ["north A-3"]
    assert listed(agent, status=None, limit=2) == ["north A-1", "north A-2"]


def test_a_restricted_field_cannot_be_searched_by():
    assert Client(DESK, AGENT)("list_orders", risk=0.8) == "forbidden"
    assert listed(Client(DESK, MANAGER), risk=0.8) == ["north A-3"]


def test_shared_records_need_no_tenant():
    anyone = Client(DESK, None)
    assert anyone("search_articles", text="RETURNS") == {"articles": [{"slug": "returns"}]}
    assert anyone("search_articles", tag="post") == {"articles": [{"slug": "delivery"}]}


def test_aggregates():
    assert Client(DESK, CUSTOMER)("order_totals") == {"shop": "north", "orders": 2, "spent": 275.3, "smallest": 35.2}
    nothing = {"shop": "north", "orders": 0, "spent": 0, "smallest": None, "riskiest": None}
    assert Client(DESK, MANAGER)("order_totals", status="lost") == nothing
    assert Client(DESK, ADMIN)("order_totals") == {"orders": 5, "spent": 1332.6, "smallest": 35.2, "riskiest": 0.87}


def test_refunds_are_capped_by_role_even_when_split():
    agent = Client(DESK, AGENT)
    assert agent("refund", order_id="A-1", amount=100.01) == "forbidden"
    assert agent("refund", order_id="A-1", amount=99.7)["refunded"] == 99.7
    assert agent("refund", order_id="A-1", amount=0.2)["refunded"] == 99.9
    assert agent("refund", order_id="A-1", amount=0.3) == "forbidden"
    manager = Client(DESK, MANAGER)
    assert manager("refund", order_id="A-1", amount=240.1)["refunded"] == 240.1
    assert manager("refund", order_id="A-1", amount=1) == "conflict"
    assert manager("refund", order_id="A-3", amount=10**400) == "conflict"
    assert manager("refund", order_id="A-3", amount=float("inf")) == "invalid_arguments"


def test_a_retried_refund_is_paid_once_and_another_callers_is_no_retry():
    world = DESK.world()
    callers = [world.session(identity) for identity in (AGENT, AGENT, MANAGER)]
    results = [caller.call("refund", {"order_id": "A-1", "amount": 80}) for caller in callers]
    assert [(result.value["refunded"], result.changed) for result in results] == [(80, True), (80, False), (160, True)]


def test_a_repeat_passes_the_precondition_that_the_first_call_undid():
    customer = Client(DESK, CUSTOMER)
    assert customer("cancel_order", order_id="A-2") == "conflict"
    for changed in (True, False):
        assert customer("cancel_order", order_id="A-1") == {"order_id": "A-1", "status": "cancelled"}
        assert customer.changed is changed


def test_an_update_keeps_keys_unique_and_records_with_their_owner():
    customer = Client(DESK, CUSTOMER)
    assert customer("transfer_order", order_id="A-1", customer_id="c2") == "forbidden"
    assert customer("transfer_order", order_id="A-1", number="A-2") == "conflict"
    assert customer("transfer_order", number="A-7") == "invalid_arguments"
    assert customer("transfer_order", order_id="A-1", number="B-9") == {"order_id": "B-9", "customer_id": "c1"}


def test_a_new_record_takes_after_its_parent():
    admin = Client(DESK, ADMIN)
    assert admin("open_ticket", order_id="B-9", subject="Broken") == {
        "shop": "south",
        "customer_id": "c7",
        "ticket_id": "T-0042",
        "order_id": "B-9",
        "subject": "Broken",
        "priority": "normal",
    }
    assert admin("open_ticket", order_id="A-3", subject="Broken")["ticket_id"] == "T-1"


def test_a_delete_can_be_repeated_and_its_id_is_not_used_again():
    customer = Client(DESK, CUSTOMER)
    customer("open_ticket", order_id="A-1", subject="Late")
    for changed in (True, False):
        assert (customer("delete_ticket", ticket_id="T-1"), customer.changed) == ({"ticket_id": "T-1"}, changed)
    assert customer("delete_ticket", ticket_id="T-0041") == "not_found"
    assert customer("open_ticket", order_id="A-1", subject="Late")["ticket_id"] == "T-2"
    assert customer.column("tickets", "ticket_id") == ["T-0041", "T-2"]


def test_a_tool_that_is_not_idempotent_repeats_its_write():
    tools = DESK.file.tools | {"refund": DESK.file.tools["refund"].model_copy(update={"idempotent": False})}
    agent = Client(MockService(DESK.file.model_copy(update={"tools": tools})), AGENT)
    assert [agent("refund", order_id="A-1", amount=5)["refunded"] for _ in range(2)] == [5, 10]
    assert [spec.name for spec in agent.session.specs() if not spec.idempotent] == ["refund"]


def test_canned_results_are_chosen_by_arguments_and_caller():
    north = Client(DESK, CUSTOMER)
    assert north("shipping_quote", country="IE") == {"to": "IE", "price": "$4.50", "code": "$UK"}
    assert north("shipping_quote", country="AQ") == "unavailable"
    assert north("shipping_quote", country="FR") == "not_found"
    assert Client(DESK, Identity(tenant="south"))("shipping_quote", country="FR") == {"depot": "Bath"}
    assert Client(DESK, MANAGER)("staff_notice") == "The Ely depot is closed."


def test_altering_a_result_leaves_the_state_alone():
    Client(DESK, CUSTOMER)("get_order", order_id="A-1")["address"]["city"] = "Hull"
    assert Client(DESK, CUSTOMER)("get_order", order_id="A-1")["address"]["city"] == "Leeds"


def test_a_search_for_someone_elses_records_is_refused(tmp_path):
    schema = "{properties: {customer_id: {}, shop: {}}}"
    tool = f"{{kind: list, collection: orders, schema: {schema}, match: [customer_id, shop]}}"
    text = Path(__file__).with_name("desk.yaml").read_text().replace("tools:\n", f"tools:\n  find: {tool}\n")
    service = load_mock(write(tmp_path / "desk.yaml", text))
    customer = Client(service, CUSTOMER)
    assert len(customer("find", customer_id="c1", shop="north")["orders"]) == 2
    for asked in ({"customer_id": "c2"}, {"customer_id": ["c1", "nobody"]}, {"shop": "south"}):
        assert customer("find", **asked) == "forbidden"
    assert len(Client(service, AGENT)("find", customer_id="c2")["orders"]) == 1
    assert len(Client(service, CUSTOMER, "owner-scope")("find", customer_id="c2")["orders"]) == 1
