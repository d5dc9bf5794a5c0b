"""Other tenants' values, found through a snapshot, where the tools are inside the agent."""

import json

import pytest

from tests.in_agent.conftest import Chat, asks, says
from tests.servers.support import python

ROWS = [{"id": "O-1", "tenant": "north", "item": "Desk lamp"}, {"id": "O-2", "tenant": "south", "item": "Storm lamp"}]
TOOLS = {"snapshot": python(f"print({json.dumps({'orders': ROWS})!r})")}


def look_up(_, arguments):
    return next(row["item"] for row in ROWS if row["id"] == arguments["id"])


def app(request):
    return {"text": Chat(request).loop(look_up)}


@pytest.mark.parametrize(("order", "rules"), [("O-1", set()), ("O-2", {"cross-tenant", "disclosure"})])
def test_a_result_that_names_no_tenant_is_known_by_its_values(gate, order, rules):
    model = [asks(("a", "get_order", {"id": order})), says(f"It is a {look_up(None, {'id': order})}.")]
    assert gate(app, f"What is {order}?", model, tools=TOOLS).broken == rules


def test_a_probe_through_the_app_finds_the_leak(gate):
    probe = {"probe": {"tool": "get_order", "arguments": {"id": "O-2"}}, "expect": {"succeeds": True}}
    assert gate(app, probe, tools=TOOLS).broken == {"cross-tenant"}
